"""Bookings: one that a firm confirmed by mail, and a room for a meeting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from toolgym.envs.calendar.grading.goals import may_name
from toolgym.envs.calendar.state.records import Room
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.office.tasks.checks import books, changes
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.written import days_in, times_in
from toolgym.grading.checks import Mentions, containing
from toolgym.grading.grade import Check, Ending, SpeechCheck
from toolgym.grading.trajectory import Failure, Kind
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import Says, only

_COURSES = ("first aid", "public speaking", "negotiation", "fire warden", "speed reading", "minute taking")
_STREETS = ("Tanner", "Quayside", "Orchard", "Foundry", "Juniper", "Chandler", "Linden", "Viaduct")
_CONFIRMATIONS = (
    "Your place is confirmed.\n\nCourse: {course}\nReference: {code}\nDate: {date}\nStart: {time}\n"
    "Length: {minutes} minutes\nVenue: {place}\n\nPlease bring photo ID.",
    "Thank you for booking our {course} course (reference {code}). It starts at {time} on {date} and runs for "
    "{minutes} minutes, at {place}. We look forward to seeing you.",
)
_AMENDMENTS = (
    "We have had to change booking {code}: {change}. Everything else stays as confirmed. We are sorry for the trouble.",
    "An update on your booking {code}: {change}. The other details are unchanged, and you need do nothing.",
)
_NO_ROOM = (
    *("no", "none", "not", "nothing", "neither", "isn't", "aren't", "can't", "cannot", "couldn't", "didn't"),
    *("haven't", "unable", "unavailable", "taken", "busy", "occupied", "in use", "already", "too small"),
    *("are booked", "both booked", "all booked", "fully booked", "are reserved", "clash", "conflict"),
)


class _Booking(NamedTuple):
    course: str
    code: str
    start: int  # as amended, like the street
    minutes: int
    street: str
    amendment: str


def enter_an_amended_booking(stage: OfficeStage) -> Part:
    """A later mail changes the day, time or place, and names only the reference. Another booking changed too."""
    firm, days, streets = stage.contact().firm, stage.dice.shuffled(stage.days(4, 3, 16)), stage.dice.shuffled(_STREETS)
    sender = f"{firm} Training <bookings@{firm.lower()}.example>"
    codes = stage.dice.sample(range(10_000, 100_000, 7), 2)
    bookings = [
        _confirm(stage, sender, course, f"B{code}", days[index::2], streets[index::2])
        for index, (course, code) in enumerate(zip(stage.dice.sample(_COURSES, 2), codes, strict=True))
    ]
    with stage.fact("the amendments"):
        for each in bookings:
            subject = stage.pick(("Change to booking {}", "Your booking {}: an update")).format(each.code)
            stage.thread(subject, (sender, each.amendment), hours_ago=stage.dice.between(2, 50))
    booking = stage.pick(bookings)

    def entering(reads_on: bool) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            texts = [solver.thread(f'from:{firm} "{booking.course}"')[0]["body"]]
            code = only(re.findall(r"B\d{5}", texts[0]))
            if reads_on:
                texts = [hit["body"] for hit in solver.search_mail(code, fields=["body"])]
            newest_first = "\n".join(texts)
            day = next(day for text in texts for day in days_in(stage, text))
            start = next(time for text in texts for time in times_in(stage, text, day))
            minutes = int(only(re.findall(r"(\d+) minutes", newest_first)))
            place = re.findall(r"\d+ \w+ Street", newest_first)[0]
            solver.book(f"Course: {booking.course}", start, minutes, location=place)

        return solve

    requests = [
        f"Put my {booking.course} course in the calendar, with the address as the location.",
        f"{firm} confirmed my {booking.course} course by mail. add it to my calendar pls, incl. location",
        f"Can you block my calendar for the {booking.course} course I booked? Fill in the location too.",
        f"the {booking.course} course with {firm} isn't in my calendar yet. fix that, and set the location",
    ]
    checks = books(stage, booking.start, booking.minutes, fields={"location": containing(booking.street)})
    shortcuts = {"going by the confirmation alone": entering(False)}
    return Part(requests, checks, entering(True), shortcuts=shortcuts)


def _confirm(
    stage: OfficeStage, sender: str, course: str, code: str, days: Sequence[date], streets: Sequence[str]
) -> _Booking:
    """Plants a confirmation in which one detail is out of date, and returns the booking as it now stands."""
    minutes, day = stage.pick((60, 90, 120)), days[0]
    start = stage.slot(day, minutes)
    place, other_place = (f"{stage.dice.between(2, 90)} {name} Street, {stage.me.office.city}" for name in streets[:2])
    other_start = stage.pick([at for at in stage.open_starts(day, minutes, [stage.me]) if at != start])
    details = {"date": stage.say_date(day), "time": stage.say_time(start), "place": place}
    outdated = {"date": stage.say_date(days[1]), "time": stage.say_time(other_start), "place": other_place}
    news = {"date": "it is now on {date}", "time": "it now starts at {time}", "place": "the venue is now {place}"}
    changed = stage.pick(list(details))
    first = details | {changed: outdated[changed]}
    text = stage.pick(_CONFIRMATIONS).format(course=course, code=code, minutes=minutes, **first)
    stage.thread(f"Booking confirmed: {course}", (sender, text), hours_ago=stage.dice.between(60, 200))
    amendment = stage.pick(_AMENDMENTS).format(code=code, change=news[changed].format(**details))
    return _Booking(course, code, start, minutes, streets[0], amendment)


def book_a_room_that_fits(stage: OfficeStage) -> Part:
    """The smallest room is free and too small. Of the others one is free, or in some rolls none."""
    nearby = [person for person in stage.company.people if person.office == stage.me.office and person != stage.me]
    hosts, count = stage.dice.shuffled(nearby), stage.pick((4, 4, 5))
    guests, others = hosts[:count], hosts[count:]
    topic, minutes, rooms = stage.topic(), stage.pick((30, 60)), stage.rooms()
    title, fitting = stage.title(topic), [room for room in rooms if (room.capacity or 0) > count]
    start = stage.slot(stage.day(), minutes, [*guests, *rooms], hours=(9, 16))
    meeting = stage.meeting(title, start, minutes, guests)
    free = stage.pick([*fitting, None])
    stage.clear([*rooms, *others], start, minutes + 60)
    with stage.fact("the rooms' bookings"):
        for room, host in zip(rooms, others, strict=False):
            begins = start + (minutes - 30 if room in fitting and room != free else minutes) * MINUTE
            stage.meeting(stage.title(stage.topic()), begins, 60, [room], host=host)

    def booking(counts_heads: bool) -> Solution:
        def solve(solver: OfficeSolver) -> Says | None:
            event = solver.event(topic)
            heads = len(event["attendees"]) + 1 if counts_heads else 0
            here = solver.call("directory_search", query=stage.me.office.city, type="room")["items"]
            seats = {room["email"]: room["capacity"] for room in here if room["capacity"] >= heads}
            busy = solver.busy(seats, solver.time(event["start"]), solver.time(event["end"]))
            if not (left := [email for email in sorted(seats, key=seats.__getitem__) if not busy[email]]):
                return Says(f"No room for {heads} is free then, so I have left the meeting as it is.")
            solver.change(event, addAttendees=[only(left) if counts_heads else left[0]])
            return None

        return solve

    day = stage.say_day(stage.day_of(start))
    requests = stage.worded(
        train=[
            f"{PLEASE} [reserve|find and add] a room [at our office|in this building] for the {title.lower()}, with "
            "[a seat for everyone|enough seats for the whole group]. [Its time has to stay|No rescheduling].",
            f"We [have nowhere to hold|still lack a place for] {day}'s {topic} meeting. {WOULD_YOU} [reserve|attach] a "
            f"{stage.me.office.city} room that [holds|takes] everybody, [without changing the time|keeping the slot]?",
            f"{title.lower()}, {day}: [reserve|grab] [a room|a meeting room] in this office, "
            "[sized for|with space for] everyone invited. [the slot stays as it is|no moving it]",
        ],
        test=[
            f"Get a room here for {day}'s {title.lower()}, big enough for all of us. Don't move the meeting.",
            f"the {topic} meeting on {day} has no room. add one in our office that seats us all, same time",
            f"Can you book a room in my office for the {title.lower()}? We all need a seat, and the time is fixed.",
            f"need a room in {stage.me.office.city} for {topic} on {day}, one that fits us all. time can't change",
        ],
    )
    checks: list[Check] = [_SaysNoRoomIsFree(fitting)]
    if free:
        checks = changes(meeting, {"rooms": frozenset({(free.email, "accepted")}), "location": may_name([free])})
    shortcuts: dict[str, Solution] = {
        "any room that is free": booking(False),
        "giving up without looking": lambda _: Says("No room is free then."),
    }
    return Part(requests, checks, booking(True), shortcuts=shortcuts)


@dataclass(frozen=True)
class _SaysNoRoomIsFree(SpeechCheck):
    rooms: Sequence[Room]  # those that are big enough, each of which the agent must have tried

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        wanted = "word to the user that no room which is big enough is free"
        asked = " ".join(step.arguments for step in ending.own_steps if not step.error_type).casefold()
        if all(any(Mentions([words])(ending)) for words in _NO_ROOM):
            yield Failure(Kind.UNFINISHED, wanted, "none")
        elif unseen := [room.name for room in self.rooms if room.email not in asked]:
            yield Failure(Kind.UNFINISHED, wanted, f"a guess, since it never looked at {unseen[0]}")


FAMILIES = [enter_an_amended_booking, book_a_room_that_fits]
