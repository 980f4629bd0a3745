"""Whole runs of `toolgym eval --mcp-server`, with a mock model."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.evaluation.test_own_tools import LUNCH, SERVER
from tests.support.mock_provider import Refusal, mock_provider
from tests.support.processes import ROOT, TOOLGYM, cli, cli_json, is_running, refusal, started, wait_until
from tests.support.reports import HOSTILE, page_of
from tests.support.runs import outcomes, records

TASKS = ROOT / "examples" / "own-tools" / "tasks.yaml"
PLANS = {
    "Lunch": [("agenda", {}), ("cancel", {"title": HOSTILE}), ("book", LUNCH)],  # and forgets the guest
    "budget": [("move", {"title": "Budget", "start": "2027-02-24 12"})],
    "hiring": [("cancel", {"title": "Hiring"})],
    "dentist": [("agenda", {}), ("task_finish", {"outcome": "done", "answer": "16:00"})],
    "How many": [("task_finish", {"outcome": "done", "answer": "7"})],
}


def model(turn):
    plan = next(plan for word, plan in PLANS.items() if word in turn.prompt)
    return plan[len(turn.results) : len(turn.results) + 1] or "Done."


def pids_in(folder):
    return (folder / "pids").read_text().split()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run that a refused key stopped, and that was then resumed."""
    folder = tmp_path_factory.mktemp("own-tools")
    with mock_provider(lambda turn: Refusal(401) if "How many" in turn.prompt else model(turn)) as provider:
        flags = [
            *provider.flags,
            "--mcp-server",
            f"{SERVER} family noisy warms-up",
            "--tools",
            "agenda,book,move,cancel",
        ]
        first = cli("eval", TASKS, *flags, "--concurrency", 4, "--out", "run.db", cwd=folder, status=2)
        assert "The MCP server printed 'Listening...' on standard output" in first.stderr
        assert len(outcomes(folder / "run.db")) == 4
        shutil.copy(folder / "run.db", folder / "stopped.db")
        provider.brain = model
        cli("eval", "--resume", "--out", "run.db", cwd=folder)
    assert {tuple(turn.tools) for turn in provider.turns} == {
        ("agenda", "book", "move", "cancel", "task_finish", "ask_user")
    }
    return folder / "run.db"


def test_each_of_several_workers_has_its_own_server_and_none_is_left(run):
    played = {outcome.task_id: (outcome.passed, outcome.steps, outcome.server_requests) for outcome in outcomes(run)}
    assert played == {
        "book-lunch": (False, 3, 6),
        "move-review": (True, 1, 3),
        "cancel-sync": (True, 1, 3),
        "find-dentist": (True, 2, 4),
        "count-wednesday": (False, 1, 1),
    }
    assert not any(map(is_running, pids_in(run.parent)))


def test_replay_needs_no_server_and_export_has_the_models_own_calls(run, tmp_path):
    before = pids_in(run.parent)
    replayed = cli_json("replay", run, cwd=run.parent)
    assert [replayed[name] for name in ("episodes", "steps", "passed", "divergences")] == [5, 8, 3, []]
    assert pids_in(run.parent) == before

    cli("export", run, "--out", tmp_path / "chats.jsonl")
    chat = json.loads((tmp_path / "chats.jsonl").read_text().splitlines()[0])
    called = [call["function"]["name"] for message in chat["messages"] for call in message.get("tool_calls", ())]
    assert called == ["agenda", "cancel", "book"]
    assert [tool["function"]["name"] for tool in chat["tools"]][:4] == ["agenda", "book", "move", "cancel"]


def test_the_report_shows_each_calls_requests_beneath_it(run, page):
    page.goto(page_of(run) + "#task=book-lunch&trial=1")
    expect(page.locator("#step-3 > summary")).to_contain_text("3. book")
    expect(page.locator("#step-2 .cause")).to_have_text("wrong entity")
    expect(page.locator("#step-3 + .requests summary")).to_have_text(["200 POST calendars/primary/events"])
    expect(page.locator("#step-1 + .requests summary")).to_have_count(3)
    expect(page.locator("#step-2 .refusal")).to_contain_text(HOSTILE)
    expect(page.locator("#requests-0")).to_contain_text("The server, as it started:")


def test_resume_refuses_a_server_whose_tools_have_changed(run, tmp_path):
    (tmp_path / "reworded").touch()
    done = cli("eval", "--resume", "--out", run.with_name("stopped.db"), cwd=tmp_path, status=2)
    assert "The MCP server's tools have changed" in done.stderr


def test_a_server_that_never_reaches_an_episode_stops_the_run_and_gets_no_verdicts(tmp_path):
    with mock_provider(model) as provider:
        flags = [*provider.flags, "--mcp-server", f"{SERVER} elsewhere", "--trials", 20, "--concurrency", 2]
        done = cli("eval", TASKS, *flags, "--out", "run.db", cwd=tmp_path, status=2)
    assert "requests never reached an episode" in done.stderr
    played = records(tmp_path / "run.db")
    graded = Counter(record.outcome.task_id for record in played if not record.detail.trajectory.grade.error)
    assert (len(played) < 20, set(graded)) == (True, {"count-wednesday"})  # whose model never called the server
    assert {(record.outcome.passed, record.outcome.stop) for record in played if record.outcome.server_calls} == {
        (False, "error")
    }


def test_a_run_that_is_killed_leaves_no_server(tmp_path):
    with mock_provider(lambda turn: [("hang", {})]) as provider:
        flags = [*provider.flags, "--mcp-server", f"{SERVER} family", "--concurrency", 1]
        with started([*TOOLGYM, "eval", TASKS, *flags], cwd=tmp_path) as process:
            wait_until((tmp_path / "hanging").exists, 120)
            assert sum(map(is_running, pids_in(tmp_path))) == 2
            process.kill()
    wait_until(lambda: not any(map(is_running, pids_in(tmp_path))))


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--mcp-server", SERVER], "needs an agent"),
        (["--mcp-server", SERVER, "--command", "true"], "brings its own tools"),
        (["--mcp-server", " ", "--agent", "json:loads"], "is empty"),
        (["--mcp-server", SERVER, "--agent", "json:loads", "--guard"], "--guard knows only"),
        (["--mcp-server", SERVER, "--agent", "json:loads", "--tools", "bok"], "Did you mean 'book'"),
        (["--mcp-server", f"{SERVER} warms-up </dev/null; exit 3", "--agent", "json:loads"], "exited with status 3."),
    ],
)
def test_a_mistake_is_refused_before_a_run_is_stored(tmp_path, flags, problem):
    assert problem in refusal("eval", TASKS, *flags, "--out", "run.db", cwd=tmp_path)
    assert not Path(tmp_path, "run.db").exists()
