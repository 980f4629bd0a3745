"""Carries the SDK's messages to a server, with a cap on their size and faults that say what to do."""

from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import wait
from contextlib import asynccontextmanager, suppress
from functools import partial
from inspect import signature
from typing import Any

import anyio
import httpx2
from anyio.abc import ObjectSendStream
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCMessage
from msgspec import json
from pydantic import TypeAdapter

from toolgym.errors import clip
from toolgym.system.mcp.messages import MAX_REPLY_BYTES, ServerFault, describe_exit, end_of
from toolgym.system.processes import Tail
from toolgym.system.threads import in_daemon_thread

GOODBYE_SECONDS = 2
_TOO_LARGE = f"sent a message of more than {MAX_REPLY_BYTES >> 20} MB"
_MESSAGE: TypeAdapter[Any] = TypeAdapter(JSONRPCMessage)
# 2.x would otherwise cap an event at 1 MB.
_OPTIONS: Any = dict.fromkeys({"max_sse_event_size"} & signature(streamable_http_client).parameters.keys())


class Stdio(ObjectSendStream[SessionMessage]):
    """Uses a process's pipes. The SDK's own transport reads a line of any size, and keeps the process to itself."""

    def __init__(self, process: Any, stop: Callable[[], None], *, ignore_noise: bool) -> None:
        self._process, self._stop, self._ignore_noise = process, stop, ignore_noise
        self._log, self._last_id = Tail(process.stderr), None
        self.noise = b""  # the latest line that was passed over
        self._exit = in_daemon_thread(process.wait)
        self._exit.add_done_callback(lambda _: stop())  # or its children would hold the pipe open

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        yield self._incoming(), self

    async def send(self, item: SessionMessage) -> None:
        """Writes a message. A full pipe stalls only this server's loop, until the episode kills the process."""
        message = item.message.model_dump(by_alias=True, mode="json", exclude_none=True)
        if "method" in message:
            self._last_id = message.get("id")
        with suppress(OSError):  # the reader reports how it ended
            self._process.stdin.write(json.encode(message) + b"\n")
            self._process.stdin.flush()

    async def aclose(self) -> None:
        with suppress(OSError):
            self._process.stdin.close()

    def last_words(self) -> str:
        """Returns the end of what the process printed apart from MCP. Call it once the process has ended."""
        return end_of(f"{self.noise.decode(errors='replace')} {self._log.text()}")

    async def _incoming(self) -> AsyncIterator[SessionMessage]:
        while True:
            yield await anyio.to_thread.run_sync(self._read, abandon_on_cancel=True)

    def _read(self) -> SessionMessage:
        while line := self._process.stdout.readline(MAX_REPLY_BYTES + 1):
            if len(line) > MAX_REPLY_BYTES:
                raise ServerFault(_TOO_LARGE)
            message = _parsed(line)
            if isinstance(error := message.get("error"), dict):  # it has no id if the request was unreadable
                message |= {"id": message.get("id") or self._last_id, "error": {"code": 0, "message": ""} | error}
            if message.get("id") is not None:  # we have no use for notifications
                return for_sdk(message)
            if line.strip() and not message:
                self.noise = line
            if self.noise and not self._ignore_noise:
                raise ServerFault(
                    f"printed {clip(line.decode(errors='replace').strip())!r} on standard output, which is for MCP "
                    "alone. Have it log to standard error, or set `ignoreNoise: true`"
                )
        self._process.stdout.close()
        exited = wait([self._exit], 1).done
        self._stop()
        raise ServerFault(describe_exit(self._exit.result() if exited else None, self._log.text()))


class Http:
    """Uses the SDK's Streamable HTTP transport, and checks each reply before the SDK reads it."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        # Uncompressed, or a small reply could unpack to any size before it is counted.
        self._url, self._headers, self._received = url, {"accept-encoding": "identity", **headers}, 0

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        headers = {name.encode(): value.strip().encode() for name, value in self._headers.items()}
        client = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [self._check]})
        with anyio.CancelScope() as self._scope:
            async with client, streamable_http_client(self._url, http_client=client, **_OPTIONS) as streams:
                try:
                    yield streams[:2]
                finally:
                    self._scope.deadline = anyio.current_time() + GOODBYE_SECONDS
        if self._received > MAX_REPLY_BYTES:
            raise ServerFault(_TOO_LARGE)

    async def _check(self, reply: Any) -> None:
        reply.aiter_bytes = partial(self._capped, reply.aiter_bytes)  # every way to read a body goes through this
        if reply.request.method != "POST":
            return
        sent, self._received = _parsed(reply.request.content), 0
        if reply.is_redirect:
            target = clip(reply.headers.get("location", ""))
            raise ServerFault(f"redirects to {target}. If you trust it, make it the `url`")
        streams = reply.headers.get("content-type", "").startswith("text/event-stream")
        if sent.get("method") == "server/discover":  # an older server may refuse it in any way
            return
        if reply.is_success and (streams or not sent.keys() >= {"id", "method"}):
            return
        body = await reply.aread()
        # A refusal of one request may come with a 400. Any other status is about the connection or the server.
        if (reply.is_success or reply.status_code == 400) and _parsed(body):
            reply.status_code, reply.headers["content-type"] = 200, "application/json"
            return
        said = clip(" ".join(body[:1000].decode(errors="replace").split()))
        if reply.is_success:
            raise ServerFault(f"answered {said!r}, which is not MCP. Check that `url` is its Streamable HTTP endpoint")
        advice = "Check the token in `headers`" if reply.status_code in (401, 403) else "Check `url` and its log"
        raise ServerFault(f"answered with HTTP {reply.status_code} {said!r}. {advice}")

    async def _capped(self, read: Callable[[], AsyncIterator[bytes]]) -> AsyncIterator[bytes]:
        async for chunk in read():
            self._received += len(chunk)
            if self._received > MAX_REPLY_BYTES:
                self._scope.cancel()  # or the SDK would take the error for a dropped stream, and resume it
                raise ServerFault(_TOO_LARGE)
            yield chunk


def fault_of(error: BaseException | None, method: str) -> ServerFault:
    """Explains an error that ended a request or the whole session."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ServerFault):
        return error
    said = clip(str(error).partition("\n")[0])
    if isinstance(error, httpx2.HTTPError | httpx2.InvalidURL):
        return ServerFault(f"cannot be reached: {said}. Check that it runs at `url`")
    if isinstance(error, ValueError | RuntimeError):
        return ServerFault(f"broke MCP's rules in its reply to {method}: {said}")
    return ServerFault(f"ended its reply to {method} without a result")


def for_sdk(message: dict[str, Any]) -> SessionMessage:
    return SessionMessage(_MESSAGE.validate_python(message))


def _parsed(data: bytes) -> dict[str, Any]:
    """Returns a JSON-RPC message, or an empty dict for anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.decode(data), dict) and message.get("jsonrpc") == "2.0":
            return message
    return {}
