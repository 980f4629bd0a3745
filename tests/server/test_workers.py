import json
import os
import signal
import socket

import httpx2
import psutil
import pytest
from websockets.sync.client import connect as open_socket

from tests.support.office import WORLD, at
from tests.support.processes import refusal, run_server, wait_until

INSERT = {"calendarId": "primary", **at()}


@pytest.fixture(scope="module")
def two():
    with run_server("--workers", 2, "--server-id", "east", "--capacity", 40) as running:
        running.workers = workers_of(running.process)
        yield running
        running.process.terminate()
        assert (running.process.wait(30), running.process.stderr.read()) == (0, "")
        assert not any(worker.is_running() for worker in running.workers)


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "--multiprocessing-fork" in child.cmdline()]


def accepted_by(running, number, connect):
    """With the other worker paused, so that the connection is sure to be this one's."""
    other = running.workers[1 - number]
    other.suspend()
    try:
        return connect()
    finally:
        other.resume()


@pytest.fixture
def clients(two):
    def connect():
        client = httpx2.Client(base_url=two.url, timeout=60)
        client.get("/health")
        return client

    pair = [accepted_by(two, number, connect) for number in range(2)]
    yield pair
    for client in pair:
        client.close()


def test_a_sessions_requests_reach_it_through_the_other_worker(clients):
    sessions = [client.post("/sessions", json={"world": WORLD}).json() for client in clients]
    assert sorted(session["session_id"][:7] for session in sessions) == ["east.0.", "east.1."]
    for session, other in zip(sessions, reversed(clients), strict=True):
        named, bearer = {"session_id": session["session_id"]}, {"Authorization": f"Bearer {session['token']}"}
        call = {"name": "events_insert", "arguments": INSERT | {"description": "long " * 40_000}}
        rpc = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        other.post("/step", json={"type": "call_tool", "tool_name": "events_insert", "arguments": INSERT} | named)
        other.post("/mcp", json=rpc | {"params": call | named})
        other.post(session["mcp_url"], json=rpc | {"params": call}, headers={"Accept": "application/json"})
        listed = other.get(f"{session['rest_url']}calendars/primary/events", headers=bearer).json()
        assert (len(listed["items"]), other.get("/state", params=named).json()["step_count"]) == (3, 4)
        refreshed = other.post("/token", data={"grant_type": "refresh_token", "refresh_token": session["token"]})
        assert refreshed.json()["access_token"] == session["token"]
        assert other.get("/calendar/v3/calendars/primary/events", headers=bearer).json() == listed
        batch = f"--b\n\nGET /calendar/v3/colors\nAuthorization: {bearer['Authorization']}\n--b--"
        multipart = {"Content-Type": "multipart/mixed; boundary=b"}
        assert "calendar#colors" in other.post("/batch/calendar/v3", content=batch, headers=multipart).text
        assert other.delete(f"/sessions/{session['session_id']}").status_code == 204
        assert [client.get("/state", params=named).status_code for client in clients] == [404, 404]


def test_requests_that_name_no_session_share_one(clients):
    clients[0].post("/reset", json={"episode_id": "shared"})
    assert [client.get("/state").json()["episode_id"] for client in clients] == ["shared"] * 2


def test_a_socket_attaches_through_either_worker(two, clients):
    def connect():
        raw = socket.create_connection(("127.0.0.1", int(two.url.rpartition(":")[2])))
        raw.sendall(b"DELETE /sessions HTTP/1.1\r\nHost: localhost\r\n\r\n")
        while b"}" not in raw.recv(1000):
            pass
        return raw

    session_id = clients[0].post("/sessions", json={"world": WORLD}).json()["session_id"]
    step = json.dumps(
        {"type": "step", "data": {"type": "call_tool", "tool_name": "events_insert", "arguments": INSERT}}
    )
    for number in range(2):
        with open_socket(f"ws://localhost/ws?session_id={session_id}", sock=accepted_by(two, number, connect)) as ws:
            ws.send(step)
            assert json.loads(ws.recv(60))["data"]["observation"]["error"] is None
    assert clients[1].get("/state", params={"session_id": session_id}).json()["step_count"] == 2


def test_the_capacity_is_the_whole_servers(clients):
    replies = [client.post("/sessions") for _ in range(25) for client in clients]
    created = [reply.json()["session_id"] for reply in replies if reply.status_code == 200]
    assert (35 < len(created) <= 40, [reply.status_code for reply in replies[-2:]]) == (True, [503, 503])
    for session_id in created:
        clients[0].delete(f"/sessions/{session_id}")


@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_no_process_is_left_when_one_is_killed(victim):
    with run_server("--workers", 2) as running:
        workers = workers_of(running.process)
        os.kill(workers[0].pid if victim == "worker" else running.process.pid, signal.SIGKILL)
        wait_until(lambda: all(not each.is_running() or each.status() == "zombie" for each in workers))
        assert ("A worker has died" in running.process.stderr.read()) == (victim == "worker")


def test_recording_needs_one_worker(tmp_path):
    assert "needs one worker" in refusal("serve", "--workers", 2, "--record", tmp_path / "run.db")
