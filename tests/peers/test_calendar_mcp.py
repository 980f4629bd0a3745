"""A third party's MCP server, as npm installs it. It has Google's address built in, so the run has only loopback."""

import os
import shlex
import sys
from pathlib import Path

from tests.support.pages import blocks
from tests.support.processes import ROOT, cli_json, loopback_only, peer, run_program
from tests.support.runs import records

WITH_MODEL = [sys.executable, Path(__file__).parent / "programs" / "calendar_mcp_run.py"]


def test_the_documented_command_evaluates_google_calendar_mcp(tmp_path):
    programs, run = peer("google-calendar-mcp", "google-calendar-mcp").parent, tmp_path / "run.db"
    [example] = [block for block in blocks(ROOT / "docs" / "own-tools.md", "text") if "google-calendar-mcp" in block]
    _, *arguments, _, _ = shlex.split(example.splitlines()[-1])  # the mock's --model takes the place of its own
    variables = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path)}
    arguments += ["--trials", 2, "--concurrency", 1, "--out", run]  # the mock tells trials apart by their order
    run_program(loopback_only([*WITH_MODEL, *arguments]), cwd=ROOT, **variables)

    played = records(run)
    verdicts = {record.outcome.task_id: [] for record in played}
    for outcome in (record.outcome for record in played):
        cause = [(cause.name, cause.step) for cause in outcome.causes[:1]]
        verdicts[outcome.task_id].append((outcome.passed, outcome.steps, cause))
    assert verdicts == {
        "book-lunch": [(True, 1, []), (False, 1, [("malformed_arguments", 1)])],
        "move-review": [(True, 2, []), (False, 2, [("wrong_time", 2)])],
        "cancel-sync": [(True, 2, []), (False, 2, [("wrong_entity", 2)])],
        "find-dentist": [(True, 2, []), (False, 2, [("wrong_answer", 2)])],
        "count-wednesday": [(True, 2, []), (False, 2, [("wrong_answer", 2)])],
    }
    [listing] = [record for record in played if record.outcome.task_id == "count-wednesday" and record.outcome.passed]
    batch = [request for request in listing.detail.call_log.requests_of(1) if request.batched]
    assert [(request.method, request.status, "/events?" in request.path) for request in batch] == [
        ("GET", 200, True)
    ] * 2
    replayed = cli_json("replay", run)
    assert (replayed["passed"], replayed["divergences"]) == (5, [])
