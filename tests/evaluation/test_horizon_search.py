"""The agents here are curves. benchmarks/horizon.py simulates many more of them."""

from random import Random
from statistics import fmean

import pytest

from benchmarks.horizon import CURVES, figures, search
from toolgym.evaluation.horizon.belief import Belief, Spread
from toolgym.evaluation.horizon.search import Result, Search, belief_after, estimate


def found_by(results):
    graded = [result.level for result in results if result.passed is not None]
    return estimate(belief_after(results, 15), max(graded))


def test_it_lands_within_a_level_and_its_intervals_cover():
    names = ("a step", "slope 1", "slope 1.5, with 10% lapses", "slope 1.5, with 10% guessed")
    every = [figures(CURVES[name], (-1, 17), agents=30) for name in names]
    assert min(each.near for each in every) >= 0.9
    assert fmean(each.covered for each in every) >= 0.93
    assert max(each.width for each in every) < 3.5


def test_it_climbs_fast_and_stops_once_the_top_is_plainly_passed():
    results, ending = search(lambda level: True)
    assert [result.level for result in results[:5]] == [1, 4, 7, 10, 13]
    assert (ending, found_by(results)[:3]) == ("top", ("above", 15, 15))
    assert len(results) < 20


def test_an_agent_that_fails_level_one_is_given_no_other():
    results, ending = search(lambda level: False)
    assert (results, ending, found_by(results).position) == ([(1, False)] * 30, "episodes", "below")


def test_a_slip_in_the_first_episode_does_not_hide_a_high_horizon():
    first = iter([False])
    assert found_by(search(lambda level: next(first, level < 13))[0]).level == pytest.approx(12.5, abs=0.2)


def test_errors_are_replaced_and_count_for_nothing():
    rng = Random(1)
    results, ending = search(lambda level: None if rng.random() < 0.2 else level < 9)
    assert (sum(result.passed is not None for result in results), ending) == (30, "episodes")
    assert len(results) > 32
    assert found_by(results).level == pytest.approx(8.5, abs=0.2)


def test_errors_end_a_search_that_gets_nowhere():
    assert search(lambda level: None) == ([(1, None)] * 6, "errors")
    verdicts = iter([None, None, None, None, True] * 99)
    results, ending = search(lambda level: next(verdicts))
    assert (ending, len(results) < 60) == ("errors", True)


@pytest.mark.parametrize("last", [1, 5, 14])
def test_an_agent_that_crashes_on_long_tasks_is_measured_below_them(last):
    slips = iter([False] * 5)  # so that it meets the crashes late, with several episodes under way
    results, ending = search(lambda level: next(slips, True) if level <= last else None, episodes=60)
    assert (ending, found_by(results)[:2]) == ("episodes", ("above", last))


def test_the_order_of_arrival_changes_nothing():
    def verdict(number, level):
        dice = Random(number)
        return None if dice.random() < 0.1 else dice.random() < CURVES["slope 1"](6, level)

    def played(arriving):
        searching, levels, results, most_at_once = Search(15, 30), [], [], 0
        while True:
            while isinstance(level := searching.next_level(results), int):
                levels.append(level)
                results.append(None)
            if not (under_way := [number for number, result in enumerate(results) if result is None]):
                return results, most_at_once
            most_at_once, number = max(most_at_once, len(under_way)), arriving(under_way)
            results[number] = Result(levels[number], verdict(number, levels[number]))

    assert played(min) == played(max) == played(Random(0).choice)
    assert played(min)[1] == 4


def test_thousands_of_results_do_not_round_the_weights_to_zero():
    belief = Belief(3)
    for _ in range(100):
        belief.add(2, 10, 10)
    assert belief.horizon().quantile(0.5) == pytest.approx(2, abs=0.2)


def test_spreads_subtract_and_are_bounded():
    low, high = Spread(1, [0.5, 0.5]), Spread(3, [0.25, 0.75])
    assert high.plus(low.negated()) == (1.75, [0.125, 0.5, 0.375])
    assert Spread(0, [0.125] * 8).within(0.5, 1) == (0.5, [0.375, 0.125, 0.5])
