"""Runs a property on seeded cases, each under a cap on CPU time and memory.

FUZZ_SCALE multiplies the number of cases, and FUZZ_SEED chooses them. A case depends on its seed and number alone.
"""

import os
import random
import resource
import signal
import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest

SCALE = float(os.environ.get("FUZZ_SCALE", "1"))
SEED = os.environ.get("FUZZ_SEED", "0")
HANG_SECONDS = 20  # of CPU, so that a busy machine raises no false alarm
MORE_MEMORY = 1 << 30
_MOST_FAULTS = 12


class Hang(BaseException):
    """Not an Exception, so that the product's own catch-alls cannot swallow it."""


def fuzz(holds, count):
    """Calls `holds(rng)` for each case, and fails with one case for each line that raised."""
    faults = {}
    with memory_cap(os.getpid()):
        for number in range(max(1, round(count * SCALE))):
            try:
                with _time_cap():
                    holds(random.Random(f"{SEED}/{number}"))
            except (Exception, Hang) as error:
                frames = traceback.extract_tb(error.__traceback__)
                told = [*traceback.format_list(frames[-6:]), *traceback.format_exception_only(error)]
                report = "".join(ascii(line)[1:-1].replace("\\n", "\n")[:3000] for line in told)
                faults.setdefault(frames[-1][:2], f"Case {number}:\n{report}")
                if len(faults) == _MOST_FAULTS:
                    break
    if faults:
        pytest.fail(f"With FUZZ_SEED={SEED} FUZZ_SCALE={SCALE:g}\n\n" + "\n".join(faults.values()), pytrace=False)


@contextmanager
def about(*given):
    """Names the input in the report of whatever is raised."""
    try:
        yield
    except BaseException as error:
        error.add_note(f"Given: {given!r}")
        raise


@contextmanager
def memory_cap(pid):
    """Only Linux says what a process holds, and enforces the limit."""
    statm = Path(f"/proc/{pid}/statm")
    if not statm.exists():
        yield
        return
    held = int(statm.read_text().split()[5]) * resource.getpagesize()
    before = resource.prlimit(pid, resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (held + MORE_MEMORY, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_DATA, before)


@contextmanager
def _time_cap():
    def stop(*_):
        raise Hang(f"A case took more than {HANG_SECONDS} s of CPU.")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
