"""real git, by the clock"""

import time
from statistics import median, quantiles

import toolgym
from benchmarks.timing import milli

TASK = "resolve-conflict-id"


def _seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run():
    with toolgym.make("repo") as env:
        resets = [_seconds(lambda: env.reset(task=TASK)) for _ in range(210)][10:]
        yield "reset, removing the last folder too (at most 50 ms), median", milli(median(resets))
        yield "the same, 95th percentile", milli(quantiles(resets, n=20)[-1])

        merges, gradings = [], []
        for _ in range(30):
            env.reset(task=TASK)
            merges.append(_seconds(lambda: env.call("branches_merge", {"branch": "feature/labels"})))
            gradings.append(_seconds(env.finish))
        yield "branches_merge, median", milli(median(merges))
        yield "grading it, median", milli(median(gradings))
