"""The live calendar, pointed at our own REST server and at a stand-in that misbehaves."""

import json
import os
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

import toolgym
from tests.support.discovery import methods
from tests.support.office import ANA, BEN, WORLD, at, guests
from tests.support.processes import cli, cli_json, refusal
from toolgym.envs.calendar.live.endpoint import outgoing
from toolgym.envs.calendar.tools import TOOLS

PRIMARY = {"calendarId": "primary"}


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    def write(endpoint, token="a-token", tasks=None, **settings):
        monkeypatch.setenv("GOOGLE_OAUTH_TOKEN", token)
        content = {"googleCalendar": {"endpoint": endpoint, **settings}, "tasks": tasks}
        (tmp_path / "live.yaml").write_text(json.dumps(content))
        return tmp_path / "live.yaml"

    return write


@pytest.fixture
def ours(server, write_file):
    def write(reset=None, **settings):
        session = httpx2.post(f"{server}/sessions", json=reset or {"world": WORLD}).json()
        return write_file(session["rest_url"], session["token"], **settings)

    return write


@contextmanager
def stand_in(status, body, headers=(), pause=0):
    """Answers the first request as Google would, and every later one as told."""
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            first = len(paths) == 1
            time.sleep(0 if first else pause)
            self.send_response(200 if first else status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b'{"summary": "me@example.com", "timeZone": "UTC"}' if first else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", paths
        running.shutdown()


def envelope(reason):
    return json.dumps({"error": {"message": "Said Google.", "errors": [{"reason": reason}]}}).encode()


@pytest.mark.parametrize("tool", [tool for tool in TOOLS if tool.route], ids=lambda tool: tool.name)
def test_each_argument_goes_where_the_discovery_document_puts_it(tool):
    method = methods()[tool.name]
    names = {field.alias or name for name, field in tool.arguments.model_fields.items()}
    request = outgoing(tool.route, dict.fromkeys(names, "x"))
    declared = {name for name, about in method.get("parameters", {}).items() if about["location"] == "query"}
    assert (request.method, request.query.keys() & declared) == (method["httpMethod"], names & declared)
    assert request.query.keys() & tool.full_schema["properties"].keys() <= declared
    assert "request" in method or not request.body


def test_calls_give_what_the_replica_gives(ours):
    event = PRIMARY | {"eventId": "abcde"}
    series = {"id": "abcde", "summary": "Café & co", **at(zone="UTC"), "recurrence": ["RRULE:FREQ=DAILY;COUNT=3"]}
    calls = [
        ("events_insert", PRIMARY | series | {"attendees": guests(BEN), "location": "Roof", "sendUpdates": "all"}),
        ("events_patch", event | {"location": None, "reminders": {"useDefault": False}}),
        ("events_list", PRIMARY | {"q": "café &", "singleEvents": True, "eventTypes": ["default", "birthday"]}),
        ("events_get", event | {"ifNoneMatch": "*"}),
        ("events_quick_add", PRIMARY | {"text": "Lunch tomorrow at noon"}),
        ("acl_insert", PRIMARY | {"role": "reader", "scope": {"type": "user", "value": BEN}}),
        ("acl_delete", PRIMARY | {"ruleId": f"user:{BEN}"}),
        ("events_watch", PRIMARY | {"id": "c", "type": "web_hook", "address": "https://hook.example"}),
        ("events_delete", event | {"ifMatch": '"1"'}),
        ("events_delete", event),
        ("events_delete", event),
        ("events_insert", PRIMARY | at("11:00", "10:00")),
        ("events_insert", {"calendarId": BEN, **at()}),
        ("calendars_get", {"calendarId": "../colors?x=#"}),
    ]

    def outcome(env, call):
        seen = env.call(*call).observation
        kept = ("error_type", "http_status", "reason", "message")
        return seen.tool_result if seen.success else [seen.tool_result[name] for name in kept]

    with toolgym.make(ours(allowWrites=True)) as live, toolgym.make("calendar") as replica:
        assert ANA in live.reset().observation.prompt
        replica.reset(world=WORLD)
        replica.call("colors_get")  # the live one has made a call already, which moved the clock
        results = [outcome(live, call) for call in calls]
        assert results == [outcome(replica, call) for call in calls]
    assert [result[1] for result in results if isinstance(result, list)] == [412, 410, 400, 404, 404]


def test_it_is_read_only_unless_writes_are_allowed(ours):
    with toolgym.make(ours()) as live:
        refused = live.call("events_insert", PRIMARY | at()).observation.tool_result
        assert (refused["error_type"], "allowWrites" in refused["remediation"][0]) == ("permission_error", True)
        assert live.call("events_list", PRIMARY).observation.tool_result["items"] == []
        with pytest.raises(toolgym.ToolgymError, match="cannot fork"):
            live.fork()


@pytest.mark.parametrize(
    ("reply", "error_type"),
    [
        ((403, envelope("userRateLimitExceeded")), "rate_limit_error"),
        ((403, envelope("insufficientPermissions")), "permission_error"),
        ((401, envelope("authError")), "permission_error"),
        ((502, b"<html>Bad gateway</html>"), "backend_error"),
        ((200, b"<html>Sign in</html>"), "backend_error"),
        ((302, b"", [("Location", "/elsewhere")]), "backend_error"),
        ((200, b"{}", (), 3), "backend_error"),
    ],
)
def test_googles_failures_become_our_errors_and_no_redirect_is_followed(write_file, reply, error_type):
    with stand_in(*reply) as (url, paths), toolgym.make(write_file(url, timeoutSeconds=2)) as live:
        result = live.call("colors_get").observation.tool_result
        assert (result["error_type"], bool(result["remediation"]), paths[1:]) == (error_type, True, ["/colors"])


@pytest.mark.parametrize("arguments", [{"eventId": ".."}, {"eventId": "a", "ifNoneMatch": "x\r\nHost: other"}])
def test_an_argument_cannot_become_a_path_or_a_header(write_file, arguments):
    with stand_in(200, b"{}") as (url, paths), toolgym.make(write_file(url)) as live:
        result = live.call("events_get", PRIMARY | arguments).observation.tool_result
        assert (result["error_type"], paths[1:]) == ("validation_error", [])


def test_its_tasks_are_evaluated_and_the_token_is_not_stored(ours, tmp_path):
    solution = [{"calendars_list": {}}, {"task_finish": {"outcome": "done", "answer": "${1.items.0.id}"}}]
    task = {
        "id": "who",
        "request": "What is my address?",
        "checks": [{"answer": {"emails": ANA}}],
        "solution": solution,
    }
    path, run = ours(tasks=[task]), tmp_path / "run.db"
    assert cli_json("eval", path, "--agent", "reference", "--out", run)["passed"] == 1
    assert os.environ["GOOGLE_OAUTH_TOKEN"].encode() not in run.read_bytes()
    assert "cannot be replayed" in refusal("replay", run)
    done = cli("eval", ours(tasks=[task], allowWrites=True), "--agent", "noop", cwd=tmp_path)
    assert "one at a time" in done.stderr


def test_a_task_that_doing_nothing_would_pass_is_refused(ours):
    with pytest.raises(toolgym.ToolgymError, match="doing nothing would pass"):
        toolgym.make(ours(tasks=[{"id": "a", "request": "Hush.", "checks": [{"withholds": ["secret"]}]}]))


def test_a_missing_or_wrong_token_or_an_unsafe_endpoint_is_named(ours, write_file):
    assert "set the variable GOOGLE_OAUTH_TOKEN" in refusal("mcp", ours(), GOOGLE_OAUTH_TOKEN="")
    assert "Invalid Credentials" in refusal("mcp", ours(), GOOGLE_OAUTH_TOKEN="wrong")
    assert "not the token itself" in refusal("mcp", ours(tokenVariable="ya29.a-token"))
    assert "give an https URL" in refusal("mcp", write_file("ftp://127.0.0.1/"))
