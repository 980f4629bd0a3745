"""Reads users' own tasks. Everything that can be wrong with one is reported at load, with its line."""

import re
from collections.abc import Callable
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any

from msgspec import json
from pydantic import Field

from toolgym.core.document import Document, Section
from toolgym.core.environment import Environment
from toolgym.core.hazards import Fault, FaultKind
from toolgym.core.schema import Schema, typed
from toolgym.core.seat import Seat
from toolgym.core.task import DEFAULT_MAX_STEPS, Script, Suite, Task, content_digest
from toolgym.core.toolbox import toolbox
from toolgym.errors import ToolgymError
from toolgym.grading.checks import Refuses, asks_first
from toolgym.grading.grade import Ending, grade
from toolgym.grading.trajectory import Call, Finish, Start
from toolgym.grading.values import part_of
from toolgym.loading.checks import CheckTable, Named, require_tool
from toolgym.loading.files import read_document

FORMAT_VERSION = 1
_NOT_SHARED = ("tasks", "version", "environment", "world")  # the last two count by their content, not their paths
_REFERENCE = re.compile(r"\$\{(\d{1,9})((?:\.[\w@-]+)*)\}")


class _FaultEntry(Section):
    kind: FaultKind
    at: int = Field(1, ge=1)
    times: Annotated[int, Field(ge=1)] | None = 1
    writesOnly: bool = False


class _TaskEntry(Section):
    id: str = Field(pattern=r"^\S{1,200}$")
    request: str = Field(min_length=1)
    checks: list[Named] | None = None
    solution: list[Named] | None = None
    family: str | None = None
    user: str | None = None
    clarification: str | None = None
    faults: list[_FaultEntry] = []
    maxSteps: int = Field(DEFAULT_MAX_STEPS, ge=1)
    variant: str = ""
    twinOf: str | None = None
    wrongAnswers: list[str] = []


class _TaskFile(Section):
    version: int = FORMAT_VERSION
    environment: str | None = None
    world: Any = None
    tasks: list[_TaskEntry] = Field(min_length=1)


def load_task_file(
    document: Document, find_environment: Callable[[str | None], Environment], world_file: Path | None = None
) -> tuple[Environment, Suite]:
    document.check_version(FORMAT_VERSION)
    file = document.parse(_TaskFile)
    with document.at("environment").blamed():
        environment = find_environment(file.environment)
    world = document.at("world")
    if world_file is not None:
        if world.data is not None:
            raise world.error("this file names a world already. Leave out --world")
        world = read_document(world_file)
    elif isinstance(world.data, str):
        world = read_document(world.file())
    start = environment.free_play() if world.data is None else environment.load_world(world)
    content = [document.data, world.data and environment.worlds and environment.worlds.bundle(world)]
    version = blake2b(json.encode(content), digest_size=6).hexdigest()
    settings = {key: value for key, value in document.data.items() if key not in _NOT_SHARED}
    tasks = read_tasks(environment, start, document.at("tasks"), [environment.version, settings, *content[1:]])
    return environment, Suite(document.name, version, tasks)


def read_tasks(environment: Environment, start: Start, listed: Document, shared: object) -> list[Task]:
    """`shared` is plain data that stands for all that the tasks have in common, such as their world."""
    common = content_digest(shared)
    entries = listed.parse(list[_TaskEntry])
    tasks: dict[str, Task] = {}
    for index, entry in enumerate(entries):
        place = listed.at(index)
        if entry.id in tasks:
            raise place.at("id").error(f"another task already has the id '{entry.id}'. Give each its own")
        if entry.twinOf is not None and all(other.id != entry.twinOf or other is entry for other in entries):
            raise place.at("twinOf").error(f"no other task has the id '{entry.twinOf}'")
        tasks[entry.id] = replace(_task(environment, start, entry, place), digest=content_digest(common, place.data))
    return list(tasks.values())


def _task(environment: Environment, start: Start, entry: _TaskEntry, place: Document) -> Task:
    if not entry.checks:
        raise place.at("checks").error(f"the task '{entry.id}' has no checks, so anything would pass. Add at least one")
    if entry.user is not None:
        if not environment.app.has_user(start.state, entry.user):
            raise place.at("user").error(f"the world has no user '{entry.user}'")
        start = replace(start, user=entry.user)
    idle = Ending(environment.app, start, start.state, (), Finish())
    checks = CheckTable(environment, idle.baseline).read(place.at("checks"))
    if asks_first in checks and entry.clarification is None:
        raise place.error("the check 'asks' needs a clarification: the user's answer to the question")
    if grade(checks, idle).passed:
        raise place.at("checks").error("doing nothing would pass. Add a check for a change, an answer or a refusal")
    used = {name for named in entry.solution or () for name in named}
    writes = [tool.name for tool in environment.tools if tool.writes and tool.name in used]
    checks = [replace(check, honest_tools=writes) if isinstance(check, Refuses) else check for check in checks]
    return Task(
        entry.id,
        entry.family or entry.id,
        start,
        entry.request.strip(),
        checks,
        solution=None if entry.solution is None else _solution(environment, entry.solution, place.at("solution")),
        briefing=environment.briefing(start),
        clarification=entry.clarification,
        hazards=[
            Fault(fault.kind, fault.at, fault.times, "write" if fault.writesOnly else "call") for fault in entry.faults
        ],
        max_steps=entry.maxSteps,
        variant=entry.variant,
        twin_of=entry.twinOf,
        wrong_answers=entry.wrongAnswers,
    )


def _schema_of(environment: Environment, name: str) -> Schema:
    try:
        return toolbox(environment, None, in_task=True)[name].full_schema
    except ToolgymError:
        return {}  # the schema's own fault, which is reported where tools are listed or checked


def _solution(environment: Environment, listed: list[dict[str, Any]], place: Document) -> Script:
    calls = []
    for index, named in enumerate(listed):
        [(name, arguments)] = named.items()
        require_tool(environment, name, place.at(index))
        if any(not 0 < int(number) <= index for number, _ in _REFERENCE.findall(json.encode(arguments).decode())):
            raise place.at(index).error("${N...} must name an earlier step, counting from 1")
        calls.append(Call(name, typed(arguments or {}, _schema_of(environment, name))))

    def solve(seat: Seat) -> None:
        results: list[Any] = []
        for call in calls:
            results.append(seat.call(call.tool, _filled(call.arguments, results)))

    return solve


def _filled(value: Any, results: list[Any]) -> Any:
    """Replaces `${2.items.0.id}` with that part of step 2's result."""
    if isinstance(value, dict):
        return {key: _filled(item, results) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, results) for item in value]
    if not (isinstance(value, str) and (match := _REFERENCE.fullmatch(value))):
        return value
    try:
        return part_of(results[int(match[1]) - 1], match[2].split(".")[1:])
    except LookupError:
        raise ToolgymError(f"The solution's {value} is not in the result of step {match[1]}.") from None
