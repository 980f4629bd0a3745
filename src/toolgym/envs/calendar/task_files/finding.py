"""Finds the calendars and events that a check names."""

from toolgym.core.document import Document
from toolgym.envs.calendar.files.world_schema import instant
from toolgym.envs.calendar.grading.facts import new_calendar
from toolgym.envs.calendar.rules.guests import organizers_copy
from toolgym.envs.calendar.rules.occurrences import Window, occurrences, occurrences_of
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.event_store import ALWAYS, EventStore
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.task_files.shapes import Selector
from toolgym.envs.calendar.time.rfc3339 import parse_date
from toolgym.envs.calendar.time.zones import DAY, instant_of
from toolgym.grading.checks import plain
from toolgym.grading.goals import Baseline
from toolgym.loading.expectations import text_test


def _made_in(store: EventStore) -> set[str]:
    """Returns the ids of the events that the task's setup or an earlier turn made."""
    return {id for id, old in (store.since(0) or {}).items() if old is None}


class Finder:
    def __init__(self, start: Baseline) -> None:
        self.world: World = start.state
        self.user, self.zone = start.user, self.world.users[start.user].time_zone

    def calendar(self, name: str, place: Document) -> str:
        if name.startswith("new:"):
            # In a later turn of a conversation, it is there already.
            made = self.calendars_named(name.removeprefix("new:"))
            is_made = len(made) == 1 and made[0] in self.world.written_since(0)
            return made[0] if is_made else new_calendar(name.removeprefix("new:"))
        if len(found := self.calendars_named(name)) != 1:
            raise place.error(f"{len(found)} calendars have the id or name '{name}'; exactly one must")
        return found[0]

    def calendars_named(self, name: str) -> list[str]:
        calendars = self.world.calendars.values()
        wanted = self.user if plain(name) == "primary" else name.strip().lower()
        found = [calendar.id for calendar in calendars if calendar.id == wanted]
        found = found or [calendar.id for calendar in calendars if calendar.summary == name]
        return found or [calendar.id for calendar in calendars if plain(calendar.summary) == plain(name)]

    def calendars(self, names: list[str], place: Document) -> list[str]:
        """Returns the calendars of people, rooms and the members of groups."""
        found: list[str] = []
        for index, name in enumerate(names):
            group = self.world.groups.get(name.strip().lower())
            found += group.members if group else [self.calendar(name, place.at(index))]
        return [name for name in dict.fromkeys(found) if name in self.world.calendars]

    def events(self, selector: Selector, place: Document, *, deleted: bool = False) -> list[Event]:
        store = self.world.events(self.calendar(selector.calendar, place.at("calendar")))
        if selector.id is None and selector.title is None and not selector.new:
            raise place.error("name the event by its title or id")
        title = None if selector.title is None else text_test(place.at("title")).in_any_case()
        made = _made_in(store)

        def fits(event: Event) -> bool:
            if selector.new and (event.series_id or event.id) not in made:
                return False
            titled = title is None or title.holds(event.summary or "")
            return titled and selector.id in (None, event.id, event.series_id) and event.cancelled == deleted

        if selector.on:
            midnight = parse_date(selector.on[:10])
            day = Window(self.zone, instant_of(midnight, self.zone), instant_of(midnight + DAY, self.zone))
            return [event for _, _, event in occurrences(store, day, fits)]
        found = [event for event in store.by_id.values() if fits(event) and event.series_id not in store.by_id]
        return found or [event for event in [store.find(selector.id or "")] if event and fits(event)]

    def event(self, selector: Selector, place: Document, *, deleted: bool = False) -> tuple[Event, str | None]:
        """Returns the organizer's copy where there is one, and the guest if the selector names theirs."""
        found = self.events(selector, place, deleted=deleted)
        if len(found) != 1:
            advice = "Check the title, or add `on` with its date"
            raise place.error(f"{len(found)} {'deleted ' if deleted else ''}events match; exactly one must. {advice}")
        return self._with_guest(found[0])

    def parts(self, selector: Selector, place: Document) -> list[tuple[Event, str | None]]:
        """Does as `event`, but gives each part of a series that an earlier turn split, if it lasts until `since`."""
        found = self.events(selector, place)
        store = self.world.events(self.calendar(selector.calendar, place.at("calendar")))
        is_one_series = all(event.recurrence for event in found) and len({event.summary for event in found}) == 1
        if len(found) < 2 or not is_one_series or len({event.id for event in found} - _made_in(store)) > 1:
            return [self.event(selector, place)]
        ahead = Window(self.zone, instant(selector.since, self.zone) if selector.since else ALWAYS[0], ALWAYS[1])
        return [self._with_guest(event) for event in found if any(occurrences_of(store, event, ahead))]

    def _with_guest(self, event: Event) -> tuple[Event, str | None]:
        original = None if event.is_organizers else organizers_copy(self.world, event)
        return (original, event.calendar_id) if original else (event, None)

    def since(self, selector: Selector, event: Event) -> int | None:
        if selector.since is None:
            return None
        return parse_date(selector.since[:10]) if event.start.all_day else instant(selector.since, self.zone)
