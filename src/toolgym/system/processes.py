"""Keeps child processes from blocking on a full pipe, and from leaving anything running behind them."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

KEPT_OUTPUT_BYTES = 64 << 10
_WARDEN = (sys.executable, "-I", "-S", str(Path(__file__).with_name("warden.py")))


class Tail:
    """Reads a pipe as it fills and keeps the end, so that a talkative program neither blocks nor fills memory."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        assert pipe is not None
        self._kept = b""
        self._reader = threading.Thread(target=self._read, args=(pipe,), daemon=True)
        self._reader.start()

    def text(self) -> str:
        self._reader.join(1)
        return self._kept.decode(errors="replace").strip()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), KEPT_OUTPUT_BYTES):
                self._kept = (self._kept + chunk)[-KEPT_OUTPUT_BYTES:]


class ShellCommand:
    """Runs a command under warden.py, so that nothing which it starts outlives it, `stop`, or this process."""

    def __init__(self, command: str, variables: Mapping[str, str]) -> None:
        """Raises OSError or ValueError if it cannot be started."""
        pipe = subprocess.PIPE
        options: dict[str, Any] = {"env": variables, "stdout": pipe, "stderr": pipe, "bufsize": 0}
        if os.name == "posix":
            self.process = subprocess.Popen([*_WARDEN, command], stdin=pipe, start_new_session=True, **options)
        else:
            self.process = subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, **options)
        self.output, self.complaints = Tail(self.process.stdout), Tail(self.process.stderr)

    def stop(self) -> None:
        _stop(self.process, self.process.stdin)


class PipedCommand:
    """Runs a command as ShellCommand does, but leaves its three pipes to the caller."""

    def __init__(self, command: str, variables: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        options: dict[str, Any] = {"env": variables, "stdin": pipe, "stdout": pipe, "stderr": pipe}
        self._lifeline: IO[bytes] | None = None
        if os.name == "posix":
            watched, held = os.pipe()
            self._lifeline = os.fdopen(held, "wb", buffering=0)
            with os.fdopen(watched, "rb"):
                warden = [*_WARDEN, command, str(watched)]
                self.process = subprocess.Popen(warden, pass_fds=[watched], start_new_session=True, **options)
        else:
            self.process = subprocess.Popen(command, shell=True, **options)

    def stop(self) -> None:
        _stop(self.process, self._lifeline)


def _stop(process: "subprocess.Popen[bytes]", lifeline: IO[bytes] | None) -> None:
    if lifeline:
        with suppress(OSError, ValueError), lifeline:
            lifeline.write(b"\n")  # closing would not do, if a fork of this process holds the pipe too
    else:
        process.kill()
    process.wait()


def kill(process: "subprocess.Popen[bytes]") -> None:
    """Kills a process, with all that it started, if it was given `start_new_session`."""
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    process.wait()
