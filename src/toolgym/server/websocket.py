"""Serves the WebSockets at /ws and /mcp. It uses bare ASGI, because /ws is the hot path."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, Literal
from urllib.parse import parse_qs

from msgspec import Struct, json
from starlette.types import Receive, Scope, Send

from toolgym.core.protocol import MCPAction
from toolgym.errors import InvalidRequest, ToolgymError
from toolgym.server import openenv
from toolgym.server.hosted import HostedSession, NoSuchSession
from toolgym.server.rpc import answer_rpc, rpc_error
from toolgym.server.sessions import AtCapacity, Sessions
from toolgym.server.shortcut import SHORTCUT
from toolgym.system import jsonrpc
from toolgym.system.http import BadJson, decode_aside, is_shallow

logger = logging.getLogger(__name__)

# A request's type -> its reply's. The first three are OpenEnv's, and the rest are ours.
_REPLY_TYPES = {
    "reset": "observation",
    "step": "observation",
    "state": "state",
    "say": "observation",
    "finish": "observation",
    "user": "user",
    "export": "export",
    "view": "view",
}
_FRAME_KEYS = frozenset({"type", "data", "request_id"})


class _TakenOver(ToolgymError):
    pass


class _Frame(Struct, forbid_unknown_fields=True, gc=False):
    type: str
    data: Any = None
    request_id: str | int | None = None


class _Step(_Frame, kw_only=True):
    """Describes the usual frame, so that it is decoded and checked in one pass."""

    type: Literal["step"]
    data: MCPAction


_read_step, _read_frame = json.Decoder(_Step).decode, json.Decoder(_Frame).decode


class SocketRoute:
    """Attaches each WebSocket to a session: the one that its query names, or else a new one."""

    def __init__(self, sessions: Sessions, *, bare_rpc: bool = False) -> None:
        self._sessions, self._bare_rpc = sessions, bare_rpc

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        wanted = parse_qs(scope["query_string"].decode("latin-1")).get("session_id")
        if wanted:
            self._sessions.find(wanted[0])  # before accepting, so that another worker's can be relayed
        await receive()
        await send({"type": "websocket.accept"})
        try:
            hosted = self._sessions.get(wanted[0]) if wanted else self._sessions.create()
        except (AtCapacity, NoSuchSession) as error:
            await _close_with(send, _error_frame(error))
            return
        # Under another ASGI server there is no shortcut, and every frame comes through `receive`.
        shortcut = (not self._bare_rpc and scope.get("state", {}).get(SHORTCUT)) or SimpleNamespace()
        await _Connection(self._sessions, hosted, send, kept=bool(wanted)).serve(receive, shortcut, self._bare_rpc)


class _Connection:
    __slots__ = ("hosted", "kept", "send", "sessions")

    def __init__(self, sessions: Sessions, hosted: HostedSession, send: Send, *, kept: bool) -> None:
        self.sessions, self.hosted, self.send = sessions, hosted, send
        self.kept = kept  # someone knows the session's id, and so may come back for it

    async def serve(self, receive: Receive, shortcut: Any, bare_rpc: bool) -> None:
        hosted = self.hosted
        # The newcomer wins: the other socket is most likely this client's own, dropped without being closed.
        earlier, hosted.disconnect = hosted.disconnect, self._disconnect
        if earlier:
            await earlier(_TakenOver("Another connection has attached to this session."))
        try:
            while True:
                shortcut.answer = self._reply_now
                message = await receive()
                shortcut.answer = None
                if message["type"] != "websocket.receive" or not self._is_attached():
                    break
                text = message.get("bytes") or (message.get("text") or "").encode()
                reply = await (self._bare_rpc(text) if bare_rpc else self._reply(text))
                if reply is None:
                    await self.send({"type": "websocket.close", "code": 1000})
                    break
                await self.send({"type": "websocket.send", "text": reply.decode()})
                await asyncio.sleep(0)  # other sockets get a turn, however many frames this one has queued
        except (OSError, RuntimeError):
            pass  # the client has gone
        finally:
            shortcut.answer = None
            if self._is_attached():
                hosted.disconnect = None
                if not self.kept:
                    await self.sessions.end(hosted)

    def _is_attached(self) -> bool:
        return self.hosted.disconnect == self._disconnect

    def _reply_now(self, text: bytes) -> bytes | None:
        """Answers a frame for the shortcut. Returns None if the frame is malformed, or has to wait for something."""
        hosted = self.hosted
        if not (self._is_attached() and is_shallow(text)):
            return None
        try:
            try:
                frame: _Frame = _read_step(text)
            except ValueError:
                frame = _read_frame(text)
                if frame.type not in _REPLY_TYPES or openenv.is_slow(hosted.session, frame.type, frame.data):
                    return None
            hosted.note_call(*openenv.call_of(frame.data))
            if not hosted.can_run_inline():
                return None
            reply = self._answer(frame, text)
        except Exception:
            return None  # `_reply` meets the same error, and reports it
        if hosted.weigh:
            hosted.weigh(hosted)
        return reply

    async def _reply(self, text: bytes) -> bytes | None:
        """Answers any frame. Returns None if the socket is to close."""
        try:
            fields = await decode_aside(text)
            if not isinstance(fields, dict) or not fields.keys() <= _FRAME_KEYS:
                raise InvalidRequest("A frame is an object with a type, and at most data and a request_id.")
            frame = _Frame(fields.get("type"), fields.get("data"), fields.get("request_id"))  # type: ignore[arg-type]
            if not (isinstance(frame.type, str) and isinstance(frame.request_id, str | int | None)):
                raise InvalidRequest("A frame's type is a string, and its request_id a string or an integer.")
            if frame.type in _REPLY_TYPES:
                self.hosted.note_call(*openenv.call_of(frame.data))
                slow = openenv.is_slow(self.hosted.session, frame.type, frame.data)
                return await self.hosted.run(partial(self._answer, frame, text), slow=slow)
            return await self._manage_session(frame, text)
        except Exception as error:
            return _error_frame(error)

    def _answer(self, frame: _Frame, text: bytes) -> bytes:
        try:
            return self._result(frame) if frame.request_id is None else self._once(frame, text, self._result)
        except Exception as error:
            return _error_frame(error)

    def _result(self, frame: _Frame) -> bytes:
        return _frame(_REPLY_TYPES[frame.type], openenv.answer(self.hosted.session, frame.type, frame.data))

    def _once(self, frame: _Frame, text: bytes, work: Callable[[_Frame], bytes]) -> bytes:
        """Runs `work`, unless the frame has a request_id and repeats the last one. That retry gets the same reply."""
        if frame.request_id is None:
            return work(frame)
        return self.hosted.socket_replies.once((self.hosted.session.resets, hash(text)), partial(work, frame), keep=1)

    async def _manage_session(self, frame: _Frame, text: bytes) -> bytes | None:
        hosted, sessions = self.hosted, self.sessions
        match frame.type:
            case "close":
                return None
            case "end":
                self.kept = False
                return None
            case "keep":
                self.kept = True
                return _frame("session", {"session_id": hosted.id, "environment": sessions.environment.name})
            case "fork":
                return await self._fork(frame, text)
            case "mcp":
                return _frame("mcp", await answer_rpc(sessions, frame.data, hosted))
        return _frame(
            "error", {"message": "Unknown type. Use reset, step, state, mcp or close.", "code": "UNKNOWN_TYPE"}
        )

    async def _fork(self, frame: _Frame, text: bytes) -> bytes:
        unclaimed = [await self.hosted.run(self.hosted.session.fork)]

        def host(_: _Frame) -> bytes:
            hosted = self.sessions.create(unclaimed[0], forked_from=self.hosted)
            unclaimed.clear()
            return _frame("session", {"session_id": hosted.id})

        try:
            return self._once(frame, text, host)
        finally:
            for forked in unclaimed:  # the frame was a retry, or the server is full
                forked.close()

    async def _bare_rpc(self, text: bytes) -> bytes:
        try:
            return json.encode(await answer_rpc(self.sessions, await decode_aside(text), self.hosted))
        except BadJson as error:
            return json.encode(rpc_error(jsonrpc.PARSE_ERROR, str(error)))

    async def _disconnect(self, why: ToolgymError) -> None:
        await _close_with(self.send, _error_frame(why))


def _frame(kind: str, data: object) -> bytes:
    return json.encode({"type": kind, "data": data})


def _error_frame(error: Exception) -> bytes:
    fields: dict[str, Any] = {"message": str(error), "code": "EXECUTION_ERROR"}
    if not isinstance(error, ToolgymError):
        logger.error("A request crashed", exc_info=error)
        fields["message"] = "The server met an internal error."
    elif isinstance(error, AtCapacity):
        fields |= {"code": "CAPACITY_REACHED", **error.counts}
    elif isinstance(error, NoSuchSession):
        fields |= {"code": "SESSION_ERROR", "session_gone": True}
    elif isinstance(error, _TakenOver):
        fields["code"] = "SESSION_ERROR"
    elif isinstance(error, BadJson):
        fields["code"] = "INVALID_JSON"
    elif isinstance(error, InvalidRequest):
        fields |= {"code": "VALIDATION_ERROR", "errors": [{"type": "value_error", "loc": [], "msg": str(error)}]}
    return _frame("error", fields)


async def _close_with(send: Send, last_frame: bytes) -> None:
    with suppress(OSError, RuntimeError, TimeoutError):
        async with asyncio.timeout(1):  # a dead peer never drains its buffer
            await send({"type": "websocket.send", "text": last_frame.decode()})
            await send({"type": "websocket.close", "code": 1000})
