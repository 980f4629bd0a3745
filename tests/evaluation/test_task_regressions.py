from itertools import product
from math import prod

import pytest
from scipy import stats

from benchmarks.gate import mixed, same, share_failed
from toolgym.evaluation.task_regressions import LEVEL, Trials, _p_value, can_flag_collapse, regressed

BROKEN, MENDED, STEADY, HOPELESS = Trials(5, 5, 0, 5), Trials(0, 5, 5, 5), Trials(5, 5, 5, 5), Trials(0, 5, 0, 5)


def flagged(tasks):
    return [tasks[int(name)] for name in regressed({str(number): each for number, each in enumerate(tasks)})]


@pytest.mark.parametrize("trials", [BROKEN, Trials(9, 10, 3, 10), Trials(18, 20, 1, 4), Trials(700, 1000, 650, 1000)])
def test_a_p_value_is_fishers_but_for_the_clear_gains_that_it_is_conditional_on(trials):
    table = [[trials.passed_b, trials.trials_b - trials.passed_b], [trials.passed_a, trials.trials_a - trials.passed_a]]
    fishers = stats.fisher_exact(table, alternative="less").pvalue
    assert fishers * (1 - 1e-9) <= _p_value(trials) <= fishers / (1 - LEVEL)


@pytest.mark.parametrize("broken", [1, 4, 7, 60])
@pytest.mark.parametrize("others", [[STEADY] * 5, [STEADY] * 50, [STEADY, HOPELESS] * 250, [MENDED] * 60])
def test_broken_tasks_are_flagged_however_many_others_are_steady_or_mended(broken, others):
    assert flagged([BROKEN] * broken + others) == [BROKEN] * broken


def test_one_loss_among_many_tasks_that_vary_is_put_down_to_chance():
    varying = [Trials(3, 5, 2, 5)] * 10
    assert flagged([BROKEN, *varying]) == []
    assert not can_flag_collapse(5, 5, varying)
    assert can_flag_collapse(5, 5, varying[:5])


def test_a_task_needs_four_trials_on_each_side_to_be_flagged():
    assert [can_flag_collapse(count, count) for count in range(1, 6)] == [False, False, False, True, True]
    assert not can_flag_collapse(5, 1)


@pytest.mark.parametrize(("trials_a", "trials_b", "chances"), [(5, 5, [0.5] * 3), (12, 8, [0.5, 0.7]), (40, 40, [0.5])])
def test_the_exact_chance_of_a_false_flag_is_within_the_level(trials_a, trials_b, chances):
    def results(chance):
        in_a, in_b = (stats.binom.pmf(range(count + 1), count, chance) for count in (trials_a, trials_b))
        return [
            (Trials(a, trials_a, b, trials_b), p * q) for (a, p), (b, q) in product(enumerate(in_a), enumerate(in_b))
        ]

    every = (zip(*outcome, strict=True) for outcome in product(*map(results, chances)))
    assert 0 < sum(prod(weights) for tasks, weights in every if flagged(tasks)) <= LEVEL


@pytest.mark.parametrize(("chances", "trials"), [(same(6, 0.5), 5), (same(20, 0.5), 10), (mixed(50), 5)])
def test_the_whole_gate_fails_under_one_unchanged_release_in_twenty(chances, trials):
    assert share_failed(chances, trials, releases=1_000)[0] <= 0.05
