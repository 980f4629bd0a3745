"""Stands in for Python, while a fork of `warm.py` does the work.

Its arguments are the warm process's address, a descriptor to write the fork's id to (or `-`), and then Python's own.
"""

import json
import os
import signal
import socket
import sys

_, address, descriptor, *arguments = sys.argv
with socket.socket(socket.AF_UNIX) as warm, warm.makefile("rb") as replies:
    warm.connect(address)
    socket.send_fds(warm, [b"."], [0, 1, 2])
    warm.sendall(json.dumps([arguments, os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
    pid = replies.readline()
    if descriptor != "-":
        os.write(int(descriptor), pid)
    status = int(replies.readline())
if status < 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
