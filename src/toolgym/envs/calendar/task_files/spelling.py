"""Spells an event's facts with a task file's keys, as a person would write them."""

from typing import Any

from toolgym.core.document import Document
from toolgym.envs.calendar.grading.facts import new_calendar, record_of, series_of, start_of
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.task_files.finding import Finder
from toolgym.envs.calendar.task_files.shapes import Selector
from toolgym.envs.calendar.task_files.values import AS_WRITTEN, LISTS
from toolgym.envs.calendar.time.rfc3339 import format_date, format_instant, parse_date
from toolgym.envs.calendar.time.zones import MINUTE, instant_of, local, wall_of
from toolgym.grading.facts import Fact
from toolgym.grading.grade import Ending

_SAME_WORDS = {"location": "location", "description": "description", "colorId": "colour", **AS_WRITTEN}
_USUAL = (None, "", "default", "confirmed", "opaque", "declineNone")


class Spelling:
    def __init__(self, ending: Ending) -> None:
        self._finder, self._user = Finder(ending.baseline), ending.start.user
        self._zone = self._finder.zone
        made = (fact.fields["name"] for fact in ending.diff.added if fact.kind == "calendar")
        self._new_calendars = {new_calendar(str(name)): f"new:{name}" for name in made}

    def calendar(self, key: str) -> str:
        if key == self._user or key in self._new_calendars:
            return self._new_calendars.get(key, "primary")
        name = self._finder.world.calendars[key].summary
        return name if self._finder.calendars_named(name) == [key] else key

    def date(self, fact: Fact) -> str:
        return self.time(fact.fields["start"])[:10]

    def time(self, start: Any, zone: str | None = None) -> str:
        if isinstance(start, str):
            return start
        zone = zone or self._zone
        if start % MINUTE or instant_of(wall_of(start, zone), zone) != start:  # the clocks show this time twice
            return format_instant(start, zone)
        return f"{local(start, zone):%Y-%m-%d %H:%M}"

    def selector(self, fact: Fact, calendar: str, *, whole: bool = False, deleted: bool = False) -> dict[str, Any]:
        """Names an event, or its `whole` series, by title where that is enough."""
        where = {} if calendar == self._user else {"calendar": self.calendar(calendar)}
        id = series_of(fact) if whole else record_of(fact)
        named = where | {"title": fact.fields["title"]}
        for keys in (named, named | {"on": self.date(fact)}):
            found = self._finder.events(Selector.model_validate(keys), Document(keys, "draft"), deleted=deleted)
            if [event.id for event in found] == [id]:
                return keys
        return where | {"id": id}

    def new_event(self, fact: Fact, zone: str | None = None) -> dict[str, Any]:
        fields: dict[str, Any] = dict(fact.fields)
        keys = {} if fields["calendar"] == self._user else {"calendar": self.calendar(fields["calendar"])}
        keys |= {"title": fields["title"], **self._span(fields, zone)}
        lists = {key: sorted(_addresses(fields[name])) for key, name in LISTS.items()}
        values = {key: fields[name] for key, name in _SAME_WORDS.items() if fields[name] not in _USUAL}
        extras = {"responses": dict(sorted(fields["responses"])), "conference": bool(fields["conference"])}
        reminders = {"reminders": self._reminders(fields)} if fields["reminders"] else {}
        return keys | {key: value for key, value in (lists | extras).items() if value} | values | reminders

    def new_series(self, fact: Fact, series: Event) -> dict[str, Any]:
        first = Fact(fact.kind, {**fact.fields, "start": start_of(series.start)}, "", "")
        zone = series.start.zone or self._zone
        rules = [line.removeprefix("RRULE:") for line in series.recurrence]
        keys = self.new_event(first, zone) | {"repeats": rules[0] if len(rules) == 1 else rules}
        return keys if zone == self._zone else keys | {"timeZone": zone}

    def new_values(self, old: Fact, new: Fact, *, in_series: bool = False) -> dict[str, Any]:
        was, now = dict[str, Any](old.fields), dict[str, Any](new.fields)
        changed = {name for name in was if was[name] != now[name]}
        keys = {key: now[name] or "" for key, name in {"title": "title", **_SAME_WORDS}.items() if name in changed}
        if "calendar" in changed:
            keys["calendar"] = self.calendar(now["calendar"])
        if in_series and "start" in changed and isinstance(now["start"], int) and self.date(old) == self.date(new):
            keys["time"] = self.time(now["start"])[11:16]
        elif "start" in changed:
            keys["start"] = self.time(now["start"])
        if "minutes" in changed:
            keys["minutes"] = now["minutes"]
        for key, name in LISTS.items():
            before, after = _addresses(was[name]), _addresses(now[name])
            edits = {"add": sorted(after - before), "remove": sorted(before - after)}
            keys |= {key: {verb: people for verb, people in edits.items() if people}} if before != after else {}
        if "conference" in changed:
            keys["conference"] = bool(now["conference"])
        if "reminders" in changed:
            keys["reminders"] = self._reminders(now)
        return keys | self._replies(was, now)

    def _replies(self, was: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
        staying = now["guests"] | now["optional guests"] | {now["calendar"]}
        before, after = dict(was["responses"]), dict(now["responses"])
        answered = sorted(email for email in staying if before.get(email) != after.get(email))
        keys = {"responses": {email: after.get(email, "needsAction") for email in answered}} if answered else {}
        notes = [dict(fields["comments"]).get(self._user, "") for fields in (was, now)]
        return keys | ({"comment": notes[1]} if notes[0] != notes[1] else {})

    def _span(self, fields: dict[str, Any], zone: str | None) -> dict[str, str]:
        start, length = fields["start"], int(fields["minutes"] * MINUTE)
        end = format_date(parse_date(start) + length) if isinstance(start, str) else start + length
        return {"start": self.time(start, zone), "end": self.time(end, zone)}

    def _reminders(self, fields: dict[str, Any]) -> Any:
        own = sorted(item[1:] for item in fields["reminders"] if item[0] == self._user)
        return [{"method": item[0], "minutes": item[1]} for item in own if item != ("none",)] if own else "default"


def _addresses(listed: frozenset[Any]) -> set[str]:
    """Returns the guests of a list, or the rooms, each of which comes with its response."""
    return {item if isinstance(item, str) else item[0] for item in listed}
