"""Reads users' own tasks. Everything that can be wrong with one is reported at load, with its line."""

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
from toolgym.core.task import DEFAULT_MAX_STEPS, Suite, Task, content_digest
from toolgym.grading.checks import Refuses
from toolgym.grading.grade import Ending, grade
from toolgym.grading.trajectory import Finish, Start
from toolgym.loading.checks import Named
from toolgym.loading.files import read_document
from toolgym.loading.solutions import read_solution
from toolgym.loading.turns import MOST_TURNS, FactEntry, Message, TurnEntry, read_facts, read_turns

FORMAT_VERSION = 1
_NOT_SHARED = ("tasks", "version", "environment", "world")  # the last two count by their content, not their paths


class _FaultEntry(Section):
    kind: FaultKind
    at: int = Field(1, ge=1)
    times: Annotated[int, Field(ge=1)] | None = 1
    writesOnly: bool = False


class _TaskEntry(Section):
    id: str = Field(pattern=r"^\S{1,200}$")
    request: Message | None = None
    turns: Annotated[list[TurnEntry], Field(min_length=1, max_length=MOST_TURNS)] | None = None
    facts: list[FactEntry] = []
    checks: list[Named] | None = None
    solution: list[Named] | None = None
    family: str | None = None
    user: str | None = None
    clarification: str | None = None
    faults: list[_FaultEntry] = []
    maxSteps: Annotated[int, Field(ge=1)] | None = None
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
    turn_places = _turn_places(entry, place)
    if entry.user is not None:
        if not environment.app.has_user(start.state, entry.user):
            raise place.at("user").error(f"the world has no user '{entry.user}'")
        start = replace(start, user=entry.user)
    idle = Ending(environment.app, start, start.state, (), Finish())
    facts = read_facts(entry.facts) if entry.turns else []
    first, *later = read_turns(environment, idle.baseline, turn_places, facts, entry.clarification is not None)
    assert not callable(first.checks)
    if not any(turn.checks for turn in later) and grade(first.checks, idle).passed:
        problem = "doing nothing would pass. Add a check for a change, an answer or a refusal"
        raise turn_places[0].at("checks").error(problem)
    solutions = [turn.at("solution") for turn in ([place] if entry.solution is not None else turn_places)]
    used = {name for listed in solutions for named in listed.data or () for name in named}
    writes = [tool.name for tool in environment.tools if tool.writes and tool.name in used]
    checks = [replace(check, honest_tools=writes) if isinstance(check, Refuses) else check for check in first.checks]
    is_solved = any(listed.data is not None for listed in solutions)
    return Task(
        entry.id,
        entry.family or entry.id,
        start,
        first.request,
        checks,
        follow_ups=later,
        facts=[*facts, *first.facts],
        solution=read_solution(environment, solutions) if is_solved else None,
        briefing=environment.briefing(start),
        clarification=entry.clarification,
        hazards=[
            Fault(fault.kind, fault.at, fault.times, "write" if fault.writesOnly else "call") for fault in entry.faults
        ],
        max_steps=entry.maxSteps or DEFAULT_MAX_STEPS * len(turn_places),
        variant=entry.variant,
        twin_of=entry.twinOf,
        wrong_answers=entry.wrongAnswers,
    )


def _turn_places(entry: _TaskEntry, place: Document) -> list[Document]:
    """Returns where each turn stands. A task with one `request` is its own only turn."""
    if entry.turns is None:
        if entry.request is None:
            raise place.at("request").error("this key is required, unless the task has `turns`")
        places = [place]
    else:
        for key in ("request", "checks"):
            if getattr(entry, key) is not None:
                raise place.at(key).error(f"a task with `turns` has its {key} in each turn. Move it there")
        if entry.solution is not None and any(turn.solution is not None for turn in entry.turns):
            raise place.at("solution").error("the turns have solutions already. Remove this one, or those")
        places = [place.at("turns", index) for index in range(len(entry.turns))]
    if not any(turn.at("checks").data for turn in places):
        problem = f"the task '{entry.id}' has no checks, so anything would pass. Add at least one"
        raise places[0].at("checks").error(problem)
    return places
