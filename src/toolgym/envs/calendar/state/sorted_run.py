"""An immutable sorted sequence. An update copies one short chunk and the list of chunks, and shares the rest."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

Entry = tuple[Any, ...]
_CHUNK = 64


class SortedRun:
    """Entries are tuples whose leading items, the key, are unique; later items are never compared."""

    __slots__ = ("_chunks", "_lasts")

    def __init__(self, chunks: list[list[Entry]], lasts: list[Entry]) -> None:
        self._chunks, self._lasts = chunks, lasts

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "SortedRun":
        ordered = sorted(entries)
        chunks = [ordered[index : index + _CHUNK] for index in range(0, len(ordered), _CHUNK)]
        return cls(chunks, [chunk[-1] for chunk in chunks])

    def between(self, low: Entry, high: Entry) -> Iterator[Entry]:
        for index in range(bisect_left(self._lasts, low), len(self._chunks)):
            chunk = self._chunks[index]
            stop = bisect_left(chunk, high)
            yield from chunk[bisect_left(chunk, low) : stop]
            if stop < len(chunk):
                return

    def splice(self, key: Entry, entry: Entry | None) -> "SortedRun":
        """With the entry under `key` added or replaced, or for None removed."""
        chunks, lasts = self._chunks.copy(), self._lasts.copy()
        index = max(0, min(bisect_left(lasts, key), len(chunks) - 1))
        chunk = chunks[index].copy() if chunks else []
        at = bisect_left(chunk, key)
        present = at < len(chunk) and chunk[at][: len(key)] == key
        chunk[at : at + present] = [entry] if entry else []
        pieces = [chunk[:_CHUNK], chunk[_CHUNK:]] if len(chunk) > 2 * _CHUNK else [chunk] if chunk else []
        chunks[index : index + 1] = pieces
        lasts[index : index + 1] = [piece[-1] for piece in pieces]
        return SortedRun(chunks, lasts)
