"""Holds a server's sessions. They outlive connections, and go when they are ended or left idle."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from toolgym.core.environment import Environment, InMemory, Shared
from toolgym.core.seat import Seat
from toolgym.core.session import Session
from toolgym.errors import ToolgymError
from toolgym.server.backlog import Backlog, Recorder
from toolgym.server.hosted import WHY_GONE, AgentEndpoint, HostedSession, NoSuchSession
from toolgym.server.memory import MemoryBudget
from toolgym.server.placement import Placement

DEFAULT_CAPACITY = 10_000
DEFAULT_IDLE_SECONDS = 3_600
LEFT_SECONDS = 600  # how long a session waits for an operator who has left it


class AtCapacity(ToolgymError):
    def __init__(self, capacity: int) -> None:
        super().__init__(
            f"The server already holds its limit of {capacity:,} sessions. End some, or try again shortly."
        )
        self.counts = {"active_sessions": capacity, "max_sessions": capacity}


class Sessions:
    def __init__(
        self,
        environment: Environment,
        capacity: int = DEFAULT_CAPACITY,
        idle_seconds: float = DEFAULT_IDLE_SECONDS,
        recorder: Recorder | None = None,
        placement: Placement | None = None,
        memory_bytes: int | None = None,
    ) -> None:
        self.environment, self.idle_seconds, self._recorder = environment, idle_seconds, recorder
        self.capacity = 1 if isinstance(environment.lifecycle, Shared) else capacity
        self._backlog = Backlog(recorder) if recorder else None
        self._budget = MemoryBudget(memory_bytes) if memory_bytes else None
        self._endings: set[asyncio.Task[None]] = set()
        self._placement = placement or Placement()
        self.endpoints: dict[str, AgentEndpoint] = {}
        self._by_token: dict[str, AgentEndpoint] = {}
        self._hosted: dict[str, HostedSession] = {}

    @asynccontextmanager
    async def using(self, hosted: HostedSession | None) -> AsyncIterator[HostedSession]:
        """Yields `hosted`, or for None a session for one request, which uses up capacity only if it can't fork."""
        counted = hosted is None and not isinstance(self.environment.lifecycle, InMemory)
        session = self.create() if counted else hosted or HostedSession("", self._new_session(), self._backlog)
        try:
            yield session
        finally:
            if hosted is None:
                await self.end(session)

    def create(
        self, session: Session | None = None, session_id: str | None = None, forked_from: HostedSession | None = None
    ) -> HostedSession:
        if self._is_full():
            raise AtCapacity(self.capacity)
        if self._budget and session and forked_from and not self._budget.allows_fork(forked_from.id, session.size()):
            raise ToolgymError("This session and its forks fill the server's memory for sessions. Close some first.")
        hosted = HostedSession(session_id or self._placement.new_key(), session or self._new_session(), self._backlog)
        self._hosted[hosted.id] = hosted
        self._publish_count()
        if self._budget:
            self._budget.add(hosted.id, forked_from.id if forked_from else None)
            hosted.weigh, hosted.turn = self._weigh, (forked_from and forked_from.turn) or asyncio.Lock()
            self._weigh(hosted)
        return hosted

    def find(self, session_id: object) -> HostedSession | None:
        """Returns the session with that id, if any. Raises OnOtherWorker if the id is another worker's."""
        if not isinstance(session_id, str):
            return None
        self._placement.check(session_id)
        return self._hosted.get(session_id)

    def find_endpoint(self, key: str) -> AgentEndpoint | None:
        self._placement.check(key)
        return self.endpoints.get(key)

    def find_by_token(self, token: str) -> AgentEndpoint | None:
        self._placement.check(token)
        return self._by_token.get(token)

    def get(self, session_id: object) -> HostedSession:
        if (hosted := self.find(session_id)) is None:
            raise NoSuchSession
        return hosted

    def open_endpoint(self, seat: Callable[[], Seat], hosted: HostedSession | None = None) -> AgentEndpoint:
        endpoint = AgentEndpoint(self._placement.new_key(), self._placement.new_key(), seat, hosted)
        self.endpoints[endpoint.key] = self._by_token[endpoint.token] = endpoint
        if hosted:
            hosted.endpoint = endpoint
        return endpoint

    def close_endpoint(self, endpoint: AgentEndpoint) -> None:
        self.endpoints.pop(endpoint.key, None)
        self._by_token.pop(endpoint.token, None)

    async def end(self, hosted: HostedSession, why: str = WHY_GONE) -> None:
        self._hosted.pop(hosted.id, None)
        if self._budget:
            self._budget.remove(hosted.id)
            hosted.turn = None  # its memory mustn't wait in line to be freed
        self._publish_count()
        if hosted.endpoint:
            self.close_endpoint(hosted.endpoint)
            hosted.endpoint = None
        if disconnect := hosted.disconnect:
            hosted.disconnect = None
            await disconnect(NoSuchSession(why))
        await hosted.run(hosted.session.close)

    async def end_all(self) -> None:
        if self._backlog:
            self._backlog.release()
        await asyncio.gather(*map(self.end, list(self._hosted.values())))

    async def expire_idle(self) -> None:
        while True:
            await asyncio.sleep(min(self.idle_seconds / 4, 30))
            await asyncio.gather(*(self.end(hosted) for hosted in self._hosted.values() if self._has_expired(hosted)))

    async def make_room(self) -> None:
        """If the server is full, ends the session that was left longest ago."""
        if self._is_full() and (left := [hosted for hosted in self._hosted.values() if hosted.is_left]):
            await self.end(min(left, key=lambda hosted: hosted.last_used))

    def _weigh(self, hosted: HostedSession) -> None:
        assert self._budget is not None
        for session_id in self._budget.resize(hosted.id, hosted.size()):
            why = f"It held the most when the server's {self._budget.limit >> 20:,} MB for sessions ran out."
            self._endings.add(ending := asyncio.create_task(self.end(self._hosted[session_id], why)))
            ending.add_done_callback(self._endings.discard)

    def _has_expired(self, hosted: HostedSession) -> bool:
        idle = time.monotonic() - hosted.last_used
        return idle > self.idle_seconds or (hosted.is_left and idle > LEFT_SECONDS)

    def _is_full(self) -> bool:
        return sum(self._placement.counts) >= self.capacity

    def _publish_count(self) -> None:
        self._placement.counts[self._placement.worker] = len(self._hosted)

    def _new_session(self) -> Session:
        return Session(self.environment, local=False, on_grade=self._recorder)
