"""Carries a request from the worker that accepted it to the worker that holds its session, as ASGI messages."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec import msgpack
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolgym.server.placement import Elsewhere

_PLAIN_SCOPE = ("type", "asgi", "http_version", "method", "scheme", "path", "raw_path", "root_path", "query_string")
_GONE = (OSError, asyncio.IncompleteReadError)


class Relay:
    """Middleware. A session's id may be anywhere in a request, so the routes find it, and say where it belongs."""

    def __init__(self, app: ASGIApp, addresses: Sequence[str]) -> None:
        self._app, self._addresses = app, addresses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        read: list[Message] = []

        async def noting() -> Message:
            read.append(await receive())
            return read[-1]

        try:
            # A socket is placed before anything is read from it.
            await self._app(scope, noting if scope["type"] == "http" else receive, send)
        except Elsewhere as elsewhere:
            link = _Link(*await asyncio.open_unix_connection(self._addresses[elsewhere.worker]))
            plain = {key: scope[key] for key in (*_PLAIN_SCOPE, "headers", "server", "client") if key in scope}
            for message in (plain, *read):
                await link.send(message)
            await _pump(link, receive, send)


def relayed_to(app: ASGIApp) -> Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]:
    """The other end, for `asyncio.start_unix_server`."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        link = _Link(reader, writer)

        async def receive() -> Message:
            try:
                return await link.receive()
            except _GONE:
                return {"type": f"{scope['type']}.disconnect", "code": 1006}

        with suppress(*_GONE, asyncio.CancelledError):  # cancelled at shutdown, which asyncio would log
            try:
                scope = await link.receive()
                scope["headers"] = [tuple(header) for header in scope["headers"]]
                await app(scope, receive, link.send)
            finally:
                writer.close()

    return serve


async def _pump(link: "_Link", receive: Receive, send: Send) -> None:
    async def inward() -> None:
        with suppress(*_GONE):
            while not (message := await receive())["type"].endswith(".disconnect"):
                await link.send(message)
        link.writer.write_eof()

    pumping = asyncio.create_task(inward())
    try:
        with suppress(*_GONE, RuntimeError):  # either end has hung up
            while True:
                await send(await link.receive())
    finally:
        pumping.cancel()
        link.writer.close()


class _Link:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    async def send(self, message: Message) -> None:
        packed = msgpack.encode(message)
        self.writer.write(len(packed).to_bytes(4) + packed)
        await self.writer.drain()

    async def receive(self) -> dict[str, Any]:
        size = int.from_bytes(await self.reader.readexactly(4))
        return msgpack.decode(await self.reader.readexactly(size), type=dict[str, Any])
