"""Reads a program's HTTP requests, and writes replies to it, whole or piece by piece."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler
from typing import Any

MAX_BODY_BYTES = 32 << 20  # as for Anthropic's API
# These describe one connection, and not the message.
OWN_HEADERS = {"connection", "keep-alive", "transfer-encoding", "te", "trailer", "upgrade", "expect", "content-length"}
BROKEN = (OSError, HTTPException)
_READ_BYTES = 1 << 16
_CHUNK_HEAD = re.compile(rb"([\da-fA-F]+)[^\n]*\n")


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, format: str, *args: Any) -> None:
        """Prints nothing, since a path may hold a key."""

    def pass_on(self, reply: HTTPResponse) -> None:
        has_body = self.command != "HEAD" and reply.status not in (204, 304)
        self.start_reply(reply, ("Transfer-Encoding", "chunked") if has_body else ("Content-Length", "0"))
        if not has_body:
            reply.close()
            return
        arrivals = Arrivals(reply)
        for data in arrivals:
            self.send_chunk(data)
        self.end_chunks(is_whole=arrivals.is_whole)

    def start_reply(self, reply: HTTPResponse, framing: tuple[str, str]) -> None:
        self.send_response_only(reply.status, reply.reason)
        for name, value in reply.getheaders():
            if name.lower() not in OWN_HEADERS:
                self.send_header(name, value)
        self.send_header(*framing)
        self.end_headers()

    def send_chunk(self, data: bytes) -> None:
        if data:
            self.connection.sendall(b"%x\r\n%b\r\n" % (len(data), data))

    def end_chunks(self, *, is_whole: bool) -> None:
        """Ends the reply, or breaks it off as the provider did."""
        if is_whole:
            self.connection.sendall(b"0\r\n\r\n")
        else:
            self.close_connection = True

    def read_body(self) -> bytes | None:
        """Returns None for one that is too large, or badly framed."""
        with suppress(ValueError):
            if "chunked" not in self.headers.get("transfer-encoding", "").lower():
                size = int(self.headers.get("content-length", 0))
                return self.rfile.read(size) if 0 <= size <= MAX_BODY_BYTES else None
            body = bytearray()
            while 0 <= (size := int(self.rfile.readline(100).partition(b";")[0], 16)) <= MAX_BODY_BYTES - len(body):
                body += self.rfile.read(size + 2)[:size]
                if size == 0:
                    return bytes(body)
        return None

    def refuse(self, status: int, message: str) -> None:
        """Answers with an error that both OpenAI's and Anthropic's clients read, and ends the connection."""
        content = json.dumps({"type": "error", "error": {"type": "toolgym_error", "message": message}}).encode()
        self.send_response_only(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)


class Arrivals:
    """Gives a reply's body as it arrives. Afterwards, `is_whole` says whether it came to its proper end."""

    def __init__(self, reply: HTTPResponse) -> None:
        self._reply, self.is_whole = reply, False

    def __iter__(self) -> Iterator[bytes]:
        with closing(self._reply) as reply, suppress(*BROKEN):
            if reply.chunked:
                yield from self._chunks()
            else:
                yield from iter(partial(reply.read1, _READ_BYTES), b"")
                self.is_whole = not reply.length

    def _chunks(self) -> Iterator[bytes]:
        """Joins the chunks that came together. The standard library gives each alone, at the cost of a send each."""
        unread = b""
        while not self.is_whole and len(unread) <= MAX_BODY_BYTES and (data := self._reply.fp.read1(_READ_BYTES)):
            unread, chunks, start = unread + data, [], 0
            while (head := _CHUNK_HEAD.match(unread, start)) and (end := head.end() + int(head[1], 16)) + 2 <= len(
                unread
            ):
                chunks.append(unread[head.end() : end])
                start, self.is_whole = end + 2, end == head.end()
            unread = unread[start:]
            yield b"".join(chunks)


def decoded(content: bytes, encoding: str | None) -> bytes:
    if encoding in ("gzip", "deflate"):
        with suppress(zlib.error):
            return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(content, MAX_BODY_BYTES)
    return content
