"""Pairs each old fact with its new self, so that a moved event reads as one change and not as two."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from toolgym.envs.calendar.grading.facts import record_of
from toolgym.envs.calendar.time.rfc3339 import parse_date
from toolgym.envs.calendar.time.zones import DAY, WEEK, wall_of
from toolgym.grading.facts import Diff, Fact


@dataclass(frozen=True, slots=True)
class Pair:
    old: Fact | None
    new: Fact | None

    @property
    def fact(self) -> Fact:
        fact = self.old or self.new
        assert fact is not None
        return fact

    def differences(self) -> list[str]:
        if self.old is None or self.new is None:
            return []
        return [name for name, value in self.old.fields.items() if self.new.fields[name] != value]

    @property
    def verb(self) -> str:
        if self.old is None or self.new is None:
            return "removed" if self.old else "added"
        return "moved" if {"start", "calendar"} & set(self.differences()) else "changed"


def pairs_of(diff: Diff, zone: str) -> list[Pair]:
    def record(fact: Fact) -> Hashable:
        return fact.kind, record_of(fact) if fact.kind == "event" else fact.source

    def session(fact: Fact) -> Hashable:
        """A series that is given another time gives its instances other ids."""
        if fact.kind == "event" and series_of(fact) != record_of(fact):
            return fact.fields["title"], monday_of(wall_time(fact.fields["start"], zone))
        return record(fact)

    pairs: list[Pair] = []
    for key in (record, session):
        diff = _pair_off(diff, key, pairs)
    return [*pairs, *(Pair(old, None) for old in diff.removed), *(Pair(None, new) for new in diff.added)]


def _pair_off(diff: Diff, key: Callable[[Fact], Hashable], pairs: list[Pair]) -> Diff:
    """Adds to `pairs`, and returns the facts that found no partner."""
    waiting: dict[Hashable, deque[Fact]] = defaultdict(deque)
    for new in diff.added:
        waiting[key(new)].append(new)
    alone = []
    for old in diff.removed:
        if partners := waiting.get(key(old)):
            pairs.append(Pair(old, partners.popleft()))
        else:
            alone.append(old)
    return Diff(alone, [new for rest in waiting.values() for new in rest])


def series_of(fact: Fact) -> str:
    """Returns the id of an instance's series, or of the event itself."""
    return record_of(fact).rpartition("_")[0] or record_of(fact)


def wall_time(start: Any, zone: str) -> int:
    """Returns a fact's start, an instant or a date, as the user's clock shows it."""
    return parse_date(start) if isinstance(start, str) else wall_of(start, zone)


def monday_of(wall: int) -> int:
    return wall - (wall + 3 * DAY) % WEEK
