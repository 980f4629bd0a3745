"""Describes what a server says and how it fails, for code that must not import the SDK."""

import signal
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

MAX_REPLY_BYTES = 8 << 20
_LAST_WORDS = 400


class ServerFault(Exception):
    """The server cannot be used any more. The text completes "The server ..."."""


@dataclass
class RpcError(Exception):
    code: int
    message: str
    data: Any = None


class ListedTool(Struct):
    name: str
    description: str | None = None
    inputSchema: dict[str, Any] | None = None
    annotations: dict[str, Any] | None = None


class ToolPage(Struct):
    tools: list[ListedTool]
    nextCursor: str | None = None


class CallResult(Struct):
    content: list[dict[str, Any]] | None = None
    structuredContent: Any = None
    isError: bool | None = None
    resultType: str | None = None


def describe_exit(status: int | None, log: str) -> str:
    """Says how a process ended, with the end of its log. A status of None means that it still ran."""
    if status is None:
        how = "closed its standard output"
    elif status < 0:
        how = f"was killed by signal {-status} ({signal.strsignal(-status)})"
    else:
        how = f"exited with status {status}"
    return f"{how}, saying: {text}" if (text := end_of(log)) else how


def end_of(log: str) -> str:
    text = " ".join(log.split())
    return "..." + text[-_LAST_WORDS:] if len(text) > _LAST_WORDS else text
