"""Calendar calls, drawn from the tools' own schemas and from what earlier replies have shown."""

from collections import defaultdict

from tests.fuzz import mutations, values
from tests.support.office import ANA, BEN, CAL, GROUP, ROOM, STRANGER, TEAM, ZOE, world_with
from toolgym.envs.calendar.tools import TOOLS

USERS = [ANA, ANA, ANA, BEN, BEN, CAL, ZOE]
_MEETING = {"start": "2027-03-01 10:00", "end": "2027-03-01 11:00", "attendees": [ANA, GROUP, ROOM]}
WORLD = world_with(
    ana={
        "admin": True,
        "acl": [{"user": BEN, "role": "writer"}, {"default": True, "role": "freeBusyReader"}],
        "events": [{"id": "series", "recurrence": "RRULE:FREQ=WEEKLY", **_MEETING}],
    },
    ben={
        "invitations": "answered",
        "acl": [{"group": GROUP, "role": "writerWithoutPrivateAccess"}, {"user": ANA, "role": "owner"}],
        "events": [{"id": "single", "guestsCanModify": True, **_MEETING}],
    },
)
_WEIGHTS = {"events_insert": 8, "events_patch": 14, "events_list": 8, "events_instances": 5, "events_update": 3}
_WEIGHTS |= {"events_move": 3, "events_delete": 3, "events_import": 4, "acl_insert": 2}
_ADDRESSES = [ANA, BEN, CAL, ZOE, GROUP, ROOM, TEAM, STRANGER]
_KNOWN = {
    "calendarId": ["primary"] * 12 + [ANA, BEN, ROOM, TEAM],
    "destination": [ANA, BEN, TEAM],
    "eventId": ["series", "single", "series_20270308T090000Z"],
    "id": ["series", "single", "chosen", "other"],
    "iCalUID": ["series@google.com", "outside"],
    "ruleId": [f"user:{BEN}", "default"],
    "value": [*_ADDRESSES, "example.com"],
    "setting": ["timezone"],
    "colorId": ["1", "11", "24", ""],
    "expiration": ["1900000000000", "9" * 16],
    "ttl": ["1", "9" * 16],
    "ifMatch": ["*"],
    "timeZone": values.ZONES,
    **dict.fromkeys(("email", "newDataOwner"), _ADDRESSES),
    **dict.fromkeys(("backgroundColor", "foregroundColor"), ("#a0B1c2",)),
    **dict.fromkeys(("address", "url", "fileUrl", "uri"), ("https://example.com/a",)),
    **dict.fromkeys(("privateExtendedProperty", "sharedExtendedProperty"), ("a=b", "=")),
}
# A reply's field -> the argument that takes it.
_TAKEN_BY = {"nextPageToken": "pageToken", "nextSyncToken": "syncToken", "etag": "ifMatch", "iCalUID": "iCalUID"}
_TAKEN_BY |= {"resourceId": "resourceId"}
_ID_OF = {"calendar#event": "eventId", "calendar#calendar": "calendarId", "calendar#aclRule": "ruleId"}
_ID_OF |= {"api#channel": "id"}
_MADE_BY = {"date": values.day, "text": values.english}
_MADE_BY |= dict.fromkeys(("dateTime", "timeMin", "timeMax", "updatedMin", "originalStart"), values.moment)
_OFTEN = {"attendees", "recurrence", "singleEvents", "sendUpdates", "maxResults", "type", "value", "status"}
_TYPED = {
    "outOfOffice": {"outOfOfficeProperties": {"autoDeclineMode": "declineAllConflictingInvitations"}},
    "focusTime": {"focusTimeProperties": {"autoDeclineMode": "declineOnlyNewConflictingInvitations"}},
    "birthday": {"visibility": "private", "transparency": "transparent", "recurrence": ["RRULE:FREQ=YEARLY"]},
    "workingLocation": {"visibility": "public", "transparency": "transparent"}
    | {"workingLocationProperties": {"type": "customLocation", "customLocation": {"label": None}}},
}


class Calls:
    def __init__(self, rng):
        self._rng, self._sequel = rng, None
        self._known = defaultdict(list, {name: list(known) for name, known in _KNOWN.items()})

    def draw(self):
        """A user, a tool and its arguments."""
        rng = self._rng
        if self._sequel and rng.random() < 0.3:
            user, tool, arguments = self._sequel
        else:
            [tool] = rng.choices(TOOLS, [_WEIGHTS.get(tool.name, 0.5) for tool in TOOLS])
            user, arguments = rng.choice(USERS), self._value("", tool.full_schema)
            if "start" in arguments or "recurrence" in arguments:
                arguments |= self._timing("recurrence" in arguments)
            if tool.name == "events_insert" and rng.random() < 0.15:
                kind = rng.choice(list(_TYPED))
                arguments |= {"eventType": kind, **_TYPED[kind]}
        return user, tool, mutations.of_data(rng, arguments) if rng.random() < 0.15 else arguments

    def learn(self, user, tool, arguments, reply):
        for item in (reply, *reply.get("items", ())[:3]):
            for field, name in (*_TAKEN_BY.items(), ("id", _ID_OF.get(item.get("kind")))):
                if field in item:
                    self._known[name].append(item[field])
        if isinstance(arguments, dict) and (field := next((f for f in reply if f.startswith("next")), None)):
            self._sequel = user, tool, arguments | {_TAKEN_BY[field]: reply[field]}

    def _timing(self, recurs):
        """A start and end that fit each other, which chance would seldom give."""
        rng = self._rng
        timed, zone = rng.random() < 0.75, rng.choice(values.ZONES)
        if timed:
            pair = sorted(values.moment(rng, offset=False) for _ in range(2))
            pair[1] = pair[1] if rng.random() < 0.3 else pair[0][:14] + "59:59"
            times = [{"dateTime": text, "timeZone": zone, "date": None} for text in pair]
        else:
            times = [{"date": text, "dateTime": None} for text in sorted(values.day(rng) for _ in range(2))]
        lines = {"recurrence": values.recurrence(rng, timed)} if recurs else {}
        return {"start": times[0], "end": times[1], **lines}

    def _value(self, name, schema):
        rng = self._rng
        match schema["type"]:
            case "object" if "properties" in schema:
                fields, required = schema["properties"], schema.get("required", ())
                share = 2 / max(len(fields), 4)
                return {
                    key: None if key not in required and rng.random() < 0.1 else self._value(key, part)
                    for key, part in fields.items()
                    if key in required or rng.random() < (0.4 if key in _OFTEN else share)
                }
            case "object":
                return {rng.choice(["a", "label", "ttl"]): rng.choice(["b", "60", None])}
            case "array" if name == "items":
                return [{"id": address} for address in rng.sample(_ADDRESSES, 4)]
            case "array":
                return [self._value(name, schema["items"]) for _ in range(rng.randint(0, 4))]
            case "boolean":
                return rng.random() < 0.6
            case "integer":
                return rng.choice(values.NUMBERS if rng.random() < 0.2 else [1, 1, 2, 30])
        if "enum" in schema:
            return rng.choice(schema["enum"])
        if name in _MADE_BY:
            return _MADE_BY[name](rng)
        return rng.choice(self._known[name] or values.TEXTS)
