"""What a person plays in the playground can be drafted as a task."""

import yaml

from tests.support.office import at
from tests.support.playground import call, hosting, start
from tests.support.processes import ROOT, cli_json

TASKS = str(ROOT / "examples" / "incidents" / "tasks.yaml")


def test_saved_calls_become_a_draft(page, tmp_path):
    with hosting(TASKS) as server:
        start(page, server.url, "thursday-afternoon")
        call(page, "events_insert", {"calendarId": "primary", "summary": "Chat", **at()})
        with page.expect_download() as download:
            page.click("#save-calls")
        download.value.save_as(tmp_path / "calls.json")
    [task] = yaml.safe_load(cli_json("tasks", "draft", "calls.json", "--env", TASKS, cwd=tmp_path)["text"])["tasks"]
    assert task["checks"] == [{"creates": {"title": "Chat", "start": "2027-03-01 11:00", "end": "2027-03-01 12:00"}}]
