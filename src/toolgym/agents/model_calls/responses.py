"""Reads OpenAI's Responses API."""

from collections.abc import Iterable

from toolgym.agents.attempt import Message
from toolgym.agents.model_calls.wire import Api, Json, Request, spoken, text_of, tool_request, tool_result

_ENDINGS = ("response.completed", "response.incomplete")


def _read_request(body: Json) -> Request:
    given = body.get("input") or []
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    instructions = [Message("system", text_of(body["instructions"]))] if body.get("instructions") else []
    kept = body.get("conversation")
    ids = body.get("previous_response_id"), kept["id"] if isinstance(kept, dict) else kept
    return Request(str(body.get("model", "")), instructions + _messages(items), body.get("tools") or [], *ids)


def _messages(items: Iterable[Json]) -> list[Message]:
    """Joins the items of one reply, its words and each of its calls, into one message."""
    messages: list[Message] = []
    for message in filter(None, map(_message, items)):
        if messages and messages[-1].role == message.role == "assistant":
            start = messages.pop()
            message = Message("assistant", f"{start.text}\n{message.text}".strip(), start.calls + message.calls)
        messages.append(message)
    return messages


def _message(item: Json) -> Message | None:
    kind = item.get("type") or "message"
    if kind == "message" and "role" in item:
        return spoken(item["role"], text_of(item.get("content")))
    if kind.endswith("_call_output"):
        return tool_result(item.get("call_id"), item.get("output"))
    if kind.endswith("_call") and "call_id" in item:
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        return Message("assistant", calls=(tool_request(item["call_id"], item.get("name") or kind, arguments),))
    # The provider ran this call itself, so no result will follow.
    return spoken("assistant", text_of([{"type": kind}])) if kind.endswith("_call") else None


def _read_reply(reply: Json) -> Message:
    return next(iter(_messages(reply["output"])), Message("assistant"))


def _assemble(events: Iterable[Json]) -> tuple[Json, bool]:
    reply: Json = {}
    items: list[Json] = []
    words: list[str] = []  # of the item under way
    kind = None
    for event in events:
        kind = event.get("type")
        reply |= event.get("response") or {}
        if kind in _ENDINGS:
            break
        if kind == "response.output_text.delta":
            words.append(event["delta"])
        elif kind == "response.output_item.done":
            items, words = [*items, event["item"]], []
        elif kind == "error" or event.get("error"):
            reply["error"] = event.get("error") or event
    output = reply.get("output") or [*items, {"role": "assistant", "content": "".join(words)}]
    return reply | {"output": output}, kind in _ENDINGS


RESPONSES = Api("/responses", ("openai", "responses"), _read_request, _read_reply, _assemble)
