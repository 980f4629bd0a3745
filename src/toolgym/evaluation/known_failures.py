"""Reads a list of the tasks that are known to fail, and says where it has gone out of date."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from toolgym.errors import ToolgymError, clip
from toolgym.evaluation.failing import FailingTask
from toolgym.evaluation.store import RunReader
from toolgym.loading.files import read_text, without_fence

_LINE = re.compile(r"(.*?)(?:(?<!\S)#(.*))?")  # an id may hold a #, though not after a space
_LONGEST_LINE = 2_000


class KnownFailures(Struct, frozen=True):
    """Sorts the ids of a list by how their tasks did."""

    failing: dict[str, str] = {}  # each with its comment
    passing: list[str] = []  # in every trial
    unknown: list[str] = []  # the run has no such task

    def __contains__(self, task_id: object) -> bool:
        return task_id in self.failing or task_id in self.passing


def read_known_failures(path: Path) -> dict[str, str]:
    """Returns each id with the comment on its line."""
    listed = {}
    for number, line in enumerate(without_fence(read_text(path)).split("\n"), start=1):
        if len(line) > _LONGEST_LINE or not (parts := _LINE.fullmatch(line.removeprefix("\ufeff"))):
            raise ToolgymError(f"{path}:{number}: '{clip(line, 40)}' is too long. Give one task id on each line.")
        if task_id := parts[1].strip():
            listed[task_id] = (parts[2] or "").strip()
    return listed


def sort_known(listed: Mapping[str, str], run: RunReader, failing: Iterable[FailingTask]) -> KnownFailures:
    task_ids, failing_ids = run.tasks(), {task.task_id for task in failing}
    return KnownFailures(
        failing={name: comment for name, comment in listed.items() if name in failing_ids},
        passing=[name for name in listed if name in task_ids and name not in failing_ids],
        unknown=[name for name in listed if name not in task_ids and name not in run.info.left_out_tasks],
    )
