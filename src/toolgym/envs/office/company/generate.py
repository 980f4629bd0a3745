"""Builds a company from its name."""

import threading
from datetime import date, timedelta
from functools import cache

from toolgym.core.curriculum import Split
from toolgym.envs.calendar.company import vocabulary as calendar_words
from toolgym.envs.calendar.company.everyday_events import EverydayEvents
from toolgym.envs.calendar.company.generate import FULL, employees
from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import OWNER, READER, Calendar, Group, Room, User, access_list, weekday_hours
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.zones import DAY, EPOCH_DAY, HOUR, MINUTE, instant_of
from toolgym.envs.mail import MailWorld
from toolgym.envs.office.company import vocabulary as words
from toolgym.envs.office.company.everyday import add_everyday_life
from toolgym.envs.office.company.model import Company, Contact
from toolgym.envs.office.company.scene import Scene
from toolgym.tasks.dice import Dice

Events = dict[str, list[Event]]  # by calendar
GENERATED_COMPANIES = 64  # in each split. Seeds share these, since a company takes far longer to build than a task
# Today is one of these or the day after, so that yesterday and tomorrow are working days. No main office has a
# national holiday in the next two weeks, which an agent could rightly raise.
_TUESDAYS = ("01-19", "01-26", "02-16", "03-02", "03-09", "03-30", "04-06", "07-06", "07-13", "09-07", "09-14")
_building = threading.Lock()  # or each of a thousand first resets would build its own


def fixed_company(index: int) -> Company:
    with _building:
        return _company(words.FIXED_FIRMS[index % len(words.FIXED_FIRMS)], True)


def generated_company(seed: int, split: Split, *, with_everyday_life: bool = True) -> Company:
    """Returns a seed's company. The name decides all else, and no name is in both splits."""
    dice = Dice(f"office {seed % GENERATED_COMPANIES}")
    name = f"{dice.pick(calendar_words.FIRM_STEMS)}-{dice.pick(calendar_words.FIRM_ENDINGS)}"
    with _building:
        return _company(name if split == "train" else f"{name}-group", with_everyday_life)


@cache
def _company(name: str, with_everyday_life: bool) -> Company:
    dice, domain = Dice(f"office {name}"), f"{name.lower()}.example"
    main_offices = dice.pick(calendar_words.AMERICAN_OFFICES), dice.pick(calendar_words.EUROPEAN_OFFICES)
    people = employees(dice, domain, (*main_offices, *dice.sample(calendar_words.FAR_OFFICES, 2)), FULL)
    firsts = [person.first for person in people]
    user = dice.pick([each for each in people if each.office in main_offices and firsts.count(each.first) == 1])
    today = date.fromisoformat(f"2027-{dice.pick(_TUESDAYS)}") + timedelta(days=dice.between(0, 1))
    now = instant_of((today.toordinal() - EPOCH_DAY) * DAY + 8 * HOUR + dice.between(20, 55) * MINUTE, user.zone)
    calendar = _calendars(dice, domain, people, _routines(dice, people, today, now) if with_everyday_life else {}, now)
    topics = tuple(topic for topic in words.TOPICS if topic not in domain)  # or a search would find every address
    empty = Company(name, domain, today, user, people, topics, _contacts(dice), calendar, _mailboxes(calendar))
    if not with_everyday_life:
        return empty
    scene = Scene(empty, dice)
    add_everyday_life(scene)
    scene.mail.settle()
    return scene.finished()


def _routines(dice: Dice, people: tuple[Employee, ...], today: date, now: int) -> Events:
    routines = EverydayEvents(dice, today - timedelta(weeks=4, days=today.weekday()), 0, now)
    for team in dict.fromkeys(person.team for person in people):
        routines.add_team_routines([person for person in people if person.team == team])
    return routines.events


def _calendars(dice: Dice, domain: str, people: tuple[Employee, ...], events: Events, now: int) -> World:
    groups = [Group(f"all@{domain}", "Everyone", tuple(person.email for person in people), "All employees.")]
    for team in dict.fromkeys(person.team for person in people):
        emails = tuple(person.email for person in people if person.team == team)
        groups.append(Group(f"{team.lower()}@{domain}", f"{team} team", emails, f"Everyone who works in {team}."))

    users, calendars, rooms, readable = [], [], [], {f"domain:{domain}": READER}
    for person in people:
        own_groups = tuple(group.email for group in groups if person.email in group.members)
        job = person.title, person.team, person.office.city, person.manager
        users.append(User(person.email, person.name, person.zone, *job, own_groups))
        acl, hours = access_list({f"user:{person.email}": OWNER, **readable}), weekday_hours(*person.hours)
        calendars.append(Calendar(person.email, person.email, person.zone, person.email, acl, working_hours=hours))
    names = iter(dice.shuffled(calendar_words.ROOM_NAMES))
    for office in dict.fromkeys(person.office for person in people):
        for capacity, name in zip(calendar_words.ROOM_SIZES, names, strict=False):
            features = ("whiteboard", "video conferencing") if capacity > 4 else ("whiteboard",)
            rooms.append(Room(f"{name.lower()}@rooms.{domain}", name, capacity, office.city, features))
            calendars.append(Calendar(rooms[-1].email, name, office.zone, None, access_list(readable)))
    return World.of(now, users, groups, rooms, calendars, events, {})


def _mailboxes(calendar: World) -> MailWorld:
    """Gives everyone in the calendar's directory a mailbox, and each group an address."""
    mail = MailWorld(calendar.epoch)
    for user in calendar.users.values():
        mail.add_user(f"{user.name} <{user.email}>", time_zone=user.time_zone)
    for group in calendar.groups.values():
        mail.add_group(group.email, group.members)
    return mail


def _contacts(dice: Dice) -> tuple[Contact, ...]:
    lists = (words.OTHER_FIRST_NAMES, words.OTHER_LAST_NAMES, words.OTHER_FIRMS)
    named = zip(*map(dice.shuffled, lists), strict=True)
    return tuple(
        Contact(f"{first}@{firm}.example".lower(), first, f"{first} {last}", firm) for first, last, firm in named
    )
