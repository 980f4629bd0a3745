"""Puts requests and replies into the same terms, whichever API carried them."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from toolgym.agents.attempt import Message, OwnTool, ToolRequest, as_text

Json = dict[str, Any]
# What reading raises on a body that isn't as its API describes.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_DECODER = json.JSONDecoder()
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")


@dataclass(frozen=True)
class Request:
    model: str = ""
    messages: list[Message] = field(default_factory=list)
    tools: list[Json] = field(default_factory=list)
    # The provider may keep the earlier messages, under one of these ids.
    previous_reply: str | None = None
    conversation: str | None = None


@dataclass(frozen=True)
class Api:
    path: str  # after the version
    usage_format: tuple[str, str]  # the provider and the flavor, as genai-prices names them
    read_request: Callable[[Json], Request]
    read_reply: Callable[[Json], Message]
    # Makes of a stream's events the reply that would have come unstreamed, and says whether they reached its end.
    assemble: Callable[[Iterable[Json]], tuple[Json, bool]]


def events_in(stream: bytes) -> Iterator[Json]:
    """Reads the JSON of each server-sent event. Comments, `[DONE]` and an event that was cut short are skipped."""
    for event in stream.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n\n"):
        lines = f"\n{event}".partition("\ndata:")[2].replace("\ndata:", "\n")
        try:
            data, _ = _DECODER.raw_decode(lines.lstrip())  # which stops before any further field
        except ValueError:
            continue
        if isinstance(data, dict):
            yield data


def text_of(content: Any) -> str:
    """Returns the words of a text, or of a list of parts. An image or a file leaves only its kind."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_part_text, content)))
    return as_text(content or "")


def _part_text(part: Json | str) -> str:
    if isinstance(part, str):
        return as_text(part)
    if part.get("type") in _THOUGHTS:
        return ""
    return as_text(part.get("text", part.get("refusal", f"[{part.get('type')}]")))


def tool_request(call_id: object, name: object, arguments: object) -> ToolRequest:
    return ToolRequest(as_text(call_id or ""), as_text(name or ""), as_text(arguments or "{}"))


def tool_result(call_id: object, content: Any) -> Message:
    return Message("tool", text_of(content), call_id=as_text(call_id or ""))


def spoken(role: str, text: str, calls: Iterable[ToolRequest] = ()) -> Message:
    if role == "assistant":
        return Message("assistant", text, tuple(calls))
    return Message("system" if role in ("system", "developer") else "user", text)


def tool_name(declared: Json) -> str:
    """Names a tool. One that the provider runs, such as its web search, may have only a type."""
    return as_text(declared.get("name") or declared.get("type"))


def own_tool(declared: Json) -> OwnTool:
    schema = declared.get("parameters") or declared.get("input_schema") or {}
    return OwnTool(tool_name(declared), as_text(declared.get("description") or ""), json.dumps(schema))
