"""The /ws route, and the socket at /mcp. Written on bare ASGI, because /ws is the hot path."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from msgspec import json
from starlette.types import Receive, Scope, Send

from toolgym.core.errors import InvalidRequest, ToolgymError
from toolgym.server import openenv
from toolgym.server.rpc import PARSE_ERROR, answer_rpc, rpc_error
from toolgym.server.sessions import AtCapacity, Hosted, NoSuchSession, Sessions
from toolgym.server.wire import BadJson, decode

logger = logging.getLogger(__name__)

# A request's type -> its reply's. The first three are OpenEnv's, and the rest are ours.
_REPLY_TYPES = {
    "reset": "observation",
    "step": "observation",
    "state": "state",
    "finish": "observation",
    "user": "user",
    "export": "export",
    "view": "view",
}
_FRAME_KEYS = frozenset({"type", "data", "request_id"})
_FRAMES_A_TURN = 16  # then other sockets get theirs, however many this one has queued


class Socket:
    """An ASGI application."""

    def __init__(self, sessions: Sessions, *, bare_rpc: bool = False) -> None:
        self._sessions, self._bare_rpc = sessions, bare_rpc

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "websocket.accept"})
        wanted = parse_qs(scope["query_string"].decode("latin-1")).get("session_id")
        try:
            hosted = self._sessions.get(wanted[0]) if wanted else self._sessions.create()
        except (AtCapacity, NoSuchSession) as error:
            await _hang_up(send, _error_frame(error))
            return
        await _Connection(self._sessions, hosted, send, kept=bool(wanted)).serve(receive, self._bare_rpc)


class _Connection:
    __slots__ = ("hosted", "kept", "send", "sessions")

    def __init__(self, sessions: Sessions, hosted: Hosted, send: Send, *, kept: bool) -> None:
        self.sessions, self.hosted, self.send = sessions, hosted, send
        self.kept = kept  # someone knows the session's id, and so may come back for it

    async def serve(self, receive: Receive, bare_rpc: bool) -> None:
        hosted, frames = self.hosted, 0
        # The newcomer wins: the other socket is most likely this client's own, dropped without a goodbye.
        earlier, hosted.disconnect = hosted.disconnect, (mine := self._disconnect)
        if earlier:
            await earlier("Another connection has attached to this session.")
        try:
            while (message := await receive())["type"] == "websocket.receive" and hosted.disconnect is mine:
                text = message.get("text") or message.get("bytes") or ""
                reply = await (self._bare_rpc(text) if bare_rpc else self._reply(text))
                if reply is None:
                    await self.send({"type": "websocket.close", "code": 1000})
                    break
                await self.send({"type": "websocket.send", "text": reply})
                frames += 1
                if frames % _FRAMES_A_TURN == 0:
                    await asyncio.sleep(0)
        except (OSError, RuntimeError):
            pass  # the client has gone
        finally:
            if hosted.disconnect is mine:
                hosted.disconnect = None
                if not self.kept:
                    await self.sessions.end(hosted)

    async def _reply(self, text: str | bytes) -> str | None:
        """None to close."""
        try:
            frame = decode(text)
            if not isinstance(frame, dict) or not frame.keys() <= _FRAME_KEYS:
                raise InvalidRequest("A frame is an object with a type, and at most data and a request_id.")
            kind, data, request_id = frame.get("type"), frame.get("data"), frame.get("request_id")
            if not (isinstance(kind, str) and isinstance(request_id, str | int | None)):
                raise InvalidRequest("A frame's type is a string, and its request_id a string or an integer.")
            hosted, mark = self.hosted, None if request_id is None else hash(text)
            if reply_type := _REPLY_TYPES.get(kind):
                return await hosted.run(
                    lambda: self._once(mark, lambda: _frame(reply_type, openenv.answer(hosted.session, kind, data))),
                    slow=openenv.is_slow(kind, data),
                )
            if kind == "fork":
                twin = await hosted.run(hosted.session.fork)
                return self._once(mark, lambda: _frame("session", {"session_id": self.sessions.create(twin).id}))
            return await self._about_the_session(kind, data)
        except ToolgymError as error:
            return _error_frame(error)
        except Exception:
            logger.exception("A request crashed")
            return _frame("error", {"message": "The server met an internal error.", "code": "EXECUTION_ERROR"})

    def _once(self, mark: int | None, work: Callable[[], str]) -> str:
        """A frame with a request_id is a retry if it is the same as the last. They come one at a time."""
        hosted = self.hosted
        return work() if mark is None else hosted.socket_replies.once((hosted.session.resets, mark), work, keep=1)

    async def _about_the_session(self, kind: str, data: Any) -> str | None:
        hosted = self.hosted
        match kind:
            case "close":
                return None
            case "end":
                self.kept = False
                return None
            case "keep":
                self.kept = True
                return _frame(
                    "session", {"session_id": hosted.id, "environment": self.sessions.catalog.environment.name}
                )
            case "mcp":
                return _frame("mcp", await answer_rpc(self.sessions, data, hosted))
        return _frame(
            "error", {"message": "Unknown type. Use reset, step, state, mcp or close.", "code": "UNKNOWN_TYPE"}
        )

    async def _bare_rpc(self, text: str | bytes) -> str:
        try:
            return json.encode(await answer_rpc(self.sessions, decode(text), self.hosted)).decode()
        except BadJson as error:
            return json.encode(rpc_error(PARSE_ERROR, str(error))).decode()

    async def _disconnect(self, why: str) -> None:
        await _hang_up(self.send, _frame("error", {"message": why, "code": "SESSION_ERROR"}))


def _frame(kind: str, data: object) -> str:
    return json.encode({"type": kind, "data": data}).decode()


def _error_frame(error: ToolgymError) -> str:
    fields: dict[str, Any] = {"message": str(error), "code": "EXECUTION_ERROR"}
    if isinstance(error, AtCapacity):
        fields |= {"code": "CAPACITY_REACHED", **error.counts}
    elif isinstance(error, NoSuchSession):
        fields["code"] = "SESSION_ERROR"
    elif isinstance(error, BadJson):
        fields["code"] = "INVALID_JSON"
    elif isinstance(error, InvalidRequest):
        fields |= {"code": "VALIDATION_ERROR", "errors": [{"type": "value_error", "loc": [], "msg": str(error)}]}
    return _frame("error", fields)


async def _hang_up(send: Send, last_frame: str) -> None:
    with suppress(OSError, RuntimeError, TimeoutError):
        async with asyncio.timeout(1):  # a dead peer never drains its buffer
            await send({"type": "websocket.send", "text": last_frame})
            await send({"type": "websocket.close", "code": 1000})
