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
    run_program(loopback_only([*WITH_MODEL, *arguments, "--out", run]), cwd=ROOT, **variables)

    played = {record.outcome.task_id: record for record in records(run)}
    assert {task: (record.outcome.passed, record.outcome.steps) for task, record in played.items()} == {
        "book-lunch": (True, 1),
        "move-review": (True, 2),
        "cancel-sync": (False, 2),
        "find-dentist": (True, 2),
        "count-wednesday": (True, 2),
    }
    cause = played["cancel-sync"].outcome.causes[0]
    assert (cause.name, cause.step) == ("wrong_entity", 2)
    batch = [request for request in played["count-wednesday"].detail.call_log.requests_of(1) if request.batched]
    assert [(request.status, "/events?" in request.path) for request in batch] == [(200, True)] * 2
    replayed = cli_json("replay", run)
    assert (replayed["passed"], replayed["divergences"]) == (4, [])
