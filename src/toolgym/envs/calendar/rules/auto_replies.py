"""Answers that nobody types: a room's, and those of a focus-time or out-of-office event."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from toolgym.envs.calendar.rules.access import blocks_time
from toolgym.envs.calendar.rules.guests import guest_calendars, is_anothers, respond
from toolgym.envs.calendar.rules.occurrences import Window, occurrences, occurrences_of
from toolgym.envs.calendar.rules.saving import TIMING, differences
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.event_store import EventStore
from toolgym.envs.calendar.state.records import Room
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.zones import DAY

LOOKAHEAD = 366 * DAY  # how much of a series is checked for clashes
MOST_CLASHES = 8  # beyond this, or half its instances, a room declines the whole series
_MOST_CHECKED = 400
_DECLINING = ("declineAllConflictingInvitations", "declineOnlyNewConflictingInvitations")


def answer_automatically(world: World, inviter: str, old: Event | None, new: Event, now: int) -> None:
    """Runs after the write that invites or moves, so the caller's own reply still shows the guests as unanswered."""
    if new.cancelled or new.private_copy:
        return
    moved = old is None or old.cancelled or bool(differences(old, new, TIMING))
    declines_all = new.type_properties and new.type_properties.get("autoDeclineMode") == _DECLINING[0]
    if declines_all and (moved or (old and old.type_properties != new.type_properties)):
        _decline_existing(world, new, now)
    for guest in guest_calendars(world, new):
        copy = world.events(guest).find(new.id)
        entry = copy.attendee(guest) if copy and not (copy.cancelled or is_anothers(copy, new)) else None
        if copy is None or entry is None:
            continue
        earlier = old.attendee(guest) if old else None
        if room := world.rooms.get(guest):
            if moved or earlier is None or earlier.response != entry.response:
                _answer_for_room(world, room, inviter, copy, now)
        elif moved or earlier is None:
            for part, absence in list(_clashes(world, copy, now, _declines_invitations)):
                respond(world, part, "declined", _decline_message(absence), now)


def _answer_for_room(world: World, room: Room, inviter: str, copy: Event, now: int) -> None:
    allowed = room.bookable_by is None or not room.bookable_by.isdisjoint((inviter, *world.users[inviter].groups))
    if not world.calendars[room.email].auto_accept:
        respond(world, copy, "needsAction", None, now)
        return
    clashes = [part for part, _ in islice(_clashes(world, copy, now, blocks_time), MOST_CLASHES + 1)] if allowed else []
    double = 2 * len(clashes)
    if not allowed or len(clashes) > MOST_CLASHES or len(list(islice(_parts(world, copy, now), double))) < double:
        respond(world, copy, "declined", None, now)
        return
    respond(world, copy, "accepted", None, now)
    for clash in clashes:
        if part := world.events(room.email).find(clash.id):
            respond(world, part, "declined", None, now)


def _decline_existing(world: World, absence: Event, now: int) -> None:
    def is_invitation(event: Event) -> bool:
        return not (event.is_organizers or event.cancelled) and event.attendee(event.calendar_id) is not None

    found = {other.id: other for _, other in _clashes(world, absence, now, is_invitation, every=True)}
    for invitation in islice(found.values(), _MOST_CHECKED):
        respond(world, invitation, "declined", _decline_message(absence), now)


def _clashes(
    world: World, event: Event, now: int, counts: Callable[[Event], bool], *, every: bool = False
) -> Iterator[tuple[Event, Event]]:
    """Each part of the event, with the first or every other event on its calendar that overlaps it and counts."""
    store, zone = world.events(event.calendar_id), world.calendars[event.calendar_id].time_zone
    root = event.id if event.recurrence else None

    def keep(other: Event) -> bool:
        return counts(other) and other.id != event.id and (root is None or other.series_id != root)

    # Most guests have nothing that counts, and finding that out is far cheaper than expanding the series.
    if event.recurrence and not any(map(keep, _around(store, event, now))):
        return
    for part in _parts(world, event, now):
        window = Window(zone, part.start.instant(zone), part.end.instant(zone))
        others = (other for _, _, other in occurrences(store, window, keep) if other.id != part.id)
        for other in islice(others, _MOST_CHECKED if every else 1):
            yield part, other


def _parts(world: World, event: Event, now: int) -> Iterable[Event]:
    if not event.recurrence:
        return [event]
    zone, since = world.calendars[event.calendar_id].time_zone, _first_checked(event, now)
    placed = occurrences_of(world.events(event.calendar_id), event, Window(zone, since, since + LOOKAHEAD))
    return (part for _, _, part in islice(placed, _MOST_CHECKED) if not part.cancelled)


def _first_checked(series: Event, now: int) -> int:
    return max(now, series.series.first - DAY)


def _around(store: EventStore, series: Event, now: int) -> Iterator[Event]:
    """At least the stored events that one of the series' checked parts overlaps."""
    since, margin = _first_checked(series, now), DAY + max(member.length for member in store.family(series.id))
    return (event for _, lane in store.near(since - margin, since + LOOKAHEAD + margin) for _, _, event in lane)


def _declines_invitations(event: Event) -> bool:
    properties = event.type_properties
    return properties is not None and properties.get("autoDeclineMode") in _DECLINING and not event.cancelled


def _decline_message(absence: Event) -> str | None:
    return absence.type_properties.get("declineMessage") if absence.type_properties else None
