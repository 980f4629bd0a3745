"""Finds the single tasks that got worse by more than chance explains. docs/release-gate.md explains the method.

Each task gets Fisher's exact test, one-sided. The correction is Benjamini and Hochberg's, in its form for discrete
p-values: it counts only the chance that each task really had of so small a p-value, so a steady task costs nothing.
Tarone's correction does that too, but flags none of seven tasks that went from 5/5 to 0/5, where it would flag one.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import accumulate, pairwise
from math import comb
from typing import NamedTuple

LEVEL = 0.025  # half of the gate's 5%. The test of the mean has the other half
_ALLOWED = LEVEL * (1 - LEVEL)  # the proof for discrete p-values needs this margin


class Trials(NamedTuple):
    """Counts one task's trials in two runs."""

    passed_a: int
    trials_a: int
    passed_b: int
    trials_b: int


def regressed(tasks: Mapping[str, Trials]) -> list[str]:
    """Lists the tasks that are really worse in the second run. If none is, it lists any with a chance under LEVEL."""
    p_values = {name: _p_value(trials) for name, trials in tasks.items()}
    small = sorted(p for p in p_values.values() if p <= _ALLOWED)
    alike = Counter(tasks.values())
    cuts = [p for p in set(small) if _expected_by_chance(alike, p) <= _ALLOWED * bisect_right(small, p)]
    cut = max(cuts, default=-1.0)
    return [name for name, p in p_values.items() if p <= cut]


def can_flag_collapse(trials_a: int, trials_b: int, others: Iterable[Trials] = ()) -> bool:
    """Says whether one task that went from always passing to never would be flagged by itself, among these others."""
    collapse = Trials(trials_a, trials_a, 0, trials_b)
    return _expected_by_chance(Counter([collapse, *others]), _p_value(collapse)) <= _ALLOWED


def _p_value(trials: Trials) -> float:
    return _possible_p_values(trials).get(trials.passed_b, 1.0)


def _expected_by_chance(tasks: Counter[Trials], p: float) -> float:
    """Returns how many of the tasks would have a p-value of `p` or less, on average, if none had changed."""
    return sum(
        count * max((each for each in _possible_p_values(trials).values() if each <= p), default=0)
        for trials, count in tasks.items()
    )


def _possible_p_values(trials: Trials) -> dict[int, float]:
    """Maps each number of passes that B might have had, given the passes of both runs together, to its p-value.

    A task that clearly improved has none, so that gains cannot raise the bar for losses. The p-values of any other
    task are conditional on its not having done so, which keeps them exact.
    """
    possible = _short_of_clear_gains(trials.passed_a + trials.passed_b, trials.trials_a, trials.trials_b)
    return possible if trials.passed_b in possible else {}


@lru_cache(maxsize=4096)
def _short_of_clear_gains(passed: int, trials_a: int, trials_b: int) -> dict[int, float]:
    in_b = range(max(0, passed - trials_a), min(passed, trials_b) + 1)
    ways = list(accumulate(comb(trials_b, count) * comb(trials_a, passed - count) for count in in_b))
    kept = [at_most for fewer, at_most in pairwise([0, *ways]) if 1 - fewer / ways[-1] > LEVEL]
    return {count: at_most / kept[-1] for count, at_most in zip(in_b, kept, strict=False)}
