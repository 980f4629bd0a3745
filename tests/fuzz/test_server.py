"""Frames, bodies and REST requests, sent to a real `toolgym serve` on loopback."""

import json
import re
import threading
from http.client import HTTPConnection
from urllib.parse import quote, urlencode

import pytest
from websockets.sync.client import connect

from tests.fuzz import mutations, values
from tests.fuzz.calls import WORLD, Calls
from tests.fuzz.harness import HANG_SECONDS, about, fuzz, memory_cap
from tests.support.processes import run_server

_WAIT = 3 * HANG_SECONDS
_HEADERS = ["If-Match", "If-None-Match", "X-HTTP-Method-Override", "Content-Type", "Accept", "Authorization"]
_HEADERS += ["X-Session-Id", "Origin", "Host", "MCP-Protocol-Version"]
_FIELDS = ["items", "id", "etag", "start", "*", ",", ",", "/", "/", "(", ")", " ", "é", "a/" * 190, "a(" * 130]


@pytest.fixture
def address():
    """The server must log nothing: a crash that it hides behind a tidy reply shows there."""
    with run_server(fresh=True) as running, memory_cap(running.process.pid):
        logged = []
        threading.Thread(target=lambda: logged.extend(running.process.stderr), daemon=True).start()
        yield running.url.removeprefix("http://")
        assert running.process.poll() is None
    assert "Traceback" not in "".join(logged), "".join(logged)[:20_000]


def encoded(rng, data):
    text = json.dumps(mutations.of_data(rng, data) if rng.random() < 0.6 else data)
    content = (mutations.of_text(rng, text) if rng.random() < 0.1 else text).encode(errors="replace")
    return mutations.of_bytes(rng, content) if rng.random() < 0.05 else content


def operator_request(rng, calls):
    user, tool, arguments = calls.draw()
    call = {"tool_name": tool.name, "arguments": arguments, "metadata": {"user": user}}
    options = {"user": user, "tools": ["common"], "max_steps": 9, "partial_reward": True, "episode_id": "e"}
    return rng.choice(
        [
            ("step", {"action_type": "ToolCallAction", **call}),
            ("step", {"type": "call_tool", **call}),
            ("step", {"type": "list_tools"}),
            ("mcp", rpc_request(rng, tool, arguments)),
            ("reset", {"world": WORLD, **options}),
            ("reset", rng.choice([{"task": "create-event-1-id"}, {"seed": 1}])),
            ("finish", {"text": "Done.", "outcome": "impossible", "reason": "not_found", "answer": "5"}),
            ("export", {"name": "primary", "user": user}),
            (rng.choice(["state", "view", "user", "fork"]), {}),
        ]
    )


def rpc_request(rng, tool, arguments):
    method = rng.choice(["tools/call"] * 4 + ["tools/list", "initialize", "ping", "openenv/session/close"])
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": tool.name, "arguments": arguments}}


def send(connection, method, path, body=None, headers=None):
    with about(method, path, body, headers):
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        content = response.read()
        assert response.status < 500, content
        is_json = content and "json" in response.headers.get("content-type", "")
        return response.status, json.loads(content) if is_json else None


def odd_headers(rng):
    def value():
        text = rng.choice([*values.TEXTS, "GET", "[", "http://[", "localhost:x", "Bearer é"])
        return re.sub(rb"[\0-\x1f\x7f]", b"", text.encode(errors="replace")).strip()

    return {rng.choice(_HEADERS): value()} if rng.random() < 0.25 else {}


def test_every_frame_gets_one_reply_and_the_socket_stays_open(address):
    def holds(rng):
        calls = Calls(rng)
        with connect(f"ws://{address}/ws", max_size=None, proxy=None) as socket:
            for _ in range(25):
                kind, data = operator_request(rng, calls)
                frame = encoded(rng, {"type": kind, "data": data, "request_id": rng.randrange(3)})
                with about(frame):
                    socket.send(frame if rng.random() < 0.2 else frame.decode(errors="replace"))
                    reply = socket.recv(_WAIT)
                    assert json.loads(reply).keys() == {"type", "data"}
                    assert "internal error" not in reply

    fuzz(holds, 20)


def test_no_body_makes_an_operators_route_fail(address):
    def holds(rng):
        calls, connection = Calls(rng), HTTPConnection(address, timeout=_WAIT)
        session = send(connection, "POST", "/sessions")[1]["session_id"]
        for _ in range(25):
            kind, data = operator_request(rng, calls)
            path, body = rng.choice(
                [
                    *[(f"/{kind}", data if kind == "mcp" else data | {"session_id": session, "request_id": 1})] * 4,
                    ("/step", {"action": data, "session_id": session}),
                    ("/sessions", {"tools": ["common"], "max_steps": 3}),
                    (
                        f"/calendar/{rng.choice(['task', 'task_range', 'num_tasks'])}",
                        {"split": "calendar-smoke", "index": 1, "start": 0, "stop": 2},
                    ),
                ]
            )
            method = "GET" if path in ("/state", "/view") else "POST"
            send(connection, method, path, encoded(rng, body), odd_headers(rng))
        send(connection, "DELETE", f"/sessions/{session}")
        connection.close()

    fuzz(holds, 20)


def rest_request(rng, tool, arguments):
    method, path = (tool.route or f"POST tools/{tool.name}").split()
    rest = dict(arguments) if isinstance(arguments, dict) else {}
    path = re.sub(r"\{(\w+)\}", lambda name: quote(str(rest.pop(name[1], "")), safe="", errors="replace"), path)
    query = {name: rest.pop(name) for name in list(rest) if method in ("GET", "DELETE") or rng.random() < 0.05}
    query = {name: str(value).lower() if isinstance(value, bool) else value for name, value in query.items()}
    if rng.random() < 0.3:
        query["fields"] = "".join(rng.choices(_FIELDS, k=rng.choice([1, 3, 3, 5])))
    target = f"{path}?{urlencode(query, doseq=True, errors='replace')}"
    if rng.random() < 0.15:
        target = quote(mutations.of_text(rng, target), safe="/?&=%+", errors="replace")
    if rng.random() < 0.05:
        method = rng.choice(["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"])
    return method, target, rng.choice([encoded(rng, rest), json.dumps(rest), json.dumps(rest)]) if rest else None


def test_no_request_makes_an_agents_url_fail(address):
    def holds(rng):
        calls, connection = Calls(rng), HTTPConnection(address, timeout=_WAIT)
        _, session = send(connection, "POST", "/sessions", json.dumps({"world": WORLD}))
        rest, mcp = (session[name].partition(address)[2] for name in ("rest_url", "mcp_url"))
        headers = {"Authorization": f"Bearer {session['token']}", "Content-Type": "application/json"}
        headers["Accept"] = "application/json, text/event-stream"
        for _ in range(40):
            user, tool, arguments = calls.draw()
            if rng.random() < 0.1:
                send(connection, "POST", mcp, encoded(rng, rpc_request(rng, tool, arguments)), headers)
                continue
            method, target, body = rest_request(rng, tool, arguments)
            status, reply = send(connection, method, rest + target, body, headers | odd_headers(rng))
            if status == 200 and reply and "fields" not in target:
                calls.learn(user, tool, arguments, reply)
        send(connection, "DELETE", f"/sessions/{session['session_id']}")
        connection.close()

    fuzz(holds, 20)
