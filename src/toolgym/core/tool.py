"""A tool is declared once; its schema, validation, route and reference entry derive from that."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints

import msgspec
from pydantic import BaseModel, ConfigDict, ValidationError

from toolgym.core.schema import Schema, portable_schema
from toolgym.core.validation import explain, unreadable_arguments, whole_numbers
from toolgym.errors import ToolgymError

StateT = TypeVar("StateT")

_PORTABLE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_MOST_READ_FAULTS = 5_000  # a megabyte can hold 500,000, and reading them out takes seconds


class Arguments(BaseModel):
    """Is the base of argument models. It is strict, because a wrong type or name is among the things measured."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class Notice(NamedTuple):
    """Tells the other apps of an episode about a write, such as an invitation that should reach an inbox."""

    kind: str
    data: Mapping[str, Any]


class Context(Generic[StateT]):
    """Holds all that a tool may depend on. With time and ids injected, the same calls give the same bytes."""

    __slots__ = ("ids_issued", "notices", "now", "seed", "state", "user")

    def __init__(self, state: StateT, user: str, now: int, seed: str = "", ids_issued: int = 0) -> None:
        self.state = state
        self.user = user
        self.now = now  # seconds since the Unix epoch
        self.seed = seed
        self.ids_issued = ids_issued
        self.notices: tuple[Notice, ...] = ()

    def new_id(self) -> str:
        """Returns 26 hex digits that look random, and depend only on the seed and on how many came before."""
        self.ids_issued += 1
        return blake2b(f"{self.seed}/{self.ids_issued}".encode(), digest_size=13).hexdigest()

    def notify(self, kind: str, /, **data: Any) -> None:
        """Sends a notice to the episode's other apps. They receive it when this tool has returned."""
        self.notices += (Notice(kind, data),)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Context[Any], Any], object]  # returns JSON data; a msgspec.Raw inside it is sent as it is
    writes: bool
    route: str | None = None  # such as "GET calendars/{calendarId}"
    deletes: str | None = field(default=None, kw_only=True)  # the collection whose records it deletes by id
    listed: bool = field(default=True, kw_only=True)  # if not, every episode takes calls to it, and none shows it

    def __post_init__(self) -> None:
        if not _PORTABLE_NAME.fullmatch(self.name):
            raise ToolgymError(f"Providers reject the tool name '{self.name}'. Use 1 to 64 of A-Z, a-z, 0-9, _ and -.")

    @cached_property
    def input_schema(self) -> Schema:
        return portable_schema(self.arguments)

    @cached_property
    def full_schema(self) -> Schema:
        """Spells out the objects that `input_schema` leaves opaque."""
        return portable_schema(self.arguments, expand_opaque=True)

    def listing(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": self.input_schema}

    def parse(self, arguments: bytes) -> object:
        """Validates JSON text, so that every transport is judged on the same bytes."""
        try:
            return self.arguments.__pydantic_validator__.validate_json(arguments)
        except ValidationError as error:
            if error.error_count() > _MOST_READ_FAULTS:
                raise unreadable_arguments(self.name, f"they have {error.error_count():,} faults") from None
            faults = error.errors(include_url=False)
        # JSON has one number type, and some providers write 10 as 10.0.
        if any(fault["type"] == "int_type" and isinstance(fault["input"], float) for fault in faults):
            try:
                return self.arguments.model_validate_json(msgspec.json.encode(whole_numbers.decode(arguments)))
            except ValidationError as error:
                faults = error.errors(include_url=False)
            except msgspec.DecodeError:
                pass  # NaN or Infinity: the first findings stand
        raise explain(self.name, self.full_schema, faults)


def tool(
    *, writes: bool, route: str | None = None, deletes: str | None = None
) -> Callable[[Callable[[Context[Any], Any], object]], Tool]:
    """Declares `def name(ctx, args: Model)` as a tool. Its docstring is what the agent reads."""

    def declare(function: Callable[[Context[Any], Any], object]) -> Tool:
        name, parameters = function.__name__, list(inspect.signature(function).parameters)
        model = get_type_hints(function).get(parameters[1]) if len(parameters) == 2 else None
        if inspect.iscoroutinefunction(function) or not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise ToolgymError(
                f"Write the tool as `def {name}(ctx, args: Model)`, not async, where Model is a class of Arguments."
            )
        return Tool(name, " ".join((function.__doc__ or "").split()), model, function, writes, route, deletes=deletes)

    return declare
