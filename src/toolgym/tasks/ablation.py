"""Tests whether a planted fact matters, by playing the solution in a world that lacks it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from toolgym.core.episode import Episode
from toolgym.errors import ToolgymError
from toolgym.grading.goals import MayChange
from toolgym.grading.speech import is_talk
from toolgym.grading.trajectory import Start, Step


def acts_alike(reference: Episode, start: Start) -> bool:
    """Says whether the solution writes and says the same from this start as it did in its own task."""
    task = reference.task
    assert task is not None
    assert task.solution is not None
    # The task's checks may name the very thing that is missing.
    turns = [replace(turn, checks=(), only_if_passed=False) for turn in task.follow_ups]
    ungraded = replace(task, start=start, checks=[MayChange(["*"])], follow_ups=turns)
    with closing(Episode(reference.environment, ungraded)) as episode:
        try:
            task.solution(episode.seat())
        except (ToolgymError, LookupError, ValueError, TypeError, StopIteration):
            return False  # it looked for the fact, and could not go on without it
    return _acts(episode.steps) == _acts(reference.steps)


def _acts(steps: Sequence[Step]) -> list[tuple[str, str]]:
    return [(step.tool, step.arguments) for step in steps if step.landed or is_talk(step)]
