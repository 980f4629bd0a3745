"""The witness says whether two episodes ended alike, by reading their states back through the tools.

It uses no facts, so it sees a change that they are blind to.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice, product
from typing import Any, NamedTuple

from msgspec import json

from toolgym.core.app import App
from toolgym.core.environment import Environment, InMemory, Shared
from toolgym.core.episode import Episode
from toolgym.core.live_state import MAX_WRITES
from toolgym.core.reader import Reader
from toolgym.core.tool import Tool
from toolgym.grading.records import plain_data
from toolgym.grading.speech import is_farewell
from toolgym.grading.trajectory import Call, Start, Step
from toolgym.grading.values import brief

_MOST_READS = 50  # with one tool
_GENERATED_ID = re.compile(r"[0-9a-f]{26}")  # as Context.new_id makes them
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?")

Reading = dict[str, Any]  # each value that the tools showed, by its path


class Difference(NamedTuple):
    path: str
    found: Any
    expected: Any
    graded: bool  # the facts were meant to show it. Otherwise the app's author may have left it free

    def __str__(self) -> str:
        if self.expected is None:
            return f"{self.path} reads {brief(self.found)} only here"
        if self.found is None:
            return f"{self.path} no longer reads {brief(self.expected)}"
        return f"{self.path} reads {brief(self.found)}, not {brief(self.expected)}"


class Witness:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._readings: dict[tuple[Episode, str], Reading] = {}

    def differences(self, episode: Episode, other: Episode) -> list[Difference]:
        """Lists where the first finished episode reads back otherwise than the second."""
        if isinstance(self._environment.lifecycle, Shared):
            return []  # one outside system cannot be in both states
        found = []
        for app in self._environment.apps:
            has_read_back = type(app).read_back is not App.read_back
            reads = [] if has_read_back else self._likely_reads(app, [*other.steps, *episode.steps])
            one, two = self._read(app, episode, reads), self._read(app, other, reads)
            if paths := [path for path in two | one if one.get(path) != two.get(path)]:
                graded = has_read_back or self._graded_data(app, episode) != self._graded_data(app, other)
                found += [Difference(path, one.get(path), two.get(path), graded) for path in paths]
        return found

    def _graded_data(self, app: App[Any], episode: Episode) -> dict[str, Any] | None:
        """Returns the data that the default facts stand for, or None if the app has facts of its own."""
        own_facts = type(app).diff is not App.diff or type(app).records is not App.records
        if own_facts or app.state is None or not isinstance(self._environment.lifecycle, InMemory):
            return None
        collections = plain_data(self._share_of(app, episode.state))
        lists = {name: data for name, data in collections.items() if isinstance(data, list)}
        return collections | {name: sorted(data, key=json.encode) for name, data in lists.items()}

    def _share_of(self, app: App[Any], state: Any) -> Any:
        return state[app.name] if len(self._environment.apps) > 1 else state

    def _read(self, app: App[Any], episode: Episode, reads: Sequence[Call]) -> Reading:
        key = episode, f"{app.name} {reads}"
        if key not in self._readings:
            in_memory = isinstance(self._environment.lifecycle, InMemory)
            with nullcontext(episode) if in_memory else closing(replayed(episode, max_steps=MAX_WRITES)) as live:
                start = replace(live.start, state=self._share_of(app, live.start.state))
                state = self._share_of(app, live.state)
                if in_memory:  # other episodes share the state, and a read that no solution makes may leave a mark
                    state = app.copy(state)
                reader = Reader(app.tools, state, start.user, start, live.steps)
                shown = _results(reader, reads) if reads else app.read_back(reader)
            self._readings[key] = {path: _masked(value, start, live.now) for path, value in _leaves(shown)}
        return self._readings[key]

    def _likely_reads(self, app: App[Any], steps: Sequence[Step]) -> list[Call]:
        """Repeats the solutions' reads. Only in memory does it make up others: elsewhere they could cost or do harm."""
        tools = {tool.name: tool for tool in app.tools if not tool.writes}
        reads = [Call(step.tool, step.sent()) for step in steps if step.tool in tools]
        if isinstance(self._environment.lifecycle, InMemory):
            seen = [pair for step in steps for pair in _leaves(step.sent())]
            seen += [pair for step in steps if not step.error_type for pair in _leaves(json.decode(step.result))]
            reads += [call for tool in tools.values() for call in islice(_filled_in(tool, seen), _MOST_READS)]
        return list({repr(call): call for call in reads}.values())


def replayed(episode: Episode, max_steps: int | None = None) -> Episode:
    """Makes an episode's calls again in a new one, and leaves that open. This is how a state outside memory forks."""
    again = Episode(episode.environment, episode.task or episode.start, max_steps=max_steps)
    for step in episode.steps:
        if step.user == again.start.user and not is_farewell(step):
            again.repeat(step.user, step.tool, step.sent())
    return again


def _filled_in(tool: Tool, seen: Sequence[tuple[str, Any]]) -> Iterator[Call]:
    """Gives calls whose required arguments have values that were seen under the same name, or as any id."""

    def values(name: str) -> list[Any]:
        named = [(path.rpartition(".")[2], value) for path, value in seen]
        ids = [value for key, value in named if key.lower().endswith("id")] if name.lower().endswith("id") else []
        options = tool.full_schema["properties"][name].get("enum", ())
        return list(dict.fromkeys([*(value for key, value in named if key == name), *ids, *options]))

    required = tool.full_schema.get("required", ())
    for chosen in product(*map(values, required)):
        yield Call(tool.name, dict(zip(required, chosen, strict=True)))


def _results(reader: Reader, reads: Sequence[Call]) -> dict[str, Any]:
    results = {}
    for call in reads:
        name = f"{call.tool}({', '.join(f'{key}={value!r}' for key, value in call.arguments.items())})"
        try:
            results[name] = reader.call(call.tool, **call.arguments)
        except Exception:  # a made-up read is no fair test of a tool
            results[name] = "a crash"
    return results


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}" if path else str(key))
    elif not path.lower().endswith("etag"):
        yield path, value


def _masked(value: Any, start: Start, now: int) -> Any:
    """Hides generated ids, and the times of the episode's own calls. Both depend on how many calls came before."""

    def unless_of_a_call(match: re.Match[str]) -> str:
        try:
            time = datetime.fromisoformat(match[0])
        except ValueError:
            return match[0]
        return "(now)" if start.now <= time.replace(tzinfo=time.tzinfo or UTC).timestamp() <= now else match[0]

    if isinstance(value, str):
        return _TIMESTAMP.sub(unless_of_a_call, _GENERATED_ID.sub("(id)", value))
    return "(now)" if isinstance(value, int | float) and start.now <= value <= now else value
