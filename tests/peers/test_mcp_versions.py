import json
import os
import sys
from importlib.metadata import version

import httpx2
import pytest

from tests.server.test_mcp import CALLS, TASK
from tests.support.processes import ROOT, TOOLGYM, cli_json, peer, run_program

CLIENT = ROOT / "tests" / "support" / "mcp_client.py"


def test_our_mcp_tests_pass_with_the_older_sdk_installed():
    old = peer("openenv")
    assert (
        version("mcp")[:2],
        run_program([old, "-c", "import importlib.metadata as m; print(m.version('mcp'))"])[:5],
    ) == ("2.", "1.30.")
    assert "9 passed" in run_program(
        [old, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/server/test_mcp.py"], cwd=ROOT, NO_WARM_FORKS="1"
    )


def test_an_older_client_finishes_a_task_on_the_newer_server_over_http(server):
    session = httpx2.post(f"{server}/sessions", json={"task": TASK}).json()
    assert json.loads(run_program([peer("openenv"), CLIENT, session["mcp_url"]], CALLS))[0]["isError"]
    assert httpx2.get(f"{server}/state", params={"session_id": session["session_id"]}).json()["grade"]["passed"]


@pytest.mark.parametrize("older", ["client", "server"])
def test_the_two_majors_finish_a_task_together_over_stdio(tmp_path, older):
    client, server = (peer("openenv"), sys.executable)[:: 1 if older == "client" else -1]
    run_program([client, CLIENT, server, *TOOLGYM[1:], "mcp", "--task", TASK, "--record", tmp_path / "run.db"], CALLS)
    assert cli_json("report", tmp_path / "run.db")["passed"] == 1


@pytest.mark.parametrize("scenario", ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"])
def test_mcps_conformance_scenarios(server, tmp_path, scenario):
    command = peer("conformance", "conformance")
    url = httpx2.post(f"{server}/sessions").json()["mcp_url"]
    path = f"{command.parent}{os.pathsep}{os.environ['PATH']}"
    assert " 0 failed" in run_program(
        [command, "server", "--url", url, "--scenario", scenario], cwd=tmp_path, PATH=path
    )
