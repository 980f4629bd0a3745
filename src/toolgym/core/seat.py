"""A seat gives an agent one user's tools in one episode, and nothing that an operator can do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec import json

CallArguments = Mapping[str, Any] | str | None  # an object, or a model's JSON text as it wrote it


class ReportUsage(Protocol):
    def __call__(
        self,
        model: str,
        input_tokens: int,
        output_tokens: int,
        *,
        cache_read_tokens: int = 0,
        cache_write_tokens: int = 0,
        reasoning_tokens: int = 0,
        cost_usd: float | None = None,
        seconds: float | None = None,
    ) -> None:
        """Counts one call to a model. Without `cost_usd`, it is given the model's list price."""


@dataclass(frozen=True)
class Seat:
    user: str
    prompt: str
    list_tools: Callable[[], list[dict[str, Any]]]  # each has name, description and input_schema
    call: Callable[[str, CallArguments], Any]  # gives the tool's result, or an error payload
    is_done: Callable[[], bool]
    is_signed_out: Callable[[], bool] = lambda: False  # a call has found that the user's token expired for good
    say: Callable[[str], str | None] = lambda text: None  # replies to the user, and gives their next message, if any
    request: str = ""  # the user's latest message when the seat was given, without the briefing
    history: Sequence[dict[str, str]] = ()  # the messages before that one, each with a role and content
    report_usage: ReportUsage = lambda *given, **named: None  # only `toolgym eval` keeps count


class PlainError(str):
    """Holds an error reduced to one line. To an agent it is text; a transport can still tell that the call failed."""

    status: int


def fall_silent(seat: Seat) -> None:
    """Answers each of the user's remaining messages with nothing."""
    while seat.say("") is not None:
        pass


def sent_object(arguments: CallArguments) -> Mapping[str, Any]:
    """Returns a call's arguments, or nothing where they aren't an object."""
    try:
        parsed = json.decode(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, Mapping) else {}


def failed(result: object) -> bool:
    return isinstance(result, dict) and result.get("ok") is False and "error_type" in result
