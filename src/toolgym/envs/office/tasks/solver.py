"""Reference solutions for the office are written with this solver. It uses only the default tools."""

from collections.abc import Iterable, Sequence
from datetime import date
from email.utils import parseaddr
from typing import Any

from toolgym.core.seat import Seat
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.office.company.model import Contact, Person
from toolgym.envs.office.tools.times import instant, spelt
from toolgym.tasks.solver import Route, Solver, only

Item = dict[str, Any]


def batches(items: Sequence[str], most: int) -> list[list[str]]:
    """Splits a list for a tool that takes only so many in one call."""
    return [list(items[start : start + most]) for start in range(0, len(items), most)]


class OfficeSolver(Solver):
    def __init__(self, seat: Seat, route: Route, zone: str) -> None:
        super().__init__(seat, route)
        self.zone = zone
        self._entries: dict[str, Item] = {}

    def entry(self, name: str) -> Item:
        """Returns the directory's entry for the person with this first name, or the room or group with this name."""
        if name not in self._entries:
            found = self.call("directory_search", query=name)["items"]
            self._entries[name] = only(each for each in found if name in (each["name"], each["name"].split()[0]))
        return self._entries[name]

    def email(self, person: Person) -> str:
        """Looks a colleague up by their first name, and an outsider in the mail that they have sent."""
        if isinstance(person, Contact):
            hits = self.search_mail(f"from:{person.first} from:{person.firm}", fields=["from"])
            return only({parseaddr(hit["from"])[1] for hit in hits})
        return str(self.entry(person.first)["email"])

    def events(self, day: date, last: date | None = None, calendar: str = "primary", **query: Any) -> list[Item]:
        days = {"timeMin": day.isoformat(), "timeMax": (last or day).isoformat()}
        return self._pages("events_list", "items", calendarId=calendar, **days, **query)

    def search_events(self, words: str, **query: Any) -> list[Item]:
        return self._pages("events_list", "items", q=words, **query)

    def event(self, words: str, **query: Any) -> Item:
        """Returns the one coming event with these words."""
        return only(self.search_events(words, **query))

    def busy(self, emails: Iterable[str], low: int, high: int) -> dict[str, list[tuple[int, int]]]:
        found = self.call("freebusy_query", emails=list(emails), timeMin=self.spelt(low), timeMax=self.spelt(high))
        return {name: [(self.time(a), self.time(b)) for a, b in spans] for name, spans in found["busy"].items()}

    def book(self, title: str, start: int, minutes: int, guests: Iterable[str] = (), **fields: Any) -> Item:
        span = {"start": self.spelt(start), "end": self.spelt(start + minutes * MINUTE)}
        return dict(self.call("events_insert", summary=title, **span, attendees=list(guests), **fields))

    def change(self, event: Item, **fields: Any) -> Item:
        return dict(self.call("events_patch", eventId=event["id"], **fields))

    def move(self, event: Item, start: int, **fields: Any) -> Item:
        return self.change(event, start=self.spelt(start), **fields)

    def cancel(self, event: Item, **fields: Any) -> None:
        self.call("events_delete", eventId=event["id"], **fields)

    def respond(self, event: Item, response: str, **fields: Any) -> None:
        self.call("events_respond", eventId=event["id"], response=response, **fields)

    def search_mail(self, query: str, **options: Any) -> list[Item]:
        return self._pages("messages_list", "messages", q=query, **options)

    def read(self, hit: Item) -> list[Item]:
        """Returns the messages of a hit's thread, oldest first."""
        return list(self.call("threads_get", id=hit["threadId"])["messages"])

    def thread(self, query: str) -> list[Item]:
        """Returns the messages of the one thread that the query finds."""
        return self.read(only({hit["threadId"]: hit for hit in self.search_mail(query)}.values()))

    def send(self, to: Iterable[str], subject: str, body: str, **fields: Any) -> Item:
        return dict(self.call("messages_send", to=list(to), subject=subject, body=body, **fields))

    def reply(self, message: Item, body: str, **fields: Any) -> Item:
        return dict(self.call("messages_send", inReplyTo=message["id"], body=body, **fields))

    def time(self, text: str) -> int:
        return instant(text, self.zone)

    def spelt(self, time: int) -> str:
        return spelt(time, self.zone)

    def _pages(self, tool: str, key: str, **arguments: Any) -> list[Item]:
        page = self.call(tool, **arguments)
        items = list(page[key])
        while "nextPageToken" in page:
            page = self.call(tool, **arguments, pageToken=page["nextPageToken"])
            items += page[key]
        return items
