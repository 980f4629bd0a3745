"""Runs the real command, and finds the programs and files that some tests need."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
OUTSIDE_DATA = ROOT.parent / "shared" / "data"
TOOLGYM = [sys.executable, "-m", "toolgym"]
STAND_IN = [sys.executable, "-I", "-S", str(ROOT / "tests" / "support" / "stand_in.py")]
# A shell, its child, and an orphan in a session of its own, as a daemon is.
FAMILY = "echo $$ > pids; sleep 300 & echo $! >> pids; (setsid sleep 300 & echo $! >> pids)"
# Chromium calls its maker's services even with background networking off, so it may resolve no name either.
OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def clean_environment(**variables):
    """With no real key or endpoint, so that no test can reach a hosted model."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not re.search(r"_API_KEY$|_BASE_URL$|^TOOLGYM_|^OPENENV_|^PYTEST_", name)
    }
    return kept | {"COLUMNS": "120", "PYTHONPATH": str(ROOT)} | variables


def read_at_start(environment):
    """The variables that Python reads only as it starts, so that a fork could not obey them."""
    return {name: value for name, value in environment.items() if re.match("PYTHON|LC_|LANG|TZ|HOME", name)}


@cache
def warm_process(package, turn):
    """Starts `warm.py`, which ends when this process does. Returns it, with its address."""
    command = [sys.executable, "-m", "tests.support.warm", package]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(command, cwd=ROOT, env=USUAL_ENVIRONMENT, text=True, **pipes)
    address = process.stdout.readline().strip()
    assert address, process.stderr.read()
    return process, address


USUAL_ENVIRONMENT = clean_environment()
# Two for toolgym, so that a run and its replay have different hash seeds.
TURNS = {"toolgym": cycle(range(2)), "distributed": cycle(range(1))}


def warm_python(package="toolgym", descriptor="-"):
    """Returns a command that takes `-m MODULE` or a script as Python does, and runs it in a fork of a warm process."""
    return [*STAND_IN, warm_process(package, next(TURNS[package]))[1], str(descriptor)]


def warm_package(command, environment):
    """Names the package whose warm process can run this command, if there is one."""
    if os.environ.get("NO_WARM_FORKS"):  # for a few tests, a warm process costs more than it saves
        return None
    if command[:2] == [sys.executable, "-m"] and read_at_start(environment) == read_at_start(USUAL_ENVIRONMENT):
        return next((package for package in TURNS if command[2].partition(".")[0] == package), None)
    return None


def cli(*arguments, cwd=None, status=0, stdin=None, fresh=False, **variables):
    """Runs the command in a fork of a warm process. With `fresh`, for tests of its start, Python starts anew."""
    command, environment = [*TOOLGYM, *map(str, arguments)], clean_environment(**variables)
    if not fresh and warm_package(command, environment):
        command[:1] = warm_python()
    done = subprocess.run(command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr + done.stdout
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run_program(command, data=None, cwd=None, **variables):
    """What it prints, given `data` as JSON."""
    options = {"cwd": cwd, "env": clean_environment(**variables), "capture_output": True, "text": True, "timeout": 600}
    done = subprocess.run(list(map(str, command)), input=json.dumps(data), **options)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def refusal(*arguments, **options):
    """The one line that bad input gets."""
    [line] = cli(*arguments, status=2, **options).stderr.splitlines()
    return line


class Fork:
    """Acts as the `Popen` of a command that runs in a fork of a warm process. Signals go to the fork itself."""

    def __init__(self, package, arguments, **options):
        ours, theirs = os.pipe()
        with os.fdopen(ours) as told:
            self.stand_in = subprocess.Popen([*warm_python(package, theirs), *arguments], pass_fds=[theirs], **options)
            os.close(theirs)
            self.pid = int(told.readline())

    def __getattr__(self, name):
        return getattr(self.stand_in, name)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stand_in.__exit__(*error)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@contextmanager
def started(command, cwd=None, fresh=False, **variables):
    """Starts a program, and stops it afterwards. Unless `fresh`, toolgym and Dask run in forks of warm processes."""
    command, environment = list(map(str, command)), clean_environment(**variables)
    options = {"cwd": cwd, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    package = None if fresh else warm_package(command, environment)
    with Fork(package, command[1:], **options) if package else subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


@contextmanager
def run_server(*arguments, **variables):
    with started([*TOOLGYM, "serve", "--port", "0", *arguments], **variables) as process:
        said = ""
        while not (found := re.search(r"http://\S+", said)):
            line = process.stderr.readline()
            assert line, said
            said += line
        yield SimpleNamespace(url=found[0], process=process, said=said)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def family_in(folder):
    """The ids of the processes that FAMILY started there."""
    pids = folder / "pids"
    wait_until(lambda: pids.exists() and pids.read_text().count("\n") == 3, 120)
    return pids.read_text().split()


def shared_data(name):
    path = OUTSIDE_DATA / name
    if not path.exists():
        pytest.skip(f"the outside test data {name} is not beside the checkout")
    return path


def peer(name, program="python"):
    """A program from an environment of its own, which `make peers` builds."""
    path = Path(os.environ.get("PEERS", ROOT / ".venv-peers")) / name / "bin" / program
    if not path.exists():
        pytest.skip(f"the peer environment '{name}' is missing; run `make peers`")
    return path


def chromium(whole=False):
    """Finds Chromium. Its headless shell takes half the time, and so comes first unless the `whole` one is wanted."""
    names = ["chromium", "chromium-browser", "google-chrome"]
    names = names if whole else ["chromium-headless-shell", *names]
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM")


@contextmanager
def launched_chromium():
    """Gives Playwright's browser. While it is open, this thread cannot call `asyncio.run`."""
    from playwright.sync_api import sync_playwright

    executable = chromium()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)
        yield browser
        browser.close()


def loopback_only(command):
    """Returns the command as it runs in a network namespace of its own, with no way to an outside address."""
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("A network namespace needs unshare and ip, from util-linux and iproute2.")
    return ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *map(str, command)]
