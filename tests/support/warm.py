"""Runs a module or a script in a fork of a process that has loaded its libraries already, which saves seconds.

The fork has the arguments, folder, variables and streams that a new process would have, and it exits as one does.
A test runs `stand_in.py` in its place, which hands those over and then exits with the fork's status. The fork has
none of the stand-in's limits, rights or namespaces, so a test that sets any must start Python anew.
"""

import ctypes
import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

PRELOADED = {
    "toolgym": [
        "anthropic.resources.beta",
        "genai_prices.data",
        "jsonschema",
        "openai.resources.chat",
        "pydantic_ai.direct",
        "pydantic_ai.models.anthropic",
        "pydantic_ai.models.openai",
        "toolgym.cli.evaluate_run",
        "toolgym.envs.calendar.files.ics_export",
        "toolgym.envs.calendar.gym.environment",
        "toolgym.server.app",
        "toolgym.server.standard_mcp",
        "toolgym.system.mcp.client",
    ],
    "distributed": ["distributed.cli.dask_scheduler", "distributed.cli.dask_worker", "toolgym.evaluation.cluster"],
}


def warm_up(package):
    gc.disable()
    for name in PRELOADED[package]:
        import_module(name)
    if package == "toolgym":
        calendar, _ = import_module("toolgym.loading.registry").load_suite("calendar")
        for tool in calendar.tools:
            tool.listing()
    # Never freed, or each fork would copy all this memory as it exits, only to take it apart.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(gc.get_objects()))
    gc.freeze()
    gc.enable()


def fork_for_each_request():
    """Prints its address, and listens until its input ends. Returns only in a fork, with the stand-in's socket."""
    address = Path(tempfile.mkdtemp(prefix="warm-", dir="/tmp")) / "socket"  # TMPDIR may be a test's own
    with socket.create_server(str(address), family=socket.AF_UNIX) as listener:
        print(address, flush=True)
        while select.select([listener, 0], [], [])[0] == [listener]:
            stand_in, _ = listener.accept()
            if os.fork() == 0:
                return stand_in
            stand_in.close()
            os.waitpid(-1, os.WNOHANG)
    address.unlink()
    address.parent.rmdir()
    os._exit(0)


def watch(pid, stand_in):
    """Tells the stand-in the command's id, and how it ended. If the stand-in is killed first, so is the command."""

    def kill_when_abandoned():
        with suppress(OSError):
            stand_in.recv(1)
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)

    with suppress(OSError):
        stand_in.sendall(b"%d\n" % pid)
    threading.Thread(target=kill_when_abandoned).start()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        stand_in.sendall(b"%d\n" % status)
    os._exit(0)


def become_the_command(stand_in):
    streams = socket.recv_fds(stand_in, 1, 3)[1]
    with stand_in, stand_in.makefile() as lines:
        arguments, folder, variables = json.loads(lines.readline())
        if pid := os.fork():
            watch(pid, stand_in)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None
    if arguments[0] == "-m":
        sys.path[0], sys.argv[:] = folder, arguments[1:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0], sys.argv[:] = str(Path(arguments[0]).parent), arguments
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    warm_up(sys.argv[1])
    become_the_command(fork_for_each_request())
