"""Stands in for `toolgym`, while a fork of `warm.py` does the work. The first argument is that one's socket."""

import json
import os
import socket
import sys

ours, theirs = socket.socketpair()
with theirs, socket.socket(fileno=int(sys.argv[1])) as warm:
    socket.send_fds(warm, [b"."], [theirs.fileno(), 0, 1, 2])
ours.sendall(json.dumps([sys.argv[2:], os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
status = int(ours.recv(16))
if status < 0:
    os.kill(os.getpid(), -status)
sys.exit(status)
