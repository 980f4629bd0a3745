"""Runs a shell command, and kills all that it started once it exits, or once its lifeline speaks or ends.

The lifeline is standard input, or else the descriptor given after the command, which then gets standard input.

This is a program of its own, so that it outlasts a parent that is killed. It imports nothing of toolgym's.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main(command: str, lifeline: int = 0) -> int:
    if sys.platform == "linux":  # orphans then become our children, even those that left the command's group
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    shell = subprocess.Popen(
        command, shell=True, stdin=None if lifeline else subprocess.DEVNULL, start_new_session=True
    )

    def kill_group(*_: object) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(shell.pid, signal.SIGKILL)

    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, kill_group)
    threading.Thread(target=lambda: kill_group(os.read(lifeline, 1)), daemon=True).start()
    while (ended := os.wait())[0] != shell.pid:
        pass
    kill_group()
    while killed := [child for child in _children() if _kill(child)]:
        for child in killed:
            os.waitpid(child, 0)
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status  # as a shell reports a signal


def _children() -> list[int]:
    children = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(folder.name))
    return children


def _kill(child: int) -> bool:
    with suppress(PermissionError):  # it runs as another user
        os.kill(child, signal.SIGKILL)
        return True
    return False


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
