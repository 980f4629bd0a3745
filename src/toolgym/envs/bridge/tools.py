"""Turns a server's tools into toolgym's."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import json

from toolgym.core.document import Document
from toolgym.core.foreign_schema import portable, portable_name
from toolgym.core.schema import Schema, typed
from toolgym.core.tool import Arguments, Context, Tool
from toolgym.errors import ToolError, clip, suggestion
from toolgym.grading.trajectory import Call
from toolgym.system.mcp.messages import ListedTool
from toolgym.system.mcp.results import result_of

if TYPE_CHECKING:
    from toolgym.envs.bridge.validation import Validator


@dataclass(frozen=True)
class BridgedTool(Tool):
    server_name: str = ""
    server_schema: Schema = field(default_factory=dict, compare=False)
    destructive: bool = False  # the server says so

    @cached_property
    def input_schema(self) -> Schema:
        return portable(self.server_schema)

    @cached_property
    def full_schema(self) -> Schema:
        return self.input_schema

    @cached_property
    def _validator(self) -> "Validator":
        from toolgym.envs.bridge.validation import Validator

        return Validator(self.name, self.server_schema, self.input_schema)

    def parse(self, arguments: bytes) -> dict[str, Any]:
        return self._validator.parse(arguments)


def bridged(listed: ListedTool, read_only: list[str]) -> BridgedTool:
    """Wraps a server's tool. It counts as a write unless the server or the file says otherwise."""

    def run(context: Context[Any], arguments: dict[str, Any]) -> object:
        return result_of(context.state.call(Call(listed.name, arguments)))

    name = portable_name(listed.name)
    hints = listed.annotations or {}
    reads = hints.get("readOnlyHint") is True or bool({name, listed.name} & set(read_only))
    description = (listed.description or "").strip()
    schema, destructive = listed.inputSchema or {}, hints.get("destructiveHint") is True
    return BridgedTool(name, description, Arguments, run, not reads, None, listed.name, schema, destructive)


def find_tool(tools: list[BridgedTool], name: str, place: Document) -> BridgedTool:
    found = [tool for tool in tools if tool.server_name == name] or [tool for tool in tools if tool.name == name]
    if found:
        return found[0]
    names = [tool.name for tool in tools]
    advice = suggestion(name, names, f"It has: {clip(', '.join(names), 1000)}")
    raise place.error(f"the server has no tool '{name}'. {advice}")


def checked_call(tool: BridgedTool, place: Document) -> Call:
    """Validates a call that a bridge file spells out against the tool's schema."""
    try:
        return Call(tool.server_name, tool.parse(json.encode(typed(place.data or {}, tool.full_schema))))
    except ToolError as error:
        raise place.error(" ".join(error.remediation)) from None
