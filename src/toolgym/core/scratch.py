"""An episode's own folder and processes."""

import shutil
import stat
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from toolgym.core.errors import EnvironmentFailure
from toolgym.core.processes import kill


class Scratch:
    """All of it goes on `close`, or failing that when this object is dropped or Python exits."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="toolgym-")).resolve()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._lock = threading.RLock()
        self._remove = weakref.finalize(self, _remove, self.path, self._processes, self._lock)

    def start(self, command: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        """Takes the options of `subprocess.Popen`. Raises OSError if the program cannot be run."""
        with self._lock:
            if not self._remove.alive:
                raise EnvironmentFailure("The episode has been closed.")
            process = subprocess.Popen(command, start_new_session=True, **options)
            self._processes.append(process)
        return process

    def stop(self, process: "subprocess.Popen[bytes]") -> None:
        """Call it for a process that has exited too: once its id is free, it may be someone else's."""
        with self._lock:
            if process in self._processes:
                self._processes.remove(process)
                kill(process)

    def close(self) -> None:
        self._remove()


def _remove(path: Path, processes: "list[subprocess.Popen[bytes]]", lock: threading.RLock) -> None:
    with lock:
        while processes:
            kill(processes.pop())
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        _unlock(path)
        shutil.rmtree(path, ignore_errors=True)


def _unlock(folder: Path) -> None:
    """A folder that was made read-only won't let go of its files."""
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
        for child in folder.iterdir():
            if child.is_dir() and not child.is_symlink():
                _unlock(child)
