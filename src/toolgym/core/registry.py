"""Finds environments through the `toolgym.environments` entry-point group, and suites through their environments."""

from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from toolgym.core.documents import read_document
from toolgym.core.environment import Environment
from toolgym.core.errors import unknown
from toolgym.core.task import Suite

ENTRY_POINT_GROUP = "toolgym.environments"
DEFAULT_ENVIRONMENT = "calendar"


def environment_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


@cache
def load_environment(name: str) -> Environment[Any]:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
        environment: Environment[Any] = entry.load()()
        return environment
    raise unknown("environment", name, environment_names())


def load_suite(name: str) -> tuple[Environment[Any], Suite]:
    """By name, or from the path of a task file."""
    if Path(name).suffix.lower() in (".yaml", ".yml", ".json"):
        from toolgym.core.task_file import load_task_file

        return load_task_file(read_document(Path(name)), lambda owner: load_environment(owner or DEFAULT_ENVIRONMENT))
    # The prefix spares importing environments that cannot own the suite.
    for owner in environment_names():
        if name.startswith(owner) and name in (environment := load_environment(owner)).suite_names:
            return environment, environment.suite(name)
    raise unknown(
        "suite", name, [suite for owner in environment_names() for suite in load_environment(owner).suite_names]
    )
