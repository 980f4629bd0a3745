import json
import time

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import toolgym
from tests.support.office import WORLD, at
from tests.support.processes import ROOT, cli_json, run_server, wait_until
from tests.support.solutions import solution_of

INSERT = {"action_type": "ToolCallAction", "tool_name": "events_insert", "arguments": {"calendarId": "primary", **at()}}
LIST = {"action_type": "ToolCallAction", "tool_name": "events_list", "arguments": {"calendarId": "primary"}}


def socket_to(server, path="/ws"):
    return connect(server.replace("http", "ws") + path, proxy=None, max_size=None)


def ask(socket, frame):
    socket.send(frame if isinstance(frame, str | bytes) else json.dumps(frame))
    return json.loads(socket.recv(60))


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 3, "method": method, "params": params}


def test_tools_can_be_listed_before_a_reset_and_close_closes_normally(server):
    with socket_to(server) as socket:
        reply = ask(socket, {"type": "step", "data": {"type": "list_tools"}})
        assert (reply["type"], reply["data"].keys(), len(reply["data"]["observation"]["tools"])) == (
            "observation",
            {"observation", "reward", "done"},
            39,
        )
        assert len(ask(socket, {"type": "mcp", "data": rpc("tools/list")})["data"]["result"]["tools"]) == 39
        socket.send('{"type": "close"}')
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(60)
        assert closed.value.rcvd.code == 1000


BAD_FRAMES = [
    ("{oops", "INVALID_JSON"),
    (b"\xff\xfe", "INVALID_JSON"),
    ('{"type": "step", "data": ' + "[" * 101 + "]" * 101 + "}", "INVALID_JSON"),
    ("[" * 200_000, "INVALID_JSON"),
    ("[]", "VALIDATION_ERROR"),
    ({"type": "dance"}, "UNKNOWN_TYPE"),
    ({"type": ["step"]}, "VALIDATION_ERROR"),
    ({"type": "state", "extra": 1}, "VALIDATION_ERROR"),
    ({"type": "step", "data": {"action_type": "Other"}}, "VALIDATION_ERROR"),
    ({"type": "step", "data": {"type": {}}}, "VALIDATION_ERROR"),
    ({"type": "step", "data": LIST | {"metadata": {"user": 5}}}, "EXECUTION_ERROR"),
    ({"type": "reset", "data": {"seed": "seven"}}, "VALIDATION_ERROR"),
    ({"type": "reset", "data": {"task": "no-such-task"}}, "EXECUTION_ERROR"),
]


def test_a_malformed_frame_gets_its_code_and_harms_no_session(server):
    with socket_to(server) as socket, socket_to(server) as bystander:
        for each in (socket, bystander):
            ask(each, {"type": "reset", "data": {"world": WORLD}})
            ask(each, {"type": "step", "data": INSERT})
        assert [ask(socket, frame)["data"]["code"] for frame, _ in BAD_FRAMES] == [code for _, code in BAD_FRAMES]
        for each in (socket, bystander):
            assert len(ask(each, {"type": "step", "data": LIST})["data"]["observation"]["tool_result"]["items"]) == 1


def test_plain_http_keeps_state_and_applies_a_retried_step_once(server):
    with httpx2.Client(base_url=server) as http:
        http.post("/reset", json={"world": WORLD})
        first, again = (http.post("/step", json={"action": INSERT, "request_id": "r1"}).json() for _ in range(2))
        assert (first == again, first["metadata"], http.get("/state").json()["step_count"]) == (True, None, 1)
        assert len(http.post("/step", json=LIST).json()["observation"]["tool_result"]["items"]) == 1
        assert http.post("/step", json={"action": {"action_type": "Other"}}).status_code == 422
        assert http.get("/state", headers={"X-Session-Id": "unknown"}).status_code == 404


def test_a_request_id_marks_a_retry_only_with_the_same_action_in_the_same_episode(server):
    session_id = httpx2.post(f"{server}/sessions").json()["session_id"]
    with (
        httpx2.Client(base_url=server, headers={"X-Session-Id": session_id}) as http,
        socket_to(server, f"/ws?session_id={session_id}") as socket,
    ):
        for _ in range(2):
            http.post("/reset", json={"world": WORLD, "request_id": 0})
            for action in (INSERT, LIST):
                http.post("/step", json={"action": action, "request_id": 1})
                for _ in range(2):
                    ask(socket, {"type": "step", "data": action, "request_id": 1})
            http.post("/step", json={"action": INSERT, "request_id": 1})
            assert http.get("/state").json()["step_count"] == 4
        first, again = (ask(socket, {"type": "fork", "request_id": 2}) for _ in range(2))
        assert first == again


def test_the_operator_is_paid_once_when_the_agent_has_finished_through_its_own_door(server):
    session = httpx2.post(f"{server}/sessions", json={"task": "reschedule-1-id"}).json()
    for name, arguments in [*solution_of("reschedule-1-id"), ("task_finish", {"outcome": "done"})]:
        headers = {"Authorization": f"Bearer {session['token']}"}
        httpx2.post(f"{session['rest_url']}tools/{name}", json=arguments, headers=headers)
    named = {"session_id": session["session_id"]}
    assert [httpx2.post(f"{server}/finish", json=named).json()["reward"] for _ in range(2)] == [1, 0]


def test_a_session_outlives_its_socket_and_a_newcomer_takes_it_over(server):
    session_id = httpx2.post(f"{server}/mcp", json=rpc("openenv/session/create")).json()["result"]["session_id"]
    with (
        socket_to(server, f"/ws?session_id={session_id}") as first,
        socket_to(server, f"/ws?session_id={session_id}") as second,
    ):
        assert json.loads(first.recv(60))["data"]["code"] == "SESSION_ERROR"
        ask(second, {"type": "step", "data": INSERT})
    assert httpx2.get(f"{server}/state", params={"session_id": session_id}).json()["step_count"] == 1
    assert httpx2.post(f"{server}/mcp", json=rpc("openenv/session/close", session_id=session_id)).json()["result"][
        "closed"
    ]
    with pytest.raises(toolgym.ToolgymError, match="no such session"):
        toolgym.connect(server, session_id=session_id)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{", -32700),
        ({}, -32600),
        (rpc("initialize"), -32601),
        (rpc("tools/call"), -32602),
        (rpc("tools/list", session_id="x"), -32602),
        (rpc("tools/call", name="x"), -32603),
    ],
)
def test_json_rpc_errors_have_openenvs_codes(server, body, code):
    reply = httpx2.post(f"{server}/mcp", content=body if isinstance(body, str) else json.dumps(body))
    assert (reply.status_code, reply.json()["error"]["code"]) == (200, code)
    with socket_to(server, "/mcp") as socket:
        assert ask(socket, body)["error"]["code"] == code


def test_the_task_api(server):
    with httpx2.Client(base_url=server, timeout=60) as http:
        split = {"split": "calendar-smoke"}
        assert (http.get("/list_environments").json(), len(http.get("/Calendar/splits").json())) == (["calendar"], 2)
        assert http.post("/calendar/num_tasks", json=split).json() == {"num_tasks": 40}
        tasks = http.post("/calendar/tasks", json=split).json()["tasks"]
        assert http.post("/calendar/task", json=split | {"index": 3}).json() == {"task": tasks[3]}
        assert http.post("/calendar/task_range", json=split | {"start": 1, "stop": 3}).json() == {"tasks": tasks[1:3]}
        assert [
            http.post(path, json=split | {"index": 40}).status_code for path in ("/calendar/task", "/other/task")
        ] == [400, 404]


def test_a_full_server_refuses_clearly_and_idle_sessions_expire():
    with run_server("--capacity", 1, "--idle-seconds", 2) as running, socket_to(running.url) as holder:
        for _ in range(3):
            time.sleep(0.8)
            assert ask(holder, {"type": "state"})["type"] == "state"
        refused = httpx2.post(f"{running.url}/sessions")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        with socket_to(running.url) as late:
            assert json.loads(late.recv(60))["data"].items() >= {"code": "CAPACITY_REACHED", "max_sessions": 1}.items()
        assert json.loads(holder.recv(60))["data"]["code"] == "SESSION_ERROR"
        for _ in range(3):  # a client that closes gives its slot back
            toolgym.connect(running.url).close()
        with socket_to(running.url):
            pass
        wait_until(lambda: httpx2.post(f"{running.url}/sessions").status_code == 200)


def test_finished_episodes_are_recorded_and_sigterm_shuts_down_cleanly(tmp_path):
    with run_server("--record", tmp_path / "run.db") as running, toolgym.connect(running.url) as env:
        for calls in (solution_of("reschedule-1-id"), []):
            env.reset(task="reschedule-1-id")
            for call in calls:
                env.call(*call)
            env.finish()
        env.reset(seed=3)
        env.finish()
        running.process.terminate()
        assert (running.process.wait(30), running.process.stderr.read()) == (0, "")
    summary = cli_json("report", tmp_path / "run.db")
    assert (summary["episodes"], summary["passed"], cli_json("replay", tmp_path / "run.db")["divergences"]) == (
        3,
        1,
        [],
    )


def test_episodes_that_were_begun_and_abandoned_are_recorded_with_their_own_tools(tmp_path):
    with run_server("--record", tmp_path / "run.db") as running, toolgym.connect(running.url) as lingering:
        with toolgym.connect(running.url) as env:
            env.reset(task="reschedule-1-id")  # never begun
            for client in (env, env, lingering):  # left by a reset, by closing, and at shutdown
                client.reset(task="reschedule-1-id", tools=["events_get"])
                assert not client.call("calendars_list").observation.success
        running.process.terminate()
        assert running.process.wait(30) == 0
    replayed = cli_json("replay", tmp_path / "run.db")
    assert (replayed["episodes"], replayed["divergences"]) == (3, [])


def test_a_task_file_can_be_served():
    with run_server(ROOT / "examples" / "own-tasks" / "tasks.yaml") as running, toolgym.connect(running.url) as env:
        env.reset(task="count-classes")
        assert env.finish(answer=5).reward == 1
