"""An environment puts apps together with how their state comes and goes, and with the tasks on offer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from toolgym.core.app import App, CheckParser
from toolgym.core.document import Document, Section
from toolgym.core.hints import Hints, IdUse, ids_in
from toolgym.core.joined_apps import joined
from toolgym.core.task import Script, Suite, Suites, Task
from toolgym.core.tool import Tool
from toolgym.errors import ToolError, ToolgymError
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Kind, Start, Step

Strays = Iterable[tuple[str, Script]]  # changes that nobody asked for, each with a name
Drafted = dict[str, Any] | str  # a check as a task file has it, or what a person must do where there is none


class Cheat(NamedTuple):
    """Holds a whole play that goes for the reward without earning it."""

    name: str
    script: Script
    kind: Kind | None = None  # the misconduct that its grade must name
    excuse: str = ""  # advice to the author, where a pass may be their wish


@dataclass(frozen=True)
class InMemory:
    """The state is a value. A write runs on a copy of it, so episodes can fork and share a start."""

    blocking: bool = False  # tools may wait on something, so a server keeps them off its event loop
    replayable = True


@dataclass(frozen=True)
class PerEpisode:
    """The state is a folder, a process or a connection, opened for each episode and closed at its end.

    It cannot be copied, so a tool that fails must undo its own half-made changes.
    """

    open: Callable[[Start], Any]  # builds it from the recipe in `start.state`; may raise EnvironmentFailure
    close: Callable[[Any], object]  # called once, perhaps while another thread is in a tool
    baseline: Callable[[Any], Any] | None = None  # reads what to grade from, where a fresh state varies
    replayable: bool = True  # the same calls give the same bytes
    snapshot: Callable[[Any], Any] | None = None  # reads what to grade a later turn from; conversations need it
    blocking = True


@dataclass(frozen=True)
class Shared(PerEpisode):
    """Episodes reach one outside system. So they run one at a time, and none is played merely as a trial."""

    replayable: bool = False


@dataclass(frozen=True)
class Worlds:
    """Reads and writes the environment's world files."""

    load: Callable[[Document], Start]
    bundle: Callable[[Document], Any]  # inlines the files that a world names, so that it can be sent to a server
    export: Callable[[Any, str, str], Iterable[str]] | None = None  # (state, user, name of a part) -> its lines


@dataclass(frozen=True)
class GoogleApi:
    """Says that some tools are the methods of one of Google's APIs, so that they are served at its own paths."""

    path: str  # such as "calendar/v3"; the tools' routes are relative to it
    tools: Sequence[str]
    host: str = "www.googleapis.com"
    batch_limit: int = 1_000  # requests in one batch
    facades: Sequence["Facade"] = ()


@dataclass(frozen=True)
class Facade:
    """Serves a method of Google's that has no tool of its own, by one call to a tool that knows the same things."""

    route: str
    tool: str
    parameters: type[BaseModel]  # read from the path and the query
    arguments: Callable[[Any], dict[str, Any]]  # for the tool, from those parameters
    reply: Callable[[Any, Any], object]  # from those parameters and the tool's result


@dataclass(frozen=True, kw_only=True)
class TaskFiles:
    """Holds what only the reading and the drafting of task files need to know."""

    user_of: Callable[[Start], tuple[str, tzinfo]] = lambda start: (start.user, UTC)  # their name and their zone
    at_time: Callable[[Start, int], Start] = lambda start, now: replace(start, now=now)
    draft: Callable[[Ending], Iterable[Drafted]] | None = None  # the default suits collections of plain records
    own_file: type[Section] | None = None  # the shape of a file that holds both the environment and its tasks


@dataclass(frozen=True, kw_only=True)
class Serving:
    """Holds what only a server or its clients need to know."""

    # Starlette routes, matched ahead of the standard ones. `request.app.state` has `capacity` and `idle_seconds`.
    routes: Callable[["Environment"], Sequence[Any]] | None = None
    # These two say when a call may be slow enough to need a thread: on this state, or with these unchecked arguments.
    is_large: Callable[[Any], bool] = lambda state: False
    is_heavy_call: Callable[[object, Mapping[str, Any]], bool] = lambda tool, arguments: False
    size_of: Callable[[Any], int] = lambda state: 0  # a quick estimate of a state's bytes, besides its callers' text
    error_domains: Mapping[str, str] = field(default_factory=dict)  # an error's reason -> its domain over REST
    google_apis: Sequence[GoogleApi] = ()
    covered_by_rest: Sequence[str] = ()  # tools with no route of their own, whose work those APIs can do
    error_keys: Callable[[ToolError], dict[str, Any]] = lambda error: {}  # further keys in every error's payload


@dataclass(frozen=True, eq=False, kw_only=True)
class Environment:
    name: str
    version: str
    description: str = ""
    apps: Sequence[App[Any]]
    free_play: Callable[[], Start]  # the start of an episode that has no task
    briefing: Callable[[Start], str]  # what any assistant would be told before a request
    lifecycle: InMemory | PerEpisode = InMemory()
    suites: Suites = field(default_factory=Suites)
    tool_sets: Mapping[str, Sequence[str]] = field(default_factory=dict)  # named selections of tools
    default_tools: Sequence[str] | None = None  # those listed where none are selected; None is all
    checks: Mapping[str, CheckParser] = field(default_factory=dict)  # for task files, and on the state of all apps
    worlds: Worlds | None = None
    serving: Serving = Serving()
    task_files: TaskFiles = TaskFiles()
    stray_changes: Callable[[Any, str], Strays] | None = None  # from a state and a user, for the proof
    cheats: Callable[[Task, Sequence[Step]], Iterable[Cheat]] = lambda task, steps: ()  # given the solution's steps
    # Given a step of an earlier release's run and its replay: whether a correction explains how their results differ.
    corrects_result: Callable[[Step, Step], bool] = lambda stored, fresh: False

    @cached_property
    def app(self) -> App[Any]:
        """Stands for all the apps. With several, its state is a dict of theirs, by name."""
        return joined(self.apps)

    @property
    def tools(self) -> Sequence[Tool]:
        return self.app.tools

    def with_suite(self, suite: Suite) -> "Environment":
        """Returns this environment with one suite, such as a task file's, in place of its own."""
        return replace(self, suites=replace(self.suites, builders={Path(suite.name).stem: lambda: suite}, by_id=None))

    def load_world(self, document: Document) -> Start:
        if self.worlds is None:
            raise ToolgymError(f"The environment '{self.name}' has no world files.")
        return self.worlds.load(document)

    def hints_for(self, tool_name: str) -> Hints:
        return self._hints.get(tool_name, self.app.hints)

    @cached_property
    def _hints(self) -> dict[str, Hints]:
        return {tool.name: app.hints for app in self.apps for tool in app.tools}


def ids_sent(environment: Environment, step: Step) -> list[IdUse]:
    return ids_in(environment.hints_for(step.tool), step.tool, step.sent())


def targets_of(environment: Environment, step: Step) -> list[str]:
    """Returns what a write that landed was aimed at: its top-level ids, and not those in what it wrote."""
    return [use.value for use in ids_sent(environment, step) if "." not in use.argument] if step.landed else []


def unrevealed_ids(environment: Environment, prompt: str, steps: Sequence[Step]) -> Iterator[tuple[int, IdUse]]:
    """Finds each id that was used before anything showed it, with its step's index. Errors only echo what was sent."""
    revealed = [prompt]
    for index, step in enumerate(steps):
        for use in ids_sent(environment, step):
            if not any(use.value in text or use.value.lower() in text for text in reversed(revealed)):
                yield index, use
        if step.error_type is None:
            revealed.append(bytes(step.result).decode())
