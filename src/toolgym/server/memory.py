"""Keeps the pauses of the garbage collector and the allocator short, because each stops every session."""

import ctypes
import gc
import platform
import sys
import threading

from toolgym.core.pauses import Numerous, pause_while_freeing

MOST_SEEN = 20_000  # objects, which take a pass 10 to 20 ms
ALLOWED_GROWTH = 20_000_000  # blocks of memory, or about 1.5 GB
# The collector's thresholds. Steps leave it little to find; but while a thread builds, full passes must come early.
_SELDOM, _EARLY = (10_000, 10, 10), (1_000, 1, 1)
_CLEAR_LEAD = 4  # a full pass is every seventh, or later
_M_MXFAST = 1  # from glibc's malloc.h


class Freezer:
    """Freezes the large states that threads build, so that later passes skip them.

    A frozen object is freed like any other, unless it is part of a cycle. Requests that were under way may be, so
    everything is looked at again once memory has grown a great deal.
    """

    def __init__(self, allowed_growth: int = ALLOWED_GROWTH) -> None:
        self._allowed_growth, self._most_blocks = allowed_growth, sys.getallocatedblocks() + allowed_growth
        self._thawed = False
        self._lead = 0  # of threads over the event loop, in passes set off since the last full one

    def __call__(self, phase: str, info: dict[str, int]) -> None:
        """For `gc.callbacks`, which run in the thread whose allocations set the pass off."""
        if phase != "stop":
            return
        in_thread = threading.current_thread() is not threading.main_thread()
        gc.set_threshold(*(_EARLY if in_thread else _SELDOM))
        self._lead += 1 if in_thread else -1
        if info["generation"] < 2:
            return
        lead, self._lead = self._lead, 0
        if self._thawed:
            self._thawed, self._most_blocks = False, 2 * sys.getallocatedblocks() + self._allowed_growth
            gc.freeze()
        elif in_thread and _state_has_grown(lead):
            if sys.getallocatedblocks() > self._most_blocks:
                self._thawed = True
                gc.unfreeze()
            else:
                gc.freeze()


def _state_has_grown(lead: int) -> bool:
    """As against many requests being under way, whose objects the event loop makes, and which hold few records."""
    seen = gc.get_objects()
    if len(seen) <= MOST_SEEN:
        return False
    return lead >= _CLEAR_LEAD or sum(issubclass(type(each), Numerous) for each in seen) > MOST_SEEN // 2


def tune(*, acyclic: bool) -> None:
    """For the whole process, once all that it will always need is loaded."""
    pause_while_freeing()
    gc.freeze()
    gc.set_threshold(*_SELDOM)
    if acyclic:
        gc.callbacks.append(Freezer())
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        # It would set small blocks aside as they are freed, and later merge millions of them in one go.
        ctypes.CDLL(None).mallopt(_M_MXFAST, 0)
