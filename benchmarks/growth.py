"""time and memory at ten times the events, users, sessions and episodes"""

import tempfile
import time
import tracemalloc
from datetime import timedelta
from pathlib import Path

import uvloop

import toolgym
from benchmarks import workload
from benchmarks.evaluation import cost_of
from benchmarks.scale import MONDAY, event
from benchmarks.servers import OURS, serving
from benchmarks.serving import calendar_episode, cpu_a_step
from benchmarks.timing import cpu_each

MICRO, MILLI, MEGA = (1e6, "µs"), (1e3, "ms"), (1e-6, "MB")


def world(users, events_each, now="2026-01-12T08:00:00Z"):
    events = [event(MONDAY + timedelta(hours=5 * number)) for number in range(events_each)]
    return {"now": now, "users": [{"email": f"u{number}@example.com", "events": events} for number in range(users)]}


def costs_of_world(*size):
    env, began = toolgym.make("calendar"), time.process_time()
    env.reset(world=world(*size))
    loading = time.process_time() - began

    def five_steps():
        twin = env.fork()
        workload.play(lambda *call: twin.call(*call).observation.tool_result, 0)

    tracemalloc.start()
    toolgym.make("calendar").reset(world=world(*size, now="2026-01-12T09:00:00Z"))  # another, so not from the cache
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return loading, held, cpu_each(five_steps, 200) / 5


def compared(label, small, large, unit):
    scale, name = unit
    return label, f"{small * scale:,.1f} to {large * scale:,.1f} {name} ({large / small:.1f} x)"


def run():
    with tempfile.TemporaryDirectory() as folder:  # first: a child's peak memory starts from this process's
        runs = [cost_of("eval", "--agent", "reference", "--trials", n, "--out", Path(folder, f"{n}")) for n in (1, 10)]
    yield compared("episodes, 1,374 to 13,740: CPU for the run", *(cost[0] for cost in runs), (1, "s"))
    yield compared("  peak memory", *(cost[1] for cost in runs), MEGA)
    with serving(OURS) as server:
        steps = [uvloop.run(cpu_a_step(server, calendar_episode, 6_400 // count, count)) for count in (64, 640)]
    yield compared("sessions, 64 to 640: server CPU for a step", *steps, MICRO)
    costs_of_world(2, 2)
    usual = costs_of_world(25, 160)
    for label, size in (("events, 4,000 to 40,000", (25, 1_600)), ("users, 25 to 250, and their events", (250, 160))):
        names = (f"{label}: loading", "  memory", "  a step")
        yield from map(compared, names, usual, costs_of_world(*size), (MILLI, MEGA, MICRO))
