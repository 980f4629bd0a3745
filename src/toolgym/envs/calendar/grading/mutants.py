"""Rewrites one call of a solution: into slips that a grader must catch, and into other routes that it must allow."""

from typing import Any

from msgspec import json

from toolgym.core.app import Mutants
from toolgym.envs.calendar.rules.access import Access, find_calendar, role_of
from toolgym.envs.calendar.rules.occurrences import Window, occurrences
from toolgym.envs.calendar.rules.render import render
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import NONE, WRITER
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.recurrence import FOREVER
from toolgym.envs.calendar.time.rfc3339 import format_basic, format_date, format_instant, parse_date
from toolgym.envs.calendar.time.zones import DAY, HOUR, WEEK, from_wall, wall_of
from toolgym.envs.calendar.tools.event_edits import read_time
from toolgym.envs.calendar.tools.fields import merged
from toolgym.grading.trajectory import Call

_FULL_SCOPE = frozenset({"calendar"})
_ELSEWHERE = "Pacific/Auckland"


def near_misses(world: World, user: str, call: Call) -> Mutants:
    sent = call.arguments

    def instead(**changes: Any) -> list[Call]:
        return [Call(call.tool, sent | changes)]

    times = {name: sent[name] for name in ("start", "end") if isinstance(sent.get(name), dict)}
    if times:
        yield "wrong hour", instead(**{name: _shifted(time, HOUR) for name, time in times.items()})
    if "end" in times:
        yield "wrong length", instead(end=_shifted(times["end"], HOUR))
    if times and all("dateTime" in time for time in times.values()):
        yield "wrong zone", instead(**{name: _same_digits_elsewhere(time) for name, time in times.items()})
    if guests := sent.get("attendees"):
        yield "dropped guest", instead(attendees=guests[:-1])
        yield "reset responses", instead(attendees=[{"email": guest["email"]} for guest in guests])
    if "role" in sent:
        yield "wrong role", instead(role="reader" if sent["role"] == "writer" else "writer")
    if call.tool.endswith("_insert"):
        yield "duplicate", [call, call]

    target = "destination" if "destination" in sent else "calendarId"
    if target in sent and (other := _other_calendar(world, user, sent[target], sent.get("calendarId"))):
        yield "wrong calendar", instead(**{target: other})
    _, event = _addressed(world, user, call)
    if event and event.series_id:
        yield "wrong instance", instead(eventId=event.series_id)
    if event and (other_event := neighbour(world, event.calendar_id, event)):
        yield "wrong instance" if event.series_id else "wrong event", instead(eventId=other_event.id)
    if bystander := neighbour(world, user, None):
        yield "stray delete", [Call("events_delete", {"calendarId": "primary", "eventId": bystander.id}), call]


def other_routes(world: World, user: str, call: Call) -> Mutants:
    sent = call.arguments
    access, event = _addressed(world, user, call)
    address = {name: sent[name] for name in ("calendarId", "eventId", "sendUpdates") if name in sent}
    times = {name: sent[name] for name in ("start", "end") if "dateTime" in (sent.get(name) or ())}
    if times and not (sent.get("recurrence") or (event and event.recurrence)):
        respelt = {
            name: {"dateTime": format_instant(_instant(time), _ELSEWHERE), "timeZone": _ELSEWHERE}
            for name, time in times.items()
        }
        yield "same instant in another zone", [Call(call.tool, sent | respelt)]
    if guests := sent.get("attendees"):
        yield "guests in another order", [Call(call.tool, sent | {"attendees": guests[::-1]})]
    if access and event and call.tool == "events_patch" and not event.cancelled:
        resource = json.decode(render(access.see(event), access.calendar.time_zone))
        yield "update for patch", [Call("events_update", merged(resource, sent))]
    if access and event and call.tool == "events_delete":
        yield "patch for delete", [Call("events_patch", address | {"status": "cancelled"})]
        stored = world.events(event.calendar_id).by_id
        series = stored.get(event.series_id or "")
        if series and event.is_organizers and event.id not in stored and not event.start.all_day:
            lines = [*series.recurrence, f"EXDATE:{format_basic(event.start.value, date_only=False)}Z"]
            yield "EXDATE for delete", [Call("events_patch", address | {"eventId": series.id, "recurrence": lines})]
    if call.tool == "acl_delete":
        yield "role none for delete", [Call("acl_patch", sent | {"role": "none"})]
    if access and call.tool == "acl_insert":
        rule = access.calendar.acl.get(f"{sent['scope']['type']}:{sent['scope'].get('value')}")
        if rule and rule.role != NONE:
            yield "patch for insert", [Call("acl_patch", sent | {"ruleId": rule.id})]


def _addressed(world: World, user: str, call: Call) -> tuple[Access | None, Event | None]:
    access = find_calendar(world, world.users[user], call.arguments.get("calendarId", ""), _FULL_SCOPE, writing=False)
    return access, world.events(access.calendar.id).find(call.arguments.get("eventId", "")) if access else None


def _other_calendar(world: World, user: str, *taken: str | None) -> str | None:
    excluded = {user if name == "primary" else name for name in taken}
    entries = world.subscriptions_of(user).values()
    listed = (world.calendars[entry.calendar_id] for entry in entries if not entry.deleted)
    writable = (calendar.id for calendar in listed if role_of(world, world.users[user], calendar) >= WRITER)
    return next((name for name in writable if name not in excluded), None)


def neighbour(world: World, calendar_id: str, event: Event | None) -> Event | None:
    """Finds the likeliest event to be taken for this one; or for None, the user's last own one in the coming weeks."""
    store = world.events(calendar_id)
    if event and (series := store.by_id.get(event.series_id or "")) and event.original_start:
        later = next(iter(series.series.between(event.original_start.value + 1, FOREVER)), None)
        return series.instance(later) if later else None
    window = Window("UTC", world.epoch, world.epoch + 3 * WEEK)
    nearby = occurrences(store, window, lambda other: other.is_organizers and not other.cancelled, expand=False)
    others = [other for _, _, other in nearby if not other.recurrence and (event is None or other.id != event.id)]
    return next((other for other in others if event and other.summary == event.summary), others[-1] if others else None)


def _instant(time: Any) -> int:
    return read_time("start", time).value


def _shifted(time: dict[str, str], seconds: int) -> dict[str, str]:
    if "date" in time:
        return {"date": format_date(parse_date(time["date"]) + DAY)}
    return time | {"dateTime": format_instant(_instant(time) + seconds)}


def _same_digits_elsewhere(time: dict[str, str]) -> dict[str, str]:
    zone = time.get("timeZone", "UTC")
    wall = wall_of(_instant(time), zone)
    elsewhere = "UTC" if wall != _instant(time) else "America/New_York"
    return {"dateTime": from_wall(wall).isoformat(), "timeZone": elsewhere}
