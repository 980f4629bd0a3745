"""Fills everyone's calendar with meetings, solo work, appointments and time away."""

from collections.abc import Mapping, Sequence
from datetime import date

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.office.company.background.wording import worded
from toolgym.envs.office.company.model import Contact, Person
from toolgym.envs.office.company.scene import Guest, Scene, is_at_work

Days = tuple[int, int]  # the first and the last, counted from today
NEAR: Days = (-7, 16)
# Tasks use none of these days, so they never meet an absence, or clear away an event that mail tells of.
LONG_AGO: Days = (-26, -22)
FAR_OFF: Days = (28, 50)
_TRIES = 12
_SOLO_WORK = "[Focus time|Write up {topic} notes|{Topic} draft|Read {topic} feedback|Admin|Inbox|Prep: {topic}]"
_APPOINTMENTS = "[Dentist|Physio|Optician|Gym|Haircut|Bank|Run|Personal errand|Language class]"
_LEAVE = "[Annual leave|Vacation|Out of office|Day off]"


def add_near_weeks(scene: Scene, topics: Sequence[str], work_with: Mapping[Contact, str]) -> None:
    others = [person for person in scene.company.people if person != scene.me]
    for person in [scene.me] * 24 + [scene.pick(others) for _ in range(100)]:
        add_meeting(scene, scene.pick(topics), scene.dice.shuffled(with_neighbours(scene, person)), NEAR)
    for contact, topic in work_with.items():
        for person in (scene.me, scene.pick(others)):
            _add_outside_meeting(scene, topic, with_neighbours(scene, person)[:2], contact)
    for person in [scene.me] * 7 + others * 2:
        _add_own_time(scene, person, worded(scene.dice, _SOLO_WORK, topic=scene.pick(topics)))
    for person in [scene.me] * 2 + others:
        _add_own_time(scene, person, worded(scene.dice, _APPOINTMENTS), visibility="private")


def add_absences(scene: Scene, topics: Sequence[str], writers: Sequence[Employee]) -> None:
    """Adds leave and trips. The `writers` of the user's mail have none in the past, since they wrote then."""
    people = scene.company.people
    for person in [scene.me, *scene.dice.sample((each for each in people if each != scene.me), 10)]:
        first = scene.day(*(FAR_OFF if person == scene.me or person in writers else LONG_AGO))
        city = scene.pick([each.office.city for each in people if each.office != person.office])
        is_trip = person != scene.me and scene.dice.fraction() < 0.3
        title = "[Trip to {city}|In {city} for {topic}]" if is_trip else _LEAVE
        days = min(scene.dice.between(1, 3), 5 - first.weekday())
        scene.all_day(person, worded(scene.dice, title, city=city, topic=scene.pick(topics)), first, days)


def add_own_trip(scene: Scene) -> tuple[str, date]:
    """Adds a trip of the user's, later than any leave, and returns where and when it goes."""
    city = scene.pick([person.office.city for person in scene.company.people if person.office != scene.me.office])
    day = scene.day(FAR_OFF[1] + 4, FAR_OFF[1] + 20)
    scene.all_day(scene.me, f"Trip to {city}", day, 2)
    return city, day


def with_neighbours(scene: Scene, person: Employee) -> list[Employee]:
    """Returns the person, and then one to three others from their office. The user is never among those."""
    nearby = [each for each in scene.company.people if each.office == person.office and each not in (person, scene.me)]
    return [person, *scene.dice.sample(nearby, scene.dice.between(1, 3))]


def add_meeting(scene: Scene, topic: str, people: Sequence[Employee], days: Days) -> Event | None:
    """Adds a meeting that the first person hosts, unless no time is found for it."""
    host, minutes = people[0], scene.pick((30, 30, 45, 60))
    rooms = [scene.pick(scene.rooms(host.office.city))] if scene.dice.fraction() < 0.35 else []
    if (start := _free_start(scene, days, minutes, [*people, *rooms])) is None:
        return None
    going = {scene.me.email: "accepted"}
    return scene.meeting(scene.title(topic), start, minutes, [*people[1:], *rooms], host=host, answers=going)


def _add_outside_meeting(scene: Scene, topic: str, people: Sequence[Employee], contact: Contact) -> None:
    everyone: list[Person] = [people[0], contact, *people[1:]]
    minutes, host = scene.pick((30, 60)), everyone[scene.pick((0, 0, 1))]
    title = scene.title(topic) + scene.pick((f" with {contact.firm}", f" ({contact.firm})", ""))
    if (start := _free_start(scene, NEAR, minutes, people)) is not None:
        guests, going = [each for each in everyone if each != host], {scene.me.email: "accepted"}
        scene.meeting(title, start, minutes, guests, host=host, answers=going)


def _add_own_time(scene: Scene, person: Employee, title: str, visibility: str = "default") -> None:
    minutes = scene.pick((30, 60, 60, 90))
    if (start := _free_start(scene, NEAR, minutes, [person])) is not None:
        scene.meeting(title, start, minutes, host=person, visibility=visibility)


def _free_start(scene: Scene, days: Days, minutes: int, guests: Sequence[Guest]) -> int | None:
    """Tries a few times at random, which is far quicker than listing every free one."""
    people = [guest for guest in guests if isinstance(guest, Employee)]
    opens, closes = people[0].hours
    for _ in range(_TRIES):
        start = scene.at(scene.day(*days), scene.pick(range(opens, closes, 30)) / 60, people[0].zone)
        if all(is_at_work(each, start, minutes) for each in people) and not scene.clashes(guests, start, minutes):
            return start
    return None
