"""Chooses the weeks and calendars that matter, and gives them as plain data for a page to draw."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from toolgym.envs.calendar.grading.facts import calendar_of, record_of, world_diff
from toolgym.envs.calendar.grading.wording import Wording
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.english import DAY_NAMES, MONTH_NAMES
from toolgym.envs.calendar.time.zones import DAY, MINUTE, from_wall, wall_of
from toolgym.envs.calendar.view import mentions
from toolgym.envs.calendar.view.blocks import Marks, Side, access_to, can_read, pieces
from toolgym.envs.calendar.view.changes import Pair, monday_of, pairs_of, series_of, wall_time
from toolgym.envs.calendar.view.details import change_panels, mail_panels
from toolgym.errors import clip
from toolgym.grading.facts import Fact, show
from toolgym.grading.goals import Edit
from toolgym.grading.panels import MOST_PANELS
from toolgym.grading.trajectory import Start

_MOST_WEEKS = 8
_MOST_WEEKS_OF_A_SERIES = 2
_MOST_NAMED_CALENDARS = 4

Fields = Mapping[str, Any]


def week_view(start: Start, state: World, request: str = "", edits: Sequence[Edit] = ()) -> dict[str, Any]:
    """Returns the view. The week that matters most lies at its top level, and the rest under `other_weeks`."""
    return _View(start, state, request, edits).data()


class _View:
    def __init__(self, start: Start, state: World, request: str, edits: Sequence[Edit]) -> None:
        self.before: World = start.state
        self.after, self.user, self.now, self.request = state, start.user, start.now, request
        self.wording = Wording(self.before, self.user)
        self.zone = self.wording.zone
        self.this_week = monday_of(wall_of(start.now, self.zone))
        pairs = pairs_of(world_diff(self.before, state), self.zone)
        self.pairs = list(filter(self._is_visible, pairs))
        self.unseen = len(pairs) - len(self.pairs)
        self.events = [pair for pair in self.pairs if _is_placed(pair.fact)]
        self.edits = [edit for edit in edits if edit.kind == "event"]
        self.calendars = self._calendars()
        self.wishes = list(self._unmet_wishes())

    def data(self) -> dict[str, Any]:
        changed, all_changed = self._weeks_of(
            ((side, series_of(fact)), fact.fields)
            for pair in self.events
            for side, fact in (("new", pair.new), ("old", pair.old))
            if fact
        )
        asked = self._asked_weeks()
        mondays = list(dict.fromkeys([*changed, *asked]))[:_MOST_WEEKS] or [self.this_week]
        mondays.sort(key=lambda monday: (monday not in all_changed, monday < self.this_week, monday))
        sides = self._sides()
        first, *others = (self._week(monday, *sides, monday in all_changed or monday in asked) for monday in mondays)
        panels = [*change_panels(self.pairs, self.wording), *mail_panels(self.before, self.after, self.user)]
        return first | {
            "other_weeks": others,
            "more_weeks": len(all_changed.difference(mondays)),
            "details": [panel.data() for panel in panels[:MOST_PANELS]],
            "more_details": len(panels[MOST_PANELS:]) + self.unseen,
        }

    def _is_visible(self, pair: Pair) -> bool:
        """Others act too, and the view tells the user no more of their events than the tools would."""
        sides = ((self.before, pair.old), (self.after, pair.new))
        return pair.fact.kind != "event" or any(can_read(world, self.user, fact) for world, fact in sides if fact)

    def _unmet_wishes(self) -> Iterator[Fields]:
        """Gives each event that was asked for at a new time, where nothing has come."""
        filled = {pair.new.fields["start"] for pair in self.events if pair.new}
        for edit in self.edits:
            if edit.wanted is None or not _has_time(edit.wanted) or edit.wanted["start"] in filled:
                continue
            if edit.old is None or edit.old.fields["start"] != edit.wanted["start"]:
                yield edit.wanted

    def _calendars(self) -> dict[str, bool]:
        facts = [fact for pair in self.events for fact in (pair.new, pair.old) if fact]
        facts += [edit.old for edit in self.edits if edit.old]
        names = [*map(calendar_of, facts), *(edit.wanted["calendar"] for edit in self.edits if edit.wanted)]
        named = list(mentions.named_calendars(self.request, self.before)) if self.request else []
        # A colleague's other events would crowd out a change, unless the request is about nothing but them.
        people = self.before.users
        subjects = [name for name in named if name not in people] or ([] if names else named)
        calendars = {self.user: True} | {name: name not in people for name in names if name != self.user}
        calendars |= dict.fromkeys(subjects[:_MOST_NAMED_CALENDARS], True)
        return {name: whole for name, whole in calendars.items() if isinstance(name, str)}

    def _weeks_of(self, events: Iterable[tuple[Hashable, Fields]]) -> tuple[list[int], set[int]]:
        """Returns the weeks to draw, which are the next few of each series, and then all the weeks."""
        by_series: dict[Hashable, set[int]] = defaultdict(set)
        for series, fields in events:
            begins, ends = self._span(fields)
            by_series[series] |= {monday_of(begins), monday_of(max(begins, ends - 1))}
        drawn = [
            monday
            for mondays in by_series.values()
            for monday in sorted(mondays, key=self._nearness)[:_MOST_WEEKS_OF_A_SERIES]
        ]
        return drawn, set().union(*by_series.values())

    def _nearness(self, monday: int) -> tuple[bool, int]:
        return monday < self.this_week, abs(monday - self.this_week)

    def _span(self, fields: Fields) -> tuple[int, int]:
        begins = wall_time(fields["start"], self.zone)
        length = int(fields["minutes"] * MINUTE) if isinstance(fields.get("minutes"), int | float) else 0
        return begins, begins + length

    def _asked_weeks(self) -> list[int]:
        old = [(("old", series_of(edit.old)), edit.old.fields) for edit in self.edits if edit.old]
        new = [
            (("new", series_of(edit.old) if edit.old else show(edit.wanted["title"])), edit.wanted)
            for edit in self.edits
            if edit.wanted and _has_time(edit.wanted)
        ]
        if weeks := self._weeks_of([*old, *new])[0]:
            return weeks
        readable = [access for name in self.calendars if (access := access_to(self.before, self.user, name))]
        days = list(mentions.named_days(self.request, from_wall(wall_of(self.now, self.zone))))
        events = list(mentions.events_named_by_id(self.request, self.before, readable))
        if self.request and not (days or events):
            coming = mentions.coming_weeks(self.now, self.zone)
            events += mentions.events_named_by_title(self.request, self.before, readable, coming)
        days += [wall_of(event.start.instant(self.zone), self.zone) for event in events]
        return [monday_of(day) for day in days]

    def _sides(self) -> tuple[Side, Side]:
        old: Marks = {record_of(edit.old): None for edit in self.edits if edit.old}
        new = dict(old)
        for pair in self.events:
            if pair.old:
                old[record_of(pair.old)] = pair
            if pair.new:
                new[record_of(pair.new)] = pair
        return (
            Side(self.before, self.user, self.calendars, old, self.wording, is_before=True),
            Side(self.after, self.user, self.calendars, new, self.wording, is_before=False),
        )

    def _week(self, monday: int, before: Side, after: Side, matters: bool) -> dict[str, Any]:
        first = from_wall(monday)
        (old, old_left_out), (new, new_left_out) = before.blocks(monday), after.blocks(monday)
        return {
            "title": f"Week of {first.day:02} {MONTH_NAMES[first.month - 1]} {first.year}, {self.zone}",
            "monday": first.date().isoformat(),
            "matters": matters,
            "columns": [f"{name[:3]} {from_wall(monday + day * DAY).day:02}" for day, name in enumerate(DAY_NAMES)],
            "before": old,
            "after": new,
            "more_blocks": max(old_left_out, new_left_out),
            "wanted": list(self._wanted(monday)),
        }

    def _wanted(self, monday: int) -> Iterator[dict[str, Any]]:
        for wish in self.wishes:
            title = wish["title"] if isinstance(wish["title"], str) else show(wish["title"]).strip("'")
            for piece in pieces(*self._span(wish), monday):
                yield piece | {"label": clip(title), "group": show(self.wording.value("calendar", wish["calendar"]))}


def _is_placed(fact: Fact) -> bool:
    return fact.kind in ("event", "guest's copy", "deleted copy")


def _has_time(fields: Fields) -> bool:
    return isinstance(fields["start"], int | str)
