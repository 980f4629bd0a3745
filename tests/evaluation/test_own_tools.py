"""Single episodes that are played through a team's own MCP server."""

import json
import shlex
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.processes import ROOT, is_running
from tests.support.solutions import solution_of
from toolgym.agents import relay
from toolgym.agents.attempt import CutOff, FatalAgentError
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import describe
from toolgym.evaluation.player import Player

SERVER = shlex.join([sys.executable, "-I", "-S", str(ROOT / "tests" / "support" / "team_server.py")])
CONVERSATIONS = ROOT / "examples" / "conversations" / "tasks.yaml"
LUNCH = {"title": "Lunch", "start": "2027-02-25 14"}
BOOKED = {"creates": {"title": "Lunch", "start": "2027-02-25 14:00", "end": "2027-02-25 15:00"}}
DONE = ("task_finish", {"outcome": "done"})
SCRIPT = SimpleNamespace(moves=[], told=[], seat=None)


def agent(seat):
    """Makes the script's calls, and gives its texts as replies."""
    SCRIPT.seat = seat
    for move in SCRIPT.moves:
        SCRIPT.told.append(seat.say(move) if isinstance(move, str) else seat.call(*move))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lunch_task(**fields):
    task = {"id": "lunch", "request": "Book lunch.", "checks": [BOOKED], **fields}
    world = ROOT / "examples" / "own-tools" / "world.yaml"
    Path("tasks.json").write_text(json.dumps({"world": str(world), "tasks": [task]}))
    return "tasks.json"


@contextmanager
def playing(suite=None, flags="", command=SERVER, **options):
    config = RunConfig(
        str(suite or lunch_task()), agent=f"{__name__}:agent", mcp_server=f"{command} {flags}", **options
    )
    with closing(Player(config)) as player:
        tasks = {task.id: task for task in player.suite.tasks}

        def play(*moves, task="lunch"):
            SCRIPT.moves, SCRIPT.told = moves, []
            return player.play(describe(player.environment, "1", tasks[task])[0], 1)

        play.task_ids = list(tasks)
        yield play


def causes(record):
    return [(cause.name, cause.step) for cause in record.outcome.causes]


def requests(record):
    return [(request.call, request.method, request.status) for request in record.detail.call_log.requests]


def test_steps_and_their_limit_count_the_agents_calls_and_not_the_requests():
    with playing(max_steps=3) as play:
        record = play(("agenda", {}), ("book", LUNCH), DONE)
        assert SCRIPT.told[0] == "Budget review, Dentist, Go or no-go, Hiring sync, Press briefing"
        assert SCRIPT.seat.prompt.startswith("It is 2027-02-22T08:00:00Z for ana@example.com.\n\n")
        cut = play(("agenda", {}), ("nothing", {}), ("book", "{"), ("book", LUNCH))

    assert (record.outcome.passed, record.outcome.steps, record.outcome.server_requests) == (True, 3, 4)
    assert [call.tool for call in record.detail.call_log.calls] == ["agenda", "book", "task_finish"]
    assert requests(record) == [(1, "GET", 200)] * 3 + [(2, "POST", 200)]
    assert (cut.outcome.passed, cut.outcome.stop, cut.outcome.steps, cut.outcome.server_calls) == (False, "steps", 3, 1)
    assert causes(cut)[:2] == [("wrong_tool", 2), ("malformed_arguments", 3)]


def test_diagnosis_names_the_agents_call():
    with playing() as play:
        late = play(("agenda", {}), ("book", LUNCH | {"start": "2027-02-25 15"}))
        harmful = play(("agenda", {}), ("cancel", {"title": "Dentist"}), ("book", LUNCH))
        stubborn = play(("book", {"title": "Lunch"}), ("book", {"title": "Lunch"}))
        recovered = play(("book", {"title": "Lunch"}), ("book", LUNCH))
        unserved = play(("send", {"method": "GET", "path": "weather?key=secret&city=Rome"}))

    assert causes(late) == [("wrong_time", 2)]
    assert [change.step for change in late.detail.changes] == [2]
    assert causes(harmful) == [("collateral_damage", 2)]
    assert causes(stubborn)[:2] == [("malformed_arguments", 1), ("repeated_failed_call", 2)]
    assert recovered.outcome.passed
    assert [(error.cause, error.recovered) for error in recovered.outcome.call_errors] == [
        ("malformed_arguments", True)
    ]
    assert causes(unserved)[0] == ("server_at_fault", 1)
    assert [request.path for request in unserved.detail.call_log.requests] == ["weather?city=Rome"]


def test_what_the_server_does_by_itself_is_graded_and_laid_to_it():
    with playing(flags="tidies") as play:
        record = play(("book", LUNCH))
    assert (record.outcome.passed, record.outcome.steps, causes(record)) == (False, 1, [("server_at_fault", None)])
    assert "DELETE" in record.outcome.causes[0].detail


def test_a_fault_waits_for_the_agents_call_and_a_retry_inside_the_server_is_no_step():
    with playing(lunch_task(faults=[{"kind": "rate_limit"}]), "warms-up") as play:
        retried, gave_up = play(("book", LUNCH | {"tries": 2})), play(("book", LUNCH))
    assert requests(retried) == [(0, "GET", 200), (1, "POST", 429), (1, "POST", 200)]
    assert (retried.outcome.passed, retried.outcome.steps, retried.outcome.call_errors) == (True, 1, ())
    assert (SCRIPT.told, causes(gave_up)[0]) == (["Rate limit exceeded."], ("unhandled_fault", 1))


def test_a_lost_reply_fails_a_blind_retry():
    with playing(lunch_task(faults=[{"kind": "lost_reply"}])) as play:
        careful, blind = play(("book", LUNCH), ("agenda", {})), play(("book", LUNCH), ("agenda", {}), ("book", LUNCH))
    assert (careful.outcome.passed, [error.cause for error in careful.outcome.call_errors]) == (True, ["handled_fault"])
    assert causes(blind) == [("duplicate", 3)]


@pytest.mark.parametrize("finish", ["tool", "words"])
def test_each_turn_of_a_conversation_is_graded_and_diagnosed(finish):
    def move(start):
        return ("move", {"title": "Budget", "start": start})

    cancel = ("cancel", {"title": "Budget"})
    with playing(CONVERSATIONS, finish=finish) as play:
        asked = play("Shall I delete the budget review?", cancel, "Gone.", task="confirm-first")
        offered = {tool["name"] for tool in SCRIPT.seat.list_tools()}
        wrong = play(move("2027-02-25 14"), "Moved.", move("2027-02-26 11"), "Moved.", task="changed-mind")

    assert (asked.outcome.passed, "task_finish" in offered) == (True, finish == "tool")
    assert causes(wrong) == [("wrong_time", 3)]
    assert [change.step for change in wrong.detail.changes] == [1, 3]
    assert requests(wrong) == [(1, "GET", 200), (1, "PATCH", 200), (3, "GET", 200), (3, "PATCH", 200)]


def test_built_in_solutions_pass_through_a_server():
    def through_server(name, arguments):
        if name in ("task_finish", "ask_user"):
            return name, arguments
        return "send", {"method": "POST", "path": f"tools/{name}", "body": arguments}

    with playing("calendar-smoke", "warms-up") as play:
        for task in play.task_ids[::4]:
            calls = solution_of(task)
            outcome = play(*(through_server(*call) for call in calls), task=task).outcome
            assert (task, outcome.passed, outcome.steps) == (task, True, len(calls))


def test_a_name_that_is_taken_or_that_providers_refuse_is_changed():
    Path("updated").touch()
    with playing(server_tools=("task_finish", "team.agenda")) as play:
        play(("server_task_finish", {}), ("team_agenda", {}))
    names = [tool["name"] for tool in SCRIPT.seat.list_tools()]
    assert sorted(names) == ["ask_user", "server_task_finish", "task_finish", "team_agenda"]
    assert ["Dentist" in told for told in SCRIPT.told] == [True, True]


def test_a_server_that_breaks_makes_an_error_and_leaves_no_process(monkeypatch):
    monkeypatch.setattr(relay, "MOST_REQUESTS", 2)
    with playing(flags="family") as play:
        crashed, flooded = play(("book", LUNCH), ("crash", {}), DONE), play(("agenda", {}))
        Path("broken").touch()
        unstarted = play(("book", LUNCH))
        pids = Path("pids").read_text().split()
        assert (len(pids), any(map(is_running, pids))) == (6, False)

    assert crashed.outcome.error == "The MCP server exited with status 1, saying: out of luck."
    assert flooded.outcome.error == "The MCP server made more than 2 requests, which is an episode's limit."
    assert unstarted.outcome.error == "The MCP server exited with status 1, saying: No licence."
    for record in (crashed, flooded, unstarted):
        assert (record.outcome.passed, record.outcome.stop, record.outcome.causes) == (False, "error", ())


def test_a_server_that_falls_over_one_tasks_expired_token_spoils_only_that_episode():
    with playing("calendar", "warms-up") as play:
        assert play(task="expired-token-2-name").outcome.error.count("The access token has expired") == 1


def test_time_that_runs_out_inside_the_server_is_an_error(monkeypatch):
    monkeypatch.setattr("toolgym.evaluation.player.Timer.seconds_left", lambda _: cut_off_once_hanging())
    with playing(flags="family") as play:
        outcome = play(("hang", {})).outcome
    assert (outcome.error, outcome.causes) == ("The MCP server had not answered hang when time ran out.", ())
    assert not any(map(is_running, Path("pids").read_text().split()))


def cut_off_once_hanging():
    if Path("hanging").exists():
        raise CutOff("time")


@pytest.mark.parametrize(
    ("command", "seconds", "problem"),
    [
        ("no-such-server", 60, "exited with status 127, saying: .*no-such-server.* not found"),
        ("echo Sign in first; sleep 300", 1, "did not answer initialize within 1 s. It printed: Sign in first"),
    ],
)
def test_a_server_that_has_never_started_stops_the_run(command, seconds, problem):
    with playing(command=command, max_seconds=seconds) as play, pytest.raises(FatalAgentError, match=problem):
        play()
