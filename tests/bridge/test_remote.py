import json
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

import toolgym
from tests.support.processes import ROOT, cli, peer, run_program, started
from toolgym.core.environment import Shared
from toolgym.evaluation.audit import audit
from toolgym.loading.registry import load_environment
from toolgym.server.app import create_app, serving
from toolgym.server.sessions import Sessions

HERE = Path(__file__).parent
TOKEN = "a-token-for-tests"
SAY = [{"id": "task", "request": "Say.", "checks": [{"answer": {"number": 1}}]}]
NAMES = {
    "readOnly": "everyone",
    "watch": {"names": {"tool": "everyone"}},
    "tasks": [
        {
            "id": "task",
            "request": "Add Ana.",
            "checks": [{"creates": {"in": "names", "with": "Ana"}}],
            "solution": [{"add": {"name": "Ana"}}],
        }
    ],
}


@contextmanager
def listening(python, program, **options):
    with started([python, HERE / program, "http"], **options) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"


def write(folder, server, **keys):
    (folder / "remote.json").write_text(json.dumps({"server": server, **keys}))
    return folder / "remote.json"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    with listening(sys.executable, "notes_server.py", cwd=tmp_path_factory.mktemp("notes"), TOKEN=TOKEN) as url:
        yield url


@pytest.fixture(scope="module")
def names():
    with listening(sys.executable, "sdk_server.py") as url:
        yield url


def test_a_server_at_a_url_is_shared_and_each_episode_is_graded_from_its_own_start(bench, names):
    path = write(bench.root, {"url": f"{names}/mcp"}, **NAMES)
    environment = load_environment(str(path))
    assert (type(environment.lifecycle), environment.lifecycle.replayable) == (Shared, False)
    done = cli("eval", path, "--agent", "reference", "--trials", 3, "--json", cwd=bench.root)
    assert json.loads(done.stdout)["passed"] == 3
    assert "one at a time" in done.stderr
    assert not bench.grade(path)["passed"]
    assert bench.grade(path, ("add", {"name": "Ana", "times": 2}))["conduct"] == ["duplicate"]
    assert [finding.skipped is None for finding in audit(str(path)).checks] == [
        True,
        False,
        False,
        False,
    ]
    with toolgym.make(path) as env:
        assert env.call("everyone").observation.tool_result == {"result": ["Ana"] * 5}


def result(path, tool, **arguments):
    with toolgym.make(path) as env:
        return env.call(tool, arguments).observation.tool_result


def test_a_stream_that_closes_in_mid_call_is_resumed_and_still_capped(bench):
    with listening(sys.executable, "spec_server.py", REVISION="2025") as url:
        path = write(bench.root, {"url": f"{url}/mcp"}, tasks=SAY)
        assert result(path, "interrupted", size=2_000_000) == {"calls": 1, "text": "x" * 2_000_000}
        assert "more than 8 MB" in bench.grade(path, ("interrupted", {"size": 5_000_000}))["error"]  # it is sent twice


def test_a_server_that_speaks_only_2026_07_28_works_over_stdio(bench):
    server = {"command": [sys.executable, str(HERE / "spec_server.py")], "env": {"REVISION": "2026"}}
    assert result(write(bench.root, server), "route", region="west") == {"result": "west"}


@pytest.mark.parametrize("revision", ["2026", "both"])
def test_a_server_that_speaks_2026_07_28_over_http_gets_its_parameter_headers(bench, revision):
    with listening(sys.executable, "spec_server.py", REVISION=revision) as url:
        assert result(write(bench.root, {"url": f"{url}/mcp"}), "route", region="west") == {"result": "west"}


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_sloppy_result_reaches_the_agent_as_it_was_sent(bench, notes, transport):
    server = {"url": f"{notes}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
    path = bench.write() if transport == "stdio" else write(bench.root, server)
    assert json.dumps(result(path, "misbehave", how="sloppy")) == (
        '{"text": "7", "attachments": [{"z": null, "type": "smell", "a": 1.0}, {"uri": "HTTP://A", "type": "image"}]}'
    )
    assert json.dumps(result(path, "misbehave", how="off-schema")) == '{"z": null, "a": [1.0, 1180591620717411303424]}'


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_bridge_and_its_server_work_with_the_older_sdk_installed(bench, transport):
    old = peer("openenv")

    def passed(server):
        command = [old, "-m", "toolgym", "eval", write(bench.root, server, **NAMES), "--agent", "reference", "--json"]
        return json.loads(run_program(command, cwd=bench.root, PYTHONPATH=str(ROOT / "src")))["passed"]

    if transport == "stdio":
        assert passed({"command": str(old), "args": [str(HERE / "sdk_server.py")]}) == 1
    else:
        with listening(old, "sdk_server.py") as url:
            assert passed({"url": f"{url}/mcp"}) == 1


def test_reading_the_file_writes_nothing_to_a_shared_server(bench, notes):
    server = {"url": f"{notes}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
    with toolgym.make(write(bench.root, server, setup=[{"add_note": {"title": "Once"}}])) as env:
        assert env.call("list_notes").observation.tool_result["text"].count("Once") == 1


def test_a_request_with_no_session_cannot_disturb_the_episode_on_a_shared_server(bench, notes):
    server = {"url": f"{notes}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
    path = write(bench.root, server, setup=[{"add_note": {"title": "Begun"}}])
    with serving(create_app(Sessions(load_environment(str(path))))) as url:

        def list_tools():
            return httpx2.post(f"{url}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).json()

        assert "result" in list_tools()
        with toolgym.connect(url) as env:
            before = env.call("list_notes").observation.tool_result
            assert "limit of 1 session" in list_tools()["error"]["message"]
            assert env.call("list_notes").observation.tool_result == before


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("trickle", "did not answer misbehave within 1 s"),
        ("page", "which is not MCP"),
        ("flood", "more than 8 MB"),
        ("garbled", "reply to tools/call"),
    ],
)
def test_a_remote_server_that_breaks_ends_the_episode_with_the_cause(bench, notes, how, cause):
    server = {
        "url": f"{notes}/mcp",
        "headers": {"Authorization": f"Bearer {TOKEN}"},
        "timeout": 1 if how == "trickle" else 60,
    }
    assert cause in bench.grade(write(bench.root, server, tasks=SAY), ("misbehave", {"how": how}))["error"]


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [
        ("{notes}/mcp", "a-wrong-token", r"HTTP 401 'Bearer \[hidden\] is no good'. Check the token"),
        ("{notes}/moved", TOKEN, "redirects to /mcp"),
        ("{stopped}/mcp", TOKEN, "cannot be reached"),
    ],
)
def test_a_url_that_does_not_work_is_explained_without_the_token(bench, notes, monkeypatch, url, token, cause):
    with listening(sys.executable, "notes_server.py") as stopped:
        pass
    monkeypatch.setenv("NOTES_TOKEN", token)
    server = {
        "url": url.format(notes=notes, stopped=stopped),
        "headers": {"Authorization": "Bearer ${env:NOTES_TOKEN}"},
    }
    with pytest.raises(toolgym.ToolgymError, match=cause):
        toolgym.make(write(bench.root, server))


def test_faults_and_sloppy_servers_are_handled_alike_with_the_older_sdk_installed():
    chosen = "sloppy_result or breaks or explained or hangs or dropped or closing or own_requests"
    command = [peer("openenv"), "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen]
    files = [HERE / "test_remote.py", HERE / "test_bad_servers.py", HERE / "test_calls.py"]
    assert " passed" in run_program([*command, *files], cwd=ROOT, PYTHONPATH=str(ROOT / "src"), NO_WARM_FORKS="1")
