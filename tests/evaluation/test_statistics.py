import random
from itertools import combinations

import pytest
from scipy import stats

from toolgym.evaluation.statistics import difference_interval, pass_all, pass_at, proportion_interval, t_quantile


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 341, 9_999])
def test_t_quantiles_agree_with_scipy(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=1e-8)


@pytest.mark.parametrize("passed", [0, 30, 1_000, 2_000])
def test_independent_episodes_give_scipys_wilson_interval(passed):
    wilson = stats.binomtest(passed, 2_000).proportion_ci(method="wilson")
    assert proportion_interval([(1, 1)] * passed + [(0, 1)] * (2_000 - passed)) == pytest.approx(
        tuple(wilson), abs=5e-5
    )


def test_a_clustered_interval_by_hand():
    # p = 1/2. The residuals are 2, 1, -1 and -2, so the variance is 4/3 * 10/256 and the effective size 4.8.
    pull = 3.182446**2 / 4.8
    half = 3.182446 * (0.25 / 4.8 + pull / 19.2) ** 0.5 / (1 + pull)
    assert proportion_interval([(4, 4), (3, 4), (1, 4), (0, 4)]) == pytest.approx((0.5 - half, 0.5 + half))


def test_repeating_the_same_results_does_not_narrow_the_interval():
    once = [(1, 1)] * 12 + [(0, 1)] * 8
    assert proportion_interval([(8 * passed, 8) for passed, _ in once]) == pytest.approx(proportion_interval(once))


def test_a_paired_interval_is_scipys_t_interval_with_a_flip_added_each_way():
    differences = [1, 1, 0, 0, 0.5, -0.5, 0, 1, 0, 0]
    expected = stats.ttest_1samp([*differences, 1, -1], 0).confidence_interval()
    assert difference_interval([(value, 1) for value in differences]) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_pass_rates_equal_a_count_over_all_subsets(k):
    subsets = list(combinations([True, True, True, False, False], k))
    assert pass_at(k, 3, 5) == pytest.approx(sum(map(any, subsets)) / len(subsets))
    assert pass_all(k, 3, 5) == pytest.approx(sum(map(all, subsets)) / len(subsets))


@pytest.mark.parametrize(
    ("tasks", "trials", "shape"), [(20, 1, (1, 1)), (40, 4, (0.5, 0.5)), (100, 8, (2, 0.5)), (300, 2, (0.3, 2))]
)
def test_intervals_cover_the_truth_about_95_times_in_100(tasks, trials, shape):
    """Tasks differ in difficulty, so a task's trials are correlated. The second agent is a fifth worse on each."""
    rng, truth, runs = random.Random(tasks), shape[0] / sum(shape), 1_000
    covered = paired = 0
    for _ in range(runs):
        chances = [rng.betavariate(*shape) for _ in range(tasks)]
        first, second = (
            [sum(rng.random() < skill * chance for _ in range(trials)) for chance in chances] for skill in (1, 0.8)
        )
        low, high = proportion_interval([(passed, trials) for passed in first])
        covered += low <= truth <= high
        low, high = difference_interval([((b - a) / trials, 1) for a, b in zip(first, second, strict=True)])
        paired += low <= -0.2 * truth <= high
    print(covered, paired)
    assert 0.93 <= covered / runs <= 0.98
    assert 0.93 <= paired / runs <= 0.995
