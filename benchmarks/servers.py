"""Starts the servers that are compared."""

import os
import re
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import psutil

ROOT = Path(__file__).parents[1]
PEER_PYTHON = Path(os.environ.get("PEERS", ROOT / ".venv-peers")) / "openenv" / "bin" / "python"
OURS = [sys.executable, "-m", "toolgym", "serve", "--port", "0"]
ECHO = [sys.executable, ROOT / "benchmarks" / "peers" / "echo.py"]
OFFICIAL = [PEER_PYTHON, ROOT / "benchmarks" / "peers" / "official.py"]

resource.setrlimit(resource.RLIMIT_NOFILE, (min(20_000, (most := resource.getrlimit(resource.RLIMIT_NOFILE)[1])), most))


@contextmanager
def serving(command):
    """Gives the server's `url`, the seconds until it was `ready`, and `cpu()` and `memory()` over all its processes."""
    began = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://127\S+", line)))
            build_opener(ProxyHandler({})).open(f"{url}/health", timeout=120).close()
            ready, parent = time.perf_counter() - began, psutil.Process(process.pid)

            def total(measure):
                return lambda: sum(map(measure, [parent, *parent.children()]))

            cpu, memory = total(lambda each: sum(each.cpu_times()[:2])), total(lambda each: each.memory_info().rss)
            yield SimpleNamespace(url=url, ready=ready, cpu=cpu, memory=memory)
        finally:
            process.terminate()
