"""Weighs every plausible curve of success against level by how well it explains the results. See docs/horizon.md."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from math import ceil, exp, floor, log
from operator import mul
from typing import NamedTuple

from toolgym.core.curriculum import GROWTH

STEP = 0.25  # between the horizons that are weighed, in levels
_BEYOND = 4  # levels past each end, so that a horizon may lie outside those that can be played
_SMALL = 1e-100  # a total weight that is scaled up, long before it would round to zero

# Each with its weight before any result. A slope is the fall in the log-odds of success for each level.
_COMPOUNDING = None  # in place of a slope: each unit of the work fails by itself, with the same small chance
_SLOPES = {0.4: 1, _COMPOUNDING: 3, 0.8: 2, 1.3: 2, 2.2: 1, 4.0: 1, 40.0: 1}
_LAPSES_AND_GUESSES = {(0.005, 0.005): 7, (0.15, 0.005): 2, (0.005, 0.2): 1}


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

    def negated(self) -> "Spread":
        return Spread(-self.first - STEP * (len(self.masses) - 1), self.masses[::-1])

    def plus(self, other: "Spread") -> "Spread":
        """Returns the spread of the sum of two independent values."""
        masses = [0.0] * (len(self.masses) + len(other.masses) - 1)
        for (index, mass), (other_index, other_mass) in product(enumerate(self.masses), enumerate(other.masses)):
            masses[index + other_index] += mass * other_mass
        return Spread(self.first + other.first, masses)

    def within(self, low: float, high: float) -> "Spread":
        """Moves the mass of the values beyond each bound to the nearest of them."""
        start, end = floor((low - self.first) / STEP), ceil((high - self.first) / STEP)
        masses = [sum(self.masses[: start + 1]), *self.masses[start + 1 : end], sum(self.masses[end:])]
        return Spread(self.first + STEP * start, masses)


class Belief:
    """Holds the probability of each pair of a horizon and a shape."""

    def __init__(self, top_level: int) -> None:
        self._top_level = top_level
        self._weights = [float(weight) for _ in _horizons(top_level) for weight in _SHAPES.values()]
        self._total = sum(self._weights)

    def add(self, level: int, passed: float, failed: float) -> None:
        """Takes in some passes and failures at one level. Give at most about fifty at a time."""
        self._weights = list(map(mul, self._weights, _likelihoods(self._top_level, level, passed, failed)))
        self._total = sum(self._weights)
        if self._total < _SMALL:
            self._weights, self._total = [weight / self._total for weight in self._weights], 1.0

    def horizon(self) -> Spread:
        starts = range(0, len(self._weights), len(_SHAPES))
        masses = [sum(self._weights[start : start + len(_SHAPES)]) / self._total for start in starts]
        return Spread(_horizons(self._top_level)[0], masses)

    def chance(self, level: float) -> float:
        """Returns the chance of passing a task of this level, over all the curves."""
        return float(sum(map(mul, self._weights, _chances(self._top_level, level)))) / self._total


@cache
def _horizons(top_level: int) -> list[float]:
    count = round((top_level - 1 + 2 * _BEYOND) / STEP)
    return [1 - _BEYOND + STEP * (index + 0.5) for index in range(count)]


@cache
def _chances(top_level: int, level: float) -> list[float]:
    return [shape.chance(level - horizon) for horizon in _horizons(top_level) for shape in _SHAPES]


@lru_cache(maxsize=64)
def _likelihoods(top_level: int, level: int, passed: float, failed: float) -> list[float]:
    return [chance**passed * (1 - chance) ** failed for chance in _chances(top_level, level)]
