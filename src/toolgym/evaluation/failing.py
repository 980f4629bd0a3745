"""Gathers the tasks of a run that didn't pass every trial, each with why."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from toolgym.evaluation.records import Outcome


class FailingTask(Struct, frozen=True):
    task_id: str
    passed: int
    trials: int
    errors: int
    missing: int  # planned, but not yet run
    root_causes: dict[str, int]  # the commonest first
    detail: str  # of the commonest root cause, or else an error's message

    @property
    def failed(self) -> int:
        """Counts the trials that were graded, and didn't pass."""
        return self.trials - self.passed - self.errors - self.missing


def by_task(outcomes: Iterable[Outcome]) -> defaultdict[str, list[Outcome]]:
    grouped = defaultdict(list)
    for outcome in outcomes:
        grouped[outcome.task_id].append(outcome)
    return grouped


def failing_tasks(plan: Iterable[tuple[str, int]], outcomes: Iterable[Outcome]) -> list[FailingTask]:
    """Lists them with the lowest pass rate first. Those that merely have yet to be run come last."""
    played, trials = by_task(outcomes), Counter(task_id for task_id, _ in plan)
    every = (_tally(task_id, count, played[task_id]) for task_id, count in trials.items())
    failing = [task for task in every if task.passed < task.trials]
    return sorted(failing, key=lambda task: (not (task.failed or task.errors), task.passed / task.trials))


def _tally(task_id: str, trials: int, outcomes: Sequence[Outcome]) -> FailingTask:
    roots = [outcome.causes[0] for outcome in outcomes if outcome.causes]
    errors = [outcome.error for outcome in outcomes if outcome.error is not None]
    counts = dict(Counter(root.name for root in roots).most_common())
    details = [root.detail for root in roots if root.name == next(iter(counts))] or errors or [""]
    passed = sum(outcome.passed for outcome in outcomes)
    return FailingTask(task_id, passed, trials, len(errors), trials - len(outcomes), counts, details[0])
