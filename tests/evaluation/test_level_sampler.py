"""The learners here are curves of success against level, whose horizons move as a test says."""

import json
from collections import deque
from math import exp
from random import Random
from statistics import fmean

import pytest

import toolgym
from toolgym.errors import ToolgymError
from toolgym.integrations.levels import LevelSampler

SKILL = "conversation"


def train(sampler, horizons, *, group=8, batch=4, late=0):
    """Returns each step's mean level and share of passes. Results come shuffled, and `late` steps afterwards."""
    rng, waiting, steps = Random(0), deque(), []
    for horizon in horizons:
        rollouts = []
        for options in [sampler.draw() for _ in range(batch)]:
            hardness = options["level"] + rng.gauss(0, 0.7)  # which a group's rollouts share
            rollouts += [(options, rng.random() < 1 / (1 + exp(1.5 * (hardness - horizon)))) for _ in range(group)]
        rng.shuffle(rollouts)
        waiting.append(rollouts)
        for options, passed in waiting.popleft() if len(waiting) > late else ():
            sampler.record(options, passed)
        steps.append((fmean(options["level"] for options, _ in rollouts), fmean(passed for _, passed in rollouts)))
    return steps


@pytest.mark.parametrize(("group", "late"), [(1, 0), (8, 3)])
def test_it_follows_a_learner_that_improves_and_then_collapses(group, late):
    rising = [1 + step / 10 for step in range(100)]
    steps = train(LevelSampler([SKILL]), [*rising, *[4] * 50], group=group, late=late)
    assert fmean(abs(level - horizon) for (level, _), horizon in zip(steps, rising, strict=False)) < 1
    assert 0.45 < fmean(share for _, share in steps[:100]) < 0.75
    assert fmean(abs(level - 4) for level, _ in steps[-20:]) < 0.75


@pytest.mark.parametrize("target", [0.2, 0.5, 0.8])
def test_it_keeps_to_the_target(target):
    steps = train(LevelSampler([SKILL], target=target), [7] * 100)
    assert fmean(share for _, share in steps[20:]) == pytest.approx(target, abs=0.06)


def test_it_stays_within_the_levels():
    assert {level for level, _ in train(LevelSampler([SKILL]), [-9] * 10)} == {1}
    assert train(sampler := LevelSampler([SKILL]), [30] * 25)[-1][0] == sampler.levels[SKILL] == 15


def test_a_restored_sampler_goes_on_as_the_first_would():
    first, second = LevelSampler(seed=3), LevelSampler()
    train(first, [5] * 30)
    second.load_state_dict(json.loads(json.dumps(first.state_dict(), sort_keys=True)))
    assert second.levels == first.levels
    assert min(first.levels.values()) > 2
    assert train(second, [6] * 5) == train(first, [6] * 5)
    assert second.draw() == first.draw()


def test_no_draw_is_above_the_cap():
    levels = [level for level, _ in train(LevelSampler([SKILL], max_level=3), [12] * 8)]
    assert max(levels) == levels[-1] == 3


def test_every_draw_is_a_new_training_task():
    draws = [sampler.draw() for sampler in (LevelSampler(), LevelSampler(seed=1)) for _ in range(50)]
    assert len({options["seed"] for options in draws}) == 100
    assert {options["skill"] for options in draws} == LevelSampler().levels.keys()
    with toolgym.make("office") as env:
        env.reset(**draws[-1])
        assert env.state().task.endswith(f"-level-1-seed-{draws[-1]['seed']}")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: LevelSampler(["conversaton"]), "conversation"),
        (lambda: LevelSampler(environment="calendar"), "has no skills"),
        (lambda: LevelSampler(target=50), "from 0.1 to 0.9"),
        (lambda: LevelSampler().record({"seed": 1}, True), "no 'skill'"),
        (lambda: LevelSampler().record({"seed": 1, "skill": SKILL, "level": 16}, True), "no level 16"),
        (lambda: LevelSampler().record({"seed": 1, "skill": SKILL, "level": 1}, 0.4), "not a partial reward"),
        (lambda: LevelSampler().load_state_dict({}), "not a LevelSampler's state"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(ToolgymError, match=message):
        mistake()
