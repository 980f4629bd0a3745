"""Reads and writes the multipart bodies of Google's batch requests."""

import re
import secrets
from collections.abc import Iterable
from email.message import Message
from http import HTTPStatus
from http.client import HTTPException, parse_headers
from io import BytesIO
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.datastructures import Headers
from starlette.responses import Response

from toolgym.errors import ToolError
from toolgym.server.rest_request import RestRequest

MAX_BATCH_BYTES = 8 << 20
# Java's client writes a whole URL, and Google's own examples leave out the version.
_REQUEST_LINE = re.compile(r"([A-Z]+) (?:https?://[^/\s]+)?(/[^?\s]*)(?:\?(\S*))?(?: HTTP/[0-9.]+)?")
_LONGEST_LINE = 64 << 10
_MOST_SHARED_PARAMETERS = 100
_SHARED_HEADERS = ("authorization", "if-match", "if-none-match")  # no other has a meaning for a part
_STATUS_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Part(NamedTuple):
    content_id: str
    request: RestRequest


def read_batch(batch: RestRequest, most_parts: int) -> list[Part]:
    """Splits a batch. If any part is malformed, the whole batch is refused before a call is made."""
    header = Message()
    header["content-type"] = batch.headers.get("content-type", "")
    if header.get_content_type() != "multipart/mixed" or not (boundary := header.get_boundary()):
        raise _malformed("A batch needs the header 'Content-Type: multipart/mixed; boundary=...'.")
    if len(batch.query) > _MOST_SHARED_PARAMETERS:
        raise _malformed(f"A batch's own URL may have at most {_MOST_SHARED_PARAMETERS} parameters.")
    # Split here, because the email parser would read any number of parts, nested to any depth, before we could count.
    delimiter = rb"\n--%s(--)?[ \t]*\r?(?=\n|\Z)" % re.escape(boundary.encode(errors="replace"))
    pieces = re.split(delimiter, b"\n" + batch.body, maxsplit=most_parts + 1)
    closings, texts = pieces[1::2], pieces[2::2]
    if b"--" not in closings:
        if len(closings) > most_parts:
            raise _malformed(f"A batch may hold at most {most_parts:,} requests. Send fewer at once.")
        raise _malformed("The batch does not end with its closing boundary.")
    if not (texts := texts[: closings.index(b"--")]):
        raise _malformed("The batch holds no request.")
    return [_read_part(number, text[1:].removesuffix(b"\r"), batch) for number, text in enumerate(texts, start=1)]


def _read_part(number: int, text: bytes, batch: RestRequest) -> Part:
    stream = BytesIO(text)
    try:
        content_id = parse_headers(stream).get("content-id", "")
        first_line = stream.readline()
        own_headers = {name.lower(): value for name, value in parse_headers(stream).items()}
    except HTTPException as error:
        raise _malformed(f"Part {number} of the batch has headers that cannot be read: {error}.") from None
    if len(first_line) > _LONGEST_LINE:
        raise _malformed(f"Part {number} of the batch has a URL longer than the limit of {_LONGEST_LINE:,} bytes.")
    if not (line := _REQUEST_LINE.fullmatch(first_line.decode(errors="replace").strip())):
        raise _malformed(f"Part {number} of the batch does not begin with a line such as 'GET /calendar/v3/colors'.")
    method, path, query_text = line.groups("")
    # The batch's own headers and parameters apply to each part that doesn't set them.
    shared = {name: batch.headers[name] for name in _SHARED_HEADERS if name in batch.headers}
    query = parse_qsl(query_text, keep_blank_values=True)
    named = {name for name, _ in query}
    query += [pair for pair in batch.query if pair[0] not in named]
    request = RestRequest(method, path, query, Headers(shared | own_headers), stream.read())
    return Part(" ".join(content_id.split()), request)


def batch_response(answers: Iterable[tuple[Part, Response]]) -> Response:
    boundary, body = f"batch_{secrets.token_hex(16)}", bytearray()
    for part, response in answers:
        lines = [f"--{boundary}", "Content-Type: application/http"]
        if part.content_id:
            lines.append(f"Content-ID: <response-{part.content_id.strip('<>')}>")
        lines += ["", f"HTTP/1.1 {response.status_code} {_STATUS_PHRASES.get(response.status_code, 'Error')}"]
        # Python's client cannot read a part that has no header, as a 204 would have.
        headers = {"content-length": "0"} | dict(response.headers)
        lines += [f"{name.title()}: {value}" for name, value in headers.items()]
        body += "\r\n".join([*lines, "", ""]).encode("latin-1") + response.body + b"\r\n"
    body += f"--{boundary}--\r\n".encode()
    return Response(bytes(body), media_type=f"multipart/mixed; boundary={boundary}")


def _malformed(problem: str) -> ToolError:
    return ToolError(400, "badRequest", problem)
