"""reset and step in process, in the bundled company, with results decoded"""

import json
import time
from collections import Counter

import toolgym
from benchmarks import workload
from benchmarks.timing import cpu_each, micro

ROUNDS = 2_000


def run():
    env, spent = toolgym.make("calendar"), Counter()

    def call(tool, arguments):
        began = time.perf_counter()
        seen = env.call(tool, arguments).observation
        spent[tool] += time.perf_counter() - began
        assert seen.success
        return seen.tool_result

    for number in range(-100, ROUNDS):
        if number == 0:
            spent.clear()
        if number % 4 == 0:
            env.reset()
        event = workload.play(call, number)

    yardstick = cpu_each(lambda: json.loads(json.dumps(event)), 2_000)
    figures = {
        "yardstick: json.dumps and loads of one event": yardstick,
        **{tool: total / ROUNDS for tool, total in spent.items()},
        "a step, the mean of those five": spent.total() / ROUNDS / len(spent),
        "reset": cpu_each(env.reset, 2_000),
        "fork": cpu_each(env.fork, 2_000),
    }
    for label, seconds in figures.items():
        yield label, f"{micro(seconds)} ({seconds / yardstick:.1f} x)"
