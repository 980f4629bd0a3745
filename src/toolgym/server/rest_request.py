"""Reads a REST request as Google's front end does, whether it came alone or as a part of a batch."""

import re
import zlib
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import Headers
from starlette.requests import Request

from toolgym.core.episode import MAX_ARGUMENT_BYTES
from toolgym.core.schema import Schema
from toolgym.errors import ToolError, clip
from toolgym.system.http import BadJson, TooLarge, decode, read_body

MAX_BODY_BYTES = 2 * MAX_ARGUMENT_BYTES
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_TEXT: Schema = {"type": "string"}


@dataclass(frozen=True)
class RestRequest:
    method: str
    path: str  # still percent-encoded, so that an id may hold a slash
    query: list[tuple[str, str]]
    headers: Headers
    body: bytes
    batched: bool = False

    def plain(self, limit: int = MAX_BODY_BYTES) -> "RestRequest":
        """Returns the request with its body inflated, and with the method that it stands for."""
        request = replace(self, body=_inflated(self.body, self.headers.get("content-encoding", "identity"), limit))
        # Java cannot send PATCH, and every client sends a GET this way when its URL would be too long.
        method = self.headers.get("x-http-method-override", "").upper()
        if self.method != "POST" or not method:
            return request
        if method == "GET":
            return replace(request, method=method, query=[*self.query, *request.form()], body=b"")
        return replace(request, method=method)

    def form(self) -> list[tuple[str, str]]:
        if len(self.body) > MAX_ARGUMENT_BYTES:
            raise TooLarge(MAX_ARGUMENT_BYTES)
        return parse_qsl(self.body.decode(errors="replace"))

    def json_object(self) -> dict[str, Any]:
        """Reads the body as a JSON object. No body counts as an empty object."""
        value = decode(self.body) if self.body.strip() else {}
        if not isinstance(value, dict):
            raise BadJson("The body must be a JSON object.")
        return value


async def read_request(request: Request, path: str, limit: int = MAX_BODY_BYTES) -> RestRequest:
    query, body = request.query_params.multi_items(), await read_body(request, limit)
    return RestRequest(request.method, path, query, request.headers, body).plain(limit)


def _inflated(body: bytes, encoding: str, limit: int) -> bytes:
    if body and encoding.lower() == "gzip":
        inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
        try:
            body = inflater.decompress(body, limit + 1)
        except zlib.error:
            body = b""
        if len(body) <= limit and (not inflater.eof or inflater.unused_data):
            raise ToolError(400, "parseError", "The body is not the one whole gzip stream that its header declares.")
    elif body and encoding.lower() != "identity":
        problem = f"The Content-Encoding '{clip(encoding)}' is not accepted. Send gzip, or none."
        raise ToolError(415, "badContent", problem, error_type="validation_error")
    if len(body) > limit:
        raise TooLarge(limit)
    return body


def as_google_reads(value: Any, schema: Schema) -> Any:
    """Converts the scalars that Google's JSON parser converts. Its clients write `colorId: 5` and `minutes: "10"`."""
    match value, schema.get("type"):
        case dict(), "object" if "properties" in schema:
            return {key: as_google_reads(item, schema["properties"].get(key, {})) for key, item in value.items()}
        case dict(), "object":  # Google's maps hold strings
            return {
                key: as_google_reads(item, schema if isinstance(item, dict) else _TEXT) for key, item in value.items()
            }
        case list(), "array":
            return [as_google_reads(item, schema["items"]) for item in value]
        case bool() | int() | float(), "string":
            return str(value).lower()
        case str(), "integer" if _INTEGER.fullmatch(value):
            return int(value)
        case "true" | "false", "boolean":
            return value == "true"
    return value
