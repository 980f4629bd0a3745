"""Puts meetings and mail into a company. Its everyday life and a task's scene are both made here, and so look alike."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, TypeVar

from msgspec.structs import replace
from rpds import List

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.rules.access import blocks_time
from toolgym.envs.calendar.rules.guests import publish
from toolgym.envs.calendar.rules.occurrences import Window, occurrences
from toolgym.envs.calendar.state.event import UID_SUFFIX, Attendee, Event, When
from toolgym.envs.calendar.state.event_store import EventStore
from toolgym.envs.calendar.state.layered_map import LayeredMap
from toolgym.envs.calendar.state.records import OWNER as OWNER_ROLE
from toolgym.envs.calendar.state.records import SECONDARY_SUFFIX, Calendar, Room, access_list
from toolgym.envs.calendar.time.zones import DAY, EPOCH_DAY, HOUR, MINUTE, instant_of, local
from toolgym.envs.mail import Letter, Message
from toolgym.envs.office.company import vocabulary as words
from toolgym.envs.office.company.model import Company, Contact, Person
from toolgym.errors import ToolgymError
from toolgym.tasks.dice import Dice

T = TypeVar("T")
Guest = Person | Room
_ANSWERS = ("accepted", "accepted", "accepted", "accepted", "needsAction")
_OUTSIDERS_HOURS = (7 * 60 + 30, 18 * 60)  # by the user's clock, since they have no zone of their own


class NoFreeTime(ToolgymError):
    pass


class Scene:
    def __init__(self, company: Company, dice: Dice) -> None:
        self.company, self.dice, self.pick = company, dice, dice.pick
        self.calendar, self.mail = replace(company.calendar), company.mail.copy()
        self.me, self.zone, self.today, self.now = company.user, company.user.zone, company.today, self.calendar.epoch
        self._topics, self._contacts = dice.shuffled(company.topics), dice.shuffled(company.contacts)
        self._own_events: set[str] = set()

    def finished(self) -> Company:
        """Returns the company with this scene in it. No etag or sync token tells the scene from what was there."""
        world = replace(self.calendar)
        stores, calendars, lists = world.stores.merged(), world.calendars.merged(), world.subscriptions.merged()
        for name in world.written_since(0):
            stores[name] = EventStore.of(map(_unrevised, world.events(name).by_id.values()))
            calendars[name] = _unrevised(calendars[name])
            if name in lists:
                lists[name] = {key: _unrevised(entry) for key, entry in lists[name].items()}
        world.stores, world.calendars, world.subscriptions = (
            LayeredMap(stores),
            LayeredMap(calendars),
            LayeredMap(lists),
        )
        world.revision, world.written, world.bulk = 0, List(), 0
        rest = {"topics": tuple(self._topics), "contacts": tuple(self._contacts)}
        return replace(self.company, calendar=world, mail=self.mail, **rest)

    # Names

    def topic(self) -> str:
        """Returns a subject of work, as one word that nothing else in the company uses."""
        return self._topics.pop()

    def title(self, topic: str) -> str:
        return f"{topic.capitalize()} {self.pick(words.MEETING_KINDS)}"

    def contact(self) -> Contact:
        """Returns someone at a firm that nothing else in the company mentions."""
        return self._contacts.pop()

    def rooms(self, city: str | None = None) -> list[Room]:
        """Returns the rooms of the user's office, or of another, smallest first."""
        return [room for room in self.calendar.rooms.values() if room.building == (city or self.me.office.city)]

    # Time

    def days(self, count: int, first: int = 1, last: int = 6) -> list[date]:
        """Picks working days in order, between so many days from today. By default a weekday's name fits just one."""
        days = (self.today + timedelta(days=offset) for offset in range(first, last + 1))
        return sorted(self.dice.sample((day for day in days if day.weekday() < 5), count))

    def day(self, first: int = 1, last: int = 6) -> date:
        return self.days(1, first, last)[0]

    def at(self, day: date, hour: float, zone: str | None = None) -> int:
        return instant_of((day.toordinal() - EPOCH_DAY) * DAY + round(hour * HOUR), zone or self.zone)

    def day_of(self, time: int) -> date:
        return local(time, self.zone).date()

    def slot(self, day: date, minutes: int, guests: Iterable[Guest] = (), hours: tuple[float, float] = (8, 18)) -> int:
        """Picks a start within the working hours of the user and these guests, and makes them all free then."""
        everyone = [self.me, *guests]
        start = self.pick_free(self.open_starts(day, minutes, everyone, hours))
        self.clear(everyone, start, minutes)
        return start

    def pick_free(self, times: Sequence[T]) -> T:
        """Picks among the times that people have in common. With none, a seed's scene is rolled again."""
        if not times:
            raise NoFreeTime("The people in this scene have no time in common.")
        return self.pick(times)

    def open_starts(
        self, day: date, minutes: int, people: Sequence[Guest], hours: tuple[float, float] = (8, 18)
    ) -> list[int]:
        """Returns each half hour at which all these people are at work, and `clear` can make them free."""
        employees = [person for person in people if isinstance(person, Employee)]
        low, high, length = self.at(day, hours[0]), self.at(day, hours[1]), minutes * MINUTE
        taken = [self._span(event) for event in self.clashes(people, low, (high - low) // MINUTE) if self._stays(event)]
        starts = range(low, high - length + 1, 30 * MINUTE)
        free = (
            start for start in starts if not any(begins < start + length and start < ends for begins, ends in taken)
        )
        return [start for start in free if all(is_at_work(person, start, minutes) for person in employees)]

    def clashes(self, people: Iterable[Guest], start: int, minutes: int) -> list[Event]:
        calendars = filter(None, (self.calendar.calendars.get(person.email) for person in people))
        windows = ((each.id, Window(each.time_zone, start, start + minutes * MINUTE)) for each in calendars)
        found = (occurrences(self.calendar.events(name), window, blocks_time) for name, window in windows)
        return [event for placed in found for _, _, event in placed]

    def clear(self, people: Iterable[Guest], start: int, minutes: int) -> None:
        """Takes out, with no trace, the single events that these people had in that time before this scene."""
        for event in self.clashes(people, start, minutes):
            if not self._stays(event):
                for holder in {event.organizer.email, *(guest.email for guest in event.attendees)}:
                    if event.id in self.calendar.events(holder).by_id:
                        self.calendar.erase_event(holder, event.id)

    def _stays(self, event: Event) -> bool:
        return bool(event.series_id) or event.id in self._own_events

    def _span(self, event: Event) -> tuple[int, int]:
        zone = self.calendar.calendars[event.calendar_id].time_zone
        return event.start.instant(zone), event.end.instant(zone)

    # The calendar

    def meeting(
        self,
        title: str,
        start: int,
        minutes: int,
        guests: Iterable[Guest] = (),
        *,
        host: Person | Calendar | None = None,
        answers: Mapping[str, str] = {},
        **fields: Any,
    ) -> Event:
        """Plants an event of the user's, or of the `host`'s. `answers` are by address, and `fields` are an Event's.

        With guests, it gets an agenda about the title's first word unless a `description` is given.
        """
        attendees = [self._attendee(guest, answers) for guest in guests]
        agenda = self.pick(words.AGENDAS).format(topic=title.split()[0].lower())
        usual: dict[str, Any] = {"description": agenda[0].upper() + agenda[1:]} if attendees else {}
        zone = host.zone if isinstance(host, Employee) else self.zone
        span = When(start, zone), When(start + minutes * MINUTE, zone)
        return self._plant(host or self.me, title, span, attendees, usual | fields)

    def all_day(self, host: Employee | Calendar, title: str, first: date, days: int = 1, **fields: Any) -> Event:
        start = (first.toordinal() - EPOCH_DAY) * DAY
        return self._plant(host, title, (When(start, None, True), When(start + days * DAY, None, True)), [], fields)

    def amend(self, event: Event, **fields: Any) -> Event:
        return publish(self.calendar, event, replace(event, **fields))

    def shared_calendar(self, name: str, description: str, roles: Mapping[str, int] = {}, **fields: Any) -> Calendar:
        """Makes a calendar in the user's list. It is theirs unless an `owner` is given. `roles` are by rule id."""
        owner = fields.pop("owner", self.me.email)
        acl = access_list({f"user:{owner}": OWNER_ROLE, **roles})
        calendar_id = f"c_{self.dice.identifier()[:8]}{SECONDARY_SUFFIX}"
        calendar = self.calendar.put_calendar(Calendar(calendar_id, name, self.zone, owner, acl, description, **fields))
        self.calendar.subscribe(self.me.email, calendar_id)
        return calendar

    def _attendee(self, guest: Guest, answers: Mapping[str, str]) -> Attendee:
        usual, is_room = self.pick(_ANSWERS), isinstance(guest, Room)
        answer = answers.get(guest.email, "accepted" if is_room else usual)
        return Attendee(guest.email, guest.name, answer, resource=is_room)

    def _plant(
        self, host: Person | Calendar, title: str, span: tuple[When, When], guests: list[Attendee], fields: Any
    ) -> Event:
        world, event_id = self.calendar, self.dice.identifier()
        name = host.id if isinstance(host, Calendar) else host.email
        organizer = world.person(name)
        creator = world.person(host.owner or name) if isinstance(host, Calendar) else organizer
        if guests and not isinstance(host, Calendar):
            guests = [Attendee(host.email, host.name, "accepted"), *guests]
        made = min(self.now, span[0].value) - self.dice.between(DAY, 12 * DAY)
        event = Event(event_id, name, *span, organizer, creator, made, made, event_id + UID_SUFFIX)
        event = replace(event, summary=title, attendees=tuple(guests), **fields)
        self._own_events.add(event_id)
        if not isinstance(host, Contact):
            return publish(world, None, event)
        # An outsider's calendar is not in this world, so only the guests have copies.
        for guest in guests:
            if guest.email in world.calendars:
                world.put_event(replace(event, calendar_id=guest.email))
        return replace(event, calendar_id=self.me.email)

    # Mail

    def thread(
        self,
        subject: str,
        *messages: tuple[Person | str, str],
        to: Sequence[Person | str] = (),
        cc: Sequence[Person | str] = (),
        hours_ago: float | None = None,
        labels: Sequence[str] | None = None,
        **parts: Any,
    ) -> list[Message]:
        """Plants a conversation of (sender, text), and returns the user's copies.

        The first message goes `to` these people, or else to the user, and each later one to all. The last was sent
        `hours_ago`, or late on its writer's last working day before then. A person's text gets a greeting and a name.
        A sender given as "Name <address>" is a machine, which adds neither and writes at any hour.
        `parts`, such as `attachments` and `reply_to`, are the first message's.
        """
        usual_age = self.dice.between(1, 96)
        time = self.now - round((usual_age if hours_ago is None else hours_ago) * HOUR) - self.dice.between(1, 1500)
        times: list[int] = []
        for sender, _ in reversed(messages):
            if times:
                time = times[0] - self.dice.between(20 * MINUTE, 5 * HOUR)
            times.insert(0, self._when_sent(sender, time))
        answered = max((at for (sender, _), at in zip(messages, times, strict=True) if sender == self.me), default=0)
        readers = list(to) or [self.me]
        first = {"subject": subject, "to": list(map(_address, readers)), "cc": list(map(_address, cc)), **parts}
        letters: list[Letter] = []
        for (sender, text), time in zip(messages, times, strict=True):
            greeted = readers[0] if len(readers) == 1 and not (letters or cc) else None
            body, usual = self._as_written(sender, text, greeted), self._labels(time, time <= answered)
            place = {"answers": letters[-1]} if letters else first
            filed = usual if labels is None else labels
            letters.append(self.mail.deliver(at=time, sender=_address(sender), text=body, labels=filed, **place))
        return [self.mail.find(self.me.email, letter) for letter in letters]

    def _when_sent(self, sender: Person | str, time: int) -> int:
        if isinstance(sender, str):
            return time
        return last_at_work(sender if isinstance(sender, Employee) else replace(self.me, hours=_OUTSIDERS_HOURS), time)

    def _as_written(self, sender: Person | str, text: str, reader: Person | str | None) -> str:
        greeting, sign_off = self.pick(words.GREETINGS), self.pick(words.SIGN_OFFS)
        if isinstance(sender, str):
            return text
        opening = "" if reader is None or isinstance(reader, str) else greeting.format(first=reader.first)
        return opening + text + sign_off.format(first=sender.first)

    def _labels(self, time: int, is_answered: bool) -> list[str]:
        """Returns where a person would have left mail of this age."""
        days, chance = (self.now - time) / DAY, self.dice.fraction()
        if days > 5:
            return ["INBOX"] if chance < 0.15 else []
        return ["INBOX", "UNREAD"] if chance < 0.7 - days / 8 and not is_answered else ["INBOX"]


def is_at_work(person: Employee, start: int, minutes: int) -> bool:
    moment = local(start, person.zone)
    return moment.weekday() < 5 and person.hours[0] <= moment.hour * 60 + moment.minute <= person.hours[1] - minutes


def last_at_work(person: Employee, time: int) -> int:
    """Moves a time outside working hours back into the last half hour before them. Times keep their order."""
    today = local(time, person.zone).date()
    days = (today + timedelta(days=offset) for offset in range(-3, 4))
    midnights = [(day.toordinal() - EPOCH_DAY) * DAY for day in days if day.weekday() < 5]
    opens, closes = ([instant_of(day + edge * MINUTE, person.zone) for day in midnights] for edge in person.hours)
    tomorrow = bisect_right(opens, time)
    late = closes[tomorrow - 1] - 30 * MINUTE
    return time if time <= late else late + (time - late) * 30 * MINUTE // (opens[tomorrow] - late)


def _address(person: Person | str) -> str:
    return person if isinstance(person, str) else f"{person.name} <{person.email}>"


def _unrevised(record: Any) -> Any:
    return replace(record, revision=0) if record.revision else record
