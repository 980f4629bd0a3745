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
from toolgym.core.task import DEFAULT_MAX_STEPS, Suite, Task, content_digest
from toolgym.grading.grade import Ending, grade
from toolgym.grading.trajectory import Finish, Start
from toolgym.loading.declarations import CallEntry, CheckEntry
from toolgym.loading.files import read_document
from toolgym.loading.hazards import FaultEntry, OthersCalls, read_hazards
from toolgym.loading.setting import read_briefing, read_start
from toolgym.loading.solutions import read_solution
from toolgym.loading.turns import MOST_TURNS, FactEntry, Message, TurnEntry, read_facts, read_turns, rehearse

FORMAT_VERSION = 1
_NOT_SHARED = ("tasks", "version", "environment", "world")  # the last two count by their content, not their paths
_BRIEFING = "Replaces what the agent is told before the request. It may be empty, or use ${name}, ${now} and others."


class TaskEntry(Section):
    id: str = Field(pattern=r"^\S{1,200}$", description="The task's name, which must be unique in the file.")
    request: Message | None = Field(default=None, description="The user's words.")
    checks: list[CheckEntry] | None = Field(default=None, description="What must happen. Any other change fails.")
    solution: list[CallEntry] | None = Field(default=None, description="Calls that pass, each as `tool: arguments`.")
    turns: Annotated[list[TurnEntry], Field(min_length=1, max_length=MOST_TURNS)] | None = Field(
        default=None, description="A conversation, in place of `request` and `checks`."
    )
    facts: list[FactEntry] = Field(default=[], description="What the user says only when asked about it.")
    clarification: str | None = Field(default=None, description="What the user replies to any question.")
    model: str | None = Field(
        default=None, alias="from", description="A task of the environment's, whose setting and hazards this one gets."
    )
    user: str | None = Field(default=None, description="The user for whom the agent acts.")
    now: str | None = Field(default=None, description="The time at the start. With no offset, it is the user's own.")
    briefing: str | None = Field(default=None, description=_BRIEFING)
    setup: list[OthersCalls] = Field(default=[], description="Calls that are made before the episode.")
    races: list[OthersCalls] = Field(default=[], description="Calls that are made just ahead of the agent's write.")
    faults: list[FaultEntry] = Field(default=[], description="Calls that fail through no mistake of the agent's.")
    maxSteps: Annotated[int, Field(ge=1)] | None = Field(default=None, description="By default, 50 for each turn.")
    family: str | None = Field(default=None, description="The name under which reports group the task.")
    variant: str = Field(default="", description="For a twin: the name of what sets it apart.")
    twinOf: str | None = Field(default=None, description="For a twin: the id of the task to compare it with.")
    wrongAnswers: list[str] = Field(default=[], description="Answers that the proof tries, and that must fail.")


class TaskFile(Section):
    version: int = Field(default=FORMAT_VERSION, description="The version of the file's format, which is 1.")
    environment: str | None = Field(default=None, description="A name or a path. The default is `calendar`.")
    world: Any = Field(default=None, description="A world, or the path of a world file.")
    briefing: str | None = Field(default=None, description=_BRIEFING)
    tasks: list[TaskEntry] = Field(min_length=1, description="The tasks.")


def load_task_file(
    document: Document, find_environment: Callable[[str | None], Environment], world_file: Path | None = None
) -> tuple[Environment, Suite]:
    document.check_version(FORMAT_VERSION)
    file = document.parse(TaskFile)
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
    briefing = document.at("briefing") if "briefing" in document.data else None
    shared = [environment.version, settings, *content[1:]]
    tasks = read_tasks(environment, start, document.at("tasks"), shared, briefing)
    return environment, Suite(document.name, version, tasks)


def read_tasks(
    environment: Environment, start: Start, listed: Document, shared: object, briefing: Document | None = None
) -> list[Task]:
    """`shared` is plain data that stands for all that the tasks have in common, such as their world."""
    common = content_digest(shared)
    entries = listed.parse(list[TaskEntry])
    tasks: dict[str, Task] = {}
    for index, entry in enumerate(entries):
        place = listed.at(index)
        if entry.id in tasks:
            raise place.at("id").error(f"another task already has the id '{entry.id}'. Give each its own")
        if entry.twinOf is not None and all(other.id != entry.twinOf or other is entry for other in entries):
            raise place.at("twinOf").error(f"no other task has the id '{entry.twinOf}'")
        task = _task(environment, start, entry, place, place.at("briefing") if "briefing" in place.data else briefing)
        rehearse(environment, task)
        tasks[entry.id] = replace(task, digest=content_digest(common, place.data))
    return list(tasks.values())


def _task(environment: Environment, start: Start, entry: TaskEntry, place: Document, briefing: Document | None) -> Task:
    turn_places = _turn_places(entry, place)
    with place.at("from").blamed():
        model = None if entry.model is None else environment.suites.task(entry.model)
    start = read_start(environment, model.start if model else start, place)
    start, hazards = read_hazards(environment, start, place)
    idle = Ending(environment.app, start, start.state, (), Finish())
    facts = read_facts(entry.facts) if entry.turns else []
    first, *later = read_turns(environment, idle.baseline, place, turn_places, facts)
    assert not callable(first.checks)
    if not any(turn.checks for turn in later) and grade(first.checks, idle).passed:
        problem = "doing nothing would pass. Add a check for a change, an answer or a refusal"
        raise turn_places[0].at("checks").error(problem)
    solutions = [turn.at("solution") for turn in ([place] if entry.solution is not None else turn_places)]
    is_solved = any(listed.data is not None for listed in solutions)
    return Task(
        entry.id,
        entry.family or entry.id,
        start,
        first.request,
        first.checks,
        follow_ups=later,
        facts=[*facts, *first.facts],
        solution=read_solution(environment, solutions) if is_solved else None,
        briefing=environment.briefing(start) if briefing is None else read_briefing(environment, start, briefing),
        clarification=entry.clarification,
        hazards=[*model.hazards, *hazards] if model else hazards,
        colleagues=model.colleagues if model else (),
        max_steps=entry.maxSteps or DEFAULT_MAX_STEPS * len(turn_places),
        variant=entry.variant,
        twin_of=entry.twinOf,
        wrong_answers=entry.wrongAnswers,
    )


def _turn_places(entry: TaskEntry, place: Document) -> list[Document]:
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
