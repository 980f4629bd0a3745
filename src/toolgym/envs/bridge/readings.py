"""Reads a server's real state with a probe call, a query or a command."""

import sqlite3
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from msgspec import json
from pydantic import Field

from toolgym.core.document import Document, Section
from toolgym.envs.bridge import databases
from toolgym.envs.bridge.bridge_file import Command, require_variables
from toolgym.envs.bridge.tools import BridgedTool, checked_call, find_tool
from toolgym.envs.bridge.workspace import FOLDER, Workspace
from toolgym.errors import ToolError, clip
from toolgym.grading.facts import Fact
from toolgym.grading.records import collection_of, record, with_distinct_sources
from toolgym.grading.values import brief, part_of
from toolgym.loading.expectations import Texts
from toolgym.system.mcp.results import data_of


class Unreadable(Exception):
    """The reading failed in a way that an agent could have caused, as by deleting what it reads."""


@dataclass(frozen=True)
class Reading:
    subject: str  # names it in a message
    take: Callable[[Workspace], Any]


class ProbeEntry(Section):
    tool: str
    arguments: dict[str, Any] | None = None
    select: str | None = None


class SqlEntry(Section):
    database: str
    query: str = Field(pattern=r"\S")
    parameters: list[Any] = []


class CommandEntry(Section):
    run: Command
    status: int = 0


class _Layout(Section):
    columns: Texts = []
    key: str | None = None
    without: Texts = []


class _WatchedProbe(ProbeEntry, _Layout): ...


class _WatchedSql(SqlEntry, _Layout): ...


class _WatchedCommand(CommandEntry, _Layout): ...


def path_in_folder(place: Document) -> str:
    path = PurePosixPath(str(place.data).replace("\\", "/").removeprefix(f"{FOLDER}/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise place.error("this must be a path within the episode's folder, such as notes/today.md")
    return str(path)


def probe(entry: ProbeEntry, place: Document, tools: list[BridgedTool]) -> Reading:
    tool = find_tool(tools, entry.tool, place.at("tool"))
    if tool.writes:
        raise place.at("tool").error(
            f"the server doesn't mark '{entry.tool}' as read-only. If it changes nothing, list it in `readOnly`"
        )
    call = checked_call(tool, place.at("arguments"))

    def take(workspace: Workspace) -> Any:
        try:
            value = data_of(workspace.call(call))
        except ToolError as error:
            raise Unreadable(f"it failed: {clip(error.message)}") from None
        if isinstance(value, dict) and len(value) == 1 and value.keys() <= {"text", "content", "result"}:
            [value] = value.values()  # the wrappers that we and the SDKs put round a bare value
        try:
            return part_of(value, entry.select.split(".")) if entry.select else value
        except LookupError:
            raise Unreadable(f"it has no '{entry.select}': {brief(value)}") from None

    return Reading(f"the result of {entry.tool}", take)


def sql(entry: SqlEntry, place: Document, *, named: bool = False) -> Reading:
    database = path_in_folder(place.at("database"))
    if flaw := databases.flaw_of(entry.query, entry.parameters):
        raise place.at("query").error(f"this query cannot run: {flaw}")

    def take(workspace: Workspace) -> Any:
        path = (workspace.folder / database).resolve()
        if not (path.is_relative_to(workspace.folder) and path.is_file()):
            raise Unreadable(f"there is no file {database}")
        try:
            columns, rows = databases.query(path, entry.query, entry.parameters, workspace.recipe.file.server.timeout)
        except sqlite3.Error as error:
            raise Unreadable(f"it failed: {error}") from None
        return workspace.masked([dict(zip(columns, row, strict=True)) for row in rows] if named else rows)

    return Reading(f"the result of `{clip(' '.join(entry.query.split()))}`", take)


def command(entry: CommandEntry, place: Document, *, on_copy: bool) -> Reading:
    require_variables(place.at("run"))

    def take(workspace: Workspace) -> str:
        with workspace.copy() if on_copy else nullcontext(workspace.folder) as folder:
            output = workspace.run(entry.run, folder)
        if output.status != entry.status:
            raise Unreadable(f"it {output.complaint()}")
        return output.text

    return Reading(f"the output of `{clip(' '.join(entry.run))}`", take)


@dataclass(frozen=True)
class Watch:
    """Takes a reading at the start and at the end of an episode, so that a change to it is noticed."""

    name: str
    reading: Reading
    layout: _Layout

    def records(self, workspace: Workspace) -> list[Fact]:
        data = self.reading.take(workspace)
        if isinstance(data, str):
            data = self._parsed(data)
        if isinstance(data, dict):
            return collection_of(self.name, {key: self._trimmed(item) for key, item in data.items()})
        items, key = data if isinstance(data, list) else [data], self.layout.key
        if key is None:
            return collection_of(self.name, list(map(self._trimmed, items)))
        if not all(isinstance(item, dict) and key in item for item in items):
            raise Unreadable(f"not every entry has the key '{key}': {brief(items)}")
        return with_distinct_sources(record(self.name, self._trimmed(item), item[key]) for item in items)

    def _parsed(self, text: str) -> Any:
        columns = self.layout.columns
        if not columns and text.lstrip().startswith(("[", "{")):
            with suppress(ValueError, RecursionError):
                return json.decode(text)
        lines = [line for line in text.splitlines() if line.strip()]
        if not columns:
            return lines
        return [
            dict(zip(columns, [*line.split("\t", len(columns) - 1), *[""] * len(columns)], strict=False))
            for line in lines
        ]

    def _trimmed(self, item: Any) -> Any:
        if not isinstance(item, dict):
            return item
        return {name: value for name, value in item.items() if name not in self.layout.without}


def read_watch(name: str, place: Document, tools: list[BridgedTool]) -> Watch:
    given = place.data if isinstance(place.data, dict) else {}
    if "tool" in given:
        probed = place.parse(_WatchedProbe)
        return Watch(name, probe(probed, place, tools), probed)
    if "query" in given:
        queried = place.parse(_WatchedSql)
        return Watch(name, sql(queried, place, named=True), queried)
    if "run" in given:
        commanded = place.parse(_WatchedCommand)
        return Watch(name, command(commanded, place, on_copy=False), commanded)
    raise place.error("say how to read this, with one of the keys `tool`, `query` and `run`")
