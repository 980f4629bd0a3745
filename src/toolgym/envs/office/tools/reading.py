"""Defines the plain tools that read calendars."""

from typing import Annotated, Any

from pydantic import Field

from toolgym.core.tool import Arguments, Context, tool
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.zones import DAY
from toolgym.envs.calendar.tools.fields import Id, Line, Positive
from toolgym.envs.office.tools.google import call
from toolgym.envs.office.tools.shown import FieldName, shown
from toolgym.envs.office.tools.times import Time, instant, own_zone, spelt, window

_USUAL_REACH = 60 * DAY


class OnCalendar(Arguments):
    calendarId: Id = Field(default="primary", description="Default: the user's own. A person's is their address.")


class OnEvent(OnCalendar):
    eventId: Id


class ListEvents(OnCalendar):
    timeMin: Time | None = Field(default=None, description="A time or a date. Default: today.")
    timeMax: Time | None = Field(default=None, description="A time, or the last date. Default: 60 days on.")
    q: Line | None = Field(default=None, description="Whole words to find in titles, descriptions, places and guests.")
    maxResults: Positive = Field(default=40, description="Default 40.")
    pageToken: Line | None = None
    fields: list[FieldName] | None = Field(default=None, max_length=20, description="Return only these, and the id.")


@tool(writes=False)
def events_list(ctx: Context[World], args: ListEvents) -> dict[str, Any]:
    """List or search a calendar's events in order, with each series as its instances. In all the calendar's tools,
    times are in the user's zone, as in 2027-03-04T14:00, and an all-day event has its first and last date."""
    zone = own_zone(ctx)
    low = args.timeMin or spelt(ctx.now, zone)[:10]
    bounds = window(low, args.timeMax or spelt(instant(low, zone) + _USUAL_REACH, zone), zone)
    query = {"q": args.q, "maxResults": args.maxResults, "pageToken": args.pageToken, **bounds}
    page = call(ctx, "events_list", calendarId=args.calendarId, singleEvents=True, orderBy="startTime", **query)
    more = {"nextPageToken": page["nextPageToken"]} if "nextPageToken" in page else {}
    return {"items": [shown(event, zone, args.fields) for event in page["items"]], **more}


@tool(writes=False)
def events_get(ctx: Context[World], args: OnEvent) -> dict[str, Any]:
    """Read one event, or a series with its rule."""
    return shown(call(ctx, "events_get", calendarId=args.calendarId, eventId=args.eventId), own_zone(ctx))


class FreeBusy(Arguments):
    emails: Annotated[list[Id], Field(max_length=50, description="Of people, groups and rooms.")]
    timeMin: Time
    timeMax: Time = Field(description="A time, or the last date.")


@tool(writes=False)
def freebusy_query(ctx: Context[World], args: FreeBusy) -> dict[str, Any]:
    """Find when people and rooms are busy."""
    zone, items = own_zone(ctx), [{"id": email} for email in args.emails]
    found = call(ctx, "freebusy_query", items=items, **window(args.timeMin, args.timeMax, zone))["calendars"]

    def periods(entry: dict[str, Any]) -> object:
        if "errors" in entry:
            return "unknown: the user cannot see this calendar"
        return [[spelt(instant(period[edge], zone), zone) for edge in ("start", "end")] for period in entry["busy"]]

    return {"busy": {name: periods(entry) for name, entry in found.items()}}


@tool(writes=False)
def calendars_list(ctx: Context[World], args: Arguments) -> dict[str, Any]:
    """List the user's calendars, with the user's role on each."""
    entries = call(ctx, "calendars_list", maxResults=250)["items"]
    names = ("id", "summary", "description", "accessRole")
    return {"items": [{name: entry[name] for name in names if name in entry} for entry in entries]}


@tool(writes=False)
def acl_list(ctx: Context[World], args: OnCalendar) -> dict[str, Any]:
    """List whom a calendar is shared with, and their roles."""
    rules = call(ctx, "acl_list", calendarId=args.calendarId, maxResults=250)["items"]
    return {"roles": {rule["id"]: rule["role"] for rule in rules}}
