"""A bare WebSocket client. A full one costs as much as our server's step, which would leave that server half idle."""

import asyncio
import struct

from msgspec import json

_HANDSHAKE = (
    "GET /ws{query} HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
_TEXT, _PING, _PONG = 0x81, 0x89, 0x8A


class Socket(asyncio.Protocol):
    def __init__(self):
        self._buffer, self._open, self._waiting = b"", False, None

    @classmethod
    async def open(cls, url, query=""):
        host = url.removeprefix("http://")
        _, socket = await asyncio.get_running_loop().create_connection(cls, *host.split(":"))
        socket._transport.write(_HANDSHAKE.format(query=query, host=host).encode())
        assert b" 101 " in await socket._next()
        return socket

    def send(self, frame):
        self._write(_TEXT, json.encode(frame))

    async def ask(self, kind, data=None, **more):
        self.send({"type": kind, **({} if data is None else {"data": data}), **more})
        reply = json.decode(await self._next())
        assert reply["type"] != "error", reply
        return reply["data"]

    async def call(self, tool, arguments):
        seen = (await self.ask("step", action(tool, arguments)))["observation"]
        assert seen["success"], seen
        return seen["tool_result"]

    def close(self):
        """Without a goodbye, as when a connection drops."""
        self._transport.close()

    def connection_made(self, transport):
        self._transport = transport

    def connection_lost(self, error):
        if self._waiting and not self._waiting.done():
            self._waiting.set_exception(ConnectionError(error))

    def data_received(self, data):
        self._buffer += data
        if not self._open and b"\r\n\r\n" in self._buffer:
            head, _, self._buffer = self._buffer.partition(b"\r\n\r\n")
            self._open = True
            self._waiting.set_result(head)
        while self._open and len(buffer := self._buffer) >= 2:
            start = {126: 4, 127: 10}.get(buffer[1], 2)
            end = start + int.from_bytes(buffer[2:start] or buffer[1:2])
            if len(buffer) < end:
                return
            self._buffer = buffer[end:]
            if buffer[0] == _PING:
                self._write(_PONG, buffer[start:end])
            elif buffer[0] == _TEXT and not self._waiting.done():
                self._waiting.set_result(buffer[start:end])

    def _next(self):
        self._waiting = asyncio.get_running_loop().create_future()
        return self._waiting

    def _write(self, kind, payload):
        """The mask is all zeros, which the server must still apply."""
        size = len(payload)
        layout, marks = ("!BB4x", (0x80 | size,)) if size < 126 else ("!BBH4x", (0xFE, size))
        layout, marks = (layout, marks) if size < 1 << 16 else ("!BBQ4x", (0xFF, size))
        self._transport.write(struct.pack(layout, kind, *marks) + payload)


async def open_sockets(url, count):
    sockets = []
    for first in range(0, count, 100):
        sockets += await asyncio.gather(*(Socket.open(url) for _ in range(min(100, count - first))))
    return sockets


def action(tool, arguments):
    return {"action_type": "ToolCallAction", "tool_name": tool, "arguments": arguments}
