"""Turns the values in a `creates` or a `changes` into fields of an event's fact, apart from its times."""

from collections.abc import Iterable
from typing import Any

from toolgym.core.document import Document
from toolgym.envs.calendar.files.world_schema import Address, Many
from toolgym.envs.calendar.grading import facts, goals
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import Room
from toolgym.envs.calendar.task_files.finding import Finder
from toolgym.envs.calendar.task_files.shapes import Reminder, Values
from toolgym.grading.checks import containing
from toolgym.grading.facts import ANYTHING, Where, show
from toolgym.grading.goals import FromOld
from toolgym.loading.expectations import Expectation, ListChange, is_list_change, require_only, text_test

LISTS = {"guests": "guests", "optionalGuests": "optional guests", "rooms": "rooms"}
AS_WRITTEN = {
    "visibility": "visibility",
    "transparency": "transparency",
    "status": "status",
    "eventType": "type",
    "autoDecline": "auto decline",
}


def text_where(place: Document) -> Where:
    return text_test(place).in_any_case().where()


class EventValues:
    """Reads the values for an event on one calendar, which is its organizer."""

    def __init__(self, finder: Finder, values: Values, place: Document, organizer: str) -> None:
        self._finder, self._values, self._place, self._organizer = finder, values, place, organizer
        self._world, self._user = finder.world, finder.user

    def of_new_event(self) -> tuple[dict[str, Any], list[str], dict[str, str]]:
        """Returns the fields, the guests and their responses."""
        fields, values = self._common(), self._values
        lists = {key: self._new_list(key) for key in LISTS}
        guests, optional, rooms = lists.values()
        fields |= {LISTS[key]: self._as_field(key, wanted) for key, wanted in lists.items() if wanted is not None}
        if not isinstance(guests, Where):
            fields.pop("guests", None)
        if rooms and not isinstance(rooms, Where) and values.location is None:
            fields["location"] = goals.names_none_of(self._rooms(self._world.rooms.keys() - set(rooms)))
        if values.reminders is not None:
            fields["reminders"] = self._reminders().derive(frozenset())
        if values.comment is not None:
            fields["comments"] = self._comment().derive(frozenset())
        if isinstance(guests, Where) or isinstance(optional, Where):
            return fields, [], self._responses(None)
        return fields, guests or [], self._responses({*(guests or ()), *(optional or ())})

    def of_change(self, event: Event) -> dict[str, Any]:
        fields, values = self._common(), self._values
        old: Any = facts.event_fields(event, "")
        lists = {key: wanted for key in LISTS if (wanted := self._changed_list(key)) is not None}
        new = {
            LISTS[key]: want.derive(old[LISTS[key]]) if isinstance(want, FromOld) else want
            for key, want in lists.items()
        }
        fields |= {LISTS[key]: wanted for key, wanted in lists.items()}
        if new.get("rooms") and values.location is None:
            before = self._rooms(guest.email for guest in event.attendees)
            fields["location"] = goals.may_name(
                self._rooms(room for room, _ in sorted(new["rooms"])), instead_of=before
            )
        invited = (old | new)["guests"] | (old | new)["optional guests"]
        relisted = bool(lists.keys() - {"rooms"})
        leaving = {guest.email for guest in event.attendees if relisted} - invited - {self._organizer}
        fields = goals.without_guests(*leaving) | fields
        if responses := self._responses(invited if relisted else None):
            given = frozenset(pair for pair in responses.items() if pair[1] != "needsAction")
            fields["responses"] = FromOld(lambda old: goals.minus(*leaving, *responses).derive(old) | given)
        if self._user in responses or values.comment is not None:
            # The notes of guests who leave go with them.
            own = self._comment()
            fields["comments"] = FromOld(lambda old: own.derive(goals.minus(*leaving).derive(old)))
        if values.reminders is not None:
            fields["reminders"] = self._reminders()
        return fields

    def _common(self) -> dict[str, Any]:
        values, at = self._values, self._place.at
        fields: dict[str, Any] = {name: getattr(values, key) for key, name in AS_WRITTEN.items()}
        fields["calendar"] = self._finder.calendar(values.calendar, at("calendar")) if values.calendar else None
        for name, if_plain in (("title", goals.text), ("location", goals.located), ("description", containing)):
            if isinstance(at(name).data, dict):
                fields[name] = text_where(at(name))
            elif at(name).data is not None:
                text = at(name).parse(str)
                fields[name] = if_plain(text) if text or name == "location" else ""
        if values.colorId is not None:
            fields["colour"] = text_where(at("colorId"))
        if values.conference is not None:
            fields["conference"] = self._conference()
        return {name: value for name, value in fields.items() if value is not None}

    def _conference(self) -> Where:
        place = self._place.at("conference")
        if not isinstance(place.data, dict):
            return Where("a link", bool) if place.parse(bool) else Where("none", lambda links: not links)
        if not (test := text_test(place).in_any_case()).wording():
            return ANYTHING
        return Where(f"a link {test.wording()}", lambda links: any(map(test.holds, links)))

    def _comment(self) -> FromOld:
        """Lets the user add a note to their own reply, or asks for one."""
        if self._values.comment is None:
            return goals.with_own_comment(self._user, "others' unchanged", lambda _: True)
        wanted = text_where(self._place.at("comment"))
        return goals.with_own_comment(self._user, f"a note from the user, {wanted.description}", wanted.test)

    def _reminders(self) -> FromOld:
        """Asks for the user's own reminders. Other people's must stay."""
        place, others = self._place.at("reminders"), goals.minus(self._user).derive
        if place.data == "default":
            return FromOld(others)
        if place.data in ({}, {"any": "true"}, {"any": True}):
            return FromOld(lambda _: ANYTHING)
        wanted = place.parse(Many[Reminder])
        entry = self._world.subscriptions_of(self._user).get(self._organizer)
        usual = [(item["method"], item["minutes"]) for item in (entry.default_reminders if entry else ())]

        def are_right(found: frozenset[tuple[Any, ...]]) -> bool:
            own = [item[1:] for item in found - others(found)] or usual
            left = [item for item in own if item != ("none",)]
            for reminder in sorted(wanted, key=lambda reminder: reminder.method is None):
                fitting = [item for item in left if item[1] == reminder.minutes and reminder.method in (None, item[0])]
                if not fitting:
                    return False
                left.remove(fitting[0])
            return not left

        words = ", ".join(f"{each.method or 'one'} {each.minutes} minutes before" for each in wanted) or "none"
        return FromOld(lambda old: Where(words, lambda found: others(found) == others(old) and are_right(found)))

    def _new_list(self, key: str) -> list[str] | Where | None:
        place = self._place.at(key)
        if not isinstance(place.data, dict):
            return None if place.data is None else place.parse(Many[Address])
        if is_list_change(place.data):
            raise place.error("a new event has no list to change. List the addresses, or use `includes`")
        place.parse(Expectation)
        require_only(place, "includes excludes", "a list of addresses")
        has, lacks = (frozenset(place.at(name).parse(Many[Address])) for name in ("includes", "excludes"))
        words = [f"{word} {show(people)}" for word, people in (("including", has), ("without", lacks)) if people]

        def fits(found: frozenset[Any]) -> bool:
            listed = {room for room, said in found if said == "accepted"} if key == "rooms" else found
            return has - {self._organizer} <= listed and lacks.isdisjoint(listed)

        return Where(" and ".join(words) or "anyone", fits)

    def _changed_list(self, key: str) -> frozenset[Any] | FromOld | None:
        place = self._place.at(key)
        if not isinstance(place.data, dict):
            return None if place.data is None else self._as_field(key, place.parse(Many[Address]))
        if not is_list_change(place.data):
            place.parse(Expectation if place.data.keys() & {"includes", "excludes", "any"} else ListChange)
            raise place.error("say who comes and goes with `add` and `remove`, or list everyone")
        added, gone = (place.at(name).parse(Many[Address]) for name in ("add", "remove"))
        return FromOld(lambda old: goals.minus(*gone, *added).derive(old) | self._as_field(key, added))

    def _as_field(self, key: str, wanted: list[str] | Where) -> Any:
        if isinstance(wanted, Where):
            return wanted
        if key == "rooms":
            return frozenset((room, "accepted") for room in wanted)
        return frozenset(wanted) - {self._organizer}

    def _rooms(self, emails: Iterable[str]) -> list[Room]:
        return [self._world.rooms[email] for email in emails if email in self._world.rooms]

    def _responses(self, invited: set[str] | None) -> dict[str, str]:
        """Returns the wanted responses, in which an organizer who goes counts as not having answered."""
        for email in self._values.responses:
            if invited is not None and email not in {self._organizer, *invited}:
                raise self._place.error(f"'{email}' has a response, but is not among the guests. Add them")
        return {
            email: "needsAction" if (email, response) == (self._organizer, "accepted") else response
            for email, response in self._values.responses.items()
        }
