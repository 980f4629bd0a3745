"""Runs one session's work on a server: on the event loop or in a thread, for its operator or for its agent."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.responses import Response

from toolgym.core.seat import Seat
from toolgym.core.session import Session
from toolgym.errors import ToolgymError
from toolgym.server.backlog import Backlog
from toolgym.server.rest_request import RestRequest
from toolgym.system.http import BadJson, decode

T = TypeVar("T")
# Is given each REST request, and a function that answers it.
Watcher = Callable[[RestRequest, Callable[[], Awaitable[Response]]], Awaitable[Response]]
WHY_GONE = "It may have been ended, left idle too long or grown too large, or the server may have restarted."
# Started as needed. asyncio's own pool has a few threads for each core, which a few slow sessions would fill.
_THREADS = ThreadPoolExecutor(10_000, "toolgym-session")


class NoSuchSession(ToolgymError):
    def __init__(self, why: str = WHY_GONE) -> None:
        super().__init__(f"There is no such session. {why} Create a new one.")


class ReplyCache(dict[Hashable, bytes]):
    """Keeps the latest replies of one transport, so that a request that is sent again is applied once."""

    __slots__ = ()

    def once(self, key: Hashable, work: Callable[[], bytes], *, keep: int) -> bytes:
        if key not in self:
            result = work()
            while len(self) >= keep:
                del self[next(iter(self))]
            self[key] = result
        return self[key]

    def size(self) -> int:
        return sum(map(len, self.values()))


@dataclass(slots=True, eq=False)
class HostedSession:
    id: str
    session: Session
    backlog: Backlog | None = None
    weigh: Callable[["HostedSession"], None] | None = None  # call it after any work, where memory has a budget
    turn: asyncio.Lock | None = None  # shared with its forks there, whose work would else swell all at once, unweighed
    last_used: float = field(default_factory=time.monotonic)
    left_at: float | None = None
    endpoint: "AgentEndpoint | None" = None
    disconnect: Callable[[ToolgymError], Awaitable[None]] | None = None  # closes the attached socket, saying why
    http_replies: ReplyCache = field(default_factory=ReplyCache)
    socket_replies: ReplyCache = field(default_factory=ReplyCache)
    _lock: asyncio.Lock | None = None
    _heavy_episode: int | None = None

    def leave(self) -> None:
        """Notes that the operator has gone, and may not return. A page can't tell a reload from being closed."""
        self.last_used = self.left_at = time.monotonic()

    @property
    def is_left(self) -> bool:
        """Says whether it was left, and has not been used since."""
        return self.left_at == self.last_used

    def size(self) -> int:
        return self.session.size() + self.http_replies.size() + self.socket_replies.size()

    def note_call(self, tool_name: object, arguments: object) -> None:
        """Notes a tool call that is about to run. From a heavy one on, the episode runs in a thread."""
        if isinstance(arguments, str):
            with suppress(BadJson):
                arguments = decode(arguments.encode())
        if isinstance(arguments, dict) and self.session.environment.serving.is_heavy_call(tool_name, arguments):
            self._heavy_episode = self.session.resets

    def can_run_inline(self) -> bool:
        """Says whether quick work may run at once, on the event loop. It also marks the session as used."""
        self.last_used = time.monotonic()
        busy = (self._lock is not None and self._lock.locked()) or (self.backlog is not None and self.backlog.is_full())
        return not (busy or self._heavy_episode == self.session.resets or self.session.may_block())

    async def run(self, work: Callable[[], T], *, slow: bool = False) -> T:
        """Runs `work` on the event loop, or in a thread if it is `slow` or the session is large or blocking."""
        if self.backlog:
            await self.backlog.wait_for_room()
        if self.can_run_inline() and not slow:
            with self._weighed():
                return work()
        self._lock = self._lock or asyncio.Lock()
        # Shielded: a caller that hangs up mustn't free the lock while the thread is still at work.
        result = await asyncio.shield(self._in_thread(self._lock, work))
        if self.backlog:
            await self.backlog.wait_for_room()  # other threads may have filled it meanwhile
        return result

    async def _in_thread(self, lock: asyncio.Lock, work: Callable[[], T]) -> T:
        turn = self.turn
        async with turn or nullcontext(), lock:
            if turn and not self.turn:  # it was ended while it waited
                raise NoSuchSession
            with self._weighed():
                return await asyncio.get_running_loop().run_in_executor(_THREADS, work)

    @contextmanager
    def _weighed(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self.weigh:
                self.weigh(self)


class AgentEndpoint:
    """Gives an agent one seat, behind a URL and a token that reveal nothing of its session."""

    __slots__ = ("__weakref__", "hosted", "key", "seat", "token", "watcher")

    def __init__(self, key: str, token: str, seat: Callable[[], Seat], hosted: HostedSession | None) -> None:
        self.key, self.token = key, token
        self.seat, self.hosted = seat, hosted
        self.watcher: Watcher | None = None

    @property
    def rest_path(self) -> str:
        return f"/agent/{self.key}/rest/"

    def has_token(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.token.encode())

    async def use(self, action: Callable[[Seat], T], call: tuple[str, object] | None = None) -> T:
        """Runs `action` on the seat. If it calls a tool, `call` gives the tool's name and the arguments."""
        if self.hosted is None:
            return await asyncio.get_running_loop().run_in_executor(_THREADS, lambda: action(self.seat()))
        if call:
            self.hosted.note_call(*call)
        return await self.hosted.run(lambda: action(self.seat()))

    def addresses(self, origin: str) -> dict[str, str]:
        urls = {"mcp_url": f"{origin}/agent/{self.key}/mcp", "rest_url": origin + self.rest_path}
        return urls | {"root_url": f"{origin}/", "token": self.token}
