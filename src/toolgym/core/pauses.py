"""Lets other threads run during work that Python would do in one go.

A thread gives up Python's lock only between bytecodes. So one sort, or the freeing of one large structure, stops every
session of a server for as long as it takes.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import islice
from typing import Any

PIECE = 8_192  # items; a few milliseconds' work
PAUSE_SECONDS = 0.005


class Numerous:
    """Base of what may be freed by the hundred thousand."""

    __slots__ = ()


def pause_while_freeing() -> None:
    """For a server alone: elsewhere a Ctrl-C is an exception, and one that is raised in a finalizer is lost."""
    Numerous.__del__ = lambda _: None  # type: ignore[attr-defined]


def pause() -> None:
    """For between long operations. A step needs the lock several times, and would wait for one of them each time."""
    time.sleep(PAUSE_SECONDS)


def free_in_thread(large: object) -> None:
    """A thread holds it until the caller is long done with it, so that an event loop isn't the one to free it."""
    timer = threading.Timer(1, lambda _: None, [large])
    timer.daemon = True
    timer.start()


def in_order(items: Iterable[Any]) -> Iterator[Any]:
    """As `sorted`."""
    remaining = iter(items)
    first = sorted(islice(remaining, PIECE))
    if len(first) < PIECE:
        return iter(first)
    return merged([first, *iter(lambda: sorted(islice(remaining, PIECE)), [])])


def merged(streams: Iterable[Iterable[Any]]) -> Iterator[Any]:
    """As `heapq.merge`, which frees all its streams in one go."""

    def marked(stream: Iterable[Any], _: Numerous) -> Iterator[Any]:
        yield from stream

    return merge(*(marked(stream, Numerous()) for stream in streams))
