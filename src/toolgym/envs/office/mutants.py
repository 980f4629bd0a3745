"""Rewrites one call to a plain calendar tool into slips that a grader must catch."""

from collections.abc import Iterator
from typing import Any

from toolgym.core.app import Mutants
from toolgym.envs.calendar.grading.mutants import neighbour
from toolgym.envs.calendar.rules.access import calendar_named
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.zones import HOUR
from toolgym.envs.office.tools.times import days_after, instant, is_date, spelt
from toolgym.grading.trajectory import Call


def near_misses(world: World, user: str, call: Call) -> Mutants:
    for name, changes in _slips(world, user, call.arguments):
        yield name, [Call(call.tool, call.arguments | changes)]
    if call.tool == "events_insert":
        yield "duplicate", [call, call]
    if bystander := neighbour(world, user, None):
        yield "stray delete", [Call("events_delete", {"eventId": bystander.id}), call]


def _slips(world: World, user: str, sent: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    later: dict[str, str] = {name: _later(sent[name]) for name in ("start", "end") if name in sent}
    if later:
        yield "wrong hour", later
    if "end" in later:
        yield "wrong length", {"end": later["end"]}
    if "start" in later and not is_date(sent["start"]):
        yield "wrong zone", {"timeZone": "Pacific/Auckland"}
    for name in ("attendees", "addAttendees", "removeAttendees"):
        if sent.get(name):
            yield "dropped guest", {name: sent[name][:-1]}
    if "role" in sent:
        yield "wrong role", {"role": "reader" if sent["role"] == "writer" else "writer"}
    if "response" in sent:
        yield "wrong response", {"response": "declined" if sent["response"] == "accepted" else "accepted"}
    calendar = calendar_named(world, user, sent.get("calendarId", "primary"))
    if event := calendar and world.events(calendar.id).find(sent.get("eventId", "")):
        if event.series_id:
            yield "wrong instance", {"eventId": event.series_id}
        if other := neighbour(world, event.calendar_id, event):
            yield "wrong instance" if event.series_id else "wrong event", {"eventId": other.id}


def _later(time: str) -> str:
    return days_after(time, 1) if is_date(time) else spelt(instant(time, "UTC") + HOUR, "UTC")
