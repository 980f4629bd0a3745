"""Weighs every plausible curve of success against level by how well it explains the results. See docs/horizon.md."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from math import exp, log
from operator import mul
from typing import NamedTuple

from toolgym.core.curriculum import GROWTH

STEP = 0.25  # between the horizons that are weighed, in levels
_BEYOND = 4  # levels past each end, so that a horizon may lie outside those that can be played

# Each with its weight before any result. A slope is the fall in the log-odds of success for each level.
_COMPOUNDING = None  # in place of a slope: each unit of the work fails by itself, with the same small chance
_SLOPES = {0.35: 1, _COMPOUNDING: 3, 0.6: 1, 1.0: 2, 1.8: 2, 3.5: 1, 10.0: 1}
_LAPSES_AND_GUESSES = {(0.005, 0.005): 6, (0.12, 0.005): 3, (0.005, 0.12): 1, (0.15, 0.15): 1}


class Shape(NamedTuple):
    slope: float | None
    lapse: float  # the chance of failing however easy the task is
    guess: float  # the chance of passing however hard it is

    def chance(self, levels_above: float) -> float:
        """Returns the chance of passing this far above the horizon. At the horizon it is a half."""
        span = 1 - self.lapse - self.guess
        at_horizon = (0.5 - self.guess) / span
        if self.slope is None:
            return self.guess + span * exp(log(at_horizon) * GROWTH**levels_above)
        odds_against = (1 / at_horizon - 1) * exp(min(self.slope * levels_above, 50))
        return self.guess + span / (1 + odds_against)


_SHAPES = {
    Shape(slope, *ends): _SLOPES[slope] * _LAPSES_AND_GUESSES[ends]
    for slope, ends in product(_SLOPES, _LAPSES_AND_GUESSES)
}


class Spread(NamedTuple):
    """Gives the probability of each of the values first, first + STEP, and so on."""

    first: float
    masses: Sequence[float]

    def quantile(self, share: float) -> float:
        """Takes each mass to lie evenly over the step around its value."""
        for index, mass in enumerate(self.masses):
            if share <= mass:
                return self.first + STEP * (index - 0.5 + share / mass)
            share -= mass
        return self.first + STEP * (len(self.masses) - 0.5)


class Belief:
    """Holds the probability of each pair of a horizon and a shape."""

    def __init__(self, top_level: int) -> None:
        self._top_level = top_level
        self._weights = _normalized([weight for _ in _horizons(top_level) for weight in _SHAPES.values()])

    def add(self, level: int, passed: float, failed: float) -> None:
        """Takes in some passes and failures at one level. Give at most about a hundred at a time."""
        pairs = zip(self._weights, _chances(self._top_level, level), strict=True)
        self._weights = _normalized([weight * chance**passed * (1 - chance) ** failed for weight, chance in pairs])

    def horizon(self) -> Spread:
        starts = range(0, len(self._weights), len(_SHAPES))
        masses = [sum(self._weights[start : start + len(_SHAPES)]) for start in starts]
        return Spread(_horizons(self._top_level)[0], masses)

    def chance(self, level: float) -> float:
        """Returns the chance of passing a task of this level, over all the curves."""
        return float(sum(map(mul, self._weights, _chances(self._top_level, level))))


@cache
def _horizons(top_level: int) -> list[float]:
    count = round((top_level - 1 + 2 * _BEYOND) / STEP)
    return [1 - _BEYOND + STEP * (index + 0.5) for index in range(count)]


@cache
def _chances(top_level: int, level: float) -> list[float]:
    return [shape.chance(level - horizon) for horizon in _horizons(top_level) for shape in _SHAPES]


def _normalized(weights: Sequence[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]
