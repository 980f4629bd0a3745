"""A cache for work on guest lists. Guests' copies share one tuple, and hashing it costs as much as the work."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, TypeVarTuple

Given = TypeVarTuple("Given")
T = TypeVar("T")
_MOST_ENTRIES = 32


def cached_by_identity(function: Callable[[*Given], T]) -> Callable[[*Given], T]:
    entries: dict[tuple[int, ...], tuple[T, object]] = {}

    @wraps(function)
    def cached(*given: *Given) -> T:
        key = tuple(map(id, given))
        entry = entries.get(key)
        if entry is None:
            if len(entries) >= _MOST_ENTRIES:
                entries.clear()
            entry = entries[key] = function(*given), given  # held, so that their ids aren't used again
        return entry[0]

    return cached
