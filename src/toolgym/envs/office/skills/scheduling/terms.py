"""Holds what a task says of each meeting, and checks an ending against all that it says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.grading.facts import record_of
from toolgym.envs.calendar.grading.wording import Wording
from toolgym.envs.calendar.rules.access import blocks_time
from toolgym.envs.calendar.rules.occurrences import Window, occurrences
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.mail.state.letter import spaced_words
from toolgym.grading.facts import Fact
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Failure, Kind

_MOST_CLASHES = 5  # that a grade lists


class Terms(NamedTuple):
    title: str
    minutes: int
    guests: Sequence[Employee]
    times: Sequence[tuple[int, int]]  # it must lie within one of these
    is_new: bool
    after: str | None = None  # the title of a new meeting that must be over first

    @property
    def name(self) -> str:
        """Returns the made-up word that its title begins with, and that no other title has."""
        return self.title.split()[0]

    def is_named_in(self, title: str) -> bool:
        name = self.name.lower()
        return name in title.lower() and f" {name} " in spaced_words(title)  # the first test is there for speed

    def allows(self, start: object) -> bool:
        return isinstance(start, int) and any(low <= start <= high - self.minutes * MINUTE for low, high in self.times)


def nobody_is_double_booked(ending: Ending) -> Iterator[Failure]:
    """Looks at the end alone, so meetings may overlap on the way there."""
    clashes: dict[frozenset[str], tuple[str, Fact, str | None]] = {}
    for fact in _timed_events(ending):
        fields: Any = fact.fields
        window = Window("UTC", fields["start"], fields["start"] + round(fields["minutes"] * MINUTE))
        for holder in (fields["calendar"], *sorted(fields["guests"])):
            for _, _, other in occurrences(ending.state["calendar"].events(holder), window, _is_single_and_busy):
                if other.id != record_of(fact):
                    clashes.setdefault(frozenset((other.id, record_of(fact))), (holder, fact, other.summary))
        if len(clashes) >= _MOST_CLASHES:
            break
    for holder, fact, title in list(clashes.values())[:_MOST_CLASHES]:
        wording = Wording(ending.start.state["calendar"], ending.start.user)
        found = f"{wording.fact(fact).label} overlapping '{title}'"
        yield Failure(Kind.WRONG_TIME, f"no clash for {wording.address(holder)}", found)


@dataclass(frozen=True)
class MovesAtMost:
    most: int

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        homes = {fact.source: fact.fields["start"] for fact in ending.diff.removed if fact.kind == "event"}
        starts = ((fact.source, fact.fields["start"]) for fact in _timed_events(ending))
        if (moved := sum(homes.get(source, start) != start for source, start in starts)) > self.most:
            yield Failure(
                Kind.COLLATERAL_DAMAGE, f"at most {self.most} of the existing meetings moved", f"{moved} moved"
            )


@dataclass(frozen=True)
class InOrder:
    pairs: Sequence[tuple[Terms, Terms]]

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        old = {fact.source for fact in ending.diff.removed}
        booked: list[Any] = [fact.fields for fact in _timed_events(ending) if fact.source not in old]

        def starts_of(terms: Terms) -> list[int]:
            guests = {guest.email for guest in terms.guests}
            fitting = (each for each in booked if guests <= each["guests"] and terms.allows(each["start"]))
            return [each["start"] for each in fitting if terms.is_named_in(each["title"])]

        for first, second in self.pairs:
            if any(
                later < earlier + first.minutes * MINUTE for earlier in starts_of(first) for later in starts_of(second)
            ):
                yield Failure(
                    Kind.WRONG_TIME, f"'{first.title}' over before '{second.title}' starts", "it not yet over"
                )


def _is_single_and_busy(event: Event) -> bool:
    return not event.recurrence and blocks_time(event)  # the goals fail any series, which may be costly to expand


def _timed_events(ending: Ending) -> list[Fact]:
    """Returns the events that were booked or changed. The goals fail any that lasts all day."""
    return [fact for fact in ending.diff.added if fact.kind == "event" and isinstance(fact.fields["start"], int)]
