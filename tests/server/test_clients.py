import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

import toolgym
from tests.support.office import BEN, WORLD, at, guests
from tests.support.processes import ROOT
from toolgym.client.hub import MCPEnvClient, space_url

INSERT = {"calendarId": "primary", **at()}


@pytest.fixture(params=["make", "connect", "wrapper"])
def env(request, server):
    opener = {
        "make": lambda: toolgym.make("calendar"),
        "connect": lambda: toolgym.connect(server),
        "wrapper": lambda: MCPEnvClient(base_url=server),
    }
    with opener[request.param]() as client:
        yield client


def titles(client):
    return [
        event.get("summary")
        for event in client.call("events_list", {"calendarId": "primary"}).observation.tool_result["items"]
    ]


def test_actors_share_an_episode_and_forks_do_not(env):
    env.reset(world=WORLD)
    ben = env.actor(BEN)
    env.call("events_insert", INSERT | {"summary": "Shared", "attendees": guests(BEN)})
    with env.fork() as twin:
        twin.call("calendars_clear", {"calendarId": "primary"})
        assert (titles(ben), titles(env), titles(twin)) == (["Shared"], ["Shared"], [])
    with pytest.raises(toolgym.ToolgymError, match="no user"):
        env.actor("nobody@example.com")


def test_editing_a_result_changes_nothing_for_anyone(env):
    env.reset()
    first = env.call("events_list", {"calendarId": "primary", "maxResults": 1}).observation.tool_result["items"][0]
    first["start"].clear()
    assert env.call("events_get", {"calendarId": "primary", "eventId": first["id"]}).observation.tool_result["start"]


def test_a_world_file_and_its_ics_files_are_read_where_the_client_is(env):
    env.reset(world=ROOT / "examples" / "own-tasks" / "world.yaml")
    assert titles(env) == ["Clase de alemán", "Budget review"]
    assert "SUMMARY:Budget review" in env.export("primary", user=BEN)


def test_the_reward_is_paid_once_at_the_end(env):
    env.reset(task="expired-token-1-id", episode_id="mine")
    step = env.call("calendars_list")
    first, again = env.finish(reason="token_expired"), env.finish(reason="token_expired")
    assert [(result.reward, result.done) for result in (step, first, again)] == [(0, False), (1, True), (0, True)]
    state = env.state()
    assert (state.episode_id, state.step_count, state.done, state.grade["passed"]) == ("mine", 1, True, True)


def test_a_refused_reset_leaves_the_episode_as_it_was(env):
    env.reset(world=WORLD)
    env.call("events_insert", INSERT | {"summary": "Kept"})
    for options in (
        {"task": "no-such-task"},
        {"tools": ["nope"]},
        {"seed": 1, "user": BEN},
        {"max_steps": 0},
        {"world": {"users": []}},
    ):
        with pytest.raises(toolgym.ToolgymError):
            env.reset(**options)
    assert titles(env) == ["Kept"]


def test_arguments_that_are_not_json_fail_as_a_call(env):
    assert env.call("events_list", {"calendarId": object()}).observation.tool_result["error_type"] == "validation_error"


def test_sixteen_concurrent_clients_never_see_each_others_writes(server):
    together = threading.Barrier(16)

    def work(number):
        with toolgym.connect(server) as env:
            env.reset(world=WORLD)
            for _ in range(8):
                together.wait(60)
                env.call("events_insert", INSERT | {"summary": str(number)})
            together.wait(60)
            return titles(env)

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(16))) == [[str(number)] * 8 for number in range(16)]


def test_the_blocking_client_works_inside_an_event_loop_beside_the_async_one(server):
    async def both():
        with toolgym.connect(server) as first:
            first.reset(world=WORLD)
            first.call("events_insert", INSERT | {"attendees": guests(BEN)})
            async with (
                toolgym.connect_async(server, session_id=first.session_id) as second,
                await second.fork() as twin,
            ):
                ben = await twin.actor(BEN)
                return len((await ben.call("events_list", {"calendarId": "primary"})).observation.tool_result["items"])

    assert asyncio.run(both()) == 1


@contextmanager
def dropping_proxy(server):
    """Passes every request on, but cuts the connection in place of the first reply that holds an event."""
    port, dropped = int(server.rpartition(":")[2]), []

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if b"calendar#event" in data and not dropped:
                    dropped.append(data)
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            for _ in range(4):
                pair = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", dropped


@pytest.mark.parametrize("door", ["websocket", "async"])
def test_a_client_that_drops_reconnects_and_its_step_is_applied_once(server, door):
    from tests.support.doors import DOORS

    with dropping_proxy(server) as (url, dropped):
        episode = DOORS[door](url, {"world": WORLD})
        assert episode.call("events_insert", INSERT | {"summary": "Once"})[0]
        assert (len(dropped), titles(episode.client)) == (1, ["Once"])
        episode.close()


def test_closing_after_a_dropped_connection_still_ends_the_session(server):
    env = toolgym.connect(server)
    env._drop()
    env.close()
    with pytest.raises(toolgym.ToolgymError, match="no such session"):
        toolgym.connect(server, session_id=env.session_id)


def test_an_async_client_attaches_on_its_first_request(server):
    async def finish(session_id):
        client = toolgym.connect_async(server, session_id=session_id)
        result = await client.finish()
        await client.close()
        return result.done

    with toolgym.connect(server) as env:
        assert asyncio.run(finish(env.session_id))


@pytest.mark.parametrize("url", ["http://127.0.0.1:port", "http://[", "ftp://127.0.0.1", ""])
def test_a_malformed_url_gets_a_clear_error(url):
    with pytest.raises(toolgym.ToolgymError, match="not a server's URL"):
        toolgym.connect(url)


def test_a_server_that_is_not_there_gets_a_clear_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(toolgym.ToolgymError, match="Cannot reach"):
            toolgym.connect(f"http://127.0.0.1:{unused.getsockname()[1]}")


def test_from_hub_takes_a_url_or_resolves_a_space(server):
    with MCPEnvClient.from_hub(base_url=server) as client:
        assert client.reset().observation.success
    for name in ("Some_Owner/my.calendar", "https://huggingface.co/spaces/Some_Owner/my.calendar"):
        assert space_url(name) == "https://some-owner-my-calendar.hf.space"
