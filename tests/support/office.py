"""A small world for calendar tests. Every successful reply is checked against Google's schemas on its way through."""

import copy

import toolgym
from tests.support.discovery import check_reply

ANA, BEN, CAL, ZOE = "ana@example.com", "ben@example.com", "cal@example.com", "zoe@other.example"
ROOM, GROUP, TEAM = "oak@rooms.example.com", "eng@example.com", "team@group.calendar.google.com"
STRANGER = "sam@elsewhere.example"
WORLD = {
    "now": "2027-02-22T08:00:00Z",
    "users": [
        {"email": ANA, "name": "Ana Ruiz", "timeZone": "Europe/Madrid"},
        {"email": BEN, "name": "Ben Ode", "timeZone": "America/New_York"},
        {"email": CAL, "name": "Cal Ito", "timeZone": "UTC"},
        {"email": ZOE, "name": "Zoe Far", "timeZone": "UTC"},
    ],
    "groups": [{"email": GROUP, "name": "Engineering", "members": [BEN, CAL]}],
    "rooms": [{"email": ROOM, "name": "Oak", "capacity": 6, "acl": [{"domain": "example.com", "role": "reader"}]}],
    "calendars": [{"id": TEAM, "summary": "Team", "owner": ANA}],
}
MARCH = {"timeMin": "2027-03-01T00:00:00Z", "timeMax": "2027-04-01T00:00:00Z"}


def at(start="10:00", end="11:00", day="2027-03-01", zone=None):
    """In UTC, or in the zone."""
    suffix, named = ("", {"timeZone": zone}) if zone else ("Z", {})
    return {name: {"dateTime": f"{day}T{time}:00{suffix}", **named} for name, time in (("start", start), ("end", end))}


def all_day(first, after):
    return {"start": {"date": first}, "end": {"date": after}}


def guests(*emails):
    return [{"email": email} for email in emails]


def answers(event):
    return {guest["email"]: guest["responseStatus"] for guest in event.get("attendees", ())}


def world_with(ana=None, ben=None, **sections):
    world = copy.deepcopy(WORLD) | sections
    world["users"][0] |= ana or {}
    world["users"][1] |= ben or {}
    return world


class Caller:
    """`caller.events_get(...)` must succeed, and `caller.fails("events_get", ...)` must not."""

    def __init__(self, actor):
        self.actor, self.email = actor, actor.user

    def attempt(self, tool, **arguments):
        seen = self.actor.call(tool, arguments).observation
        if seen.success:
            check_reply(tool, seen.tool_result)
        return seen

    def __getattr__(self, tool):
        def call(**arguments):
            seen = self.attempt(tool, **arguments)
            assert seen.success, seen.tool_result
            return seen.tool_result

        return call

    def error(self, tool, **arguments):
        seen = self.attempt(tool, **arguments)
        assert not seen.success, seen.tool_result
        return seen.tool_result

    def fails(self, tool, **arguments):
        error = self.error(tool, **arguments)
        return error["http_status"], error["reason"]

    def add(self, on="primary", **fields):
        return self.events_insert(calendarId=on, **{"summary": "Review", **at(), **fields})

    def add_fails(self, on="primary", **fields):
        return self.fails("events_insert", calendarId=on, **{**at(), **fields})

    def weekly(self, rule="COUNT=4", on="primary", **fields):
        return self.add(on, **{**at(zone="Europe/Madrid"), "recurrence": [f"RRULE:FREQ=WEEKLY;{rule}"], **fields})

    def get(self, event, on="primary", **arguments):
        return self.events_get(calendarId=on, eventId=event["id"], **arguments)

    def patch(self, event, on="primary", **fields):
        return self.events_patch(calendarId=on, eventId=event["id"], **fields)

    def delete(self, event, on="primary", **arguments):
        return self.events_delete(calendarId=on, eventId=event["id"], **arguments)

    def listed(self, on="primary", **arguments):
        return self.events_list(calendarId=on, **arguments)["items"]

    def instances(self, event, on="primary", **arguments):
        return self.events_instances(calendarId=on, eventId=event["id"], **arguments)["items"]

    def starts(self, on="primary", **arguments):
        items = self.listed(on, singleEvents=True, **arguments)
        return [item["start"].get("dateTime") or item["start"]["date"] for item in items]

    def answer(self, event, response, **fields):
        return self.patch(
            event, attendees=[{"email": self.email, "responseStatus": response, **fields}], attendeesOmitted=True
        )

    def share(self, role, value=BEN, kind="user", on="primary", **arguments):
        scope = {"type": kind} | ({"value": value} if kind != "default" else {})
        return self.acl_insert(calendarId=on, role=role, scope=scope, **arguments)

    def busy(self, calendar, **arguments):
        return self.freebusy_query(**MARCH | arguments, items=[{"id": calendar}])["calendars"][calendar]


class Office:
    def __init__(self, world=WORLD):
        self.env = toolgym.make("calendar")
        self.env.reset(world=world)
        self.ana, self.ben, self.cal, self.zoe = (Caller(self.env.actor(email)) for email in (ANA, BEN, CAL, ZOE))

    @property
    def state(self):
        return self.env._session.episode.state

    @property
    def outbox(self):
        return list(self.state.outbox)[::-1]

    def mail(self):
        return [(mail.kind, mail.to) for mail in self.outbox]
