"""Runs `toolgym` in a fork of a process that has loaded its libraries and tasks already, which saves seconds.

The fork has the arguments, folder, variables and streams that a new process would have, and it exits as one does.
A test runs `stand_in.py` in its place, which hands those over and then exits with the fork's status.
"""

import gc
import json
import os
import runpy
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module

PRELOADED = [
    "jsonschema",
    "openai.resources.chat",
    "pydantic_ai.direct",
    "pydantic_ai.models.openai",
    "toolgym.cli.evaluate_run",
    "toolgym.envs.calendar.files.ics_export",
    "toolgym.envs.calendar.gym.environment",
    "toolgym.server.app",
]


def warm_up():
    gc.disable()
    for name in PRELOADED:
        import_module(name)
    calendar, _ = import_module("toolgym.loading.registry").load_suite("calendar")
    for tool in calendar.tools:
        tool.listing()
    gc.freeze()
    gc.enable()


def fork_for_each_request(requests):
    """Returns only in a fork, with the stand-in's socket and its three streams."""
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.close()
            return socket.socket(fileno=descriptors[0]), descriptors[1:]
        for descriptor in descriptors:
            os.close(descriptor)
        os.waitpid(-1, os.WNOHANG)
    os._exit(0)


def watch(pid, stand_in):
    """Tells the stand-in how the command ended. If the stand-in is killed first, so is the command."""

    def kill_when_abandoned():
        with suppress(OSError):
            stand_in.recv(1)
            os.kill(pid, signal.SIGKILL)

    threading.Thread(target=kill_when_abandoned).start()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        stand_in.sendall(str(status).encode())
    os._exit(0)


def become_the_command(stand_in, streams):
    with stand_in, stand_in.makefile() as lines:
        sys.argv[1:], folder, variables = json.loads(lines.readline())
        if pid := os.fork():
            watch(pid, stand_in)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    sys.path[0] = folder
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None
    runpy.run_module("toolgym", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    warm_up()
    print("ready", flush=True)
    become_the_command(*fork_for_each_request(socket.socket(fileno=int(sys.argv[1]))))
