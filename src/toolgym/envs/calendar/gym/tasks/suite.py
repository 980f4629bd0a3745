"""Builds a suite from scenario files and EnterpriseOps-Gym tasks."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import json
from pydantic import Field

from toolgym.core.document import Document
from toolgym.core.environment import Environment
from toolgym.core.session import MAX_STEP_LIMIT
from toolgym.core.task import DEFAULT_MAX_STEPS, Suite, Task, content_digest
from toolgym.envs.calendar.gym.environment import VERSION, gym_environment, seed_text
from toolgym.envs.calendar.gym.sql.seed import load_seed
from toolgym.envs.calendar.gym.state import SAVE_BUILT_IN_SEED, Seed
from toolgym.envs.calendar.gym.tasks.verifiers import Lenient, enterprise_value, read_verifier, scenario_value
from toolgym.envs.calendar.gym.tools import TOOLS
from toolgym.errors import ToolgymError, clip
from toolgym.grading.trajectory import Start
from toolgym.loading.files import JSON_SUFFIXES, parse_document, parse_json, read_text, without_fence
from toolgym.system.terminal import escape_controls

_MAY_BE_TEXT = ("gym_servers_config", "verifiers", "selected_tools", "restricted_tools")  # JSON, in a dataset's row
_ENTERPRISE_KEYS = ("gym_servers_config", "mcp_server_url")
_TASK_KEY = re.compile(r'"(user_prompt|gym_servers_config|verifier_type)"\s*:')
_announced: set[tuple[Path, str]] = set()  # a run reads its suite more than once


class _Unplayable(ToolgymError):
    """A task is well formed, but cannot be played. The rest of its dataset still can."""


class _Server(Lenient):
    mcp_server_name: str | None = None
    seed_database_file: str | None = None
    access_token: str | None = None
    context: dict[str, Any] | None = None


class _TaskEntry(_Server):
    system_prompt: str | None = None
    user_prompt: str = Field(min_length=1)
    verifiers: list[Any] | None = None
    gym_servers_config: Annotated[list[_Server], Field(min_length=1)] | None = None
    task_id: str | None = None
    domain: str | None = None
    selected_tools: list[str] | None = None
    restricted_tools: list[str] | None = None
    seed_mode: Literal["reset", "api"] | None = None
    max_iterations: int | None = None


def load_default_seed(document: Document) -> Environment:
    sql = seed_text(document)
    load_seed(sql, document.name)
    return gym_environment(sql)


def load_dataset(folder: Path, world: Path | None) -> Environment:
    """Loads the tasks in a folder and in those just below it, since a dataset may have one for each domain."""
    documents = []
    for file in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]):
        if file.suffix.lower() in JSON_SUFFIXES and file.is_file():
            try:
                text = read_text(file)
            except ToolgymError as error:
                print(escape_controls(f"Left out a file: {error}"), file=sys.stderr)
                continue
            if _TASK_KEY.search(text):  # a broken task must stop the load, but any other broken file must not
                documents.append(parse_document(text, file))
    if not documents:
        raise ToolgymError(f"The folder {folder} holds no environment or tasks. Name a task file in it.")
    return load_tasks(folder, documents, world)


def load_tasks(path: Path, documents: Iterable[Document], world: Path | None) -> Environment:
    reader, in_folder = _Reader(world), path.is_dir()
    unplayable: list[str] = []
    for document in documents:
        for name, task in _entries(document):
            # A folder may hold results too, which quote their task further down.
            if not (in_folder and isinstance(task.data, dict)) or task.data.keys() & {"user_prompt", "verifiers"}:
                try:
                    reader.add(name, task)
                except _Unplayable as error:
                    unplayable.append(str(error))
    if unplayable and not reader.tasks:
        raise ToolgymError(unplayable[0])
    if not reader.tasks:
        rule = "Such a task has one server, with 'calendar' in its mcp_server_name"
        raise ToolgymError(f"{path} has no task for the calendar server alone. {rule}.")
    if world and not reader.used_world:
        raise ToolgymError(f"The tasks of {path} name their own seeds. Leave out --world.")
    notes = [f"Left out a task: {problem}" for problem in unplayable]
    if reader.left_out:
        notes.append(f"Left out {reader.left_out:,} tasks that need a server besides the calendar.")
    for note in notes:
        if (path, note) not in _announced:
            _announced.add((path, note))
            print(escape_controls(note), file=sys.stderr)
    suite = Suite(str(path), reader.content.hexdigest(), list(reader.tasks.values()), unplayable)
    return gym_environment(reader.first_sql).with_suite(suite)


class _Reader:
    def __init__(self, world: Path | None) -> None:
        self._world = world
        self._seeds: dict[tuple[Path, bool], Seed] = {}
        self.tasks: dict[str, Task] = {}
        self.content = blake2b(digest_size=6)
        self.first_sql: str | None = None
        self.left_out, self.used_world = 0, False

    def add(self, name: str, document: Document) -> None:
        document = _with_json_cells_parsed(document)
        entry = document.parse(_TaskEntry)
        enterprise = any(document.data.get(key) for key in _ENTERPRISE_KEYS)
        servers = entry.gym_servers_config or [entry]
        server, place = servers[0], document.at("gym_servers_config", 0) if entry.gym_servers_config else document
        if entry.gym_servers_config and not server.mcp_server_name:
            raise place.at("mcp_server_name").error("this key is required. The calendar's is gym-calendar")
        signs = f"{server.mcp_server_name} {server.seed_database_file} {entry.domain}".lower()
        if len(servers) > 1 or (entry.gym_servers_config and "calendar" not in signs):
            self.left_out += 1
            return
        task_id = entry.task_id or name
        if task_id in self.tasks:
            raise document.error(f"another task already has the id '{clip(task_id)}'. Give each its own task_id")
        if not entry.verifiers:
            raise _unplayable(document.at("verifiers"), "there are none, so anything would pass. Add at least one")
        extract = enterprise_value if enterprise else scenario_value
        checks = [
            read_verifier(document.at("verifiers", index), index + 1, extract, server.mcp_server_name)
            for index in range(len(entry.verifiers))
        ]
        repair = enterprise or entry.seed_mode == "api"
        seed = self._seed(server, place, repair=repair)
        start = _start(seed, _token(server) or _token(entry), place)
        steps = min(max(entry.max_iterations or 0, DEFAULT_MAX_STEPS), MAX_STEP_LIMIT)
        tools = _tools(entry, document)
        family = entry.domain or ("enterprise-ops" if enterprise else "scenario")
        briefing = entry.system_prompt or ""
        task = Task(task_id, family, start, entry.user_prompt, checks, briefing=briefing, max_steps=steps, tools=tools)
        graded_by = [entry.verifiers, enterprise, repair, seed.digest, start.user, tools]
        self.tasks[task_id] = replace(task, digest=content_digest(VERSION, graded_by, steps))
        self.content.update(json.encode(graded_by, order="sorted"))

    def _seed(self, server: _Server, place: Document, *, repair: bool) -> Seed:
        if server.seed_database_file:
            file = _find_file(place.at("seed_database_file"))
        elif self._world:
            file, self.used_world = self._world, True
        else:
            problem = "it starts from Calendar Gym's built-in seed, which toolgym doesn't include"
            advice = "and name it as seed_database_file, or add `--world seed.json` to `eval` or `tasks`"
            raise replace(place, location=()).error(f"{problem}. {SAVE_BUILT_IN_SEED}, {advice}")
        if (file, repair) not in self._seeds:
            sql = seed_text(Document(without_fence(read_text(file)), str(file)))
            self._seeds[file, repair] = load_seed(sql, str(file), repair=repair)
            self.first_sql = self.first_sql or sql
        return self._seeds[file, repair]


def _entries(document: Document) -> Iterator[tuple[str, Document]]:
    """Yields each task of a file, with the id that it gets if it has none of its own."""
    file = Path(document.name)
    if isinstance(document.data, list):
        yield from ((f"{file.stem}-{index + 1}", document.at(index)) for index in range(len(document.data)))
    else:
        yield file.stem if file.suffix.lower() == ".json" else f"{file.stem}-1", document


def _with_json_cells_parsed(document: Document) -> Document:
    if not isinstance(document.data, dict):
        return document
    texts = {key: text for key in _MAY_BE_TEXT if isinstance(text := document.data.get(key), str)}
    parsed = {key: parse_json(text, f"{document.name} (in {key})") for key, text in texts.items()}
    return replace(document, data=document.data | parsed)


def _find_file(named: Document) -> Path:
    """Looks for a file from the working directory, as their runners do, then from the task's folder and upwards."""
    assert named.folder is not None
    folder = named.folder.resolve()
    for base in (Path.cwd(), folder, *folder.parents):
        try:
            if (file := replace(named, folder=base).file()).is_file():
                return file
        except (OSError, RuntimeError):
            break
    problem = f"there is no file '{clip(named.data)}' here, or beside or above the task"
    raise _unplayable(named, f"{problem}. Correct the path")


def _token(server: _Server) -> str | None:
    """Returns the access token, which may be among the headers that a context's keys become."""
    headers = {key.strip().lower().replace("_", "-").removeprefix("x-"): v for key, v in (server.context or {}).items()}
    token = server.access_token or headers.get("access-token")
    return str(token).strip() if token else None


def _start(seed: Seed, token: str | None, place: Document) -> Start:
    if token is not None and token not in seed.tokens:
        problem = "its access token is no user's static_token in the seed"
        raise _unplayable(place, f"{problem}. Correct it, or use the task's seed")
    return seed.start(seed.tokens.get(token or ""))


def _tools(entry: _TaskEntry, document: Document) -> list[str] | None:
    if not (entry.selected_tools or entry.restricted_tools):
        return None
    names = [tool.name for tool in TOOLS if tool.name in (entry.selected_tools or [tool.name])]
    if allowed := [name for name in names if name not in (entry.restricted_tools or ())]:
        return allowed
    raise _unplayable(document, "selected_tools and restricted_tools leave none of the calendar's tools. Correct them")


def _unplayable(place: Document, problem: str) -> _Unplayable:
    return _Unplayable(str(place.error(problem)))
