"""Finds environments through the `toolgym.environments` entry-point group, and suites through their environments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from toolgym.core.documents import read_document
from toolgym.core.environment import Environment
from toolgym.core.errors import unknown
from toolgym.core.task import Suite, Task

ENTRY_POINT_GROUP = "toolgym.environments"
DEFAULT_ENVIRONMENT = "calendar"


@dataclass(frozen=True)
class Catalog:
    """An environment with the tasks on offer: its own, or those of a task file."""

    environment: Environment[Any]
    file_suite: Suite | None = None

    @property
    def suite_names(self) -> Sequence[str]:
        return [Path(self.file_suite.name).stem] if self.file_suite else self.environment.suite_names

    def suite(self, name: str) -> Suite:
        return self.file_suite or self.environment.suite(name)

    def task(self, task_id: str) -> Task:
        if self.file_suite is None:
            return self.environment.task(task_id)
        if task_id not in self._file_tasks:
            raise unknown("task", task_id, list(self._file_tasks), "`toolgym tasks list` with the file shows them all.")
        return self._file_tasks[task_id]

    @cached_property
    def _file_tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self.file_suite.tasks} if self.file_suite else {}


def environment_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


@cache
def load_environment(name: str) -> Environment[Any]:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
        environment: Environment[Any] = entry.load()()
        return environment
    raise unknown("environment", name, environment_names())


def load_catalog(name: str | Path) -> Catalog:
    """By an environment's name, or from the path of a task file."""
    return Catalog(*load_suite(str(name))) if _is_file_name(str(name)) else Catalog(load_environment(str(name)))


def load_suite(name: str) -> tuple[Environment[Any], Suite]:
    """By name, or from the path of a task file."""
    if _is_file_name(name):
        from toolgym.core.task_file import load_task_file

        return load_task_file(read_document(Path(name)), lambda owner: load_environment(owner or DEFAULT_ENVIRONMENT))
    # The prefix spares importing environments that cannot own the suite.
    for owner in environment_names():
        if name.startswith(owner) and name in (environment := load_environment(owner)).suite_names:
            return environment, environment.suite(name)
    raise unknown(
        "suite", name, [suite for owner in environment_names() for suite in load_environment(owner).suite_names]
    )


def _is_file_name(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml", ".json"))
