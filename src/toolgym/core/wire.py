"""JSON in and out, within the server's limits. It is in core for the sake of environments' own routes."""

import asyncio
from typing import Any

from msgspec import json
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Scope

from toolgym.core.errors import ToolgymError
from toolgym.core.json_text import PIECE_BYTES, BadJson, decode

MAX_MESSAGE_BYTES = 16 << 20  # a reset may carry a whole world
OPERATOR = "toolgym.operator"  # the key under which the server's guard marks a request


class TooLarge(ToolgymError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"The request is larger than the limit of {limit:,} bytes. Send less at once.")


async def read_json(text: bytes) -> Any:
    return decode(text) if len(text) <= PIECE_BYTES else await asyncio.to_thread(decode, text)


async def read_body(request: Request, limit: int = MAX_MESSAGE_BYTES) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 12 or int(declared) > limit):
        raise TooLarge(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise TooLarge(limit)
    return bytes(body)


async def read_object(request: Request, limit: int = MAX_MESSAGE_BYTES) -> dict[str, Any]:
    """No body is an empty object."""
    body = await read_body(request, limit)
    value = await read_json(body) if body.strip() else {}
    if not isinstance(value, dict):
        raise BadJson("The body must be a JSON object.")
    return value


def is_operator(scope: Scope) -> bool:
    """The guard lets anyone reach POST /mcp, so a route there must ask."""
    return bool(scope[OPERATOR])


def respond(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.encode(value), status, headers, media_type="application/json")
