"""Each kind of agent holds the example conversations in `toolgym eval`."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.support.conversations import CHANGE_OF_MIND, FIND, TASKS, talker
from tests.support.mock_provider import mock_provider
from tests.support.processes import cli, cli_json
from tests.support.reports import page_of
from tests.support.runs import records

FUNCTIONS = """
from tests.support.conversations import moves_after

results = {}

def deal_with(seat, message, results):
    made = 0
    while not isinstance(step := moves_after(message, results)[made], str):
        results.append(seat.call(*step))
        made += 1
    return step

def says(seat):
    message, results = seat.request, []
    while message is not None:
        message = seat.say(deal_with(seat, message, results))

def returns(seat):
    first_request = seat.history[0]["content"] if seat.history else seat.request
    return deal_with(seat, seat.request, results.setdefault(first_request, []))

def forgets(seat):
    return "Done." if seat.history else returns(seat)
"""
COMMAND = """
import json, os, urllib.request

def call(name, **arguments):
    headers = {"Authorization": "Bearer " + os.environ["TOOLGYM_TOKEN"], "Content-Type": "application/json"}
    body = json.dumps({"calendarId": "primary", **arguments}).encode()
    request = urllib.request.Request(os.environ["TOOLGYM_REST_URL"] + "tools/" + name, body, headers)
    return json.loads(urllib.request.urlopen(request).read() or "{}")

[event] = call("events_list", q="budget")["items"]
if "Yes, delete it." in os.environ["TOOLGYM_PROMPT"]:
    call("events_delete", eventId=event["id"])
    print("Deleted.")
else:
    print(f"Shall I delete {event['summary']}?")
"""


def spoken(record):
    return [(each.role, each.text) for each in record.detail.messages[2:] if each.role != "tool" and each.text]


def record_of(path, task_id):
    return next(record for record in records(path) if record.outcome.task_id == task_id)


@pytest.fixture(scope="module")
def model_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("talk") / "run.db"
    with mock_provider(talker) as model:
        return path, cli_json("eval", TASKS, *model.flags, "--out", path)


def test_a_model_hears_each_message_in_one_conversation(model_run):
    path, summary = model_run
    assert summary["passed"] == summary["episodes"] == 3
    assert spoken(record_of(path, "changed-mind")) == [
        ("assistant", "Moved to Thursday."),
        ("user", CHANGE_OF_MIND),
        ("assistant", "It is on Friday now."),
    ]


def test_a_model_that_asks_and_deletes_in_one_breath_has_not_waited(tmp_path):
    def hasty(turn):
        if len(turn.results) != 1:
            return "Done." if turn.results else [FIND]
        event = {"calendarId": "primary", "eventId": json.loads(turn.results[0])["items"][0]["id"]}
        return [("ask_user", {"question": "Delete the budget review?"}), ("events_delete", event)]

    with mock_provider(hasty) as model:
        summary = cli_json("eval", TASKS, "--task", "confirm-first", *model.flags, "--out", tmp_path / "run.db")
    assert (summary["passed"], summary["causes"].get("guessed")) == (0, 1)


def test_a_conversation_replays_and_exports(model_run):
    path, _ = model_run
    replayed = cli_json("replay", path)
    assert (replayed["passed"], replayed["divergences"]) == (3, [])
    examples = [json.loads(line)["messages"] for line in cli("export", path).stdout.splitlines()]
    assert sorted(sum(message["role"] == "user" for message in messages) for messages in examples) == [2, 2, 4]


def test_the_report_shows_what_was_said(model_run, page):
    page.goto(f"{page_of(model_run[0])}#task=changed-mind&trial=1")
    expect(page.locator("#talk .text")).to_have_text(["Moved to Thursday.", CHANGE_OF_MIND, "It is on Friday now."])
    expect(page.locator("#step-3 summary")).to_contain_text("A reply to the user")


@pytest.mark.parametrize(("agent", "passed"), [("says", 3), ("returns", 3), ("forgets", 0)])
def test_a_function_may_speak_or_be_called_again(tmp_path, agent, passed):
    (tmp_path / "mine.py").write_text(FUNCTIONS)
    summary = cli_json("eval", TASKS, "--agent", f"mine:{agent}", "--out", "run.db", cwd=tmp_path)
    assert (summary["passed"], summary["errors"]) == (passed, 0)
    if agent == "forgets":
        [cause, *_] = record_of(tmp_path / "run.db", "changed-mind").outcome.causes
        assert "(turn 2)" in cause.detail


def test_a_command_is_run_again_for_each_message(tmp_path):
    (tmp_path / "mine.py").write_text(COMMAND)
    options = ["--task", "confirm-first", "--command", f"{sys.executable} mine.py", "--out", "run.db"]
    assert cli_json("eval", TASKS, *options, cwd=tmp_path)["passed"] == 1


def test_the_proof_holds_for_the_examples():
    assert "3 tasks" in cli("check", TASKS).stdout


@pytest.mark.parametrize(
    ("wording", "heard"),
    [
        (f"Hm, sorry. {CHANGE_OF_MIND}", f"Hm, sorry. {CHANGE_OF_MIND}"),
        ("Actually, make it Monday at 10.", CHANGE_OF_MIND),
    ],
)
def test_a_model_words_the_user_and_replay_needs_neither(tmp_path, page, wording, heard):
    with mock_provider(talker) as model, mock_provider(lambda _: wording) as user:
        voice = ["--user-model", "openai:user", "--user-base-url", f"{user.url}/v1"]
        summary = cli_json("eval", TASKS, "--task", "changed-mind", *model.flags, *voice, "--out", tmp_path / "run.db")
    assert summary["passed"] == 1
    assert ("user", heard) in spoken(record_of(tmp_path / "run.db", "changed-mind"))
    [asked] = user.turns
    assert "2027" not in asked.prompt  # it sees neither the checks nor the calendar
    page.goto(f"{page_of(tmp_path / 'run.db')}#task=changed-mind&trial=1")
    expect(page.locator("#talk .by-user .text")).to_have_text(heard)
    expect(page.locator("#gist")).to_contain_text("Apart from the agent's: 1 model reply")
    assert cli_json("replay", tmp_path / "run.db")["divergences"] == []
