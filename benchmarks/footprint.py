"""memory for each session, and the time to start, beside OpenEnv's"""

import asyncio
import subprocess
import sys
import time

import uvloop

from benchmarks import workload
from benchmarks.servers import ECHO, OFFICIAL, OURS, PEER_PYTHON, serving
from benchmarks.socket_client import Socket, action, open_sockets

INSERT = action(*next(workload.calls(0)))


async def connected(server, count, step):
    """Bytes for each session with its socket, after a reset and one step; and the server's total."""

    async def begin(socket):
        await socket.ask("reset", {})
        await socket.ask("step", step)

    await begin(await Socket.open(server.url))
    before, sockets = server.memory(), await open_sockets(server.url, count)
    for first in range(0, count, 100):
        await asyncio.gather(*map(begin, sockets[first : first + 100]))
    total = server.memory()
    for socket in sockets:
        socket.close()
    return (total - before) / count, total


def seconds_to_import(python, module):
    program = f"import time; began = time.perf_counter(); {module}; print(time.perf_counter() - began)"
    return min(float(subprocess.check_output([python, "-c", program])) for _ in range(3))


def measure(command, count, step):
    with serving(command) as server:
        figures = uvloop.run(connected(server, count, step))
        time.sleep(0.5)  # lets it see the sockets close
        return server.ready, *figures


def run():
    ready, few, _ = measure(OURS, 1_000, INSERT)
    _, each, total = measure(OURS, 9_999, INSERT)
    _, socket, _ = measure(ECHO, 9_999, {})
    yield "a bare socket", f"{socket / 1000:.1f} KB"
    yield "a session after one write, socket aside: of 1,000", f"{(few - socket) / 1000:.1f} KB"
    yield "of 10,000", f"{(each - socket) / 1000:.1f} KB"
    yield "the whole server with 10,000 connected", f"{total / 1e6:,.0f} MB"
    bare = seconds_to_import(sys.executable, "import toolgym")
    usable = seconds_to_import(sys.executable, "from toolgym import make, connect")
    yield "import toolgym; with make and connect", f"{bare:.3f} s; {usable:.2f} s"
    yield "server ready", f"{ready:.2f} s"
    if PEER_PYTHON.exists():
        theirs, memory, _ = measure([*OFFICIAL, "empty"], 999, {})
        imported = seconds_to_import(PEER_PYTHON, "import openenv.core.env_server")
        yield (
            "OpenEnv: an empty session, socket aside",
            f"{(memory - socket) / 1000:.1f} KB ({(memory - socket) / (each - socket):.1f} x)",
        )
        yield "OpenEnv: importing its server", f"{imported:.2f} s ({imported / usable:.0f} x)"
        yield "OpenEnv: server ready", f"{theirs:.2f} s ({theirs / ready:.1f} x)"
