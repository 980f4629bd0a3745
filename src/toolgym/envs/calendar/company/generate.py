"""Builds a company from a seed."""

import threading
import unicodedata
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from toolgym.envs.calendar.company import vocabulary as words
from toolgym.envs.calendar.company.everyday_events import EverydayEvents
from toolgym.envs.calendar.company.model import Company, Employee, SharedCalendar
from toolgym.envs.calendar.state.records import (
    FREE_BUSY,
    OWNER,
    READER,
    SECONDARY_SUFFIX,
    WRITER,
    Calendar,
    Group,
    Room,
    User,
    access_list,
    weekday_hours,
)
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.zones import DAY, EPOCH_DAY, HOUR, instant_of
from toolgym.tasks.dice import Dice


class Size(NamedTuple):
    teams: int
    team_size: int
    far_offices: int
    weeks_before: int
    weeks: int
    events_a_week: int  # that each person organizes


FULL = Size(teams=5, team_size=5, far_offices=2, weeks_before=6, weeks=14, events_a_week=7)
SMALL = Size(teams=3, team_size=4, far_offices=1, weeks_before=0, weeks=3, events_a_week=3)

# Mondays, spread over the year so that the fixed suite meets both offsets and the weeks around each change.
_FIXED_DAYS = (
    "2026-01-12",
    "2026-03-02",
    "2026-05-11",
    "2026-07-20",
    "2026-10-19",
    "2026-11-30",
    "2027-03-08",
    "2027-09-13",
)
_fixed: dict[int, Company] = {}
_building = threading.Lock()


def fixed_company(index: int) -> Company:
    """Returns a company of the fixed suite, and builds it only once. Number 0 is the bundled company."""
    if index not in _fixed:
        with _building:  # or each of a thousand first resets would build its own
            if index not in _fixed:
                _fixed[index] = _fixed_company(index)
    return _fixed[index]


def _fixed_company(index: int) -> Company:
    name = words.FIXED_FIRMS[index]
    return _company(Dice(name), name, date.fromisoformat(_FIXED_DAYS[index]), FULL)


def training_company(seed: int) -> Company:
    dice = Dice(f"training {seed}")
    name = f"{dice.pick(words.FIRM_STEMS)}-{dice.pick(words.FIRM_ENDINGS)}"
    today = date(2026, 1, 5) + timedelta(weeks=dice.between(0, 155), days=dice.between(0, 4))
    return _company(dice, name, today, SMALL)


def _company(dice: Dice, name: str, today: date, size: Size) -> Company:
    domain = f"{name.lower()}.example"
    main_offices = dice.pick(words.AMERICAN_OFFICES), dice.pick(words.EUROPEAN_OFFICES)
    offices = (*main_offices, *dice.sample(words.FAR_OFFICES, size.far_offices))
    people = employees(dice, domain, offices, size)
    now = instant_of((today.toordinal() - EPOCH_DAY) * DAY + 8 * HOUR, offices[0].zone)
    first_monday = today - timedelta(weeks=size.weeks_before, days=today.weekday())
    everyday = EverydayEvents(dice, first_monday, size.weeks, now)

    teams = {}
    for team in dict.fromkeys(person.team for person in people):
        members = [person for person in people if person.team == team]
        everyday.add_team_routines(members)
        emails = tuple(member.email for member in members)
        teams[team] = Group(f"{team.lower()}@{domain}", f"{team} team", emails, f"Everyone who works in {team}.")

    rooms, calendars = _rooms(dice, domain, offices)
    users = []
    for person in people:
        nearby = [room for room in rooms if room.building == person.office.city]
        everyday.add_working_weeks(person, people, nearby, size.events_a_week)
        if size.weeks_before:
            everyday.add_time_off(person)
        # Most people let colleagues read their calendar; some show only when they are busy.
        acl = access_list({f"user:{person.email}": OWNER, f"domain:{domain}": dice.pick((READER, READER, FREE_BUSY))})
        hours = weekday_hours(*person.hours)
        calendars.append(Calendar(person.email, person.email, person.zone, person.email, acl, working_hours=hours))
        job = (person.title, person.team, person.office.city, person.manager)
        users.append(User(person.email, person.name, person.zone, *job, (teams[person.team].email,)))

    shared = []
    for index, (purpose, project, product) in enumerate(_purposes(dice)):
        owner = people[0] if index % 5 == 0 else dice.pick(people)
        roles = {f"user:{owner.email}": OWNER, f"group:{teams[owner.team].email}": WRITER, f"domain:{domain}": READER}
        texts = (purpose.name, purpose.description, *purpose.in_words)
        title, description, *in_words = (text.format(project=project, product=product) for text in texts)
        calendar_id = f"c_{dice.identifier()}{SECONDARY_SUFFIX}"
        calendar = Calendar(calendar_id, title, owner.zone, owner.email, access_list(roles), description)
        everyday.add_shared_events(calendar, owner, purpose.events, size.weeks * size.events_a_week // 3)
        calendars.append(calendar)
        shared.append(SharedCalendar(calendar.id, title, tuple(in_words), project))

    subscribed = dict.fromkeys((person.email for person in people), tuple(calendar.id for calendar in shared))
    world = World.of(now, users, teams.values(), rooms, calendars, everyday.events, subscribed)
    return Company(name, domain, today, offices, people, tuple(teams.values()), tuple(rooms), tuple(shared), world)


def employees(dice: Dice, domain: str, offices: tuple[words.Office, ...], size: Size) -> tuple[Employee, ...]:
    count = size.teams * size.team_size
    firsts, lasts = dice.sample(words.FIRST_NAMES, count), dice.sample(words.LAST_NAMES, count)
    firsts[-1], firsts[-2] = firsts[1], firsts[size.team_size + 1]  # namesakes, as in any real firm
    people: list[Employee] = []
    for number, team in enumerate(["Product", *dice.sample(list(words.TEAMS)[1:], size.teams - 1)]):
        # Neighbours in this list differ, so two holders of one title are never in one city.
        home, far = offices[number % 2], offices[2 + number % size.far_offices]
        places = (home, offices[0], offices[1], far, home)
        for title, office in zip(words.TEAMS[team][: size.team_size], places, strict=False):
            first, last = firsts[len(people)], lasts[len(people)]
            manager = people[number * size.team_size].email if len(people) % size.team_size else None
            email, hours = f"{_ascii(first)}.{_ascii(last)}@{domain}", dice.pick(words.WORKING_HOURS)
            people.append(Employee(email, first, f"{first} {last}", title, team, office, manager, hours))
    return tuple(people)


def _rooms(dice: Dice, domain: str, offices: tuple[words.Office, ...]) -> tuple[list[Room], list[Calendar]]:
    names = iter(dice.sample(words.ROOM_NAMES, len(offices) * len(words.ROOM_SIZES)))
    acl = access_list({f"domain:{domain}": READER})
    rooms, calendars = [], []
    for office in offices:
        for capacity in words.ROOM_SIZES:
            features = ("whiteboard", "video conferencing") if capacity > 4 else ("whiteboard",)
            email = f"c_{dice.identifier()[:16]}@resource.calendar.google.com"
            room = Room(email, next(names), capacity, office.city, features)
            rooms.append(room)
            calendars.append(Calendar(room.email, room.name, office.zone, None, acl))
    return rooms, calendars


def _purposes(dice: Dice) -> list[tuple[words.Purpose, str | None, str | None]]:
    projects = list(zip(dice.sample(words.PROJECTS, 2), dice.sample(words.PRODUCTS, 2), strict=True))
    return [
        *((purpose, project, product) for project, product in projects for purpose in words.PROJECT_CALENDARS),
        (words.ARCHIVE, *projects[0]),
        *((purpose, None, None) for purpose in words.COMPANY_CALENDARS),
    ]


@cache
def _ascii(name: str) -> str:
    return unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
