"""Reads a bridge file. The server is started once, to list its tools and to prove the file against them."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path

from msgspec import json

from toolgym.core.document import Document
from toolgym.core.environment import Environment, PerEpisode, Shared, TaskFiles
from toolgym.core.foreign_schema import with_strings_for_unknown_types
from toolgym.core.hints import Hints
from toolgym.core.task import Suite
from toolgym.core.toolbox import TASK_TOOL_NAMES
from toolgym.envs.bridge.bridge_file import BridgeFile, parse_bridge_file, variables_in
from toolgym.envs.bridge.checks import bridge_checks
from toolgym.envs.bridge.environment import BridgeApp
from toolgym.envs.bridge.files import FILES, FOLDERS, digest_of, walk
from toolgym.envs.bridge.old_results import completes
from toolgym.envs.bridge.readings import read_watch
from toolgym.envs.bridge.tools import BridgedTool, bridged, checked_call, find_tool
from toolgym.envs.bridge.workspace import Recipe, Workspace
from toolgym.errors import EnvironmentFailure
from toolgym.grading.facts import Records
from toolgym.grading.trajectory import Start
from toolgym.loading.task_file import read_tasks
from toolgym.system.secrets import redacted

# One command reads its suite several times, and a trainer once for each worker.
_loaded: dict[Path, tuple[object, Environment]] = {}


def load_bridge(document: Document) -> Environment:
    file, path = parse_bridge_file(document), Path(document.name).resolve()
    fixture = _fixture(document.at("fixture"), path) if file.fixture else None
    content = [document.data, _manifest(fixture, document.at("fixture")) if fixture else None]
    values = {name: os.environ.get(name, "").strip() for name, _ in variables_in(document)}
    if path not in _loaded or _loaded[path][0] != (content, values):
        secrets = [value for value in values.values() if redacted(value) != value]
        recipe = Recipe(file.name or path.stem, file, path.parent, fixture, secrets)
        environment = _environment(document, recipe, content)
        if file.tasks:
            # The environment's version would not do, since it covers every task of the file.
            shared = [document.data | {"tasks": None}, *content[1:], [tool.listing() for tool in environment.tools]]
            tasks = read_tasks(environment, environment.free_play(), document.at("tasks"), shared)
            environment = environment.with_suite(Suite(document.name, environment.version, tasks))
        _loaded[path] = (content, values), environment
    return _loaded[path][1]


def _environment(document: Document, recipe: Recipe, content: object) -> Environment:
    file = recipe.file
    with closing(Workspace(recipe)) as first:
        with _blaming(document.at("prepare" if file.prepare else "fixture"), file.prepare, recipe.here):
            first.prepare()
        with _blaming(document.at("server"), [[*(file.server.command or ()), *file.server.args]], recipe.here):
            first.start()
            tools = [bridged(listed, file.readOnly) for listed in first.list_tools()]
        for index, name in enumerate(file.readOnly):
            find_tool(tools, name, document.at("readOnly", index))
        setup = [
            checked_call(find_tool(tools, name, document.at("setup", index)), document.at("setup", index, name))
            for index, named in enumerate(file.setup)
            for name in named
        ]
        for name in {FILES, FOLDERS} & file.watch.keys():
            raise document.at("watch", name).error("this name stands for the episode's folder. Choose another")
        watches = [read_watch(name, document.at("watch", name), tools) for name in file.watch]
        app = BridgeApp(
            name=recipe.name,
            tools=_offered(tools, file, document),
            hints=Hints(id_arguments={}),  # a server's ids may differ between episodes, so they tell diagnosis nothing
            checks=bridge_checks(tools, file.ignore),
            recipe=recipe,
            setup=setup,
            watches=watches,
        )
        records: Records = {name: [] for name in (FILES, FOLDERS, *file.watch)}
        if file.server.url is None:
            with _blaming(document.at("setup"), [], recipe.here):
                first.set_up(setup)
            with _blaming(document.at("watch"), [], recipe.here):
                records = app.read(first, at_start=True)
            lifecycle = PerEpisode(app.open, Workspace.close, _at_start, file.replayable is not False, app.read)
        else:  # merely reading the file must not write to a shared server
            lifecycle = Shared(app.open, Workspace.close, _at_start, snapshot=app.read)
        briefing = "\n\n".join(filter(None, (file.briefing.strip(), first.instructions.strip())))
    start = Start(records, "user", int(time.time()))
    listing = [
        tool.listing() | {"input_schema": with_strings_for_unknown_types(tool.input_schema)} for tool in app.tools
    ]
    return Environment(
        name=recipe.name,
        version=blake2b(json.encode([content, listing], order="sorted"), digest_size=6).hexdigest(),
        description=file.description,
        apps=[app],
        free_play=lambda: start,
        briefing=lambda _: briefing,
        lifecycle=lifecycle,
        task_files=TaskFiles(own_file=BridgeFile),
        corrects_result=completes,
    )


def _at_start(workspace: Workspace) -> Records:
    return workspace.before


@contextmanager
def _blaming(place: Document, commands: list[list[str]], here: Path) -> Iterator[None]:
    """Points a failure at a line, with the usual reason why a script of one's own doesn't start."""
    try:
        yield
    except EnvironmentFailure as error:
        words = (word for command in commands for word in command[1:] if not Path(word).is_absolute())
        beside = next((word for word in words if os.path.isfile(here / word)), None)  # noqa: PTH113
        hint = f" Commands run in the episode's folder: write ${{here}}/{beside} for the file beside this one."
        raise place.error(f"{error}{hint if beside else ''}") from None


def _offered(tools: list[BridgedTool], file: BridgeFile, document: Document) -> list[BridgedTool]:
    if file.tools is not None:
        tools = [find_tool(tools, name, document.at("tools", index)) for index, name in enumerate(file.tools)]
    if not tools:
        raise document.at("tools").error("there are no tools to offer. Check the server, and this list")
    taken = set(TASK_TOOL_NAMES)
    for tool in tools:
        if tool.name in taken:
            raise document.at("tools").error(f"two tools would be named '{tool.name}'. List the tools without one")
        taken.add(tool.name)
    return tools


def _fixture(place: Document, bridge_file: Path) -> Path:
    folder = place.file().resolve()
    if not folder.is_dir():
        raise place.error(f"there is no folder {folder}. Give its path from this file's folder")
    if bridge_file.is_relative_to(folder):
        raise place.error("this folder holds the bridge file, so the agent could read the checks. Use a subfolder")
    return folder


def _manifest(fixture: Path, place: Document) -> dict[str, str]:
    entries = {}
    for name, path, mode in walk(fixture):
        if stat.S_ISLNK(mode):
            if path.readlink().is_absolute() or not Path(os.path.realpath(path)).is_relative_to(fixture):
                raise place.error(
                    f"the link {name} leads out of an episode's copy, to what all would share. Replace it"
                )
            entries[name] = str(path.readlink())
        else:
            try:
                entries[name] = digest_of(path) if stat.S_ISREG(mode) else ""
            except OSError as error:
                raise place.error(f"cannot read {name}: {error.strerror}. Check its permissions") from None
    return entries
