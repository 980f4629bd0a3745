"""Reads Anthropic's Messages API."""

from collections.abc import Iterable

from toolgym.agents.attempt import Message
from toolgym.agents.model_calls.wire import Api, Json, Request, spoken, text_of, tool_request, tool_result


def _read_request(body: Json) -> Request:
    messages = [Message("system", text_of(body["system"]))] if body.get("system") else []
    for sent in body["messages"]:
        messages += _messages(sent["role"], sent["content"])
    return Request(str(body.get("model", "")), messages, body.get("tools") or [])


def _messages(role: str, content: str | list[Json]) -> list[Message]:
    """Gives each tool's result a message of its own, as the other APIs do."""
    blocks: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    results = [tool_result(b["tool_use_id"], b.get("content")) for b in blocks if b["type"] == "tool_result"]
    calls = [tool_request(b["id"], b["name"], b.get("input")) for b in blocks if b["type"] == "tool_use"]
    text = text_of([block for block in blocks if block["type"] not in ("tool_result", "tool_use")])
    return results if results and not text else [*results, spoken(role, text, calls)]


def _assemble(events: Iterable[Json]) -> tuple[Json, bool]:
    reply: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    is_whole = False
    for event in events:
        match event.get("type"):
            case "message_start":
                reply, usage = event["message"], event["message"].get("usage") or {}
            case "content_block_start":
                block = event["content_block"]
                blocks[event["index"]] = block | {"input": block.get("input") or ""}
            case "content_block_delta" if "text" in event["delta"]:
                blocks[event["index"]]["text"] += event["delta"]["text"]
            case "content_block_delta" if "partial_json" in event["delta"]:
                blocks[event["index"]]["input"] += event["delta"]["partial_json"]
            case "message_delta":
                # These counts are totals, which replace the first event's. Until then the output has none.
                usage |= {name: count for name, count in (event.get("usage") or {}).items() if count}
                is_whole = True
            case "error":
                reply["error"] = event["error"]
    return reply | {"content": list(blocks.values()), "usage": usage if is_whole else None}, is_whole


MESSAGES = Api(
    "/messages",
    ("anthropic", "default"),
    _read_request,
    lambda reply: _messages("assistant", reply["content"])[-1],
    _assemble,
)
