import uvloop

from benchmarks.servers import OURS, serving
from benchmarks.soak import soak
from tests.support.office import ANA, WORLD, at
from toolgym.core.registry import load_catalog
from toolgym.core.session import ResetOptions
from toolgym.server.sessions import Sessions


def test_no_step_is_lost_repeated_or_misplaced_when_connections_drop_between_two_workers():
    with serving([*OURS, "--workers", "2"]) as server:
        tally, _ = uvloop.run(soak(server, sessions=100, steps=10_000))
    assert (tally["steps"], tally["drops"] > 50) == (10_000, True)


def test_a_session_leaves_the_event_loop_while_its_state_is_large():
    hosted = Sessions(load_catalog("calendar")).create()
    session, crowd = hosted.session, [{"email": f"u{number}@example.com"} for number in range(7_000)]
    on_the_loop = []
    for world in (None, WORLD | {"users": [*WORLD["users"], *crowd]}, WORLD):
        session.reset(ResetOptions(world=world))
        on_the_loop.append(hosted.claim())
    session.episode.call(ANA, "events_insert", {"calendarId": "primary", "description": "x" * 262_144, **at()})
    assert [*on_the_loop, hosted.claim()] == [True, False, True, False]


def test_a_session_leaves_the_event_loop_from_a_heavy_call_to_the_next_reset():
    hosted, on_the_loop = Sessions(load_catalog("calendar")).create(), []
    for arguments in ({"summary": "recurrence"}, {"recurrence": []}, {}, None, '{"recurrence": []}'):
        hosted.expect(arguments) if arguments is not None else hosted.session.reset(ResetOptions())
        on_the_loop.append(hosted.claim())
    assert on_the_loop == [True, False, False, True, False]
