import json
import shutil

import pytest

import toolgym
from tests.support.processes import ROOT, cli, cli_json, refusal
from toolgym.loading.registry import load_suite

EXAMPLES = ROOT / "examples" / "own-tasks"


def edited(tmp_path, old, new):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "tasks.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return path


def test_the_example_tasks_are_proven_and_can_be_evaluated(tmp_path):
    assert cli_json("tasks", "check", EXAMPLES / "tasks.yaml")["problems"] == []
    summaries = cli_json("eval", EXAMPLES / "tasks.yaml", cwd=tmp_path)
    assert {name: summary["passed"] for name, summary in summaries.items()} == {"reference": 6, "noop": 0}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    checks:\n      - answer: {number: 5}\n", "", r":\d+: tasks\[4\].*has no checks"),
        ("      - answer: {number: 5}\n", "", r"tasks\[4\].*has no checks"),
        ("id: skip-class", "id: book-lunch", r":33: .*already has the id"),
        ("- removes:", "- remove:", r":37: .*Did you mean 'removes'"),
        ("{title: Budget review,", "{title: Budgets,", r":23: .*0 events match"),
        ("2027-02-24 12:00}", "2027-02-24 10:00}", r":23: .*doing nothing would pass"),
        ("calendar: Finance deadlines", "calendar: Finance", r"0 calendars have the id or name"),
        ("{number: 5}", "{number: many}", r"no answer of the kind 'number'"),
        ("{number: 5}", "{number: {contains: 5}}", r":54: .*answer.number: expected plain text"),
        ("{number: 5}", "{text: {contain: five}}", r":54: .*Did you mean 'contains'"),
        ("{number: 5}", "{text: {}}", r":54: .*give the answer, or a test"),
        ("{number: 5}", "{text: {equals: {a: b}}}", r":54: .*expected plain text"),
        ("{number: 5}", "{list: [a, {contains: b}]}", r":54: .*list\[1\]: expected plain text"),
        ("{title: Budget review,", "{title: {contain: Budget},", r":23: .*Did you mean 'contains'"),
        ("refuses: permission_denied", "refuses: busy", r"permission_denied"),
        ("- directory_search: {}", "- search_directory: {}", r":9: .*Did you mean 'directory_search'"),
        ("${2.items.0.id}", "${3.items.0.id}", r"must name an earlier step"),
        ("    clarification: The same day, at noon.\n", "", r"needs a clarification"),
        ("world: world.yaml", "environment: calender", r":1: .*Did you mean 'calendar'"),
    ],
)
def test_a_faulty_task_is_an_error_at_load_with_its_line(tmp_path, old, new, message):
    with pytest.raises(toolgym.ToolgymError, match=rf"tasks\.yaml.*{message}"):
        toolgym.make(edited(tmp_path, old, new))


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ("{text: {contains: New York}}", "Raj moved to new  york in May.", "{'contains': 'York'}"),
        ("{text: {contains: [Oak, Elm], lacks: Ash}}", "Elm, then Oak", "Oak, Elm, Ash"),
        ("{text: {matches: '^T-[0-9]+$'}}", "t-104", "T-104 or T-105"),
        ("{text: {equals: London}}", "It is London.", "New London"),
        ("{number: {equals: 5}}", "five", "not 5"),
        ("{number: [4, 5]}", "5 and 4", "4 or 5"),
        ("{text: [Smith, John]}", "Smith, John", "John"),
    ],
)
def test_an_answer_may_be_a_test(tmp_path, check, right, wrong):
    path = tmp_path / "tasks.yaml"
    path.write_text(f"world: {EXAMPLES / 'world.yaml'}\ntasks: [{{id: a, request: Well, checks: [answer: {check}]}}]")
    with toolgym.make(path) as client:
        for answer, reward in ((right, 1), (wrong, 0)):
            client.reset(task="a")
            assert client.finish(answer=answer).reward == reward


def test_check_exits_with_an_error_when_a_solution_fails(tmp_path):
    report = cli_json("tasks", "check", edited(tmp_path, "{number: 5}", "{number: 6}"), status=1)
    assert report["problems"] == ["count-classes: reference fails: expected the answer '6', found '5'"]


def test_tasks_can_be_listed_and_shown():
    listed = cli_json("tasks", "list", "calendar-smoke")
    assert (len(listed), {"id", "family", "prompt"} <= listed[0].keys()) == (40, True)
    shown = cli("tasks", "show", listed[1]["id"]).stdout
    assert listed[1]["prompt"] in shown
    assert "1. calendars_list" in shown
    assert "Did you mean 'create-event-1-id'" in refusal("tasks", "show", "create-evnt-1-id")


def test_an_episode_is_played_call_by_call_from_a_shell(tmp_path):
    assert (
        "German class" in cli("play", "--suite", EXAMPLES / "tasks.yaml", "--task", "skip-class", cwd=tmp_path).stdout
    )
    assert "events_delete: " in cli("play", "--tools", cwd=tmp_path).stdout
    query = json.dumps({"calendarId": "primary", "singleEvents": True, "timeMin": "2027-02-23T00:00:00Z"})
    limited, page = (json.loads(cli("play", "events_list", "-", stdin=query, cwd=tmp_path).stdout) for _ in range(2))
    assert limited["http_status"] == 429
    cli("play", "events_delete", json.dumps({"calendarId": "primary", "eventId": page["items"][0]["id"]}), cwd=tmp_path)
    assert cli("play", "task_finish", '{"outcome": "done"}', cwd=tmp_path).stdout.endswith("PASSED\n")


def test_an_overlong_environment_is_unknown_and_an_overlong_reference_is_text(tmp_path):
    solution = [{"events_get": {"eventId": "${" + "9" * 5000 + "}"}}]
    file = {"tasks": [{"id": "a", "request": "Count.", "checks": [{"answer": {"number": 1}}], "solution": solution}]}
    (path := tmp_path / "tasks.json").write_text(json.dumps(file))
    assert [task.id for task in load_suite(str(path))[1].tasks] == ["a"]
    path.write_text(json.dumps(file | {"environment": "x" * 5000}))
    with pytest.raises(toolgym.ToolgymError, match="Unknown environment"):
        load_suite(str(path))


def test_play_finds_a_training_task_when_its_environment_is_named(tmp_path):
    assert "task_finish" in cli("play", "--env", "calendar", "--seed", 3, cwd=tmp_path).stdout


def test_showing_a_task_counts_the_changes_that_it_does_not_list():
    expects = cli_json("tasks", "show", "shift-day-1-id")["expects"]
    assert expects[5:] == ["3 more of the same kind"]
