"""Builds a puzzle around a plan that solves it, with no search. Time is in half hours, over days laid end to end.

The plan fills every half hour, and prices ensure that no plan has fewer moves. Free time costs nothing, and the place
that the plan gives a new meeting costs as many moves as it takes to empty it. A new meeting is kept from every cheaper
place, and an old one from every place that is cheaper than its own by more than one move. So the old meetings must give
up the price of all the new ones, and each move gives up one at most.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, cycle
from typing import NamedTuple

from toolgym.envs.office.skills.scheduling import levels
from toolgym.tasks.dice import Dice

DAY = 16  # half hours
PEOPLE = 7  # every office has that many whose first names are unique
PAGE = 40  # of events_list
_MOVE = 6  # the price of one, which divides evenly among the half hours of any meeting
_SHUT_BY_CHANCE = 0.05  # of the places that no price rules out, so that being shut out says little


@dataclass(eq=False)
class Meeting:
    length: int
    is_fixed: bool = False
    home: int | None = None  # where it starts now. A new one has none
    planned: int = 0
    kept_open: list[int] = field(default_factory=list)  # starts that nothing may rule out
    window: set[int] = field(default_factory=set)  # the half hours that it may use
    guests: tuple[int, ...] = ()
    after: "Meeting | None" = None

    def span(self, start: int) -> range:
        return range(start, start + self.length)

    def stretches(self) -> list[range]:
        """Returns the parts of its window that are long enough for it."""
        return [run for run in runs(self.window) if len(run) >= self.length]


class _Place(NamedTuple):
    rank: float  # places are laid out in this order
    length: int
    holder: Meeting | None
    planned: Meeting
    price: int = 0  # in moves
    also_suits: Sequence[Meeting] = ()


def moves_allowed(level: int, size: int) -> int:
    return size // 2 if level >= levels.MOVES else 0


class Puzzle:
    def __init__(self, dice: Dice, level: int, size: int) -> None:
        self._dice, self._level = dice, level
        self._slack = min(4 + (level - 1) // 2 * 2 + max(0, level - 7), 20)  # by how much a window is too long
        self._longest_chain = 1 + sum(level >= first for first in levels.LONGER_CHAINS)
        self._forced: list[Meeting] = []
        self._tempted: Meeting | None = None
        self._prices: dict[int, int] = {}  # of each half hour that no fixed meeting has
        self.meetings: list[Meeting] = []
        self.busy: list[set[int]] = [set() for _ in range(PEOPLE)]  # with the guests' own events
        self._lay_out(self._places(size))
        self._invite()
        self._shut_places()

    def _places(self, size: int) -> list[_Place]:
        has_trap, moves = self._level >= levels.BUSY_GUESTS, moves_allowed(self._level, size)
        pairs = size // 8 if self._level >= levels.ORDER else 0
        depths: list[int] = []
        while left := moves - has_trap - sum(depths):
            depths.append(self._dice.between(1, min(left, self._longest_chain)))
        depths += [0] * (size - 2 * has_trap - 2 * pairs - len(depths))
        groups = [
            *map(self._chain, depths),
            *(self._ordered_pair() for _ in range(pairs)),
            *(self._bystander(is_fixed=False) for _ in range(moves - has_trap)),
            *(self._bystander(is_fixed=True) for _ in range(max(2, size // 2))),
        ]
        places: list[_Place] = []
        for group in self._dice.shuffled(groups):
            places += [place._replace(rank=place.rank + len(places)) for place in group]
        if has_trap:
            held = sorted(place.rank for place in places if place.holder)
            first = held[PAGE] if self._level >= levels.PAGES else -self._slack / 2
            places += self._trap(first + self._dice.fraction() * (len(places) - first))
        return sorted(places, key=lambda place: place.rank)

    def _chain(self, depth: int) -> list[_Place]:
        """Returns a new meeting's place, and those of the meetings that push one another out of its way."""
        length, rank, places = self._length(), self._stride(), []
        is_longer = self._level >= levels.MIXED_LENGTHS and depth > 0 and length < 3 and self._dice.fraction() < 0.3
        newcomer = Meeting(length + is_longer)
        for price in range(depth, 0, -1):
            places.append(_Place(rank, newcomer.length, holder := Meeting(length), newcomer, price))
            newcomer, rank = holder, rank + self._stride()
        return [*places, _Place(rank, length, None, newcomer)]

    def _ordered_pair(self) -> list[_Place]:
        """Returns the places of two new meetings, which only their order keeps from swapping."""
        length = self._length()
        first, second = Meeting(length), Meeting(length)
        second.after = first
        return [
            _Place(0, length, None, first, 0, [second]),
            _Place(abs(self._stride()), length, None, second, 0, [first]),
        ]

    def _bystander(self, is_fixed: bool) -> list[_Place]:
        meeting = Meeting(self._length(), is_fixed)
        return [_Place(self._stride(), meeting.length, meeting, meeting, self._dice.between(1, self._longest_chain))]

    def _trap(self, rank: float) -> list[_Place]:
        """Returns a gap that is one new meeting's earliest place, and the only refuge of a meeting that must move.

        That new meeting could also take a bystander's place, for one move too many.
        """
        length = self._length()
        newcomer, pushed, tempted, bystander = (Meeting(length) for _ in range(4))
        self._forced, self._tempted = [newcomer, pushed], tempted
        anywhere, *ranks = (rank + abs(self._stride()) for _ in range(4))
        ranks.remove(gap := min(ranks))
        return [
            _Place(anywhere, length, pushed, newcomer, 1),
            _Place(gap, length, None, pushed, 0, [tempted]),
            _Place(ranks[0], length, None, tempted, 0, [bystander]),
            _Place(ranks[1], length, bystander, bystander, 1, [tempted]),
        ]

    def _length(self) -> int:
        return self._dice.pick((1, 1, 1, 2, 2, 2, 3)) if self._level >= levels.MIXED_LENGTHS else 2

    def _stride(self) -> float:
        """Returns a distance, in places, that a window can span."""
        return (self._dice.fraction() - 0.5) * self._slack

    def _lay_out(self, places: Sequence[_Place]) -> None:
        start = opening = 2 * self._dice.between(0, max(0, DAY // 2 - len(places)))
        for place in places:
            if (left := DAY - start % DAY) < place.length:
                self.meetings.append(Meeting(left, is_fixed=True, home=start))
                start += left
            self._fill(place, start)
            start += place.length
        ranks = [place.rank for place in places]
        for place in places:
            if not (meeting := place.planned).is_fixed:
                reached = list(meeting.kept_open)
                if meeting is place.holder:  # its window must look like that of a meeting which the plan moves
                    aim = min(bisect_left(ranks, place.rank + self._stride()), len(places) - 1)
                    reached.append(min(places[aim].planned.planned, start - meeting.length))
                meeting.window = self._window(meeting.length, reached, range(opening, start))

    def _fill(self, place: _Place, start: int) -> None:
        self.meetings.append(place.planned)
        place.planned.planned = start
        for meeting in (place.planned, *place.also_suits):
            meeting.kept_open.append(start)
        if not place.planned.is_fixed:
            self._prices |= dict.fromkeys(range(start, start + place.length), 0)
        if holder := place.holder:
            holder.home = start + self._dice.between(0, place.length - holder.length)
            holder.kept_open.append(holder.home)
            if not holder.is_fixed:
                self._prices |= dict.fromkeys(holder.span(holder.home), place.price * _MOVE // holder.length)

    def _window(self, length: int, starts: Sequence[int], everything: range) -> set[int]:
        low, high = min(starts), max(starts) + length
        width = min(max(high - low, length + self._slack), len(everything))
        step = 1 if self._level >= levels.MIXED_LENGTHS else 2
        first = self._dice.pick(range(max(everything.start, high - width), min(low, everything.stop - width) + 1, step))
        return set(range(first, first + width))

    def _invite(self) -> None:
        """Deals the guests round in order of time, so that they tell nearby new meetings apart whatever the titles."""
        parties = list(combinations(range(PEOPLE), 2 if self._level >= levels.MOVES else 1))
        dealt = cycle(self._dice.shuffled(parties))
        for meeting in self.meetings:
            if not meeting.is_fixed:
                meeting.guests = next(dealt) if meeting.home is None else self._dice.pick(parties)

    def _shut_places(self) -> None:
        loose = self._dice.shuffled([meeting for meeting in self.meetings if not meeting.is_fixed])
        kept = {each: {half for start in each.kept_open for half in each.span(start)} for each in loose}
        needed = {(guest, half) for each in loose for guest in each.guests for half in kept[each]}
        for meeting in loose:
            for start in sorted(meeting.window):
                halves = [half for half in meeting.span(start) if half not in kept[meeting]]
                if not (halves and self._is_open(meeting, start) and self._must_be_shut(meeting, start)):
                    continue
                ways = [(guest, half) for guest in meeting.guests for half in halves if (guest, half) not in needed]
                if ways and self._level >= levels.BUSY_GUESTS:
                    guest, half = self._dice.pick(ways)
                    self.busy[guest] |= {each for each in (half, half + 1) if (guest, each) not in needed}
                else:
                    meeting.window -= {half for half in halves if not self._prices[half]} or {halves[-1]}

    def _is_open(self, meeting: Meeting, start: int) -> bool:
        span = meeting.span(start)
        if start % DAY + meeting.length > DAY or not all(
            half in meeting.window and half in self._prices for half in span
        ):
            return False
        return all(self.busy[guest].isdisjoint(span) for guest in meeting.guests)

    def _must_be_shut(self, meeting: Meeting, start: int) -> bool:
        if meeting in self._forced or (meeting is self._tempted and start < min(meeting.kept_open)):
            return True
        if self._level >= levels.BUSY_GUESTS and self._dice.fraction() < _SHUT_BY_CHANCE:
            return True
        if meeting.home is None:
            return self._price(meeting, start) < self._price(meeting, meeting.planned)
        return self._price(meeting, start) < self._price(meeting, meeting.home) - _MOVE

    def _price(self, meeting: Meeting, start: int) -> int:
        return sum(self._prices[half] for half in meeting.span(start))


def runs(halves: set[int]) -> list[range]:
    """Splits half hours into the stretches that they form within each day."""
    found: list[range] = []
    for half in sorted(halves):
        first = found.pop().start if found and found[-1].stop == half and half % DAY else half
        found.append(range(first, half + 1))
    return found
