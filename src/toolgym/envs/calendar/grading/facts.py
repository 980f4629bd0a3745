"""Describes what changed in a world as facts: instants and sets, with no generated ids.

A series is described by its instances, so cancelling one through an EXDATE or through its id is the same change.
Guests' copies follow from the organizer's, and appear only where a guest's differs. Mail is not a fact: sending it or
not is free unless a task says otherwise, and mail.py judges what it said.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

from msgspec import json

from toolgym.envs.calendar.rules.access import role_of
from toolgym.envs.calendar.rules.guests import organizers_copy
from toolgym.envs.calendar.rules.saving import PERSONAL, SHARED, TIMING, differences
from toolgym.envs.calendar.state.event import Event, When, instance_id
from toolgym.envs.calendar.state.event_store import EventStore
from toolgym.envs.calendar.state.records import NONE, ROLES, Calendar, Rule, Subscription
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.recurrence import FOREVER
from toolgym.envs.calendar.time.rfc3339 import format_date, format_instant
from toolgym.envs.calendar.time.rrule import RecurrenceError
from toolgym.envs.calendar.time.zones import DAY, MINUTE, WEEK
from toolgym.grading.checks import plain
from toolgym.grading.facts import Diff, Fact

HORIZON_WEEKS = 54  # a year and a bit, so that a series in the wrong zone shows on both sides of DST
_MOST_INSTANCES = 1_000  # in each of a series' three stretches
MOST_FACTS = 200_000  # each takes a kilobyte, and one call can make thousands. Beyond it, one fact stands for all
_OVERRIDABLE = [name for name in SHARED if name not in ("status", "attendees", "sequence")]


class Moment(int):
    """Holds an instant that reads well in a message."""

    def __str__(self) -> str:
        return format_instant(int(self))


def start_of(when: When) -> Moment | str:
    return format_date(when.value) if when.all_day else Moment(when.value)


def new_calendar(name: str) -> str:
    """Stands for the id of a calendar that the agent creates."""
    return f"the new calendar '{plain(name)}'"


def calendar_of(fact: Fact) -> str:
    return fact.source.rpartition("/")[0]


def record_of(fact: Fact) -> str:
    """Returns the id of the event or instance that a fact about one came from."""
    return fact.source.rpartition("/")[2]


def series_of(fact: Fact) -> str:
    """Returns the id of the series that a fact came from, or of its event if that is a single one."""
    return record_of(fact).partition("_")[0]


def world_diff(before: World, after: World) -> Diff:
    old: list[Fact] = []
    new: list[Fact] = []
    for subject in after.written_since(before.revision):
        for facts, found in _changes(before, after, subject, old, new):
            facts += islice(found, MOST_FACTS + 1 - len(old) - len(new))
            if len(old) + len(new) > MOST_FACTS:
                return Diff([], [Fact("flood", {}, f"changes to more than {MOST_FACTS:,} events and instances", "")])
    for world, facts in ((before, old), (after, new)):
        for channel in world.channels.values():
            watched = {"calendar": channel.calendar_id, "resource": channel.resource}
            fields = {"user": channel.user, **watched, "address": channel.address}
            facts.append(Fact("channel", fields, f"a watch channel to {channel.address}", channel.id))
    return Diff.between(old, new)


def _changes(
    before: World, after: World, subject: str, old: list[Fact], new: list[Fact]
) -> Iterator[tuple[list[Fact], Iterable[Fact]]]:
    """Gives the facts about one calendar or user, each lot with the side that it belongs on."""
    was, now = before.calendars.get(subject), after.calendars.get(subject)
    if was is not now:
        yield old, _calendar_facts(before, was, with_rules=now is not None) if was else ()
        yield new, _calendar_facts(before, now, with_rules=True) if now else ()
    if now and (earlier := after.events(subject).since(before.revision)):
        touched = _touched(before.events(subject), after.events(subject), earlier)
        yield old, (fact for name in touched if was for fact in event_facts(before, before, subject, name))
        yield new, (fact for name in touched for fact in event_facts(before, after, subject, name))
        yield new, (fact for name in sorted(earlier) for fact in _guests_own_changes(before, after, subject, name))
        yield new, (fact for name in touched for fact in _deleted_copies(before, after, subject, name))
    if before.subscriptions_of(subject) is not after.subscriptions_of(subject):
        yield old, _subscription_facts(before, after, subject, before.subscriptions_of(subject).values())
        yield new, _subscription_facts(before, after, subject, after.subscriptions_of(subject).values())


def event_facts(start: World, world: World, calendar_id: str, event_id: str) -> Iterator[Fact]:
    """Gives the facts of an event, an instance, or a series with its exceptions."""
    store = world.events(calendar_id)
    found = store.find(event_id)
    calendar = _calendar_key(start, world.calendars[calendar_id])
    for event in [found, *store.exceptions(event_id)] if found else store.exceptions(event_id):
        if event.cancelled or (not event.is_organizers and organizers_copy(world, event)):
            continue
        fields = event_fields(event, calendar)
        name = f"'{event.summary or ''}'"
        if not event.recurrence:
            yield Fact("event", fields, f"{name} at {fields['start']}", f"{calendar_id}/{event.id}")
            continue
        for value, continues in series_starts(event, start.epoch):
            when = event.start.at(value)
            if (instance := instance_id(event.id, when)) not in store.by_id or continues:
                own = fields | {"start": start_of(when), "continues": continues}
                yield Fact("event", own, f"{name} at {own['start']}", f"{calendar_id}/{instance}")


def event_fields(event: Event, calendar: str) -> dict[str, Hashable]:
    # Whether organizers list themselves, as going, makes no difference to anyone.
    host = event.organizer.email
    listed = [guest for guest in event.attendees if guest.email != host or guest.response in ("declined", "tentative")]
    people = [guest for guest in listed if not guest.resource]
    invited = [guest for guest in people if guest.email != host]
    entry_points = event.conference.get("entryPoints", ()) if event.conference else ()
    notes = event.conference.get("notes") if event.conference else None
    of_its_type = dict(event.type_properties or {})
    auto_decline = of_its_type.pop("autoDeclineMode", "declineNone")
    properties = of_its_type, event.shared_properties, event.private_properties
    return {
        "calendar": calendar,
        "title": (event.summary or "").strip(),
        "start": start_of(event.start),
        "minutes": event.length / MINUTE if event.length % MINUTE else event.length // MINUTE,
        "continues": None,
        "guests": frozenset(guest.email for guest in invited if not guest.optional),
        "optional guests": frozenset(guest.email for guest in invited if guest.optional),
        "responses": frozenset((guest.email, guest.response) for guest in people if guest.response != "needsAction"),
        "comments": frozenset((guest.email, guest.comment) for guest in people if guest.comment),
        "extra guests": frozenset(
            (guest.email, guest.additional_guests) for guest in people if guest.additional_guests
        ),
        "rooms": frozenset((guest.email, guest.response) for guest in listed if guest.resource),
        "description": (event.description or "").strip(),
        "location": (event.location or "").strip(),
        "status": event.status,
        "visibility": "private" if event.private else event.visibility,
        "transparency": event.transparency,
        "guest rights": (
            event.guests_can_modify,
            event.guests_can_invite,
            event.guests_can_see_guests,
            event.anyone_can_add_self,
        ),
        "colour": event.label_id or event.color_id,
        "reminders": frozenset(
            (user, *reminder)
            for user, own in event.reminders.items()
            for reminder in [(item["method"], item["minutes"]) for item in own.get("overrides", ())] or [("none",)]
        ),
        "conference": frozenset(point["uri"] for point in entry_points),
        "type": event.event_type,
        "auto decline": auto_decline,
        "other details": _canonical(*properties, event.attachments, event.source, notes),
        "outside organizer": None if event.is_organizers else host,
        "imported": event.private_copy and bool(listed),
    }


def deleted_copy_fact(guest: str, original: Fact) -> Fact:
    fields = {"calendar": guest, "title": original.fields["title"], "start": original.fields["start"]}
    label = f"the deletion of the copy of {original.label} that {guest} holds"
    return Fact("deleted copy", fields, label, f"{guest}/{record_of(original)}")


def has_declined(event: Event | None, guest: str) -> bool:
    entry = event.attendee(guest) if event else None
    return entry is not None and entry.response == "declined"


def calendar_fact(start: World, calendar: Calendar) -> Fact:
    fields = {
        "name": calendar.summary.strip(),
        "description": calendar.description or "",
        "location": calendar.location or "",
        "zone": calendar.time_zone,
        "owner": calendar.owner,
        "other details": _canonical(calendar.labels, calendar.working_hours, not calendar.auto_accept),
        "identity": calendar.id if calendar.id in start.calendars else None,
    }
    return Fact("calendar", fields, f"the calendar '{calendar.summary}'", calendar.id)


def rule_fact(start: World, calendar: Calendar, rule: Rule) -> Fact:
    fields = {"calendar": _calendar_key(start, calendar), "grantee": rule.id, "role": ROLES[rule.role]}
    return Fact("sharing rule", fields, f"the access of {rule.id} to '{calendar.summary}'", f"{calendar.id}/{rule.id}")


def subscription_fact(user: str, calendar: Calendar, entry: Subscription) -> Fact:
    fields = {
        "user": user,
        "calendar": calendar.id,
        "own name": entry.summary_override or "",
        "colour": entry.background or entry.color_id,
        "hidden": entry.hidden,
        "selected": entry.selected,
        "reminders": frozenset((item["method"], item["minutes"]) for item in entry.default_reminders),
        "other details": _canonical(entry.notifications, entry.foreground),
    }
    return Fact("subscription", fields, f"'{calendar.summary}' in the calendar list of {user}", f"{user} {calendar.id}")


def _touched(before: EventStore, after: EventStore, earlier: dict[str, Event | None]) -> list[str]:
    """Returns the changed ids, without the exceptions that their changed series will bring along."""
    stores = (before, after)
    exceptions = {name for event_id in earlier for store in stores for name in store.exception_ids.get(event_id) or ()}
    instances = {name for name in earlier if name.rpartition("_")[0] in earlier}
    return sorted(earlier.keys() - exceptions - instances)


def series_starts(series: Event, epoch: int) -> Iterator[tuple[int, str | None]]:
    """Gives each start, in three stretches: long ago, the two years around now, and later.

    Where a stretch has too many, or cannot be expanded, one start with a note stands for the rest of it.
    """
    # A Sunday midnight in UTC is a weekend everywhere, so moving a weekday meeting never carries it across.
    horizon = (epoch // WEEK + HORIZON_WEEKS) * WEEK + 3 * DAY
    recurrence = series.series
    for low, high in pairwise((recurrence.first, horizon - 2 * HORIZON_WEEKS * WEEK, horizon, FOREVER)):
        most = 0 if high == FOREVER and recurrence.endless else _MOST_INSTANCES
        starts: list[int] = []
        try:
            starts += islice(recurrence.between(low, high), most + 1)
        except RecurrenceError:
            yield max(low, recurrence.first, *starts[-1:]), f"by {' '.join(series.recurrence)}"
        yield from ((start, None) for start in starts[:most])
        for start in starts[most:]:
            if high < FOREVER:
                yield start, "with more than are compared"
            else:
                yield start, "forever" if recurrence.endless else f"until {format_date(recurrence.last)}"


def _guests_own_changes(before: World, after: World, calendar_id: str, event_id: str) -> Iterator[Fact]:
    def times(event: Event) -> Hashable:
        starts = tuple(series_starts(event, before.epoch)) if event.recurrence else ((event.start.value, None),)
        return starts, event.start.all_day, event.length

    def overrides(world: World, copy: Event | None) -> dict[str, Any]:
        original = organizers_copy(world, copy) if copy and not copy.cancelled else None
        if original is None or copy is None:
            return {}
        own: dict[str, Any] = differences(original, copy, _OVERRIDABLE)
        respelt = differences(original, copy, TIMING)
        return own | {"time": times(copy)} if respelt and times(copy) != times(original) else own

    new = after.events(calendar_id).find(event_id)
    if new is None or new.is_organizers or new.cancelled or organizers_copy(after, new) is None:
        return
    old = before.events(calendar_id).find(event_id)
    changed = {name for name, value in overrides(after, new).items() if overrides(before, old).get(name, ...) != value}
    if old and not old.is_organizers and not old.cancelled:
        changed |= differences(old, new, PERSONAL).keys() - {"hidden"}
    if changed:
        names = ", ".join(sorted(changed))
        label = f"a change of {names} to the copy of '{new.summary or ''}' that {calendar_id} holds"
        copy = {"calendar": calendar_id, "title": new.summary, "start": start_of(new.start)}
        yield Fact("guest's copy", copy | {"changed": frozenset(changed)}, label, f"{calendar_id}/{event_id}")


def _deleted_copies(before: World, after: World, guest: str, event_id: str) -> Iterator[Fact]:
    """Finds the invitations that a guest deleted, except where the organizer's copy shows that as a new decline."""
    store = after.events(guest)
    deleted = (copy for copy in store.family(event_id) if copy.cancelled and not copy.is_organizers)
    originals = (organizers_copy(after, copy) for copy in deleted)
    original = next((found for found in originals if found and not found.cancelled), None)
    for fact in event_facts(before, after, original.calendar_id, event_id) if original else ():
        was, now = before.events(guest).find(record_of(fact)), store.find(record_of(fact))
        went = now and now.cancelled and organizers_copy(after, now) and not (was and was.cancelled)
        if went and (has_declined(was, guest) or not has_declined(now, guest)):
            yield deleted_copy_fact(guest, fact)


def _calendar_facts(start: World, calendar: Calendar, *, with_rules: bool) -> Iterator[Fact]:
    yield calendar_fact(start, calendar)
    for rule in calendar.acl.values() if with_rules else ():
        if rule.role != NONE and (calendar.id in start.calendars or rule.id != f"user:{calendar.owner}"):
            yield rule_fact(start, calendar, rule)


def _subscription_facts(before: World, after: World, user: str, entries: Iterable[Subscription]) -> Iterator[Fact]:
    """Gives the facts of a calendar list, less the entries that come with a new calendar or go with access to one."""
    for entry in entries:
        calendar = after.calendars.get(entry.calendar_id)
        lasting = calendar and calendar.id in before.calendars and role_of(after, after.users[user], calendar) != NONE
        if calendar and lasting and not entry.deleted:
            yield subscription_fact(user, calendar, entry)


def _calendar_key(start: World, calendar: Calendar) -> str:
    return calendar.id if calendar.id in start.calendars else new_calendar(calendar.summary)


def _canonical(*parts: object) -> str:
    return json.encode([part or None for part in parts], order="sorted").decode() if any(parts) else ""
