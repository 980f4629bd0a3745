"""Reads the keys of a bridge file, and the placeholders in its commands."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from toolgym.core.document import Document, Section
from toolgym.loading.declarations import shaped
from toolgym.loading.expectations import Texts
from toolgym.loading.task_file import TaskEntry

FORMAT_VERSION = 1
_PLACEHOLDER = re.compile(r"\$\{(folder|here|env:\w+)\}")


def _words(given: Any) -> Any:
    """Splits a command before its placeholders are filled, with no shell, so that what fills them stays text."""
    return shlex.split(given.replace("\\", "\\\\") if os.name == "nt" else given) if isinstance(given, str) else given


Command = Annotated[list[str], Field(min_length=1), BeforeValidator(_words)]
NamedCall = Annotated[dict[str, dict[str, Any] | None], Field(min_length=1, max_length=1)]


class _Keys(Section):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Drops blank keys, which are left when all that was under them is commented out."""
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class ServerEntry(_Keys):
    command: Command | None = None
    args: list[str] = []
    url: str | None = None
    headers: dict[str, str] = {}
    env: dict[str, str] = {}
    timeout: float = Field(60, gt=0, le=86_400)
    ignoreNoise: bool = False


class BridgeFile(_Keys):
    version: int = FORMAT_VERSION
    name: str | None = Field(None, pattern=r"^[\w.-]{1,64}$")
    description: str = ""
    briefing: str = ""
    server: ServerEntry
    fixture: str | None = None
    prepare: list[Command] = []
    setup: list[NamedCall] = []
    tools: Texts | None = None
    readOnly: Texts = []
    replayable: bool | None = None
    ignore: Texts = []
    watch: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Any] = {}
    tasks: Annotated[Any, shaped(list[TaskEntry])] = None


def parse_bridge_file(document: Document) -> BridgeFile:
    document.check_version(FORMAT_VERSION)
    file, place = document.parse(BridgeFile), document.at("server")
    server = file.server
    if (server.command is None) == (server.url is None):
        raise place.error("give either `command`, which starts the server, or `url`, where it runs")
    if server.url is None and server.headers:
        raise place.at("headers").error("only a server with a `url` takes headers. Use `env`")
    if server.url is not None:
        for key in ("fixture", "prepare", "replayable"):
            if getattr(file, key):
                raise document.at(key).error(
                    "a server at a URL keeps its own state, which no episode can reset. Remove it"
                )
        if server.args:
            raise place.at("args").error("only a `command` takes arguments. Remove them")
    for part in (place, document.at("prepare")):
        require_variables(part)
    if server.url is not None and not re.match(r"https?://[^/\s]", filled(server.url, Path(), Path()), re.IGNORECASE):
        raise place.at("url").error("this must start with http:// or https://")
    return file


def filled(text: str, folder: Path, here: Path) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1]
        return str(folder) if name == "folder" else str(here) if name == "here" else os.environ.get(name[4:], "")

    return _PLACEHOLDER.sub(value, text)


def variables_in(place: Document) -> Iterator[tuple[str, Document]]:
    """Finds each `${env:NAME}`, with where it stands."""
    if isinstance(place.data, dict | list):
        for key in place.data if isinstance(place.data, dict) else range(len(place.data)):
            yield from variables_in(place.at(key))
    elif isinstance(place.data, str):
        yield from ((name[4:], place) for name in _PLACEHOLDER.findall(place.data) if name.startswith("env:"))


def require_variables(place: Document) -> None:
    for name, where in variables_in(place):
        if name not in os.environ:
            raise where.error(f"the environment variable {name} is not set. Set it, or remove this")
