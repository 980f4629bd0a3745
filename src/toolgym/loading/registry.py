"""Finds environments and suites: by name or by path, through two entry-point groups."""

import os
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from toolgym.core.document import Document
from toolgym.core.environment import Environment
from toolgym.core.task import Suite
from toolgym.errors import ToolgymError, unknown
from toolgym.loading.files import JSON_SUFFIXES, read_document

ENVIRONMENTS = "toolgym.environments"  # each entry is named as its environment is, and is a function that builds it
FORMATS = "toolgym.formats"  # each entry is a function that loads one format, and is imported only when it is chosen
DEFAULT_ENVIRONMENT = "calendar"
PROGRAM = "environment.py"
_GYM_TASK_KEYS = {"user_prompt", "gym_servers_config", "verifiers"}
_OWN_WORLDS = "The tasks of '{}' bring their own worlds. Leave out --world, or name a task file."


def environment_names() -> list[str]:
    return sorted(entry_points(group=ENVIRONMENTS).names)


@cache
def installed_environment(name: str) -> Environment:
    for entry in entry_points(group=ENVIRONMENTS, name=name):
        environment: Environment = entry.load()()
        return environment
    raise unknown("environment", name, environment_names())


def load_environment(name: str, world: Path | None = None) -> Environment:
    """Loads an environment by its name, or from a path. `world` is for the tasks of a file that names none."""
    if is_path(name):
        return _read(Path(name), world)
    _refuse_world(world, _OWN_WORLDS.format(name))
    return installed_environment(name)


def load_suite(name: str, world: Path | None = None) -> tuple[Environment, Suite]:
    """Loads a suite and its environment, by the suite's name or from a path."""
    if is_path(name):
        read = _read(Path(name), world)
        if not read.suites.names:
            raise ToolgymError(f"{name} has no tasks. Add some, or serve it for free play.")
        return read, read.suites.suite(read.suites.names[0])
    _refuse_world(world, _OWN_WORLDS.format(name))
    if environment := _owner(name):
        return environment, environment.suites.suite(name)
    known = [suite for owner in environment_names() for suite in installed_environment(owner).suites.names]
    raise unknown("suite", name, known)


def environment_of(suite: str, world: Path | None = None) -> Environment:
    """Returns a suite's environment. A built-in suite is not built for that."""
    return (None if world else _owner(suite)) or load_suite(suite, world)[0]


def is_path(name: str) -> bool:
    """Tells a path from a name. An installed name wins over a folder that shares it; `./name` reaches that."""
    if "/" in name or "\\" in name or name.lower().endswith((".yaml", ".yml", ".json", ".jsonl")):
        return True
    return _exists(Path(name)) and name not in environment_names() and _owner(name) is None


def anchored(name: str) -> str:
    """Returns the name, or the path made absolute, for use from another folder."""
    return str(Path(name).resolve()) if is_path(name) else name


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises for a name that is too long)


def _owner(suite: str) -> Environment | None:
    # The prefix spares importing environments that cannot own the suite.
    candidates = (installed_environment(name) for name in environment_names() if suite.startswith(name))
    return next((environment for environment in candidates if suite in environment.suites.names), None)


def _read(path: Path, world: Path | None) -> Environment:
    found = _dispatch(path, world)
    return found if isinstance(found, Environment) else with_task_file(found, world)


def task_file_at(path: Path) -> Document | None:
    """Returns the document if the path is a task file's, and None if it is an environment's."""
    found = _dispatch(path, None)
    return found if isinstance(found, Document) else None


def with_task_file(document: Document, world: Path | None = None) -> Environment:
    """Returns the environment that a task file names, with the file's tasks as its suite."""
    from toolgym.loading.task_file import load_task_file  # an installed environment need not wait for it

    folder = document.folder or Path()

    def find_environment(name: str | None) -> Environment:
        if name is None or name in environment_names() or not _exists(folder / name):
            return installed_environment(name or DEFAULT_ENVIRONMENT)
        if isinstance(named := _dispatch(folder / name, None), Environment):
            return named
        raise ToolgymError(f"{name} is not an environment's folder or file")

    environment, suite = load_task_file(document, find_environment, world)
    return environment.with_suite(suite)


def _dispatch(path: Path, world: Path | None) -> Environment | Document:
    """Parses a file once, and loads it in the format that its keys show. A task file comes back as its document."""
    program = path if path.name == PROGRAM else path / PROGRAM
    if _exists(program):
        _refuse_world(world, f"{program} gives its own starting state. Leave out --world.")
        return _load("folder", program)
    if os.path.isdir(path):  # noqa: PTH112 (as for _exists)
        if not os.access(path, os.R_OK | os.X_OK):
            raise ToolgymError(f"Cannot read the folder {path}. Check its permissions.")
        return _load("gym-dataset", path, world)
    document, suffix = read_document(path), path.suffix.lower()
    keys = document.data.keys() if isinstance(document.data, dict) else set()
    rows = document.data if isinstance(document.data, list) else [document.data]
    if "server" in keys:
        _refuse_world(world, f"{path} starts from its own fixture. Leave out --world.")
        return _load("bridge", document)
    if "googleCalendar" in keys:
        _refuse_world(world, f"{path}: a live calendar is its own world. Leave out --world.")
        return _load("live-calendar", document)
    if suffix in JSON_SUFFIXES and any(isinstance(row, dict) and row.keys() & _GYM_TASK_KEYS for row in rows):
        return _load("gym-tasks", path, [document], world)
    if suffix == ".sql" or "sql_content" in keys:
        return _load("gym-sql-seed", document)
    return document


def _load(format_name: str, *arguments: Any) -> Environment:
    environment: Environment = entry_points(group=FORMATS)[format_name].load()(*arguments)
    return environment


def _refuse_world(world: Path | None, message: str) -> None:
    if world is not None:
        raise ToolgymError(message)
