"""Spreads episodes over a Dask cluster. Records come back to this process, which alone writes the run."""

import threading
from concurrent.futures import Future
from typing import Any

from msgspec import json

from toolgym.core.errors import ToolgymError
from toolgym.core.trajectory import Trajectory
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import check_unchanged
from toolgym.evaluation.player import Player
from toolgym.evaluation.records import Detail, Outcome, PlannedTask, Record

_CONNECT_SECONDS = 10
_players: dict[bytes, Player] = {}
_building = threading.Lock()


class Cluster:
    def __init__(self, address: str, config: RunConfig, capacity: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ToolgymError("--cluster needs Dask. Run: pip install 'toolgym[cluster]'") from None
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise ToolgymError(
                f"Cannot reach a Dask scheduler at {address}. Start one, or correct --cluster."
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            self.close()
            raise ToolgymError(f"The scheduler at {address} has no workers. Start one with `dask worker`.") from None
        self._config = json.encode(config)
        self.capacity = capacity or sum(self._client.nthreads().values())

    def start(self, task: PlannedTask, trial: int) -> "Future[Record]":
        future: Future[Record] = Future()

        def settle(remote: Any) -> None:
            try:
                future.set_result(json.decode(remote.result(), type=Record))
            except ToolgymError as error:
                future.set_exception(error)
            except BaseException as error:
                if self._client.status != "running" or "scheduler" in str(error).lower():
                    future.set_exception(ToolgymError("Lost the Dask scheduler. Start it again, then use --resume."))
                else:
                    outcome = Outcome(
                        task.id, trial, passed=False, stop="error", error=f"The cluster failed: {type(error).__name__}"
                    )
                    future.set_result(Record(outcome, Detail(Trajectory((), None, True, None))))

        self._client.submit(_play, self._config, json.encode(task), trial, pure=False).add_done_callback(settle)
        return future

    def close(self) -> None:
        self._client.close()


def _play(config: bytes, encoded_task: bytes, trial: int) -> bytes:
    """Runs on a worker, which builds the suite for itself and reads keys from its own environment."""
    with _building:
        if config not in _players:
            _players.clear()
            _players[config] = Player(json.decode(config, type=RunConfig))
        player = _players[config]
    task = json.decode(encoded_task, type=PlannedTask)
    check_unchanged(player.environment, player.suite, [task])
    return json.encode(player.play(task, trial))
