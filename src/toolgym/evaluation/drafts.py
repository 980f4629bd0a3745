"""Turns an episode into a draft task file, and proves the draft so that it can say what is left to do."""

import os
import textwrap
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from toolgym.core.environment import Environment, Shared
from toolgym.core.episode import Episode
from toolgym.core.task import Task
from toolgym.errors import ToolgymError
from toolgym.evaluation.draft_entries import PLACEHOLDER, draft_entry
from toolgym.grading.trajectory import Finish, Start
from toolgym.loading.files import parse_document
from toolgym.loading.registry import DEFAULT_ENVIRONMENT, environment_names, is_path, task_file_at, with_task_file
from toolgym.system.terminal import escape_controls
from toolgym.tasks.proof import prove

_SETTING = ("from", "user", "now", "briefing", "setup", "races", "faults")
_WIDTH = 120
_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Source:
    """Says where an episode was set."""

    suite: str | None  # an environment's or a suite's name, or a path
    world: str | None = None  # a path
    drift: str | None = None  # the first way in which its calls now go otherwise than they did


@dataclass(frozen=True)
class Draft:
    text: str
    todo: list[str]  # empty where the draft passes the proof as it is


def require_isolated(environment: Environment) -> None:
    if isinstance(environment.lifecycle, Shared):
        problem = f"Drafting makes the calls again, and '{environment.name}' is not isolated."
        raise ToolgymError(f"{problem} Write the task by hand.")


def played(environment: Environment, origin: Task | Start, calls: Iterable[tuple[str, str]]) -> Episode:
    """Makes the calls again. Free play gets a task with no request, since only a task keeps its steps."""
    require_isolated(environment)
    task = origin if isinstance(origin, Task) else Task("", "", origin, PLACEHOLDER, [lambda _: ()], max_steps=10_000)
    with closing(Episode(environment, task)) as episode:
        for tool, arguments in calls:
            episode.repeat(task.start.user, tool, arguments)
        episode.finish(Finish())
    return episode


def draft(episode: Episode, source: Source, path: Path, task_id: str | None, request: str | None) -> Draft:
    """Drafts the file that is to be saved at `path`. Nothing is written there."""
    task, grade = episode.task, episode.grade
    assert task is not None
    if grade is None or grade.error:
        raise ToolgymError(f"The episode broke when its calls were made again: {grade and grade.error}")
    head, setting = _setting(episode.environment, task, source, path.resolve().parent)
    entry, todo = draft_entry(episode)
    if request:
        entry.get("turns", [entry])[0]["request"] = request
    elif not task.id:
        todo.insert(0, "Write the user's words in `request`.")
    if task.id and not grade.passed:
        todo.insert(0, "This episode failed its task. The checks and the solution say what it did: correct them.")
    if source.drift:
        todo.insert(0, f"The draft is of what the run's calls do today, which has changed: {source.drift}.")
    entry = {"id": task_id or (f"{task.id}-draft" if task.id else "incident"), **setting, **entry}
    body = _as_yaml(head | {"tasks": [entry]})
    todo += _problems(body, path)
    notes = [
        textwrap.fill(escape_controls(note), _WIDTH, initial_indent="# TODO: ", subsequent_indent="#   ")
        for note in todo
    ]
    return Draft("\n".join([*notes, body]), todo)


def _setting(
    environment: Environment, task: Task, source: Source, folder: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the keys of the file, and those of the task, that put the draft where the episode was."""

    def relative(path: str | Path) -> str:
        name = Path(os.path.relpath(Path(path).resolve(), folder)).as_posix()
        return name if is_path(name) and name not in environment_names() else f"./{name}"

    world = {"world": relative(source.world)} if source.world else {}
    has_path = source.suite is not None and is_path(source.suite)
    document = task_file_at(Path(source.suite or "")) if has_path else None
    if document is None:
        name = relative(source.suite or "") if has_path else environment.name
        usual = environment.free_play()
        is_usual = task.start.state is usual.state and (task.start.user, task.start.now) == (usual.user, usual.now)
        is_usual = is_usual and not (task.hazards or task.colleagues)
        head = {} if name == DEFAULT_ENVIRONMENT else {"environment": name}
        return head | world, {} if is_usual or not task.id else {"from": task.id}
    head = {key: document.data[key] for key in ("environment", "world", "briefing") if key in document.data}
    if head.get("environment") not in (None, *environment_names()):
        head["environment"] = relative(document.at("environment").file())
    if not task.id:  # free play has the environment's own world, or the one that it was given
        return {key: head[key] for key in head.keys() & {"environment"}} | world, {}
    if isinstance(head.get("world"), str):
        head["world"] = relative(document.at("world").file())
    elif head.get("world") and environment.worlds:
        head["world"] = environment.worlds.bundle(document.at("world"))
    [entry] = [entry for entry in document.data["tasks"] if str(entry["id"]) == task.id]
    return head | world, {key: entry[key] for key in _SETTING if key in entry}


def _problems(text: str, path: Path) -> list[str]:
    try:
        environment = with_task_file(parse_document(text, path))
    except ToolgymError as error:
        return [f"The draft does not load yet. {error} (Line numbers leave out these notes.)"]
    [task] = environment.suites.suite(environment.suites.names[0]).tasks
    problems = prove(environment, task).problems if task.solution else ["it has no solution"]
    return [f"`toolgym check` finds that {problem}." for problem in list(dict.fromkeys(problems))[:_MOST_PROBLEMS]]


class _Dumper(yaml.SafeDumper):
    """Lays a file out as the examples are: lists indented, short settings on one line, and long texts as blocks."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    def represent_data(self, data: Any) -> yaml.Node:
        node = super().represent_data(data)
        if isinstance(node, yaml.MappingNode):
            node.flow_style = len(repr(data)) < _WIDTH - 30 and "\\n" not in repr(data)
        elif isinstance(node, yaml.SequenceNode):
            node.flow_style = not any(isinstance(item, dict) for item in data)
            for item in (item for item in node.value if isinstance(item, yaml.MappingNode)):
                item.flow_style = False
        return node


def _as_yaml(data: dict[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH)
