"""Lays one state's events out as blocks in a week's columns, as the user may see them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from toolgym.envs.calendar.grading.facts import calendar_of, record_of
from toolgym.envs.calendar.grading.wording import Wording
from toolgym.envs.calendar.rules.access import Access, find_calendar
from toolgym.envs.calendar.rules.occurrences import Window, occurrences
from toolgym.envs.calendar.state.records import WRITER
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.english import clock_time, short_date
from toolgym.envs.calendar.time.zones import DAY, MINUTE, WEEK, from_wall, instant_of, wall_of
from toolgym.envs.calendar.view.changes import Pair, monday_of, wall_time
from toolgym.errors import clip
from toolgym.grading.facts import Fact, show

_MOST_BLOCKS = 150

Marks = dict[str, Pair | None]  # by event id: its change, or None for an event that was only asked about


@dataclass(frozen=True)
class Side:
    """Holds the state before, or the state after."""

    world: World
    user: str
    calendars: Mapping[str, bool]  # whether to draw all of its events, or only the marked ones
    marks: Marks
    wording: Wording
    is_before: bool

    def blocks(self, monday: int) -> tuple[list[dict[str, Any]], int]:
        """Returns the week's blocks with the marked ones first, and the number that there was no room for."""
        zone = self.wording.zone
        window = Window(zone, instant_of(monday, zone), instant_of(monday + WEEK, zone))
        blocks: dict[tuple[str, int], dict[str, Any]] = {}
        for name, whole in self.calendars.items():
            if (access := access_to(self.world, self.user, name)) is None:
                continue
            group = "Own calendar" if name == self.user else self.world.person(name).name or name
            for begins, _, event in occurrences(self.world.events(name), window, lambda event: not event.cancelled):
                if not (whole or event.id in self.marks):
                    continue
                seen = access.see(event)
                block = {"label": clip(seen.summary or "Busy"), "group": group} | self._mark(event.id)
                for piece in pieces(wall_of(begins, zone), wall_of(event.end.instant(zone), zone), monday):
                    key = event.id, piece["column"]
                    if key not in blocks or (event.is_organizers and not seen.masked):  # copies are drawn once
                        blocks[key] = piece | block
        ordered = sorted(blocks.values(), key=lambda block: (not block["changed"], "asked" not in block))
        return ordered[:_MOST_BLOCKS], len(ordered[_MOST_BLOCKS:])

    def _mark(self, event_id: str) -> dict[str, Any]:
        if event_id not in self.marks:
            return {"changed": False}
        pair = self.marks[event_id]
        if pair is None:
            return {"changed": False, "asked": True}
        if pair.verb == "moved" and pair.old and pair.new:
            return {"changed": True, "change": pair.verb} | self._move(pair.old, pair.new)
        return {"changed": True, "change": pair.verb}

    def _move(self, old: Fact, new: Fact) -> dict[str, Any]:
        if not self.is_before:
            return {"note": f"from {self._place(old, new)}"}
        mondays = {monday_of(wall_time(fact.fields["start"], self.wording.zone)) for fact in (old, new)}
        return {"note": f"to {self._place(new, old)}", "leaves": len(mondays) > 1}

    def _place(self, there: Fact, here: Fact) -> str:
        """Says briefly where a move's other end is, which may be in another week."""
        start = there.fields["start"]
        if start == here.fields["start"]:
            return show(self.wording.value("calendar", there.fields["calendar"]))
        moment, own = (from_wall(wall_time(fact.fields["start"], self.wording.zone)) for fact in (there, here))
        day = short_date(moment).removesuffix(f" {own.year}")
        if isinstance(start, str):
            return day
        return clock_time(moment) if moment.date() == own.date() else f"{day} {clock_time(moment)}"


def pieces(begins: int, ends: int, monday: int) -> Iterator[dict[str, Any]]:
    """Cuts a span of wall time into its days within a week."""
    first, last = begins - monday, max(ends, begins) - monday  # it can end earlier, when the clocks go back
    for day in range(max(first // DAY, 0), min(max(last - 1, first) // DAY, 6) + 1):
        yield {"column": day, "from": max(first - day * DAY, 0) // MINUTE, "to": min(last - day * DAY, DAY) // MINUTE}


def access_to(world: World, user: str, calendar_id: str) -> Access | None:
    return find_calendar(world, world.users[user], calendar_id, frozenset({"calendar"}), writing=False)


def can_read(world: World, user: str, fact: Fact) -> bool:
    """Says whether the user can read an event, on its own calendar or as its guest."""
    access = access_to(world, user, calendar_of(fact))
    if access and access.role >= WRITER:
        return True
    event = world.events(calendar_of(fact)).find(record_of(fact))
    return bool(access and event and not access.see(event).masked) or bool(world.events(user).find(record_of(fact)))
