"""Chooses each episode's level in one skill, and says where the horizon lies. It knows nothing of tasks or runs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from toolgym.evaluation.horizon.belief import Belief

_MOST_ERRORS_IN_A_ROW = 6
_SPARE_ERRORS = 10  # beyond one for each episode
_LONGEST_CLIMB = 3  # levels above the highest that has been passed
_ERRORS_THAT_BAR_A_LEVEL = 3
_SINGLY = 8  # episodes. After each further eight, one more may be under way at once
_SURE = 0.995
_GOLDEN = 0.618034  # its multiples spread evenly over 0 to 1, with no need for dice

Ending = Literal["episodes", "top", "errors"]
Position = Literal["within", "above", "below"]


class Result(NamedTuple):
    level: int
    passed: bool | None  # None after an error, which says nothing about the agent


class Estimate(NamedTuple):
    position: Position  # of the horizon, among the levels that were graded
    level: float  # the highest of those if it is above them, and 1 if it is below
    low: float
    high: float


class Search:
    """Bases each episode on a fixed number of the earlier ones, so that their order of arrival changes nothing."""

    def __init__(self, top_level: int, episodes: int) -> None:
        self._top_level, self._episodes = top_level, episodes
        self._belief = Belief(top_level)
        self._known: list[Result] = []

    def next_level(self, planned: Sequence[Result | None]) -> int | Ending | None:
        """Returns the next level, or why the search is over, or None if it must wait. None in `planned` is unplayed."""
        count = len(planned)
        needed = count if count >= self._episodes else count - count // _SINGLY
        for result in planned[len(self._known) : needed]:
            if result is None:
                return None
            self._known.append(result)
            if result.passed is not None:
                self._belief.add(result.level, result.passed, not result.passed)
        errors = sum(result.passed is None for result in self._known)
        if count - errors >= self._episodes:
            return "episodes"
        if errors >= self._episodes + _SPARE_ERRORS or self._is_broken():
            return "errors"
        horizon = self._belief.horizon()
        if horizon.quantile(1 - _SURE) > self._top_level:  # more of the dearest episodes would tell nothing
            return "top"
        # Trying all the likely horizons, and not just the likeliest, also shows how steep the curve is.
        likely = horizon.quantile(0.1 + 0.8 * (count * _GOLDEN % 1))
        return max(1, min(round(likely), self._highest_allowed()))

    def _highest_graded(self) -> int:
        return max((result.level for result in self._known if result.passed is not None), default=0)

    def _is_broken(self) -> bool:
        """Says whether the latest episodes are all errors, even at levels that have had verdicts."""
        graded = max(self._highest_graded(), 1)
        latest = [result for result in self._known if result.level <= graded][-_MOST_ERRORS_IN_A_ROW:]
        return sum(result.passed is None for result in latest) == _MOST_ERRORS_IN_A_ROW

    def _highest_allowed(self) -> int:
        passed = max((result.level for result in self._known if result.passed), default=0)
        graded = self._highest_graded()
        highest = min(passed + _LONGEST_CLIMB if passed else 1, self._top_level)
        # An agent may crash on every long task, so errors slow the climb, and then end it.
        errors = [result.level for result in self._known if result.level > graded]
        if errors.count(graded + 1) >= _ERRORS_THAT_BAR_A_LEVEL:
            return min(highest, graded)
        return min(highest, graded + 1) if errors else highest


def belief_after(results: Sequence[Result | None], top_level: int) -> Belief:
    belief = Belief(top_level)
    for result in results:
        if result and result.passed is not None:
            belief.add(result.level, result.passed, not result.passed)
    return belief


def estimate(belief: Belief, highest_graded: int) -> Estimate:
    """Gives the median horizon and its 95% interval. It claims no level beyond those that were graded."""
    low, median, high = map(belief.horizon().quantile, (0.025, 0.5, 0.975))
    if median > highest_graded:
        return Estimate("above", highest_graded, min(low, highest_graded), high)
    if median < 1:
        return Estimate("below", 1, low, max(high, 1))
    return Estimate("within", median, low, high)
