"""Reaches a server from asyncio, with the same methods as the blocking client."""

import asyncio
from collections.abc import Generator, Mapping
from contextlib import suppress
from typing import Any, Self

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.client import connect as open_socket
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, WebSocketException

from toolgym.client.base import finish_request, without_none
from toolgym.client.socket_protocol import END, KEEP, RETRY_DELAYS, SessionGone, SocketProtocol
from toolgym.core.protocol import MCPAction, State, StepResult
from toolgym.errors import ToolgymError
from toolgym.grading.trajectory import Outcome, Reason


class AsyncClient:
    """Drives a session on a server. It connects when you await it, or enter it with `async with`."""

    def __init__(self, protocol: SocketProtocol) -> None:
        self._protocol, self._lock = protocol, asyncio.Lock()
        self._socket: ClientConnection | None = None

    @property
    def session_id(self) -> str | None:
        return self._protocol.session_id

    async def reset(self, **options: Any) -> StepResult:
        result: StepResult = await self._request("reset", without_none(**options))
        return result

    async def step(self, action: MCPAction | Mapping[str, Any]) -> StepResult:
        result: StepResult = await self._request("step", action)
        return result

    async def call(self, tool_name: str, arguments: Mapping[str, Any] | str | None = None) -> StepResult:
        return await self.step(MCPAction("ToolCallAction", tool_name, arguments))

    async def say(self, text: str) -> StepResult:
        result: StepResult = await self._request("say", {"text": text})
        return result

    async def finish(
        self, text: str = "", *, outcome: Outcome | None = None, reason: Reason | None = None, answer: object = None
    ) -> StepResult:
        result: StepResult = await self._request("finish", finish_request(text, outcome, reason, answer))
        return result

    async def state(self) -> State:
        state: State = await self._request("state", None)
        return state

    async def actor(self, user: str) -> "AsyncActor":
        return AsyncActor(self, await self._request("user", {"user": user}))

    async def export(self, name: str, *, user: str | None = None) -> str:
        return str(await self._request("export", {"name": name, "user": user}))

    async def fork(self) -> Self:
        return await type(self)(self._protocol.for_fork(await self._request("fork", None)))

    async def close(self) -> None:
        for frame in self._protocol.closing_frames():
            with suppress(OSError, WebSocketException, ToolgymError):
                try:
                    if socket := self._socket or (frame == END and await self._open()):
                        await self._exchange(socket, frame)
                except ConnectionClosedOK:  # the server has closed, and so let go of the session
                    break
        self._drop()

    async def __aenter__(self) -> Self:
        try:
            self._socket = self._socket or await self._open()
        except (OSError, WebSocketException) as error:
            raise self._protocol.unreachable(error) from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def _request(self, kind: str, data: Any) -> Any:
        protocol = self._protocol
        async with self._lock:
            if protocol.environment is None:
                await self
            frame, delays = protocol.frame(kind, data), iter(RETRY_DELAYS if protocol.environment else ())
            may_renew = kind == "reset"  # it needs nothing from a session that is gone
            while True:
                try:
                    return protocol.read(kind, await self._exchange(self._socket or await self._open(), frame))
                except SessionGone as error:
                    self._drop()
                    protocol.lose_session(error, retry=may_renew)
                    may_renew = False
                except (OSError, WebSocketException) as error:
                    await asyncio.sleep(protocol.retry_delay(error, delays))

    async def _exchange(self, socket: ClientConnection, frame: str) -> str | bytes:
        try:
            async with asyncio.timeout(self._protocol.timeout):
                with suppress(ConnectionClosed):  # the server may have said why before it closed
                    await socket.send(frame)
                return await socket.recv()
        except BaseException:
            self._drop()  # a late reply would be taken for the next request's
            raise

    async def _open(self) -> ClientConnection:
        socket = self._socket = await open_socket(self._protocol.address(), **self._protocol.socket_options())
        try:
            self._protocol.read_keep_reply(await self._exchange(socket, KEEP))
        except ToolgymError:
            self._drop()
            raise
        return socket

    def _drop(self) -> None:
        socket, self._socket = self._socket, None
        if socket:
            socket.transport.abort()


class AsyncActor:
    def __init__(self, client: AsyncClient, user: str) -> None:
        self._client, self.user = client, user

    async def call(self, tool_name: str, arguments: Mapping[str, Any] | str | None = None) -> StepResult:
        return await self._client.step(MCPAction("ToolCallAction", tool_name, arguments, {"user": self.user}))


def connect_async(
    url: str, *, token: str | None = None, session_id: str | None = None, timeout: float = 120
) -> AsyncClient:
    return AsyncClient(SocketProtocol(url, token, session_id, timeout))
