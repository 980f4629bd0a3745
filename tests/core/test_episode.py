"""Core, driven through an environment that has nothing to do with calendars."""

import pytest
from msgspec import json
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from toolgym import ToolgymError
from toolgym.core import live_state
from toolgym.core.app import App
from toolgym.core.environment import Environment, Serving
from toolgym.core.episode import Episode
from toolgym.core.hazards import Fault, Interference
from toolgym.core.task import Task
from toolgym.core.tool import Arguments, Context, tool
from toolgym.errors import invalid
from toolgym.grading.trajectory import Call, Failure, Finish, Kind, Start
from toolgym.server.app import create_app
from toolgym.server.sessions import Sessions


class Note(Arguments):
    text: str


@tool(writes=True)
def add(ctx: Context, args: Note):
    """Add a note."""
    ctx.state.append(args.text)
    note = {"id": ctx.new_id(), "at": ctx.now}
    if args.text == "refuse":
        raise invalid("text", "not that.")
    return note if args.text != "crash" else 1 / 0


@tool(writes=False)
def read(ctx: Context, args: Arguments):
    """Read the notes."""
    return ctx.state


NOTES = Environment(
    name="notes",
    version="1",
    apps=[App(name="notes", tools=(add, read))],
    free_play=lambda: Start([], "me", 1000),
    briefing=lambda start: "",
    serving=Serving(routes=lambda _: [Route("/health", lambda request: PlainTextResponse("mine"))]),
)


def has_a_note(ending):
    return [] if "a" in ending.state else [Failure(Kind.UNFINISHED, "a note", "none")]


def start(check=has_a_note, **task):
    return Episode(NOTES, Task("t", "t", NOTES.free_play(), "Add a note.", [check], **task))


def statuses(episode, *tools):
    replies = (episode.call("me", name, {"text": "a"} if name == "add" else {}) for name in tools)
    return [reply.error.status if reply.error else 200 for reply in replies]


def test_a_failed_call_leaves_no_trace_not_even_in_ids_or_the_clock():
    clean, troubled = start(), start()
    troubled.call("me", "add", {"text": "refuse"})
    assert troubled.call("me", "add", {"text": "a"}) == clean.call("me", "add", {"text": "a"})
    assert troubled.state == ["a"]


def test_a_fork_and_its_parent_never_affect_each_other():
    parent = start()
    twin = parent.fork()
    parent.call("me", "add", {"text": "a"})
    twin.call("me", "add", {"text": "b"})
    assert (parent.state, twin.state, len(twin.steps), parent.start.state) == (["a"], ["b"], 1, [])


def test_the_step_limit_is_reported_apart_from_finishing():
    cut, finished = start(max_steps=2), start(max_steps=2)
    statuses(cut, "add", "read")
    statuses(finished, "add")
    finished.call("me", "task_finish", {"outcome": "done"})
    assert (cut.done, cut.truncated, [failure.kind for failure in cut.grade.failures]) == (
        True,
        True,
        [Kind.OUT_OF_STEPS],
    )
    assert (finished.done, finished.truncated, finished.grade.passed) == (True, False, True)
    assert statuses(cut, "add") == [409]


@pytest.mark.crashes
def test_a_tool_that_crashes_makes_the_episode_an_error():
    episode = start()
    assert episode.call("me", "add", {"text": "crash"}).error.error_type == "backend_error"
    statuses(episode, "add")
    episode.finish(Finish())
    assert (episode.state, episode.grade.passed, "ZeroDivisionError" in episode.grade.error) == (["a"], False, True)


@pytest.mark.crashes
def test_a_check_that_cannot_run_is_an_error_and_never_a_pass():
    episode = start(lambda ending: ending.no_such_thing)
    episode.finish(Finish())
    assert (episode.grade.passed, "could not run" in episode.grade.error) == (False, True)


def test_a_task_without_checks_cannot_be_made():
    with pytest.raises(ToolgymError, match="no checks"):
        Task("t", "t", NOTES.free_play(), "Anything.", [])


@pytest.mark.parametrize(
    ("fault", "expected", "notes"),
    [
        (Fault("rate_limit", times=2), [429, 429, 200, 200], 1),
        (Fault("server_error", on="write"), [200, 500, 200, 200], 1),
        (Fault("unavailable", at=3), [200, 200, 503, 200], 1),
        (Fault("token_expiry", at=2, times=None), [200, 401, 401, 401], 0),
        (Fault("lost_reply"), [200, 504, 200, 200], 2),
    ],
)
def test_faults_strike_at_their_call_in_any_environment(fault, expected, notes):
    episode = start(hazards=[fault])
    assert (statuses(episode, "read", "add", "add", "read"), len(episode.state)) == (expected, notes)


def test_a_colleagues_edit_falls_between_the_read_and_the_write():
    episode = start(hazards=[Interference("them", (Call("add", {"text": "theirs"}),))])
    assert json.decode(episode.call("me", "read", {}).result) == []
    statuses(episode, "add")
    assert (episode.start.state, episode.state) == (["theirs"], ["theirs", "a"])


@pytest.mark.parametrize(("limit", "value"), [("MAX_WRITES", 2), ("MAX_WRITTEN_BYTES", 30)])
def test_an_episodes_state_has_limits(monkeypatch, limit, value):
    monkeypatch.setattr(live_state, limit, value)
    assert statuses(start(), "add", "add", "add", "read") == [200, 200, 403, 200]


def test_a_schema_that_providers_reject_is_refused():
    class Either(Arguments):
        value: int | str

    @tool(writes=False)
    def either(ctx: Context, args: Either):
        return {}

    with pytest.raises(ToolgymError, match=r"Either\.value is a union"):
        either.listing()


def test_an_environments_own_routes_replace_the_standard_ones():
    client = TestClient(create_app(Sessions(NOTES)), base_url="http://localhost")
    assert (client.get("/health").text, client.get("/metadata").json()["name"]) == ("mine", "notes")
