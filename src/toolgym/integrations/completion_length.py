"""Warns where TRL's limit on a completion would cut off even a task's own solution. TRL itself does so silently."""

import warnings
from collections import defaultdict

from toolgym.core.environment import Environment, InMemory
from toolgym.core.task import Task
from toolgym.tasks.proof import play

TRL_DEFAULT = 512
_BYTES_A_TOKEN = 3  # in JSON with ids and times. Tokenizers differ, so this is rough
_TOKENS_A_CALL = 20  # that a chat template puts round a call and its result
_TASKS_A_LEVEL = 20  # playing every task's solution would slow each reset


class LengthWatch:
    def __init__(self, environment: Environment, limit: int | None) -> None:
        self._environment, self._limit = environment, limit
        self._is_watching = isinstance(environment.lifecycle, InMemory)  # elsewhere a play has a real cost
        self._seen: defaultdict[int | None, set[str]] = defaultdict(set)

    def check(self, task_id: str | None, level: int | None) -> None:
        """Measures the first few tasks of each level, and warns at most once."""
        seen = self._seen[level]
        if not self._is_watching or task_id is None or task_id in seen or len(seen) == _TASKS_A_LEVEL:
            return
        seen.add(task_id)
        needed = solution_tokens(self._environment, self._environment.suites.task(task_id))
        if needed > (self._limit or TRL_DEFAULT):
            self._is_watching = False
            limit = f"is {self._limit:,}" if self._limit else f"is {TRL_DEFAULT} by default"
            warnings.warn(
                f"The solution of {task_id} takes about {needed:,} tokens, since tool results count too, and TRL's "
                f"max_completion_length {limit}. An episode that is cut off earns nothing. Raise it in GRPOConfig, and "
                "give environment_factory the same max_completion_length.",
                stacklevel=3,
            )


def solution_tokens(environment: Environment, task: Task) -> int:
    """Estimates the tokens of the solution's calls and their results."""
    steps = play(environment, task, task.solution).ending().own_steps if task.solution else ()
    return sum(_TOKENS_A_CALL + (len(step.arguments) + len(step.result)) // _BYTES_A_TOKEN for step in steps)
