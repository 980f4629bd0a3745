"""Stores episodes that a server's clients play, so that they can be reported and compared like any run."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from toolgym.agents.attempt import Attempt, Message, Timer, exchange
from toolgym.core.environment import Environment
from toolgym.core.episode import Episode
from toolgym.core.task import Task
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import describe, run_info
from toolgym.evaluation.recording import make_record
from toolgym.evaluation.records import PlannedTask, Record
from toolgym.evaluation.store import DiskFull, RunWriter, is_vacant
from toolgym.grading.speech import REPLY, heard_in, said_in
from toolgym.grading.trajectory import Step
from toolgym.loading.registry import anchored
from toolgym.system.threads import in_daemon_thread

logger = logging.getLogger(__name__)

AGENT_NAME = "recorded clients"
# The backlog is the finished episodes that are not yet on disk, and so the most that a crash can lose.
MAX_BACKLOG = 64
MAX_BACKLOG_BYTES = 64 << 20
_BATCH = MAX_BACKLOG // 2  # so that clients can play on while one is stored
_MOST_DESCRIBED = 4_096  # seeds make tasks without end
_RETRY_SECONDS = 1


class Recorder:
    """Stores episodes in batches, in a thread. It never makes a caller wait: a server does that, while `is_full`."""

    def __init__(self, path: Path, name: str, environment: Environment) -> None:
        """Adds to the run at `path` if it was recorded from the same tasks."""
        suites = environment.suites
        version = suites.suite(suites.names[-1]).version if suites.names else ""
        info = run_info(environment, version, RunConfig(anchored(name), agent=AGENT_NAME))
        self._store = RunWriter.create(path, info, []) if is_vacant(path) else RunWriter(path)
        found = self._store.info
        same_versions = found.suite_version == version and found.environment_version == info.environment_version
        if found.config != info.config or not same_versions:
            self._store.close()
            raise ToolgymError(f"{path} holds another kind of run, or other tasks. Record to a new file.")
        self._planned: dict[str, PlannedTask] = {}
        self._backlog: list[tuple[Episode, int]] = []  # each with its size
        self._bytes = 0
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._writer = in_daemon_thread(self._write)

    def __call__(self, episode: Episode) -> None:
        with self._changed:
            self._backlog.append((episode, size := episode.size()))
            self._bytes += size
            self._changed.notify()

    def prepare_for(self, episode: Episode) -> None:
        """Does the slow part of storing an episode beforehand, for a caller that will have little time to close."""
        if episode.task:
            with suppress(Exception):  # storing the episode tries again, and reports it
                self._describe(episode.environment, episode.task)

    def is_full(self) -> bool:
        return len(self._backlog) >= MAX_BACKLOG or self._bytes >= MAX_BACKLOG_BYTES

    def close(self) -> None:
        """Stores what is left. Raises if it cannot."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        try:
            self._writer.result()
        except ToolgymError as error:
            raise ToolgymError(f"{len(self._backlog):,} episodes were not recorded. {error}") from None
        finally:
            self._store.close()

    def _write(self) -> None:
        while self._write_batch():
            pass

    def _write_batch(self) -> bool:
        """Waits for episodes and stores them. Returns False once the recorder is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._backlog or self._closing.is_set())
            batch = self._backlog[:_BATCH]
        if records := [record for episode, _ in batch if (record := self._record_of(episode))]:
            self._save(records)
        with self._changed:
            del self._backlog[: len(batch)]
            self._bytes -= sum(size for _, size in batch)
        return bool(batch)

    def _save(self, records: Sequence[tuple[PlannedTask, Record]]) -> None:
        """Tries until it works or the recorder closes. Meanwhile the backlog fills, and the clients wait."""
        for attempt in count():
            is_last = self._closing.is_set()
            try:
                self._store.patiently(partial(self._store.append, records), self._closing)
                return
            except ToolgymError as error:
                if is_last:
                    raise
                if attempt == 0:
                    cause = f"the disk that holds {self._store.path} is full." if type(error) is DiskFull else error
                    logger.warning("Clients must wait until episodes can be saved: %s", cause)
                self._closing.wait(_RETRY_SECONDS)

    def _record_of(self, episode: Episode) -> tuple[PlannedTask, Record] | None:
        assert episode.task is not None
        try:
            planned = self._describe(episode.environment, episode.task)
            attempt = Attempt(episode.seat(), Timer(0), messages=[Message("user", episode.prompt)])
            for step in episode.ending().own_steps:
                attempt.messages += _messages_of(step, len(attempt.messages))
            return planned, make_record(episode, planned, 1, attempt, "finished", None, 0)
        except Exception as error:
            logger.error("An episode of %s could not be recorded: %s", episode.task.id, error)
            return None

    def _describe(self, environment: Environment, task: Task) -> PlannedTask:
        """Describes a task once, because that plays its solution."""
        if task.id not in self._planned:
            if len(self._planned) == _MOST_DESCRIBED:
                self._planned.clear()
            self._planned[task.id], _ = describe(environment, self._store.info.suite_version, task)
        return self._planned[task.id]


def _messages_of(step: Step, number: int) -> list[Message]:
    if step.tool != REPLY or step.error_type:
        return exchange(number, step.tool, step.arguments, bytes(step.result).decode())
    heard = heard_in(step)
    return [Message("assistant", said_in(step)), *([] if heard is None else [Message("user", heard)])]
