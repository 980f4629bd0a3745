"""The sessions that a server holds. They outlive connections, and go when they are ended or left idle."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from toolgym.core.episode import Episode
from toolgym.core.errors import ToolgymError
from toolgym.core.registry import Catalog
from toolgym.core.seat import Seat
from toolgym.core.session import Session

T = TypeVar("T")
DEFAULT_CAPACITY = 10_000
DEFAULT_IDLE_SECONDS = 3_600
REMEMBERED_REPLIES = 16


class AtCapacity(ToolgymError):
    def __init__(self, capacity: int) -> None:
        super().__init__(
            f"The server already holds its limit of {capacity:,} sessions. End some, or try again shortly."
        )
        self.counts = {"active_sessions": capacity, "max_sessions": capacity}


class NoSuchSession(ToolgymError):
    def __init__(self) -> None:
        super().__init__("There is no such session. It may have been ended, or left idle too long. Create a new one.")


class Hosted:
    __slots__ = ("_lock", "_replies", "disconnect", "door", "id", "last_used", "session")

    def __init__(self, session_id: str, session: Session) -> None:
        self.id, self.session = session_id, session
        self.last_used = time.monotonic()
        self.door: Door | None = None
        self.disconnect: Callable[[str], Awaitable[None]] | None = None  # closes the attached socket, saying why
        self._replies: dict[object, Any] = {}
        self._lock: asyncio.Lock | None = None

    async def run(
        self, work: Callable[[], T], *, slow: bool = False, request_id: object = None, keep: int = REMEMBERED_REPLIES
    ) -> T:
        """Work that may block goes to a thread, a piece at a time. A repeated `request_id` gets its first result."""
        self.last_used = time.monotonic()
        if slow or self.session.catalog.environment.blocking:
            self._lock = self._lock or asyncio.Lock()
        elif self._lock is None or not self._lock.locked():
            return self._once(work, request_id, keep)
        # Shielded: a caller that hangs up mustn't free the lock while the thread is still at work.
        return await asyncio.shield(self._in_thread(self._lock, work, request_id, keep))

    async def _in_thread(self, lock: asyncio.Lock, work: Callable[[], T], request_id: object, keep: int) -> T:
        async with lock:
            return await asyncio.to_thread(self._once, work, request_id, keep)

    def _once(self, work: Callable[[], T], request_id: object, keep: int) -> T:
        if request_id is None:
            return work()
        if request_id not in self._replies:
            result = work()
            while len(self._replies) >= keep:
                del self._replies[next(iter(self._replies))]
            self._replies[request_id] = result
        earlier: T = self._replies[request_id]
        return earlier


class Door:
    """An agent's way in: one seat, behind a URL and a token that say nothing of any session."""

    __slots__ = ("key", "seat", "token", "via")

    def __init__(self, seat: Callable[[], Seat], via: Hosted | None) -> None:
        self.key, self.token = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.seat, self.via = seat, via

    async def use(self, action: Callable[[Seat], T]) -> T:
        if self.via is None:
            return await asyncio.to_thread(lambda: action(self.seat()))
        return await self.via.run(lambda: action(self.seat()))

    def addresses(self, origin: str) -> dict[str, str]:
        base = f"{origin}/agent/{self.key}"
        return {"mcp_url": f"{base}/mcp", "rest_url": f"{base}/rest/", "token": self.token}


class Sessions:
    def __init__(
        self,
        catalog: Catalog,
        capacity: int = DEFAULT_CAPACITY,
        idle_seconds: float = DEFAULT_IDLE_SECONDS,
        recorder: Callable[[Episode], None] | None = None,
    ) -> None:
        self.catalog, self.capacity, self.idle_seconds, self._recorder = catalog, capacity, idle_seconds, recorder
        self.doors: dict[str, Door] = {}
        self._hosted: dict[str, Hosted] = {}

    def __len__(self) -> int:
        return len(self._hosted)

    def unlisted(self) -> Hosted:
        """A session that takes no slot, because it lasts for one request."""
        return Hosted("", Session(self.catalog, local=False, on_grade=self._recorder))

    def create(self, session: Session | None = None, session_id: str | None = None) -> Hosted:
        if len(self._hosted) >= self.capacity:
            raise AtCapacity(self.capacity)
        hosted = Hosted(session_id or secrets.token_urlsafe(18), session or self.unlisted().session)
        self._hosted[hosted.id] = hosted
        return hosted

    def find(self, session_id: object) -> Hosted | None:
        return self._hosted.get(session_id) if isinstance(session_id, str) else None

    def get(self, session_id: object) -> Hosted:
        if (hosted := self.find(session_id)) is None:
            raise NoSuchSession
        return hosted

    def open_door(self, seat: Callable[[], Seat], via: Hosted | None = None) -> Door:
        door = Door(seat, via)
        self.doors[door.key] = door
        if via:
            via.door = door
        return door

    async def end(self, hosted: Hosted) -> None:
        self._hosted.pop(hosted.id, None)
        if hosted.door:
            self.doors.pop(hosted.door.key, None)
            hosted.door = None
        if disconnect := hosted.disconnect:
            hosted.disconnect = None
            await disconnect(str(NoSuchSession()))

    async def expire_idle(self) -> None:
        while True:
            await asyncio.sleep(min(self.idle_seconds / 4, 30))
            cutoff = time.monotonic() - self.idle_seconds
            await asyncio.gather(
                *(self.end(hosted) for hosted in list(self._hosted.values()) if hosted.last_used < cutoff)
            )
