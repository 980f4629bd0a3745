"""Defines the plain tools that write to calendars. Each says which of Google's calls it stands for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from toolgym.core.tool import Context, Tool, tool
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.rfc3339 import format_instant
from toolgym.envs.calendar.tools.fields import Email, Line, Text, Zone
from toolgym.envs.office.tools.google import call
from toolgym.envs.office.tools.reading import OnCalendar, OnEvent
from toolgym.envs.office.tools.shown import shown
from toolgym.envs.office.tools.times import Time, days_after, instant, is_date, own_zone
from toolgym.errors import invalid
from toolgym.grading.trajectory import Call

Translate = Callable[[Context[World], Any], Call]
Emails = Annotated[list[Email], Field(max_length=200)]
Notify = Annotated[bool, Field(description="Whether the guests get an email. Default true.")]
Rules = Annotated[list[Line] | None, Field(max_length=100, description="Such as RRULE:FREQ=WEEKLY;COUNT=4.")]
TimesZone = Annotated[Zone | None, Field(description="An IANA name, if start and end are not in the user's zone.")]


@dataclass(frozen=True, kw_only=True)
class PlainWrite(Tool):
    translate: Translate  # grading reads a call as the one of Google's that it stands for


def plain_write(translate: Translate) -> PlainWrite:
    def run(ctx: Context[World], args: Any) -> object:
        google = translate(ctx, args)
        result = call(ctx, google.tool, **google.arguments)
        if result.get("kind") != "calendar#event":
            return {"done": True}
        # Read again, so that a room's answer shows.
        return shown(call(ctx, "events_get", calendarId=args.calendarId, eventId=result["id"]), own_zone(ctx))

    declared = tool(writes=True)(translate)
    return PlainWrite(declared.name, declared.description, declared.arguments, run, True, translate=translate)


class Insert(OnCalendar):
    summary: Line = Field(description="The title.")
    start: Time
    end: Time
    timeZone: TimesZone = None
    attendees: Emails = Field(default=[], description="People, groups and rooms. Inviting a room books it.")
    description: Text | None = None
    location: Line | None = None
    recurrence: Rules = None
    visibility: Literal["default", "private"] | None = None
    notify: Notify = True


@plain_write
def events_insert(ctx: Context[World], args: Insert) -> Call:
    """Create an event or a series. It may overlap others."""
    times = _times(args.start, args.end, args.timeZone or own_zone(ctx))
    guests = {"attendees": [{"email": email} for email in args.attendees]} if args.attendees else {}
    return Call("events_insert", _as_sent(args) | times | guests)


class Patch(OnEvent):
    summary: Line | None = None
    start: Time | None = Field(default=None, description="With no end, the event keeps its length.")
    end: Time | None = None
    timeZone: TimesZone = None
    addAttendees: Emails = []
    removeAttendees: Emails = []
    description: Text | None = None
    location: Line | None = None
    recurrence: Rules = None
    visibility: Literal["default", "private"] | None = None
    notify: Notify = True


@plain_write
def events_patch(ctx: Context[World], args: Patch) -> Call:
    """Change only the fields given. An instance's id changes that day alone, and a seriesId the whole series."""
    old, changes = _event(ctx, args), _as_sent(args)
    if args.start or args.end:
        changes |= _new_times(old, args, args.timeZone or own_zone(ctx))
    if args.addAttendees or args.removeAttendees:
        guests = {guest["email"]: guest for guest in old.get("attendees", ())}
        if strangers := [email for email in args.removeAttendees if email not in guests]:
            raise invalid("removeAttendees", f"{strangers[0]} is not among the event's attendees.")
        guests = {email: guest for email, guest in guests.items() if email not in args.removeAttendees}
        changes["attendees"] = [*guests.values(), *({"email": new} for new in args.addAttendees if new not in guests)]
    return Call("events_patch", changes)


class Delete(OnEvent):
    notify: Notify = True


@plain_write
def events_delete(ctx: Context[World], args: Delete) -> Call:
    """Cancel an event, one instance or, by its seriesId, a whole series. For a guest, this only declines it."""
    return Call("events_delete", _as_sent(args))


class Respond(OnEvent):
    response: Literal["accepted", "tentative", "declined"]
    comment: Line | None = None


@plain_write
def events_respond(ctx: Context[World], args: Respond) -> Call:
    """Answer an invitation. Its organizer is told."""
    own = next((guest for guest in _event(ctx, args).get("attendees", ()) if guest.get("self")), None)
    if own is None:
        raise invalid("eventId", "this calendar is not invited to that event.")
    answer = own | {"responseStatus": args.response, "comment": args.comment}
    return Call("events_patch", _as_sent(args) | {"attendees": [answer], "attendeesOmitted": True})


class Share(OnCalendar):
    email: Email = Field(description="A person's or a group's.")
    role: Literal["none", "freeBusyReader", "reader", "writer", "owner"] = Field(
        description="none stops sharing. freeBusyReader sees only times. writer sees private events too."
    )


@plain_write
def acl_insert(ctx: Context[World], args: Share) -> Call:
    """Share a calendar, or change someone's role on it."""
    scope = {"type": "group" if args.email in ctx.state.groups else "user", "value": args.email}
    return Call("acl_insert", {"calendarId": args.calendarId, "scope": scope, "role": args.role})


def _event(ctx: Context[World], args: OnEvent) -> dict[str, Any]:
    return dict(call(ctx, "events_get", calendarId=args.calendarId, eventId=args.eventId))


def _as_sent(args: OnCalendar) -> dict[str, Any]:
    """Returns the arguments that Google takes under the same name, and whom to tell."""
    names = {"calendarId", "eventId", "summary", "description", "location", "recurrence", "visibility"}
    told = "all" if getattr(args, "notify", True) else "none"
    return args.model_dump(include=names, exclude_none=True) | {"sendUpdates": told}


def _times(start: str, end: str, zone: str) -> dict[str, Any]:
    if is_date(start) != is_date(end):
        raise invalid("end", "start and end must both be times, or both be dates.")
    if is_date(start):
        return {"start": {"date": start, "dateTime": None}, "end": {"date": days_after(end, 1), "dateTime": None}}
    bounds = {"start": instant(start, zone), "end": instant(end, zone)}
    return {name: {"dateTime": format_instant(at, zone), "timeZone": zone, "date": None} for name, at in bounds.items()}


def _new_times(old: dict[str, Any], args: Patch, zone: str) -> dict[str, Any]:
    before = shown(old, zone)
    start, end = args.start or before["start"], args.end
    if end is None:
        if is_date(start) != is_date(before["start"]):
            raise invalid("end", "give it too, to change between an all-day event and one with times.")
        end = _keeping_length(before, start, zone)
    times = _times(start, end, zone)
    if not (args.timeZone or is_date(start)):  # a series goes on following its own zone's clock changes
        return {name: time | {"timeZone": old[name].get("timeZone", zone)} for name, time in times.items()}
    return times


def _keeping_length(before: dict[str, Any], start: str, zone: str) -> str:
    if is_date(start):
        seconds = instant(before["end"], "UTC") - instant(before["start"], "UTC")
        return format_instant(instant(start, "UTC") + seconds)[:10]
    return format_instant(instant(start, zone) + instant(before["end"], zone) - instant(before["start"], zone))
