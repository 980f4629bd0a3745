"""Builds an environment from what an author declared, and guards it against the mistakes that authors make."""

import signal
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC
from functools import partial
from hashlib import blake2b
from typing import Any

from msgspec import Raw, json

from toolgym import authoring
from toolgym.core.app import App
from toolgym.core.document import Document
from toolgym.core.environment import Environment, InMemory
from toolgym.core.joined_apps import joined
from toolgym.core.task import Suite, Suites
from toolgym.core.tool import Context, Tool
from toolgym.core.toolbox import TASK_TOOL_NAMES
from toolgym.errors import EnvironmentFailure, ToolgymError
from toolgym.grading.checks import holds
from toolgym.grading.goals import Baseline
from toolgym.grading.grade import Check
from toolgym.grading.records import model_as_dict, plain_data
from toolgym.grading.trajectory import Start
from toolgym.loading.declarations import Declared
from toolgym.tasks.generator import TaskGenerator
from toolgym.tasks.stage import Roll, Stage


def build(declared: authoring.Environment, name: str, description: str, code: bytes) -> Environment:
    if declared.apps and (declared.tools or declared.state is not None):
        raise ToolgymError("Give the environment either `apps`, or `tools` and `state`.")
    apps = declared.apps or [App(name=name, tools=declared.tools, state=declared.state)]
    _refuse_bad_tools([tool for app in apps for tool in app.tools])
    # Copies, so that a tool that reaches for the module's own object cannot change how episodes begin.
    apps = [replace(app, tools=[_guarded(app, tool) for tool in app.tools], state=app.copy(app.state)) for app in apps]
    data = b"".join(json.encode(plain_data(app.state)) for app in apps)
    version = blake2b(code + data, digest_size=6).hexdigest()
    now = declared.now if declared.now.tzinfo else declared.now.replace(tzinfo=UTC)
    whole = joined(apps)
    start = Start(whole.state, declared.user, int(now.timestamp()))

    def new_stage(roll: Roll) -> Stage:
        return Stage(replace(start, state=whole.copy(start.state)), roll)

    read_holds = partial(_read_holds, {function.__name__: function for function in declared.checks})
    suites = Suites()
    if declared.families:
        generator = TaskGenerator(
            families=declared.families,
            new_stage=new_stage,
            briefing=lambda _: declared.briefing,
            scenarios=declared.scenarios,
        )

        def suite() -> Suite:
            return Suite(name, version, [replace(task, digest=version) for task in generator.tasks()])

        suites = Suites({name: suite}, lambda seed: replace(generator.by_seed(seed), digest=version))
    return Environment(
        name=name,
        version=version,
        description=" ".join(description.split()),
        apps=apps,
        free_play=lambda: start,
        briefing=lambda _: declared.briefing,
        lifecycle=InMemory(blocking=True),  # nothing tells us that an author's tools are quick
        suites=suites,
        checks={"holds": Declared(read_holds, str, "Asks that this function of environment.py return True.")},
    )


def _read_holds(functions: dict[str, Callable[[Any], bool]], place: Document, _: Baseline) -> Check:
    if (wanted := place.parse(str)) not in functions:
        raise place.error(f"environment.py has no check '{wanted}'. List it in Environment(checks=[...])")
    return holds(functions[wanted])


def _guarded(app: App[Any], tool: Tool) -> Tool:
    """Runs a read on a copy. An episode would run it on the state that all share, but an author's mark may be wrong."""

    def run(context: Context[Any], arguments: Any) -> object:
        if tool.writes:
            return _result(tool, context, arguments)
        shared = context.state
        context.state = app.copy(shared)
        result = _result(tool, context, arguments)
        if context.state != shared and _encoded(plain_data(context.state)) != _encoded(plain_data(shared)):
            raise EnvironmentFailure(f"The tool {tool.name} changed the state. Mark it `writes=True`.")
        context.state = shared
        return result

    return replace(tool, run=run)


def _result(tool: Tool, context: Context[Any], arguments: Any) -> Raw:
    try:
        return _encoded(tool.run(context, arguments))
    except SystemExit as error:
        if error.code == 128 + signal.SIGTERM:  # the command's own handler, and not the tool
            raise
        raise RuntimeError(f"it called sys.exit({error.code!r})") from error


def _encoded(result: object) -> Raw:
    return Raw(json.encode(result, enc_hook=model_as_dict))


def _refuse_bad_tools(tools: list[Tool]) -> None:
    taken = set(TASK_TOOL_NAMES)
    if not tools:
        raise ToolgymError("The environment has no tools. List some in `tools`.")
    for tool in tools:
        if not isinstance(tool, Tool):
            raise ToolgymError(f"{getattr(tool, '__name__', tool)} is not a tool. Put `@tool(writes=...)` above it.")
        if tool.name in taken:
            raise ToolgymError(f"The name '{tool.name}' is taken by another tool. Rename it.")
        taken.add(tool.name)
