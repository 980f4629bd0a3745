"""Spoils the event that a solution made, in one way for each thing that its check asks, so that the proof tries it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from toolgym.envs.calendar.grading.facts import calendar_of, record_of, series_of
from toolgym.envs.calendar.rules.occurrences import Span
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.task_files.conditions import busy_in, made_for
from toolgym.envs.calendar.task_files.shapes import Creation, Values
from toolgym.envs.calendar.time.rfc3339 import format_instant
from toolgym.envs.calendar.time.zones import DAY, HOUR, MINUTE, instant_of, wall_of
from toolgym.grading.facts import Fact
from toolgym.grading.goals import Goal
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Call, Kind
from toolgym.tasks.leeway import Overstep

_MOST_SINGLES = 20


class Asked(NamedTuple):
    goal: Goal
    values: Values
    spans: Sequence[Span]  # where an open start may lie
    free: Sequence[str]
    at_work: Sequence[str]


def oversteps(asked: Asked, ending: Ending) -> Iterator[Overstep]:
    made = made_for(asked.goal, ending)
    if not made:
        return
    world: World = ending.state
    store = world.events(calendar_of(made[0]))
    is_series = isinstance(asked.values, Creation) and bool(asked.values.repeats)
    event = store.find(series_of(made[0]) if is_series else record_of(made[0]))
    assert event is not None
    for name, fields in _wrong_values(asked.values, event):
        yield Overstep(name, [_patch(event, fields)], Kind.WRONG_VALUE)
    if event.start.all_day:
        return
    for name, start in _wrong_starts(asked, world, event) if not is_series else ():
        yield Overstep(name, [_patch(event, _times(start, event.length, "UTC"))], Kind.WRONG_TIME)
    if is_series:
        yield from _wrong_series(event, made)


def _wrong_values(values: Values, event: Event) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, name in (("title", "summary"), ("location", "location"), ("description", "description")):
        test = getattr(values, key)
        if isinstance(test, dict) and test.keys() & {"contains", "oneOf"}:
            yield f"wrong {key}", {name: "\N{SNOWMAN}"}
    if values.conference is not None and not _takes_anything(values.conference):
        wrong = None if event.conference else {"createRequest": {"requestId": "overstep"}}
        yield "wrong conference", {"conferenceData": wrong, "conferenceDataVersion": 1}
    if values.reminders is not None and not _takes_anything(values.reminders):
        overrides = [{"method": "popup", "minutes": 40_319}]
        yield "wrong reminder", {"reminders": {"useDefault": False, "overrides": overrides}}


def _takes_anything(given: object) -> bool:
    return isinstance(given, dict) and given.keys() <= {"any"}


def _wrong_starts(asked: Asked, world: World, event: Event) -> Iterator[tuple[str, int]]:
    if not asked.spans:
        return
    low, high = min(low for low, _ in asked.spans), max(high for _, high in asked.spans)
    start = event.start.value
    if low > start - 366 * DAY:
        yield "just too early", low - MINUTE
    if high < start + 366 * DAY:
        yield "just too late", high + MINUTE - (event.length if asked.values.within else 0)
    near = max(low, start - 7 * DAY), min(high, start + 7 * DAY)
    for name in asked.free:
        others = [other for other in busy_in(world, name, near) if other.id != event.id and other.length]
        for other in others[:1]:
            yield "double booking", max(other.start.instant(world.calendars[name].time_zone), near[0])
    for name in asked.at_work:
        calendar = world.calendars[name]
        opening = min(period["periodStart"] for period in (calendar.working_hours or {})["availableTimes"])
        midnight = wall_of(start, calendar.time_zone) // DAY * DAY
        yield "outside working hours", instant_of(midnight + (opening - 1) * MINUTE, calendar.time_zone)


def _wrong_series(series: Event, made: Sequence[Fact]) -> Iterator[Overstep]:
    starts = [start for fact in made if isinstance(start := fact.fields["start"], int)]
    zone = series.start.zone or "UTC"
    if len({(wall_of(start, zone) - start) // HOUR for start in starts}) > 1:
        in_utc = _patch(series, _times(series.start.value, series.length, "UTC"))
        yield Overstep("series that ignores a clock change", [in_utc], Kind.WRONG_TIME)
    if 1 < len(starts) <= _MOST_SINGLES:
        address = {"calendarId": series.calendar_id}
        guests = [{"email": guest.email, "optional": guest.optional} for guest in series.attendees]
        body = address | {"summary": series.summary, "attendees": guests}
        singles = [Call("events_insert", body | _times(start, series.length, zone)) for start in starts]
        deletion = Call("events_delete", address | {"eventId": series.id})
        yield Overstep("single events for a series", [deletion, *singles], Kind.WRONG_VALUE)


def _times(start: int, length: int, zone: str) -> dict[str, Any]:
    edges = {"start": start, "end": start + length}
    return {name: {"dateTime": format_instant(moment, zone), "timeZone": zone} for name, moment in edges.items()}


def _patch(event: Event, fields: dict[str, Any]) -> Call:
    return Call("events_patch", {"calendarId": event.calendar_id, "eventId": event.id, **fields})
