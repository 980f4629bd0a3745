"""Runs what a plan still lacks, a few episodes at a time, and saves each record as it arrives."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, Queue
from typing import Protocol

from toolgym.agents.usage import Usage
from toolgym.errors import ToolgymError
from toolgym.evaluation.budget import Budget
from toolgym.evaluation.player import Player
from toolgym.evaluation.records import Outcome, PlannedTask, Record
from toolgym.evaluation.server_reach import watching_reach
from toolgym.evaluation.store import DiskFull, RunReader, RunWriter
from toolgym.system.threads import in_daemon_thread

_ROOM_AN_EPISODE = 32 << 10  # several times the usual size of a record

# Takes the newest outcomes, and returns the tasks that they add to the plan, by their places in it.
Grow = Callable[[Sequence[Outcome]], Mapping[int, PlannedTask]]


class Workers(Protocol):
    capacity: int

    def start(self, task: PlannedTask, trial: int) -> "Future[Record]": ...

    def unrecorded(self) -> list[Usage]: ...

    def close(self) -> None: ...


class Threads:
    """Plays episodes in daemon threads, unlike a ThreadPoolExecutor, so that Ctrl-C waits for no model's reply."""

    def __init__(self, player: Player, capacity: int) -> None:
        self._player, self.capacity = player, capacity

    def start(self, task: PlannedTask, trial: int) -> "Future[Record]":
        return in_daemon_thread(lambda: self._player.play(task, trial))

    def unrecorded(self) -> list[Usage]:
        return self._player.unrecorded()

    def close(self) -> None:
        self._player.close()


def pending(store: RunReader) -> list[tuple[str, int]]:
    """Lists the episodes with no record, or whose record is an error."""
    settled = {(outcome.task_id, outcome.trial) for outcome in store.outcomes() if outcome.error is None}
    return [episode for episode in store.plan() if episode not in settled]


def run(
    store: RunWriter,
    workers: Workers,
    report: Callable[[Outcome], None],
    budget: Budget | None = None,
    grow: Grow | None = None,
) -> int:
    """Plays the pending episodes, and returns how many the budget left unplayed.

    Whatever stops the run, those that had finished by then are saved first, and so is the cost of the others.
    """
    try:
        with watching_reach(store, report) as watching:
            return _play_pending(store, workers, watching, budget, grow)
    except (KeyboardInterrupt, ToolgymError):
        with suppress(ToolgymError):  # the first problem is the one to report
            store.discard(workers.unrecorded())
        raise


def _play_pending(
    store: RunWriter, workers: Workers, report: Callable[[Outcome], None], budget: Budget | None, grow: Grow | None
) -> int:
    tasks, waiting = store.tasks(), pending(store)[::-1]
    arrivals: Queue[Future[Record]] = Queue()
    running = 0
    problem: BaseException | None = None

    def may_start() -> bool:
        return bool(waiting) and not problem and (budget is None or budget.allows_another(running))

    with _deferred_interrupts() as interrupted:
        while running or may_start():
            try:
                if may_start():
                    store.patiently(partial(store.reserve, _ROOM_AN_EPISODE * max(workers.capacity, 4)), interrupted)
            except DiskFull as error:
                problem = error
            while running < workers.capacity and may_start() and not interrupted.is_set():
                task_id, trial = waiting.pop()
                workers.start(tasks[task_id], trial).add_done_callback(arrivals.put)
                running += 1

            stopping = interrupted.is_set()
            finished = _drain(arrivals, wait=not stopping)
            running -= len(finished)
            records = [future.result() for future in finished if future.exception() is None]
            if records:
                store.patiently(partial(store.save, records), interrupted)
            for record in records:
                report(record.outcome)
                if budget:
                    budget.charge_episode(record.outcome)
            problem = problem or next(filter(None, map(Future.exception, finished)), None)
            if stopping:
                raise KeyboardInterrupt
            if grow and records and not problem and (added := grow([record.outcome for record in records])):
                store.patiently(partial(store.extend, added), interrupted)
                tasks |= {task.id: task for task in added.values()}
                waiting[:0] = [(task.id, 1) for task in added.values()][::-1]
    if problem:
        raise problem
    return len(waiting)


def _drain(arrivals: "Queue[Future[Record]]", *, wait: bool) -> "list[Future[Record]]":
    finished = []
    try:
        finished.append(arrivals.get(wait, timeout=0.1))
        while True:
            finished.append(arrivals.get_nowait())
    except Empty:
        return finished


@contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Makes a signal only set a flag, so that it can't strike between receiving a record and saving it."""
    interrupted = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
        numbers.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    previous = {number: signal.signal(number, lambda *_: interrupted.set()) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
