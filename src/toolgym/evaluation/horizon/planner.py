"""Grows the plan of a search for horizons, from the results that the run has so far."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future

from msgspec.structs import replace

from toolgym.agents.usage import Usage
from toolgym.core.curriculum import Draw
from toolgym.core.environment import Environment
from toolgym.core.task import Suite, Task
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.horizon.search import Result, Search
from toolgym.evaluation.plan import make_plan, plan_task
from toolgym.evaluation.records import Detail, Outcome, PlannedSkill, PlannedTask, Record, RunInfo
from toolgym.evaluation.runner import Workers
from toolgym.evaluation.store import RunReader
from toolgym.grading.trajectory import Trajectory
from toolgym.loading.generated import curriculum_of


def first_plan(environment: Environment, suite: Suite, config: RunConfig) -> tuple[RunInfo, list[PlannedTask]]:
    """Plans level 1 of each skill, which the suite holds, and refuses a skill that cannot be played even there."""
    skills = []
    for task in suite.tasks:
        if why := _planned(environment, config, task)[1]:
            raise ToolgymError(f"The skill '{task.skill}' cannot be played. {why} Or choose others with --skill.")
        skill = curriculum_of(environment).skill(task.skill or "")
        levels = range(1, min(skill.top_level, config.max_level or skill.top_level) + 1)
        skills.append(PlannedSkill(skill.name, skill.unit, tuple(map(skill.size, levels))))
    info, tasks = make_plan(environment, suite, config)
    return replace(info, skills=tuple(skills)), tasks


def results_of(tasks: Iterable[PlannedTask], outcomes: Iterable[Outcome]) -> list[Result | None]:
    """Lists the result of each task, or None where it has yet to be played."""
    verdicts = {outcome.task_id: outcome.passed if outcome.error is None else None for outcome in outcomes}
    return [Result(task.level or 1, verdicts[task.id]) if task.id in verdicts else None for task in tasks]


class Planner:
    """Gives episode n of a skill the seed n, at the level that the skill's search chooses."""

    def __init__(self, run: RunReader, environment: Environment, config: RunConfig) -> None:
        self._environment, self._config, self._episodes = environment, config, config.episodes or 0
        self._searches = {skill.name: Search(skill.top_level, self._episodes) for skill in run.info.skills}
        tasks = run.tasks().values()
        self._tasks = {name: [task for task in tasks if task.skill == name] for name in self._searches}
        self._outcomes = [outcome for outcome in run.outcomes() if outcome.error is None]  # errors are played again
        self._unplayable: dict[str, str | None] = {}  # why, by task
        self._ended: set[str] = set()

    def grow(self, outcomes: Sequence[Outcome]) -> dict[int, PlannedTask]:
        """Takes in new outcomes, and returns every task that can now be planned, by its place in the plan."""
        self._outcomes += outcomes
        added = {}
        for turn, (skill, search) in enumerate(self._searches.items(), start=1):
            tasks = self._tasks[skill]
            while isinstance(level := search.next_level(results_of(tasks, self._outcomes)), int):
                draw = Draw(len(tasks), skill, level, split=self._config.split or "test")
                task = self._environment.suites.drawn_task(draw)
                planned, self._unplayable[task.id] = _planned(self._environment, self._config, task)
                added[draw.seed * len(self._searches) + turn] = planned
                tasks.append(planned)
            if level is not None:
                self._ended.add(skill)
        return added

    def most_left(self) -> int:
        """Counts the episodes still to play, if none of them is an error and no search ends early."""
        left = 0
        for skill, tasks in self._tasks.items():
            results = results_of(tasks, self._outcomes)
            graded = sum(result is not None and result.passed is not None for result in results)
            left += max(results.count(None), 0 if skill in self._ended else self._episodes - graded)
        return left

    def why_unplayable(self, task_id: str) -> str | None:
        if task_id not in self._unplayable:
            task = self._environment.suites.task(task_id)
            self._unplayable[task_id] = _planned(self._environment, self._config, task)[1]
        return self._unplayable[task_id]


class OnlyPlayable:
    """Records an error in place of a task that the run lacks the means for. Failing it would say nothing."""

    def __init__(self, workers: Workers, planner: Planner) -> None:
        self._workers, self._planner, self.capacity = workers, planner, workers.capacity

    def start(self, task: PlannedTask, trial: int) -> "Future[Record]":
        if not (why := self._planner.why_unplayable(task.id)):
            return self._workers.start(task, trial)
        future: Future[Record] = Future()
        outcome = Outcome(task.id, trial, passed=False, stop="error", error=f"Not played. {why}")
        future.set_result(Record(outcome, Detail(Trajectory((), None, True, None))))
        return future

    def unrecorded(self) -> list[Usage]:
        return self._workers.unrecorded()

    def close(self) -> None:
        self._workers.close()


def _planned(environment: Environment, config: RunConfig, task: Task) -> tuple[PlannedTask, str | None]:
    """Returns the task as the run stores it, and why the run cannot play it, if it can't."""
    planned, lack, tools = plan_task(environment, environment.version, config, task)
    reasons = {
        "tools": f"Level {task.level} needs {', '.join(tools)}. Offer more tools with --tools.",
        "judge": f"Level {task.level} expects a refusal, whose reason only a judge can read. Name one with --judge.",
    }
    return planned, lack and reasons[lack]
