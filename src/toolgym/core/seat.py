"""A seat gives an agent one user's tools in one episode, and nothing that an operator can do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

CallArguments = Mapping[str, Any] | str | None  # an object, or a model's JSON text as it wrote it


@dataclass(frozen=True)
class Seat:
    user: str
    prompt: str
    list_tools: Callable[[], list[dict[str, Any]]]  # each has name, description and input_schema
    call: Callable[[str, CallArguments], Any]  # gives the tool's result, or an error payload
    is_done: Callable[[], bool]
    is_signed_out: Callable[[], bool] = lambda: False  # a call has found that the user's token expired for good


class PlainError(str):
    """Holds an error reduced to one line. To an agent it is text; a transport can still tell that the call failed."""

    status: int


def failed(result: object) -> bool:
    return isinstance(result, dict) and result.get("ok") is False and "error_type" in result
