"""Programs and files that worked with a release work with every later one. Never edit or remake what is in `kept`."""

import shutil
from pathlib import Path

import toolgym
from tests.project.surface import PINNED, surface
from tests.support.processes import cli, cli_json
from tests.support.runs import records
from toolgym.integrations.rollout import Rollout

KEPT = Path(__file__).with_name("kept")


def test_nothing_public_has_gone_and_nothing_has_been_added_by_accident():
    pinned, offered = set(PINNED.read_text().splitlines()), set(surface())
    assert pinned - offered == set(), "users' programs rely on these"
    assert offered - pinned == set(), "if these are to be kept for ever, run `python -m tests.project.surface`"


def test_the_adapters_rollout_is_called_as_in_release_1():
    """That release called every module of `toolgym.integrations` public."""
    rollout = Rollout("calendar", None, False)
    assert "Partnership deep dive" in rollout.reset("create-event-1-id", None)
    assert [rollout.call(name, {})[1] for name in ("calendars_list", "events_get")] == [True, False]
    assert rollout.ending is None
    assert rollout.finish() is rollout.ending
    assert (rollout.ending.reward, rollout.ending.observation.metadata["grade"]["passed"]) == (0, False)


def test_a_run_of_format_1_opens_whole(tmp_path):
    run = Path(shutil.copy(KEPT / "run-1.db", tmp_path))
    summary = cli_json("report", run)
    assert (summary["episodes"], summary["passed"], summary["errors"]) == (4, 2, 1)
    assert (summary["root_causes"], summary["input_tokens"]) == ({"wrong_order": 1}, 600)
    first, guessed, *_ = records(run)
    assert [message.role for message in first.detail.messages] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "tool",
    ]
    assert (guessed.detail.trajectory.steps[0].sent()["calendarId"], bool(first.detail.view["after"])) == (
        "guess",
        True,
    )
    assert '"tool_calls"' in cli("export", run).stdout


def test_a_world_file_of_format_1_opens_whole():
    with toolgym.make("calendar") as env:
        env.reset(world=KEPT / "world-1.yaml")
        calendars = env.call("calendars_list").observation.tool_result["items"]
        listed = env.call("events_list", {"calendarId": "primary", "singleEvents": True, "orderBy": "startTime"})
    assert [(entry["summary"], entry["accessRole"]) for entry in calendars] == [
        ("ana@example.com", "owner"),
        ("Finance deadlines", "owner"),
    ]
    starts = [(event["summary"], event["start"]["dateTime"]) for event in listed.observation.tool_result["items"]]
    assert (len(starts), starts[4], starts[-1]) == (
        11,
        ("Budget review", "2027-02-24T10:00:00+01:00"),
        ("Clase de alemán", "2027-04-06T18:00:00+02:00"),
    )


def test_a_task_file_of_format_1_opens_whole():
    proof = cli_json("tasks", "check", KEPT / "tasks-1.yaml")
    assert (proof["tasks"], proof["right_solutions_passed"]["reference"], proof["problems"]) == (6, 6, [])


def test_a_folder_of_release_1_is_still_proved_and_the_report_keeps_its_keys():
    proof = cli_json("tasks", "check", KEPT / "helpdesk-1")
    assert (proof["tasks"], proof["without_solution"], proof["problems"]) == (2, 0, [])
    assert proof.keys() >= {"right_solutions_passed", "wrong_solutions_failed", "harmless_mutants"}
