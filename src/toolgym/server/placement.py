"""Says which server, and which of its workers, holds a session. Each id, key and token carries both."""

import secrets
from collections.abc import MutableSequence
from dataclasses import dataclass, field


class OnOtherWorker(Exception):
    def __init__(self, worker: int) -> None:
        self.worker = worker


@dataclass(frozen=True)
class Placement:
    server: str = "s"
    worker: int = 0
    counts: MutableSequence[int] = field(default_factory=lambda: [0])  # each worker's sessions, in shared memory

    def new_key(self) -> str:
        return f"{self.server}.{self.worker}.{secrets.token_urlsafe(24)}"

    def check(self, key: str) -> None:
        """Raises OnOtherWorker unless this worker holds the key. The first worker holds any key that names none."""
        named = (worker for worker in range(len(self.counts)) if key.startswith(f"{self.server}.{worker}."))
        if (owner := next(named, 0)) != self.worker:
            raise OnOtherWorker(owner)
