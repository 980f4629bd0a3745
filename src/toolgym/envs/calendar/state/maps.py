"""Persistent maps of any size. rpds builds or frees a map in one go, which for a large one stops every thread."""

from __future__ import annotations  # rpds types take no subscripts at run time

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct
from rpds import HashTrieMap

from toolgym.core.pauses import Numerous

K = TypeVar("K")
V = TypeVar("V")
MOST_UNSHARDED = 16_000
_SHARDS = 32

Map: TypeAlias = "HashTrieMap[K, V] | ShardedMap[K, V]"


def map_of(entries: Mapping[K, V]) -> Map[K, V]:
    if len(entries) <= MOST_UNSHARDED:
        return HashTrieMap(entries)
    parts: list[dict[K, V]] = [{} for _ in range(_SHARDS)]
    for key, value in entries.items():
        parts[hash(key) % _SHARDS][key] = value
    return ShardedMap([_Shard(HashTrieMap(part)) for part in parts])


class _Shard(Struct, Numerous, frozen=True):
    entries: HashTrieMap[Any, Any]


class ShardedMap(Mapping[K, V]):
    """Does as a HashTrieMap does, more slowly, but a shard at a time."""

    __slots__ = ("_shards",)

    def __init__(self, shards: list[_Shard]) -> None:
        self._shards = shards

    def __getitem__(self, key: K) -> V:
        value: V = self._shards[hash(key) % _SHARDS].entries[key]
        return value

    def __iter__(self) -> Iterator[K]:
        return (key for shard in self._shards for key in shard.entries)

    def __len__(self) -> int:
        return sum(len(shard.entries) for shard in self._shards)

    def __reduce__(self) -> tuple[Any, ...]:
        return map_of, (dict(self),)  # another process hashes the keys differently

    def insert(self, key: K, value: V) -> ShardedMap[K, V]:
        shards, index = self._shards.copy(), hash(key) % _SHARDS
        shards[index] = _Shard(shards[index].entries.insert(key, value))
        return ShardedMap(shards)

    def discard(self, key: K) -> ShardedMap[K, V]:
        shards, index = self._shards.copy(), hash(key) % _SHARDS
        shards[index] = _Shard(shards[index].entries.discard(key))
        return ShardedMap(shards)
