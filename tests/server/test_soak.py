import uvloop

from benchmarks.servers import OURS, serving
from benchmarks.soak import soak


def test_no_step_is_lost_repeated_or_misplaced_when_connections_drop_between_two_workers():
    with serving([*OURS, "--workers", "2"]) as server:
        tally, _ = uvloop.run(soak(server, sessions=100, steps=10_000))
    assert (tally["steps"], tally["drops"] > 50) == (10_000, True)
