"""What one client can make a server keep is bounded by size."""

import asyncio
import gc
import json
import resource
import tracemalloc
import weakref
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, timedelta

import httpx2
import pytest
from websockets.sync.client import connect

import toolgym
from tests.support.office import ANA, at, world_with
from tests.support.processes import cli_json, run_server
from tests.support.runs import outcomes
from tests.support.solutions import solution_of
from toolgym.client.local import LocalClient
from toolgym.core import episode as episodes
from toolgym.core.session import ResetOptions, Session
from toolgym.envs.calendar.files import world_file
from toolgym.loading.registry import load_environment
from toolgym.server.app import create_app, serving
from toolgym.server.hosted import NoSuchSession
from toolgym.server.memory import MemoryBudget
from toolgym.server.sessions import Sessions
from toolgym.system import memos

CAP = 1 << 30
TASK = "create-event-1-id"
MINE = {"calendarId": "primary"}
LONG_TEXT = "word " * 52_000
DAY = {"start": {"date": "2031-01-01"}, "end": {"date": "2031-01-02"}}
LONG_SERIES = MINE | DAY | {"description": LONG_TEXT, "recurrence": ["RRULE:FREQ=DAILY"]}
BIG_PAGE = MINE | {"timeMin": "2031-01-01T00:00:00Z", "singleEvents": True}  # 4 MB, after `fill`


def ok(result):
    assert result.observation.success, result.observation.error_message
    return result.observation.tool_result


def fill(env):
    ok(env.call("events_insert", LONG_SERIES))


def colleague_of(env):
    people = ok(env.call("directory_search"))["items"]
    return env.actor(next(each["email"] for each in people if each["email"] != env.state().user))


def listings(env):
    env.reset(task=TASK, max_steps=1_000)
    fill(env)
    for _ in range(1_000):
        if env.call("events_list", BIG_PAGE).done:
            break


def calls_as_a_colleague(env):
    env.reset(task=TASK)
    colleague = colleague_of(env)
    for _ in range(2_000):
        if colleague.call("colors_get", {"padding": "x" * 1_000_000}).done:
            break


def forks(env):
    env.reset(task=TASK)
    fill(env)
    with ExitStack() as stack, suppress(toolgym.ToolgymError):
        for _ in range(150):
            stack.enter_context(env.fork()).call("events_list", BIG_PAGE)


def resets_to_wordy_worlds(env):
    for number in range(3):
        # One wide character makes Python keep four bytes for each.
        env.reset(world=world_with(ana={"events": [at() | {"description": f"😀{number}{LONG_TEXT}"}] * 55}))


def requests_whose_replies_are_not_read(env):
    env.reset()
    fill(env)
    frame = {"type": "step", "data": {"type": "call_tool", "tool_name": "events_list", "arguments": BIG_PAGE}}
    with connect(env._protocol.address(), proxy=None, max_size=None, max_queue=1, close_timeout=0) as socket:
        for _ in range(1_000):
            socket.send(json.dumps(frame))
        socket.recv(60)


def test_under_a_memory_cap_one_session_cannot_end_a_public_server():
    """Each of the first three asks for more than the cap."""
    with run_server("--public", fresh=True) as running:
        resource.prlimit(running.process.pid, resource.RLIMIT_DATA, (CAP, CAP))
        with toolgym.connect(running.url) as bystander, toolgym.connect(running.url) as hog:
            bystander.reset(task=TASK)
            for grow in (
                listings,
                calls_as_a_colleague,
                forks,
                resets_to_wordy_worlds,
                requests_whose_replies_are_not_read,
            ):
                grow(hog)
            for call in solution_of(TASK):
                bystander.call(*call)
            assert bystander.finish().observation.metadata["grade"]["passed"]
        running.process.terminate()
        assert (running.process.wait(60), running.process.stderr.read()) == (0, "")  # no MemoryError was swallowed


def test_an_episode_that_keeps_too_much_is_cut_off_graded_and_recorded(tmp_path):
    with run_server("--record", tmp_path / "run.db") as running, toolgym.connect(running.url) as env:
        env.reset(task=TASK, max_steps=100)
        for _ in range(100):
            if (result := env.call("colors_get", {"padding": "x" * 1_000_000})).done:
                break
        assert "may take 64 MB in all" in result.observation.error_message
        assert (env.state().step_count, result.observation.metadata["truncated"]) == (67, True)
        assert env.reset(task=TASK).observation.success
    assert [outcome.stop for outcome in outcomes(tmp_path / "run.db")] == ["steps"]
    assert cli_json("replay", tmp_path / "run.db")["divergences"] == []


@pytest.mark.parametrize("local", [True, False])
def test_small_calls_as_a_colleague_count_on_a_server_alone(monkeypatch, local):
    monkeypatch.setattr(episodes, "MAX_STEP_BYTES", 100_000)
    env = LocalClient(Session(load_environment("calendar"), local=local))
    env.reset(task=TASK)
    colleague = colleague_of(env)
    assert ([colleague.call("nothing").done for _ in range(30)][-1], env.state().step_count) == (not local, 1)


def test_the_limit_never_cuts_a_scripted_colleague_short(monkeypatch):
    env, task = LocalClient(Session(load_environment("calendar"), local=False)), "negotiate-pair-1-name"
    call = next(call for call in solution_of(task) if call[0] == "events_insert")
    env.reset(task=task)
    monkeypatch.setattr(episodes, "MAX_STEP_BYTES", 1)
    assert not env.call(*call).done
    assert len(env._session.episode.steps) > 1
    assert env.call("colors_get").observation.metadata["grade"]["error"] is None


def test_a_served_episode_gives_up_a_history_that_may_be_too_large(monkeypatch):
    monkeypatch.setattr(episodes, "_MOST_HISTORY_BYTES", 3 << 20)
    env = LocalClient(session := Session(load_environment("calendar"), local=False, on_grade=lambda _: None))
    env.reset(task=TASK)
    kept = []
    for _ in range(2):
        fill(env)
        kept.append(session.episode.history is not None)
    assert kept == [True, False]


@contextmanager
def small_server(megabytes):
    sessions = Sessions(load_environment("calendar"), memory_bytes=megabytes << 20)
    with serving(create_app(sessions, public=True)) as url:
        yield url, sessions


def test_the_session_that_holds_the_most_is_ended_and_told_why():
    with small_server(8) as (url, _), toolgym.connect(url) as bystander, toolgym.connect(url) as hog:
        bystander.reset(seed=7)
        with pytest.raises(toolgym.ToolgymError, match="held the most when the server's 8 MB"):
            hog.reset(world=world_with(ana={"events": [at() | {"description": LONG_TEXT}] * 5}))
        hog.reset()
        with pytest.raises(toolgym.ToolgymError, match="no such session"):
            list(map(fill, [hog] * 5))
        assert (bystander.state().task, hog.reset().observation.success) == ("seed-7", True)


def test_replies_that_are_kept_for_retries_count_and_their_ids_are_not_kept():
    with small_server(8) as (url, sessions), httpx2.Client(base_url=url, timeout=60) as http:
        named = {"session_id": http.post("/sessions").json()["session_id"]}
        http.post("/step", json=named | {"type": "list_tools", "request_id": "x" * 100_000})
        assert len(repr(list(sessions.get(named["session_id"]).http_replies))) < 100

        def call(name, arguments, number):
            action = {"action_type": "ToolCallAction", "tool_name": name, "arguments": arguments}
            return http.post("/step", json=named | {"action": action, "request_id": number}).status_code

        call("events_insert", LONG_SERIES, 0)
        assert [call("events_list", BIG_PAGE, number) for number in (1, 2, 3)] == [200, 200, 404]


def test_forks_count_together_and_give_way_to_others():
    budget = MemoryBudget(100)
    for name, parent, size in [("other", None, 30), ("a", None, 20), ("b", "a", 20), ("c", "b", 20)]:
        budget.add(name, parent)
        assert budget.resize(name, size) == []
    assert (budget.allows_fork("c", 10), budget.allows_fork("c", 20), budget.allows_fork("other", 20)) == (
        True,
        False,
        True,
    )
    assert (budget.resize("other", 55), budget.resize("c", 99), budget.resize("other", 70)) == (["c"], [], ["other"])


def test_forks_take_turns_in_threads_and_one_that_is_ended_meanwhile_does_no_work():
    async def work_at_once():
        sessions, done = Sessions(load_environment("calendar"), memory_bytes=CAP), []
        first = sessions.create()
        second, third = (sessions.create(first.session.fork(), forked_from=first) for _ in range(2))
        async with first.turn:
            jobs = [asyncio.create_task(each.run(lambda: done.append(1), slow=True)) for each in (second, third)]
            await asyncio.sleep(0.05)
            await sessions.end(third)
            assert not done
        return [type(result) for result in await asyncio.gather(*jobs, return_exceptions=True)], done

    assert asyncio.run(work_at_once()) == ([type(None), NoSuchSession], [1])


def test_a_long_series_and_a_large_world_go_with_their_last_session(monkeypatch):
    monkeypatch.setattr(world_file, "_MOST_REMOTE_RECORDS", 100)
    dates = ",".join(f"{date(2032, 1, 1) + timedelta(days):%Y%m%d}" for days in range(5_000))
    world = world_with(ana={"events": [DAY | {"id": "dates", "recurrence": [f"RDATE;VALUE=DATE:{dates}"]}]})
    first, second = (Session(load_environment("calendar"), local=False) for _ in range(2))
    for session in (first, second):
        session.reset(ResetOptions(world=world, user=ANA))
    assert first.episode.state is second.episode.state
    series = weakref.ref(first.episode.state.events(ANA).find("dates").series)
    for session in (first, second):
        assert series()
        session.reset(ResetOptions())
    assert series() is None


def test_what_reads_leave_in_a_shared_world_is_bounded_and_changes_no_reply(monkeypatch):
    def read(zone):
        return ok(env.call("events_list", MINE | {"singleEvents": True, "maxResults": 500, "timeZone": zone}))

    env = toolgym.make("calendar")
    env.reset()
    before = read("UTC")
    monkeypatch.setattr(memos, "MOST_BYTES", 1 << 20)
    tracemalloc.start()
    try:
        for hours in range(1, 13):
            read(f"Etc/GMT+{hours}")
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 6 << 20  # 12 MB without the bound
    assert read("UTC") == before
