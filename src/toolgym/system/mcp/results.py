"""Turns a server's reply into what the agent reads: all that it said, once, and without pages of base64."""

import re
from contextlib import suppress
from typing import Any

from msgspec import json

from toolgym.errors import ToolError, clip
from toolgym.system.mcp.encoded import without_base64
from toolgym.system.mcp.messages import CallResult, RpcError

_INVALID_PARAMETERS = -32602
_CLASSIFIED_CHARACTERS = 2_000  # further on, a long log may mention anything
# MCP gives a failed call no code, only text. The first of these that the text fits decides its type.
_REFUSALS = [
    (re.compile(pattern, re.IGNORECASE), status, reason, advice)
    for pattern, status, reason, advice in (
        (r"rate.?limit|too many requests", 429, "rateLimitExceeded", "Send the same call again."),
        (
            r"\b(denied|forbidden|unauthori[sz]ed|not (allowed|permitted)|outside the allowed|EACCES|EPERM)\b",
            403,
            "forbidden",
            "This is not allowed. Don't send it again.",
        ),
        (
            r"\b(not found|no such|does ?n[o']t exist|did not (resolve|match any)|ENOENT)\b",
            404,
            "notFound",
            "Look up the right name, and call again.",
        ),
        (r"\b(already exists|conflicts?|EEXIST)\b", 409, "conflict", "Look at what is there before you call again."),
    )
]


def result_of(result: CallResult) -> Any:
    """Returns what the agent is shown, or raises the ToolError that it is shown."""
    if result.isError:
        raise _failure(result)
    structured = result.structuredContent
    if structured is None:
        return without_base64(_unstructured(result.content or []))
    beside = {key: part for key, part in _unstructured(_not_repeating(result)).items() if part}
    if not beside:
        return without_base64(structured)
    whole = dict(structured) if isinstance(structured, dict) else {"result": structured}
    for key, part in beside.items():
        while key in whole:
            key = f"_{key}"
        whole[key] = part
    return without_base64(whole)


def text_of(result: CallResult) -> str:
    """Returns what a host would show a model, or raises the ToolError that holds it."""
    if result.isError:
        raise _failure(result)
    said = _unstructured(result.content or [])
    parts = [said["text"] or result.structuredContent, *said.get("attachments", ())]
    shown = without_base64([part for part in parts if part is not None])
    return "\n".join(part if isinstance(part, str) else json.encode(part).decode() for part in shown)


def data_of(result: CallResult) -> Any:
    """Returns what a check compares: the structured content alone, if there is any, and nothing shortened."""
    if result.isError:
        raise _failure(result)
    return _unstructured(result.content or []) if result.structuredContent is None else result.structuredContent


def rpc_refusal(error: RpcError) -> ToolError:
    details = {} if error.data is None else {"data": error.data}
    return _refusal(error.message, details, 400 if error.code == _INVALID_PARAMETERS else 500)


def _failure(result: CallResult) -> ToolError:
    details = _unstructured(result.content or [])
    message, structured = details.pop("text"), result.structuredContent
    if structured is not None and not message:
        message = json.encode(without_base64(structured)).decode()
    elif structured is not None and _meanings(message).isdisjoint(_wholes(structured)):
        details["data"] = structured
    return _refusal(message, details, 400)


def _refusal(text: str, details: dict[str, Any], otherwise: int) -> ToolError:
    text, details = without_base64([text.strip(), details])
    message = clip(text, len(text)) or "The tool failed, and did not say why."
    # Quoted text is mostly an echo of the arguments, and a file called 'denied' is no refusal.
    own_words = re.sub(r"""(?<!\w)'[^']*'|"[^"]*"(?=\W*$)|\S*/\S*""", "", message[:_CLASSIFIED_CHARACTERS])
    for pattern, status, reason, advice in _REFUSALS:
        if pattern.search(own_words):
            return ToolError(status, reason, message, advice, details=details)
    if otherwise == 400:
        return ToolError(400, "invalid", message, "Correct the call as the message says.", details=details)
    return ToolError(500, "backendError", message, "Check what has changed before you call again.", details=details)


def _unstructured(blocks: list[dict[str, Any]]) -> dict[str, Any]:
    text = "\n".join(str(block.get("text", "")) for block in blocks if block.get("type") == "text")
    others = [_without_bytes(block) for block in blocks if block.get("type") != "text"]
    return {"text": text} | ({"attachments": others} if others else {})


def _without_bytes(block: dict[str, Any]) -> dict[str, Any]:
    """Drops the fields in which MCP puts the bytes of an image, a sound or a file."""
    return {
        key: _without_bytes(value) if key == "resource" and isinstance(value, dict) else value
        for key, value in block.items()
        if key not in ("data", "blob")
    }


def _not_repeating(result: CallResult) -> list[dict[str, Any]]:
    """Returns the blocks that say something new.

    For older clients, a server repeats its structured content in blocks: whole, as one field, or item by item.
    """
    structured = result.structuredContent
    fields = list(structured.values()) if isinstance(structured, dict) else [structured]
    items = [item for field in fields if isinstance(field, list) for item in field]
    said = set(map(_canonical, [structured, *fields, *items]))
    return [
        block
        for block in result.content or []
        if _canonical(block) not in said
        and (block.get("type") != "text" or said.isdisjoint(_meanings(str(block.get("text", "")))))
    ]


def _wholes(structured: Any) -> set[bytes]:
    """Returns the spellings of all of the structured content: as it is, and without a wrapper of one key."""
    wrapped = structured.values() if isinstance(structured, dict) and len(structured) == 1 else ()
    return set(map(_canonical, [structured, *wrapped]))


def _meanings(text: str) -> set[bytes]:
    """Returns what a text may stand for: itself, and the value that it spells if it is JSON."""
    meanings = {_canonical(text)}
    with suppress(ValueError, RecursionError):
        meanings.add(_canonical(json.decode(text)))
    return meanings


def _canonical(value: Any) -> bytes:
    return json.encode(value, order="sorted")
