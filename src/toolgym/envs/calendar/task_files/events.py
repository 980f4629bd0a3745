"""Reads the checks that ask for an event to be created or changed."""

from dataclasses import replace
from functools import partial
from typing import Any

from toolgym.core.document import Document
from toolgym.envs.calendar.grading import facts, goals
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.task_files.conditions import IsOneSeries, StaysSeries, Suits
from toolgym.envs.calendar.task_files.finding import Finder
from toolgym.envs.calendar.task_files.oversteps import Asked, oversteps
from toolgym.envs.calendar.task_files.shapes import Change, Creation, NewValues, Values
from toolgym.envs.calendar.task_files.times import Times
from toolgym.envs.calendar.task_files.values import EventValues
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.grading.facts import Fact, Where, show
from toolgym.grading.goals import Baseline, Creates, FromOld, Goal
from toolgym.grading.grade import Check
from toolgym.tasks.leeway import Leeway

# The fields that a test under each key leaves open.
_OPENS = {
    "title": ["title"],
    "minutes": ["minutes"],
    "guests": ["guests", "responses"],
    "optionalGuests": ["optional guests", "responses"],
    "rooms": ["rooms"],
}
_ONE_COPY = ("reminders", "colorId")


def creates(finder: Finder, place: Document) -> list[Check]:
    entry = place.parse(Creation)
    if entry.title is None:
        raise place.at("title").error("give the title, or `{any: true}`")
    calendar, times = (
        finder.calendar(entry.calendar or "primary", place.at("calendar")),
        Times(entry, place, finder.zone),
    )
    if not (times.fixed or times.is_open):
        raise place.at("start").error("this key is required, unless `within` gives a window")
    minutes: Any = times.minutes()
    if minutes is None:
        raise place.at("end").error("this key is required, unless `minutes` gives the length")
    fields, guests, responses = EventValues(finder, entry, place, calendar).of_new_event()
    title = show(fields["title"]) if isinstance(entry.title, dict) else place.at("title").parse(str)
    event = goals.creates_event(calendar, title, times.start(minutes), minutes, guests, fields, responses)
    if not entry.repeats:
        return [event, *_besides(event, finder, entry, place, times)]
    instances = times.instances(entry.repeats, finder.world.epoch)

    def series(baseline: Baseline) -> list[Fact]:
        [first] = event.facts(baseline)
        return [
            replace(first, fields={**first.fields, **own}, label=f"'{title}' at {own['start']}") for own in instances
        ]

    goal = Creates(series)
    return [goal, IsOneSeries(goal), *_besides(goal, finder, entry, place, times)]


def changes(finder: Finder, place: Document) -> list[Check]:
    entry = place.parse(Change)
    parts = finder.parts(entry, place)
    return [check for event, guest in parts for check in _changes_one(finder, entry, place.at("to"), event, guest)]


def _changes_one(finder: Finder, entry: Change, to: Document, event: Event, guest: str | None) -> list[Check]:
    for key in _ONE_COPY if guest else ():
        if getattr(entry.to, key) is not None:
            raise to.at(key).error("this can be checked only on the organizer's calendar, and this is an invitation")
    times = Times(entry.to, to, finder.zone)
    fields = EventValues(finder, entry.to, to, event.organizer.email).of_change(event)
    fields |= _new_times(entry.to, to, times, event)
    if entry.since and entry.to.time and "responses" not in fields:
        # The API has no call for this. A new series must take over, and its guests may be asked again.
        fields["responses"] = FromOld(lambda old: Where("kept or reset", lambda found: found <= old))
    goal = goals.changes_event(event, fields, finder.since(entry, event))
    return [goal, *([StaysSeries(goal)] if event.recurrence else []), *_besides(goal, finder, entry.to, to, times)]


def _new_times(values: NewValues, place: Document, times: Times, event: Event) -> dict[str, Any]:
    if event.recurrence and (times.fixed or times.is_open or values.end):
        advice = "Add `on` with the date of one instance, or give `time` and `minutes` for all"
        raise place.error(f"a series has many starts and ends. {advice}")
    if values.time and (times.fixed or times.is_open or values.end or event.start.all_day):
        raise place.at("time").error("this moves a timed event within its day, so it takes only `minutes` beside it")
    minutes = times.minutes(str(facts.start_of(event.start)))
    start = times.start(event.length / MINUTE if minutes is None else minutes)
    if values.time:
        start = times.at_time_of_day(values.time)
    elif isinstance(start, Where):
        fits = start
        start = FromOld(lambda old: Where(fits.description, lambda found: found != old and fits.test(found)))
    return {name: value for name, value in (("start", start), ("minutes", minutes)) if value is not None}


def _besides(goal: Goal, finder: Finder, values: Values, place: Document, times: Times) -> list[Check]:
    """Returns the condition on whose time it must suit, and what the proof has to know of the goal."""
    free = finder.calendars(values.free, place.at("free"))
    at_work = finder.calendars(values.workingHours, place.at("workingHours"))
    for name in at_work:
        if not (finder.world.calendars[name].working_hours or {}).get("availableTimes"):
            raise place.at("workingHours").error(f"{name} has no working hours. Give them some in the world")
    opened = [name for key, names in _OPENS.items() if isinstance(getattr(values, key), dict) for name in names]
    opened += ["start"] if times.is_open else []
    asked = Asked(goal, values, times.start_spans() if times.is_open else [], free, at_work)
    suits = [Suits(goal, free, at_work)] if free or at_work else []
    return [*suits, Leeway("event", opened, partial(oversteps, asked))]
