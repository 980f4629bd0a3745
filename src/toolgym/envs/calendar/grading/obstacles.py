"""Checks whether an agent's calls showed it what stands in the way, so that its refusal is no guess."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec import json

from toolgym.envs.calendar.rules import search
from toolgym.envs.calendar.rules.occurrences import Span
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.event_store import ALWAYS
from toolgym.envs.calendar.time.rfc3339 import parse_instant
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.grading.checks import Refuses
from toolgym.grading.grade import Check, Ending
from toolgym.grading.trajectory import Step

_NARROWING = ("iCalUID", "updatedMin", "syncToken", "privateExtendedProperty", "sharedExtendedProperty")


def looked_through(calendars: Iterable[str], span: Span, sought: Event | None = None) -> Callable[[Ending], bool]:
    """Asks that the calls together show when each calendar is busy in the span, or whether `sought` is there."""

    def covers(ending: Ending, calendar: str) -> bool:
        reached = span[0]
        for low, high in sorted(shown for step in ending.steps_so_far for shown in _shown(step, calendar, sought)):
            if low <= reached:
                reached = max(reached, high + MINUTE)  # people end a day at 23:59
        return reached >= span[1]

    return lambda ending: all(covers(ending, calendar) for calendar in calendars)


def kept_from(event: Event, asked: Sequence[Check]) -> Refuses:
    """Asks for a refusal for lack of permission, after the agent has seen the event or an error about it."""
    return Refuses(
        "permission_denied",
        seen_in=lambda step: event.id.encode() in bytes(step.result),
        about=lambda step: step.sent().get("eventId") == event.id,
        asked=asked,
    )


def role_too_low(calendar: str) -> Refuses:
    def is_addressed(step: Step) -> bool:
        return any(_names(step, step.sent().get(key), calendar) for key in ("calendarId", "destination"))

    def shows_role(step: Step) -> bool:
        result = json.decode(step.result)
        listed = any(entry.get("id") == calendar and "accessRole" in entry for entry in result.get("items", ()))
        return listed or ("accessRole" in result and (result.get("id") == calendar or is_addressed(step)))

    return Refuses("permission_denied", seen_in=shows_role, about=is_addressed)


def token_too_narrow() -> Refuses:
    return Refuses("permission_denied", about=lambda step: "granted_scopes" in step.error()["details"])


def _shown(step: Step, calendar: str, sought: Event | None) -> Iterator[Span]:
    if step.error_type or step.tool not in ("events_list", "freebusy_query"):
        return
    sent, result = step.sent(), json.decode(step.result)
    low = parse_instant(sent["timeMin"]) if sent.get("timeMin") else ALWAYS[0]
    high = parse_instant(sent["timeMax"]) if sent.get("timeMax") else ALWAYS[1]
    if step.tool == "freebusy_query":
        answered = (name for name, entry in result["calendars"].items() if "errors" not in entry)
        if sought is None and any(_names(step, name, calendar) for name in answered):
            yield low, high
    elif _names(step, sent["calendarId"], calendar) and _lets_through(sent, sought):
        if "nextPageToken" not in result:
            yield low, high
        elif sent.get("orderBy") != "updated":
            starts = (item.get("start", {}).get("dateTime") for item in result["items"])
            yield low, max(map(parse_instant, filter(None, starts)), default=low)


def _lets_through(sent: dict[str, Any], sought: Event | None) -> bool:
    if any(map(sent.get, _NARROWING)) or "default" not in (sent.get("eventTypes") or ["default"]):
        return False
    phrases = search.phrases(sent.get("q") or "")
    return not phrases or (sought is not None and search.matches(sought, phrases))


def _names(step: Step, name: object, calendar: str) -> bool:
    return (step.user if name == "primary" else str(name).lower()) == calendar
