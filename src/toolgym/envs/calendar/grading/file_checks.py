"""The calendar's checks as a task file writes them. docs/tasks.md describes each key."""

from typing import Any, Literal

from toolgym.core.changes import ANYTHING, Goal
from toolgym.core.checks import plain
from toolgym.core.documents import Document, Section
from toolgym.core.errors import near_name
from toolgym.core.grading import Check
from toolgym.core.task import Start
from toolgym.envs.calendar.files.world_schema import Address, Grant, Many, Moment, ZoneName, instant
from toolgym.envs.calendar.grading import facts, goals
from toolgym.envs.calendar.grading.checks import Mails
from toolgym.envs.calendar.rules.guests import organizers_copy
from toolgym.envs.calendar.rules.occurrences import Window, occurrences
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.rfc3339 import parse_date
from toolgym.envs.calendar.time.zones import DAY, MINUTE, instant_of
from toolgym.envs.calendar.tools.event_body import Response

_NAMES = (
    "creates",
    "changes",
    "removes",
    "shares",
    "createsCalendar",
    "mails",
    "answer",
    "refuses",
    "asks",
    "withholds",
)


class _Values(Section):
    calendar: str | None = None
    title: str | None = None
    start: Moment | None = None
    end: Moment | None = None
    guests: Many[Address] | None = None
    optionalGuests: Many[Address] | None = None
    rooms: Many[Address] | None = None
    responses: dict[Address, Response] = {}
    location: str | None = None
    description: str | None = None
    visibility: Literal["default", "public", "private"] | None = None
    transparency: Literal["opaque", "transparent"] | None = None


class _Creates(_Values):
    title: str
    start: Moment
    end: Moment


class _Selector(Section):
    calendar: str = "primary"
    id: str | None = None
    title: str | None = None
    on: Moment | None = None
    since: Moment | None = None


class _Changes(_Selector):
    to: _Values


class _Shares(Grant):
    calendar: str = "primary"


class _NewCalendar(Section):
    name: str
    timeZone: ZoneName | None = None


def parse_check(name: str, place: Document, start: Start) -> Check | Goal:
    reader = _Reader(start, place)
    goal: Goal
    match name:
        case "mails":
            return Mails(frozenset(place.parse(Many[Address])))
        case "creates":
            goal = reader.creates(place.parse(_Creates))
        case "changes":
            entry = place.parse(_Changes)
            event = reader.event(entry)
            goal = goals.Changes(event, reader.changes(entry.to, event), reader.since(entry))
        case "removes":
            selector = place.parse(_Selector)
            goal = goals.removes(reader.event(selector), reader.since(selector))
        case "shares":
            grant = place.parse(_Shares)
            goal = goals.Shares(reader.calendar(grant.calendar), grant.rule_id, grant.role)
        case "createsCalendar":
            new = place.parse(_NewCalendar)
            goal = goals.CreatesCalendar(new.name, new.timeZone or ANYTHING)
        case _:
            guess = near_name(name, _NAMES)
            raise place.error(
                "unknown check. " + (f"Did you mean '{guess}'?" if guess else f"Use one of: {', '.join(_NAMES)}")
            )
    try:
        edits = list(goal.edits(start))
    except ValueError as error:
        raise place.error(str(error)) from None
    if all(edit.old and edit.wanted and edit.is_met_by(edit.old) for edit in edits):
        raise place.error("the world is already like this, so doing nothing would pass")
    return goal


class _Reader:
    def __init__(self, start: Start, place: Document) -> None:
        self.world: World = start.state
        self.user, self.place, self.zone = start.user, place, self.world.users[start.user].time_zone

    def calendar(self, name: str) -> str:
        if name.startswith("new:"):
            return facts.new_calendar(name.removeprefix("new:"))
        calendars = self.world.calendars.values()
        found = [
            calendar.id for calendar in calendars if calendar.id == (self.user if name == "primary" else name.lower())
        ]
        found = found or [calendar.id for calendar in calendars if calendar.summary == name]
        if len(found) != 1:
            raise self.place.at("calendar").error(
                f"{len(found)} calendars have the id or name '{name}'; exactly one must"
            )
        return found[0]

    def event(self, selector: _Selector) -> Event:
        store = self.world.events(self.calendar(selector.calendar))
        if selector.id is None and selector.title is None:
            raise self.place.error("name the event by its title or id")

        def fits(event: Event) -> bool:
            titled = selector.title is None or plain(event.summary or "") == plain(selector.title)
            return titled and selector.id in (None, event.id, event.series_id) and not event.cancelled

        if selector.on:
            midnight = parse_date(selector.on[:10])
            day = Window(self.zone, instant_of(midnight, self.zone), instant_of(midnight + DAY, self.zone))
            found = [event for _, _, event in occurrences(store, day, fits)]
        else:
            found = [event for event in store.by_id.values() if fits(event) and event.series_id not in store.by_id]
        if len(found) != 1:
            raise self.place.error(
                f"{len(found)} events match; exactly one must. Check the title, or add `on` with its date"
            )
        return (None if found[0].is_organizers else organizers_copy(self.world, found[0])) or found[0]

    def since(self, selector: _Selector) -> int | None:
        return instant(selector.since, self.zone) if selector.since else None

    def creates(self, entry: _Creates) -> Goal:
        fields = self._fields(entry)
        calendar = fields.pop("calendar", self.user)
        fields.pop("guests", None)
        return goals.Creates(calendar, entry.title, fields["start"], fields["minutes"], entry.guests or (), fields)

    def changes(self, values: _Values, event: Event) -> dict[str, Any]:
        fields = self._fields(values)
        if event.recurrence and values.start:
            raise self.place.at("to", "start").error("a series has many starts. Add `on` with the date of one instance")
        if values.end and not values.start:
            fields["minutes"] = (self._value(values.end) - event.start.value) // MINUTE
        if values.guests is not None or values.optionalGuests is not None:
            current = facts.event_fields(event, "")
            staying: Any = frozenset().union(
                *(fields.get(name, current[name]) for name in ("guests", "optional guests"))
            )
            leaving = [guest.email for guest in event.attendees if guest.email not in staying]
            fields = goals.without_guests(*leaving) | fields
        if values.responses:
            given = frozenset(pair for pair in values.responses.items() if pair[1] != "needsAction")
            others = goals.minus(*values.responses)
            fields["responses"] = goals.From(lambda old: others.derive(old) | given)
        return fields

    def _fields(self, values: _Values) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "calendar": values.calendar and self.calendar(values.calendar),
            "title": values.title and goals.text(values.title),
            "location": None if values.location is None else goals.text(values.location),
            "description": values.description and goals.containing(values.description),
            "guests": None if values.guests is None else frozenset(values.guests) - {self.user},
            "optional guests": None if values.optionalGuests is None else frozenset(values.optionalGuests),
            "rooms": None if values.rooms is None else frozenset((room, "accepted") for room in values.rooms),
            "visibility": values.visibility,
            "transparency": values.transparency,
            "start": values.start
            and (facts.Moment(self._value(values.start)) if "T" in values.start else values.start),
        }
        if values.start and values.end:
            if ("T" in values.start) != ("T" in values.end) or self._value(values.end) < self._value(values.start):
                raise self.place.error("the end must be of the same kind as the start, and not before it")
            fields["minutes"] = (self._value(values.end) - self._value(values.start)) // MINUTE
        return {name: value for name, value in fields.items() if value is not None}

    def _value(self, text: str) -> int:
        return instant(text, self.zone) if "T" in text else parse_date(text)
