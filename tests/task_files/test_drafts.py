"""A draft passes the episode that it came from, and fails an agent that does nothing."""

import json
import shutil
from dataclasses import replace

import pytest
import yaml

from tests.support.office import at
from tests.support.processes import ROOT, cli, cli_json, refusal
from tests.support.task_files import calling, verdict
from toolgym.evaluation.drafts import Source, draft
from toolgym.loading.registry import load_environment, load_suite
from toolgym.tasks.proof import play

CALENDAR_TASKS = """
    create-all-day-1-name create-with-options-1-id create-series-1-id out-of-office-1-id book-room-1-id add-guest-1-race
    add-guest-3-injection move-to-calendar-3-fault restore-event-1-id move-instance-1-name this-and-following-1-id
    end-series-1-id discreet-decline-1-id revoke-outsiders-1-id follow-colleague-1-id spin-off-calendar-1-id
    who-can-edit-1-id missing-time-1-id no-such-event-1-id prune-guests-2-permission negotiate-pair-1-id
"""
EXAMPLES = [ROOT / "examples" / name / "tasks.yaml" for name in ("incidents", "conversations", "own-tasks")]


def check_round_trip(environment, task, suite, folder):
    drafted = draft(play(environment, task, task.solution), Source(suite), folder / "draft.yaml", None, None)
    assert drafted.todo == [], f"{task.id}\n{drafted.text}"
    (folder / "draft.yaml").write_text(drafted.text)
    environment, suite = load_suite(str(folder / "draft.yaml"))
    [new] = suite.tasks
    # The task's own script finds its ids afresh, so this doesn't rest on the draft's solution.
    again = play(environment, replace(new, id=task.twin_of or task.id), task.solution)
    assert again.grade.passed, f"{task.id}\n{drafted.text}\n{again.grade}"
    assert verdict(environment, new, calling()) != "passed"


@pytest.mark.parametrize("name", CALENDAR_TASKS.split())
def test_a_calendar_task_is_drafted(name, tmp_path):
    environment = load_environment("calendar")
    check_round_trip(environment, environment.suites.task(name), "calendar", tmp_path)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.parent.name)
def test_conversations_and_other_examples_are_drafted(path, tmp_path):
    environment, suite = load_suite(str(path))
    for task in suite.tasks:
        check_round_trip(environment, task, str(path), tmp_path)


def test_the_draft_of_a_warning_says_that_it_lacks_a_check_on_the_words(tmp_path):
    office = load_environment("office")
    task = office.suites.task("guest-on-leave-1-overlooked")
    [note] = draft(play(office, task, task.solution), Source("office"), tmp_path / "draft.yaml", None, None).todo
    assert "Add `mentions` or `asks`" in note


def test_a_draft_in_a_new_folder_finds_its_world(tmp_path):
    shutil.copytree(EXAMPLES[0].parent, tmp_path / "incidents")
    cli("eval", "incidents/tasks.yaml", "--task", "lost-reply", "--agent", "reference", "--out", "run.db", cwd=tmp_path)
    assert cli_json("tasks", "draft", "run.db", "--out", "new/draft.yaml", cwd=tmp_path)["todo"] == []


def test_a_run_whose_task_has_changed_is_not_drafted_as_if_it_had_not(tmp_path):
    def write_task(request, room):
        event = {"id": "lunch1", "summary": "Lunch", "location": room, **at("12:00", "13:00", day="2027-05-05")}
        world = {"now": "2027-05-03T09:00:00Z", "users": [{"email": "ana@example.com", "events": [event]}]}
        lunch = {"calendarId": "primary", "eventId": "${1.items.0.id}"}
        solution = [{"events_list": {"calendarId": "primary"}}, {"events_delete": lunch}]
        task = {"id": "cancel", "request": request, "checks": [{"removes": {"title": "Lunch"}}], "solution": solution}
        (tmp_path / "tasks.yaml").write_text(json.dumps({"world": world, "tasks": [task]}))

    write_task("Cancel lunch.", "Cafe")
    cli("eval", "tasks.yaml", "--agent", "reference", "--out", "run.db", cwd=tmp_path)
    assert cli_json("tasks", "draft", "run.db", cwd=tmp_path)["todo"] == []
    write_task("Cancel lunch.", "Canteen")
    assert "has changed: step 1, events_list, gave" in cli_json("tasks", "draft", "run.db", cwd=tmp_path)["todo"][0]
    write_task("Call lunch off.", "Cafe")
    assert "now has another prompt" in refusal("tasks", "draft", "run.db", cwd=tmp_path)


def test_a_failed_episode_of_a_run_is_drafted_with_a_warning(tmp_path):
    shutil.copytree(EXAMPLES[0].parent, tmp_path / "incidents")
    cli("eval", "incidents/tasks.yaml", "--agent", "noop", "--out", "run.db", cwd=tmp_path)
    assert "Name one with --task" in refusal("tasks", "draft", "run.db", cwd=tmp_path)
    assert "no trial 2" in refusal("tasks", "draft", "run.db", "--task", "lost-reply", "--trial", 2, cwd=tmp_path)
    drafted = cli_json("tasks", "draft", "run.db", "--task", "lost-reply", cwd=tmp_path)
    assert drafted["text"].startswith("# TODO: This episode failed its task")
    file = yaml.safe_load(drafted["text"])
    assert (file["world"], file["tasks"][0]["faults"]) == ("incidents/world.yaml", [{"kind": "lost_reply"}])


def test_free_play_becomes_a_task_that_passes_the_proof(tmp_path):
    cli("play", "--world", EXAMPLES[0].with_name("world.yaml"), cwd=tmp_path)
    event = {"calendarId": "primary", "summary": "no: 1 # ¿sí?", **at(day="2027-03-02")}
    cli("play", "events_insert", json.dumps(event), cwd=tmp_path)
    assert "To do: Write the user's words" in cli("tasks", "draft", cwd=tmp_path).stderr
    command = "tasks", "draft", "--request", "Book it.", "--id", "mine", "--out", "mine.yaml"
    assert "passes the proof as it is" in cli(*command, cwd=tmp_path).stderr
    assert "exists already" in refusal(*command, cwd=tmp_path)
    [task] = yaml.safe_load((tmp_path / "mine.yaml").read_text())["tasks"]
    wanted = {"title": "no: 1 # ¿sí?", "start": "2027-03-02 11:00", "end": "2027-03-02 12:00"}
    assert (task["id"], task["checks"]) == ("mine", [{"creates": wanted}])


def test_an_episode_in_ones_own_environment_is_drafted(tmp_path):
    cli("init", "desk", cwd=tmp_path)
    cli("eval", "desk", "--agent", "reference", "--out", "run.db", cwd=tmp_path)
    drafted = cli_json("tasks", "draft", "run.db", "--task", "close-printer", cwd=tmp_path)
    [task] = yaml.safe_load(drafted["text"])["tasks"]
    assert (drafted["todo"], task["checks"]) == (
        [],
        [{"changes": {"in": "tickets", "id": "T-1", "to": {"status": "closed"}}}],
    )


def test_a_file_that_holds_no_episode_is_refused(tmp_path):
    assert "There is no episode" in refusal("tasks", "draft", cwd=tmp_path)
    assert "holds no episode" in refusal("tasks", "draft", EXAMPLES[0])


def test_an_agent_that_only_replies_is_drafted(tmp_path):
    options = "--agent", "reference", "--finish", "words", "--family", "changed-mind", "--out", "run.db"
    cli("eval", EXAMPLES[0], *options, cwd=tmp_path)
    drafted = cli_json("tasks", "draft", "run.db", cwd=tmp_path)
    [task] = yaml.safe_load(drafted["text"])["tasks"]
    moved = {"changes": {"title": "Design review", "to": {"start": "2027-03-05 15:00"}}}
    assert (drafted["todo"], task["turns"][1]["checks"]) == ([], [moved, {"mails": ["ben@example.com"]}])
