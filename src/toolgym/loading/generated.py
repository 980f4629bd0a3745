"""Makes a suite of an environment's generated tasks, for a range of seeds."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from toolgym.core.curriculum import Curriculum, Draw, Split
from toolgym.core.environment import Environment
from toolgym.core.task import Suite, Task
from toolgym.errors import ToolgymError, clip

MAX_GENERATED_TASKS = 5_000  # in a suite, which holds them all in memory
_RANGE = re.compile(r"(\d{1,18})(?:\s*[-\u2013]\s*(\d{1,18}))?", re.ASCII)

Ends = tuple[int, int]  # the first and the last


class Choice(NamedTuple):
    """Asks for one task for each seed, in each of these families, skills and levels."""

    seeds: range
    families: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    levels: range = range(0)
    split: Split = "train"

    @property
    def task_count(self) -> int:
        return len(self.seeds) * (len(self.families or self.skills) or 1) * (len(self.levels) or 1)


def choice_of(
    seeds: Ends | None, families: Sequence[str], skills: Sequence[str], levels: Ends | None, split: Split | None
) -> Choice | None:
    """Returns the choice that a command's options make, or None if they ask for no generated tasks."""
    if seeds is None:
        for option, value in (("--skill", skills), ("--level", levels), ("--split", split)):
            if value:
                raise ToolgymError(f"{option} chooses among generated tasks. Add --seeds, as in --seeds 0-99.")
        return None
    every_level = range(levels[0], levels[1] + 1) if levels else range(0)
    return Choice(range(seeds[0], seeds[1] + 1), tuple(families), tuple(skills), every_level, split or "train")


@lru_cache(maxsize=1)  # a run's plan and its player both ask for it
def generated_suite(name: str, environment: Environment, choice: Choice) -> Suite:
    if choice.task_count > MAX_GENERATED_TASKS:
        limit = f"a run takes at most {MAX_GENERATED_TASKS:,}"
        raise ToolgymError(f"That is {choice.task_count:,} generated tasks, and {limit}. Share the seeds among runs.")
    return Suite(name, environment.version, list(generated_tasks(environment, choice)))


def suite_named_by(task_ids: Sequence[str], environment: Environment, fixed: Suite) -> Suite | None:
    """Returns the generated tasks with these ids, unless any id may be that of a task in the fixed suite."""
    own = {task.id for task in fixed.tasks}
    if not task_ids or any(name in own or Draw.named_by(name) is None for name in task_ids):
        return None
    return Suite(fixed.name, environment.version, [environment.suites.task(name) for name in dict.fromkeys(task_ids)])


def generated_tasks(environment: Environment, choice: Choice) -> Iterator[Task]:
    """Builds the tasks one by one. Where a seed cannot be drawn from a given family, the caller must filter."""
    suites = environment.suites
    families = choice.families if suites.curriculum else ()
    if families and len(choice.skills) > 1:
        raise ToolgymError("A family already says which skill it is of. With --family, name one skill or none.")
    left_open: list[Any] = [None]
    draws = product(choice.skills or left_open, choice.levels or left_open, families or left_open)
    kinds = [Draw(0, skill, level, family, choice.split) for skill, level, family in draws]
    return (suites.drawn_task(kind._replace(seed=seed)) for seed in choice.seeds for kind in kinds)


def curriculum_of(environment: Environment) -> Curriculum:
    """Returns the curriculum of an environment that has skills, and refuses any other."""
    curriculum = environment.suites.curriculum
    if not (curriculum and curriculum.skills):
        raise ToolgymError(f"The environment '{environment.name}' has no skills with levels. Only 'office' has them.")
    return curriculum


def first_and_last_seed(text: str) -> Ends:
    """Reads a range such as 0-99. One number stands for that many seeds, from 0."""
    first, last = first_and_last(text, "--seeds")
    if not text.strip().isdecimal():
        return first, last
    if last == 0:
        raise ToolgymError("--seeds 0 gives no task. Give how many seeds, or a range such as 0-99.")
    return 0, last - 1


def first_and_last(text: str, option: str) -> Ends:
    """Reads a range such as 0-99, which takes in both ends, or one number."""
    if match := _RANGE.fullmatch(text.strip()):
        first, last = int(match[1]), int(match[2] or match[1])
        if first <= last:
            return first, last
    raise ToolgymError(f"{option} '{clip(text)}' is no range. Give the first and the last number, as in 1-10.")
