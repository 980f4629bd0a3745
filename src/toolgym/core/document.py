"""A document is a part of a user's file that knows its place there, so that every error can point at a line."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from toolgym.core.validation import field_path, problem_of
from toolgym.errors import AlreadyHolds, ToolgymError, clip, suggestion
from toolgym.system.nesting import nests_deeper

MAX_DEPTH = 64

T = TypeVar("T")
Location = tuple[int | str, ...]


class Malformed(ToolgymError):
    """Reports a file's mistake that is one in any world, such as an unknown key."""


class Section(BaseModel):
    """Is the base of the models that describe a file."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


@dataclass(frozen=True)
class Document:
    """Holds data, and where it came from."""

    data: Any
    name: str
    folder: Path | None = None  # where the files that it names lie; None if it may name none
    location: Location = ()
    lines: Mapping[Location, int] = field(default_factory=dict)

    @property
    def remote(self) -> bool:
        return self.folder is None

    def at(self, *keys: int | str) -> "Document":
        data = self.data
        for key in keys:
            try:
                # One value may stand for a list of one.
                data = data if key == 0 and not isinstance(data, list) else data[key]
            except (LookupError, TypeError):
                data = None
        return replace(self, data=data, location=(*self.location, *keys))

    def error(self, problem: str, kind: type[ToolgymError] = ToolgymError) -> ToolgymError:
        prefixes = (self.location[:length] for length in range(len(self.location), -1, -1))
        line = next((f":{self.lines[prefix]}" for prefix in prefixes if prefix in self.lines), "")
        where = f"{field_path(self.location)}: " if self.location else ""
        return kind(f"{self.name}{line}: {where}{problem.removesuffix('.')}.".replace("?.", "?"))

    @contextmanager
    def blamed(self, kind: type[Exception] = ToolgymError) -> Iterator[None]:
        """Points any error of this kind, from the code inside, at this place."""
        try:
            yield
        except kind as error:
            raise self.error(str(error), AlreadyHolds if isinstance(error, AlreadyHolds) else ToolgymError) from None

    def parse(self, model: type[T]) -> T:
        adapter: TypeAdapter[T] = _adapter(model)
        try:
            return adapter.validate_python(self.data, strict=False)
        except ValidationError as error:
            faults = error.errors(include_url=False)
        # A keyword may be in any case, with spaces around it.
        refused = {fault["loc"]: fault["input"] for fault in faults if fault["type"] == "literal_error"}
        meant = {place: _keywords(adapter).get(str(word).strip().lower(), word) for place, word in refused.items()}
        if fixed := {place: word for place, word in meant.items() if word != refused[place] and "[key]" not in place}:
            data = _rewritten(self.data, fixed)
            if data != self.data:
                return replace(self, data=data).parse(model)
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
        if fault["type"] == "extra_forbidden":
            problem = "unknown key. " + suggestion(str(fault["loc"][-1]), _keys_of(adapter.json_schema()), "Remove it")
        elif fault["type"] == "missing":
            problem = "this key is required"
        elif fault["type"] in ("model_type", "dict_type"):
            problem = f"expected keys with values, but found {clip(repr(fault['input']), 60)}"
        elif fault["type"] == "string_type" and isinstance(fault["input"], dict | list):
            problem = f"expected plain text, but found {clip(repr(fault['input']), 60)}. Put it in quotes if it is text"
        else:
            problem = f"{problem_of(fault).removesuffix('.')}; found {clip(repr(fault['input']), 60)}"
        raise self.at(*fault["loc"]).error(problem, Malformed)

    def check_version(self, newest: int) -> None:
        version = self.at("version")
        if version.data is not None and str(version.data) not in map(str, range(1, newest + 1)):
            raise version.error(f"this toolgym reads format versions up to {newest}. Upgrade toolgym")

    def file(self) -> Path:
        """Returns the path of the file that this value names."""
        if self.folder is None:
            raise self.error("a remote caller cannot name a file on the server. Send the file's text in its place")
        try:
            return self.folder / Path(str(self.data).replace("\\", "/")).expanduser()
        except (RuntimeError, ValueError):
            raise self.error(f"'{clip(str(self.data), 60)}' names a home folder that doesn't exist") from None


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@cache
def _keywords(adapter: TypeAdapter[Any]) -> dict[str, str]:
    """Returns the words that a model's `Literal` fields allow, each under its lower-case form."""
    nodes: list[Any] = [adapter.core_schema]
    for node in nodes:
        if isinstance(node, dict | list | tuple):
            nodes += node.values() if isinstance(node, dict) else node
    literals = (node["expected"] for node in nodes if isinstance(node, dict) and node.get("type") == "literal")
    return {word.lower(): word for words in literals for word in words if isinstance(word, str)}


def _rewritten(data: Any, values: Mapping[Location, str]) -> Any:
    """Returns a copy, with these values in place of those at their locations."""
    root = [copy.deepcopy(data)]
    for location, value in values.items():
        holder: Any = root
        slot: int | str = 0
        for key in location:
            # One value may stand for a list of one.
            if isinstance(holder[slot], list if isinstance(key, int) else dict):
                holder, slot = holder[slot], key
        holder[slot] = value
    return root[0]


def _keys_of(schema: dict[str, Any]) -> list[str]:
    return [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())]


def within_depth(data: Any, name: str) -> Any:
    if nests_deeper(data, MAX_DEPTH):
        raise ToolgymError(f"{name} nests deeper than {MAX_DEPTH} levels. Simplify it.")
    return data
