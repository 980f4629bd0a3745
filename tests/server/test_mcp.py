"""Run with the development environment's SDK, and by tests/peers with the other major."""

import asyncio
import subprocess

import httpx2
import pytest

from tests.support.mcp_client import http_streams, stdio_streams, talk
from tests.support.processes import TOOLGYM, cli_json
from tests.support.solutions import solution_of

TASK = "reschedule-1-description"
CALLS = [("events_get", {"calendarId": 5}), *solution_of(TASK)]


def check(tools, results):
    hints = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools}
    assert (hints["events_list"], hints["events_patch"], hints["task_finish"]) == (True, False, False)
    assert [result["isError"] for result in results] == [True] + [False] * (len(CALLS) - 1)
    assert results[0]["structuredContent"]["error_type"] == "validation_error"


def test_a_task_is_finished_over_stdio(tmp_path):
    check(
        *asyncio.run(
            talk(stdio_streams([*TOOLGYM, "mcp", "--task", TASK, "--record", str(tmp_path / "run.db")]), CALLS)
        )
    )
    assert cli_json("report", tmp_path / "run.db")["passed"] == 1


def test_an_episode_is_graded_and_recorded_when_the_host_sends_sigterm(tmp_path):
    command = [*TOOLGYM, "mcp", "--task", TASK, "--record", str(tmp_path / "run.db")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        process.stdout.readline()
        process.terminate()
        assert (process.wait(30), b"FAILED" in process.stderr.read()) == (0, True)
    assert cli_json("report", tmp_path / "run.db")["episodes"] == 1


def test_a_task_is_finished_over_http(server):
    session = httpx2.post(f"{server}/sessions", json={"task": TASK}).json()
    check(*asyncio.run(talk(http_streams(session["mcp_url"]), CALLS)))
    assert httpx2.get(f"{server}/state", params={"session_id": session["session_id"]}).json()["grade"]["passed"]


@pytest.mark.parametrize("body", [b"{", b"[]", b"{}"])
def test_a_malformed_request_is_a_client_error(server, body):
    url = httpx2.post(f"{server}/sessions").json()["mcp_url"]
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    assert httpx2.post(url, content=body, headers=headers, timeout=60).status_code == 400
