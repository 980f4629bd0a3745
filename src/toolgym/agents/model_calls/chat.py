"""Reads OpenAI's Chat Completions, and gets a stream's usage for a client that didn't ask for it."""

import json
import re
from collections.abc import Iterable

from toolgym.agents.attempt import Message
from toolgym.agents.model_calls.wire import Api, Json, Request, spoken, text_of, tool_request, tool_result

_HAS_USAGE = re.compile(rb'"usage":\s*\{')
_NO_CHOICES = re.compile(rb'"choices":\s*(?:\[\s*\]|null)')
_AFTER_EVENT = re.compile(rb"(?<=\n\n)|(?<=\n\r\n)")


def asking_for_usage(sent: bytes, body: Json) -> bytes | None:
    """Returns the request with `include_usage` added, or None if it needs no change."""
    options = body.get("stream_options") or {}
    if not body.get("stream") or not isinstance(options, dict) or options.get("include_usage"):
        return None
    if "stream_options" not in body and sent.rstrip().endswith(b"}"):  # far cheaper than writing it all again
        return sent.rstrip()[:-1] + b',"stream_options":{"include_usage":true}}'
    return json.dumps(body | {"stream_options": options | {"include_usage": True}}).encode()


def without_usage(events: bytes) -> bytes:
    """Takes out the event that `include_usage` adds. It has no choices, so it breaks a client that reads the first."""
    if not (first := _HAS_USAGE.search(events)):
        return events
    start = max(0, *(events.rfind(gap, 0, first.start()) for gap in (b"\n\n", b"\n\r\n")))
    later = _AFTER_EVENT.split(events[start:])
    return events[:start] + b"".join(e for e in later if not (_HAS_USAGE.search(e) and _NO_CHOICES.search(e)))


def _read_request(body: Json) -> Request:
    tools = [_payload(tool) for tool in body.get("tools") or ()] + (body.get("functions") or [])
    return Request(str(body.get("model", "")), list(map(_message, body["messages"])), tools)


def _payload(entry: Json) -> Json:
    found: Json = entry.get("function") or entry.get("custom") or entry
    return found


def _message(sent: Json) -> Message:
    role = sent.get("role", "assistant")
    if role in ("tool", "function"):
        return tool_result(sent.get("tool_call_id"), sent.get("content"))
    listed = [(call.get("id"), _payload(call)) for call in sent.get("tool_calls") or ()]
    if sent.get("function_call"):  # the form that came before tools
        listed.append((None, sent["function_call"]))
    calls = (tool_request(key, call.get("name"), call.get("arguments") or call.get("input")) for key, call in listed)
    return spoken(role, text_of(sent.get("content") or sent.get("refusal")), calls)


def _assemble(events: Iterable[Json]) -> tuple[Json, bool]:
    reply: Json = {}
    words: list[str] = []
    calls: dict[object, Json] = {}
    reason = None
    for event in events:
        reply |= {name: event[name] for name in ("model", "usage", "error", "service_tier") if event.get(name)}
        for choice in event.get("choices") or ():
            if choice.get("index"):  # of several answers, the first is kept
                continue
            delta, reason = choice.get("delta") or {}, choice.get("finish_reason") or reason
            words.append(text_of(delta.get("content") or delta.get("refusal")))
            for piece in delta.get("tool_calls") or filter(None, [delta.get("function_call")]):
                # Some servers send each call whole, with no index.
                call = calls.setdefault(piece.get("index", piece.get("id")), {"name": "", "arguments": ""})
                call["id"] = call.get("id") or piece.get("id")
                call["name"] = call["name"] or _payload(piece).get("name")
                call["arguments"] += _payload(piece).get("arguments") or ""
    if reason == "error":
        reply.setdefault("error", "it broke off its reply")
    message = {"content": "".join(words), "tool_calls": list(calls.values())}
    return reply | {"choices": [{"message": message}]}, reason is not None


CHAT = Api(
    "/chat/completions",
    ("openai", "chat"),
    _read_request,
    lambda reply: _message(reply["choices"][0]["message"]),
    _assemble,
)
