"""time and memory at ten times the events, users, sessions and episodes"""

import cProfile
import tempfile
import time
import tracemalloc
from datetime import timedelta
from itertools import count
from pathlib import Path

import uvloop

import toolgym
from benchmarks import workload
from benchmarks.evaluation import cost_of
from benchmarks.scale import MONDAY, event
from benchmarks.servers import OURS, serving
from benchmarks.serving import calendar_episode, cpu_a_step
from benchmarks.timing import cpu_each
from toolgym.envs.calendar.files import world_file

MICRO, MILLI, MEGA = (1e6, "µs"), (1e3, "ms"), (1e-6, "MB")
USUAL, NUMBERS = (25, 160), count(1)


def world(users, events_each):
    """Each has a time of its own, so that none comes from the cache."""
    events = [event(MONDAY + timedelta(hours=5 * number)) for number in range(events_each)]
    now = (MONDAY - timedelta(seconds=next(NUMBERS))).isoformat()
    return {"now": now, "users": [{"email": f"u{number}@example.com", "events": events} for number in range(users)]}


def loading_time(size, times):
    env, worlds = toolgym.make("calendar"), [world(*size) for _ in range(times)]
    total = 0
    for each in worlds:
        env.reset()
        world_file._loaded.clear()  # or a load would pay for freeing the worlds before it
        began = time.process_time()
        env.reset(world=each)
        total += time.process_time() - began
    return total / times


def loading_times(large):
    """The median round. In each, both sizes do as much work in all, so that the machine's drift hits them alike."""
    rounds = [(loading_time(USUAL, 10), loading_time(large, 1)) for _ in range(5)]
    return sorted(rounds, key=lambda times: times[1] / times[0])[2]


def costs_of_world(*size):
    env, profile = toolgym.make("calendar"), cProfile.Profile()
    profile.runcall(env.reset, world=world(*size))
    calls = sum(entry.callcount for entry in profile.getstats())

    def five_steps():
        twin = env.fork()
        workload.play(lambda *call: twin.call(*call).observation.tool_result, 0)

    world_file._loaded.clear()
    tracemalloc.start()
    toolgym.make("calendar").reset(world=world(*size))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return calls, held, cpu_each(five_steps, 200) / 5


def compared(label, small, large, unit):
    scale, name = unit
    return label, f"{small * scale:,.1f} to {large * scale:,.1f} {name} ({large / small:.1f} x)"


def run():
    with tempfile.TemporaryDirectory() as folder:  # first: a child's peak memory starts from this process's
        runs = [cost_of("eval", "--agent", "reference", "--trials", n, "--out", Path(folder, f"{n}")) for n in (1, 10)]
    yield compared("episodes, 1,374 to 13,740: CPU for the run", *(cost[0] for cost in runs), (1, "s"))
    yield compared("  peak memory", *(cost[1] for cost in runs), MEGA)
    with serving(OURS) as server:
        steps = [uvloop.run(cpu_a_step(server, calendar_episode, 6_400 // many, many)) for many in (64, 640)]
    yield compared("sessions, 64 to 640: server CPU for a step", *steps, MICRO)
    costs_of_world(2, 2)
    usual = costs_of_world(*USUAL)
    for label, size in (("events, 4,000 to 40,000", (25, 1_600)), ("users, 25 to 250, and their events", (250, 160))):
        yield compared(f"{label}: loading", *loading_times(size), MILLI)
        names = ("  function calls to load", "  memory", "  a step")
        yield from map(compared, names, usual, costs_of_world(*size), ((1e-6, "million"), MEGA, MICRO))
