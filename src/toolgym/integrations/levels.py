"""Chooses training tasks at the levels where a learner passes some and fails some, as it improves or regresses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import floor, inf
from random import Random
from typing import Any

from toolgym.errors import ToolgymError, unknown
from toolgym.evaluation.horizon.belief import Belief
from toolgym.loading.generated import curriculum_of
from toolgym.loading.registry import load_environment

__all__ = ["LevelSampler"]

_REMEMBERED = 60  # tasks of each skill
_HALF_LIFE = 12  # in tasks of one skill: a result counts half as much once this many newer ones are in
_LONGEST_CLIMB = 1  # levels above the highest that has lately been passed
_SEEDS_A_SAMPLER = 10**9


class LevelSampler:
    """Draws options for `reset`, at the level of each skill where the learner passes the share `target`."""

    def __init__(
        self,
        skills: Sequence[str] | None = None,
        environment: str = "office",
        target: float = 0.5,
        seed: int = 0,
        *,
        max_level: int | None = None,
    ) -> None:
        if max_level is not None and max_level < 1:
            raise ToolgymError(f"The max_level {max_level!r} is below the first level, which is 1.")
        if not 0.1 <= target <= 0.9:
            raise ToolgymError(f"The target {target!r} is not a share of passes from 0.1 to 0.9.")
        curriculum = curriculum_of(load_environment(environment))
        names = [skills] if isinstance(skills, str) else skills or [skill.name for skill in curriculum.skills]
        self._top_levels = {name: curriculum.skill(name).top_level for name in names}
        self._target, self._seed, self._drawn, self._max_level = target, seed, 0, max_level or inf
        # For each skill, by task and the newest last: its level, its passes and its rollouts.
        self._recent: dict[str, dict[str, list[int]]] = {name: {} for name in names}
        self._aims: dict[str, float] = {}  # worked out from those

    @property
    def levels(self) -> dict[str, float]:
        """Gives each skill's present level. At 3.25, a quarter of its tasks are of level 4, and the rest of level 3."""
        return {name: round(self._aim(name), 2) for name in self._recent}

    def draw(self) -> dict[str, Any]:
        """Returns `seed`, `skill` and `level` for a new task of the train split. The skills take turns."""
        skill = list(self._recent)[self._drawn % len(self._recent)]
        seed = self._seed * _SEEDS_A_SAMPLER + self._drawn
        self._drawn += 1
        return {"seed": seed, "skill": skill, "level": floor(self._aim(skill) + Random(seed).random())}

    def record(self, options: Mapping[str, Any], passed: bool) -> None:
        """Takes in one rollout, however late. The rollouts of one task together count as one result."""
        if missing := [key for key in ("seed", "skill", "level") if options.get(key) is None]:
            raise ToolgymError(f"The options have no '{missing[0]}'. Give `record` those that `draw` returned.")
        skill, level = options["skill"], int(options["level"])
        if skill not in self._recent:
            raise unknown("skill", skill, list(self._recent))
        if not 1 <= level <= self._top_levels[skill]:
            raise ToolgymError(f"The skill '{skill}' has no level {level}.")
        if passed not in (True, False):
            raise ToolgymError(f"`passed` is {passed!r}. Give whether the task passed, and not a partial reward.")
        recent, task = self._recent[skill], f"{level} {options['seed']}"
        _, passes, rollouts = recent.get(task, (level, 0, 0))
        recent[task] = [level, passes + bool(passed), rollouts + 1]
        if len(recent) > _REMEMBERED:
            del recent[next(iter(recent))]
        self._aims.pop(skill, None)

    def state_dict(self) -> dict[str, Any]:
        """Returns all that changes as the sampler is used, as plain data that JSON can hold."""
        # As lists, since a checkpoint may be written with its keys sorted.
        recent = {skill: [[task, *tally] for task, tally in tasks.items()] for skill, tasks in self._recent.items()}
        return {"seed": self._seed, "drawn": self._drawn, "recent": recent}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a state that `state_dict` returned. A skill that the state lacks starts at level 1."""
        if state.keys() != {"seed", "drawn", "recent"}:
            raise ToolgymError("That is not a LevelSampler's state. Give what its `state_dict` returned.")
        self._seed, self._drawn, self._aims = state["seed"], state["drawn"], {}
        for skill in self._recent:
            self._recent[skill] = {task: tally for task, *tally in state["recent"].get(skill, ())}

    def _aim(self, skill: str) -> float:
        if skill not in self._aims:
            self._aims[skill] = _level_for(self._target, list(self._recent[skill].values()), self._top_levels[skill])
        return min(self._aims[skill], self._max_level)


def _level_for(target: float, tasks: Sequence[Sequence[int]], top_level: int) -> float:
    """Returns the mix of two neighbouring levels at which the share `target` should pass."""
    passed, failed = defaultdict[int, float](float), defaultdict[int, float](float)
    for age, (level, passes, rollouts) in enumerate(reversed(tasks)):
        weight = 0.5 ** (age / _HALF_LIFE)
        passed[level] += weight * passes / rollouts
        failed[level] += weight * (1 - passes / rollouts)
    belief = Belief(top_level)
    for level in passed:
        belief.add(level, passed[level], failed[level])
    highest = min(max((level for level in passed if passed[level]), default=0) + _LONGEST_CLIMB, top_level)
    here = belief.chance(1)
    if here <= target:
        return 1.0
    for level in range(1, highest):
        if (above := belief.chance(level + 1)) < target:
            return level + (here - target) / (here - above)
        here = above
    return float(highest)
