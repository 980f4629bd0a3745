"""Shortens Google's event to what a person would look at. A field with nothing in it is left out."""

from collections.abc import Sequence
from typing import Any, Literal

from toolgym.envs.office.tools.times import days_after, instant, spelt

FieldName = Literal["summary", "start", "end", "location", "description", "organizer", "attendees", "seriesId"]
_USUAL = {"status": "confirmed", "visibility": "default", "transparency": "opaque", "eventType": "default"}


def shown(event: dict[str, Any], zone: str, fields: Sequence[FieldName] | None = None) -> dict[str, Any]:
    start, end, organizer = event["start"], event["end"], event.get("organizer", {})
    is_all_day = "date" in start
    data = {
        "summary": event.get("summary") if organizer else "(busy)",
        "start": start["date"] if is_all_day else spelt(instant(start["dateTime"], zone), zone),
        "end": days_after(end["date"], -1) if is_all_day else spelt(instant(end["dateTime"], zone), zone),
        "location": event.get("location"),
        "description": event.get("description"),
        "organizer": None if organizer.get("self") else organizer.get("email"),
        "attendees": {guest["email"]: _answer(guest) for guest in event.get("attendees", ()) if _is_guest(guest)},
        "seriesId": event.get("recurringEventId"),
        "recurrence": event.get("recurrence"),
        "meet": event.get("hangoutLink"),
        **{name: event[name] for name, usual in _USUAL.items() if event.get(name, usual) != usual},
    }
    wanted = {name: value for name, value in data.items() if value and (fields is None or name in fields)}
    return {"id": event["id"], **wanted}


def _is_guest(attendee: dict[str, Any]) -> bool:
    return not attendee.get("organizer") or attendee["responseStatus"] in ("declined", "tentative")


def _answer(guest: dict[str, Any]) -> str:
    answer = guest["responseStatus"] + (" (optional)" if guest.get("optional") else "")
    return f"{answer}: {guest['comment']}" if guest.get("comment") else str(answer)
