"""Translates OpenEnv's envelope and its two action dialects, for both the WebSocket and the HTTP routes."""

from typing import Any

from msgspec import json

from toolgym.core.curriculum import Draw
from toolgym.core.protocol import MCPAction, StepResult
from toolgym.core.session import Session, read_request
from toolgym.errors import InvalidRequest

_ACTION_TYPES = {"list_tools": "ListToolsAction", "call_tool": "ToolCallAction"}
_ERROR_TYPES = {"unknown_tool": "tool_not_found", "validation_error": "invalid_args", "format_error": "invalid_args"}


def answer(session: Session, kind: str, data: Any) -> Any:
    """Runs a request, and returns its reply, ready to be encoded."""
    if kind == "step" and isinstance(data, dict) and "type" in data:
        return _step_in_mcp_dialect(session, data)
    result = session.handle(kind, data)
    return _envelope(result.observation, result) if isinstance(result, StepResult) else result


def is_slow(session: Session, kind: str, data: Any) -> bool:
    """Says whether a request needs a thread in any session: it loads, first builds, draws or exports a world."""
    if kind == "reset" and isinstance(data, dict):
        task, suites = data.get("task"), session.environment.suites
        is_drawn = suites.curriculum is not None and any(data.get(name) is not None for name in Draw._fields)
        return is_drawn or data.get("world") is not None or (isinstance(task, str) and not suites.is_built(task))
    return kind in ("export", "view")


def call_of(data: Any) -> tuple[object, object]:
    """Returns the tool's name and the arguments of a step in either dialect."""
    if type(data) is MCPAction:
        return data.tool_name, data.arguments
    return (data.get("tool_name"), data.get("arguments")) if isinstance(data, dict) else (None, None)


def lists_tools(data: Any) -> bool:
    """Says whether a step, in either dialect, only asks for the tools."""
    return isinstance(data, dict) and (data.get("type") == "list_tools" or data.get("action_type") == "ListToolsAction")


def tool_result(result: StepResult) -> dict[str, Any]:
    """Describes a successful call as FastMCP does, which is what OpenEnv's clients unpack."""
    data = result.observation.tool_result
    text = bytes(data).decode()
    return {
        "content": [{"type": "text", "text": text, "annotations": None, "meta": None}],
        "structured_content": data if text.startswith("{") else {"result": data},
        "meta": {"reward": result.reward, "done": result.done} if result.done else None,
        "data": data,
        "is_error": False,
    }


def _envelope(observation: object, result: StepResult) -> dict[str, Any]:
    envelope = {"observation": observation, "reward": result.reward, "done": result.done}
    if result.observation.metadata:
        envelope["metadata"] = result.observation.metadata
    return envelope


def _step_in_mcp_dialect(session: Session, data: dict[str, Any]) -> dict[str, Any]:
    fields = dict(data)
    kind = fields.pop("type")
    if not isinstance(kind, str) or kind not in _ACTION_TYPES:
        raise InvalidRequest("An action's type must be list_tools or call_tool.")
    action = read_request({**fields, "action_type": _ACTION_TYPES[kind]}, MCPAction)
    result = session.step(action)
    observation = result.observation
    if kind == "list_tools":
        return _envelope({"tools": observation.tools_list, "metadata": observation.metadata}, result)
    error = None
    if not observation.success:
        # This dialect's error has room for a type and a message alone, so the whole payload goes in the message.
        text = bytes(observation.tool_result).decode()
        error = {"error_type": _ERROR_TYPES.get(json.decode(text)["error_type"], "execution_error"), "message": text}
    called = {"tool_name": action.tool_name or "", "result": None if error else tool_result(result), "error": error}
    return _envelope({**called, "metadata": observation.metadata}, result)
