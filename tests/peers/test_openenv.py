import json

import pytest

import toolgym
from tests.support.processes import ROOT, peer, run_program, run_server, started
from tests.support.solutions import solution_of

PROGRAMS = ROOT / "tests" / "peers" / "programs"
TASK = "reschedule-1-description"


@pytest.mark.parametrize("mode", ["simulation", "production"])
def test_openenv_validate_passes_all_six_checks(mode):
    command = peer("openenv", "openenv")
    with run_server("--mode", mode) as running:
        report = json.loads(run_program([command, "validate", "--url", running.url, "--json"]))
    assert [check["passed"] for check in report["criteria"]] == [True] * 6


def test_both_official_clients_finish_a_task(server):
    seen = json.loads(run_program([peer("openenv"), PROGRAMS / "official_clients.py", server, TASK], solution_of(TASK)))
    assert "Retention rehearsal" in seen.pop("prompt")
    assert seen == {
        "generic": [0, 0, 0, 1],
        "tools": 41,
        "first_result": "calendar#calendarList",
        "error": "invalid_args",
        "mcp": 1,
    }


def test_our_client_drives_an_official_server():
    with (
        started([peer("openenv"), ROOT / "benchmarks" / "peers" / "official.py", "tool"]) as process,
        toolgym.connect(next(line for line in process.stderr if line.startswith("http")).strip()) as env,
    ):
        assert env.reset(seed=4).observation.metadata == {"seed": 4}
        assert [tool["name"] for tool in env.step(toolgym.MCPAction("ListToolsAction")).observation.tools_list] == [
            "add"
        ]
        assert env.call("add", {"a": 2, "b": 3}).observation.tool_result == 5
        assert (env.call("add", {}).observation.success, env.state().episode_id) == (False, "official")
        with pytest.raises(toolgym.ToolgymError, match="not toolgym's"):
            env.fork()
