"""Fills a company with the meetings and mail of ordinary weeks."""

from collections.abc import Sequence

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.office.company.scene import Guest, Scene

_TOPICS, _CONTACTS = 30, 6  # the rest are left for tasks
_OWN_MEETINGS, _OTHERS_MEETINGS = 30, 110
_THREADS = (
    ("{topic} numbers", "The {topic} numbers are in the team folder.", "Thanks, they look fine to me."),
    ("Question on {topic}", "Who owns the {topic} backlog these days?", "That is me. Send me what you have."),
)


def add_everyday_life(scene: Scene) -> None:
    topics, contacts = [scene.topic() for _ in range(_TOPICS)], [scene.contact() for _ in range(_CONTACTS)]
    others = [person for person in scene.company.people if person != scene.me]
    for index in range(_OWN_MEETINGS + _OTHERS_MEETINGS):
        first = scene.me if index < _OWN_MEETINGS else scene.pick(others)
        nearby = [person for person in others if person.office == first.office and person != first]
        people = scene.dice.shuffled([first, *scene.dice.sample(nearby, scene.dice.between(1, 3))])
        outsiders = [scene.pick(contacts)] if scene.dice.fraction() < 0.15 else []
        _add_meeting(scene, scene.pick(topics), people, outsiders)
    for topic in topics:
        subject, *texts = (text.format(topic=topic) for text in scene.pick(_THREADS))
        messages = zip((scene.pick(others), scene.me), texts, strict=True)
        scene.thread(subject.capitalize(), *messages, hours_ago=scene.dice.between(1, 500))


def _add_meeting(scene: Scene, topic: str, people: Sequence[Employee], outsiders: Sequence[Guest]) -> None:
    host, minutes = people[0], scene.pick((30, 30, 45, 60))
    rooms = [scene.pick(scene.rooms(host.office.city))] if scene.dice.fraction() < 0.3 else []
    if starts := scene.free_starts(scene.day(-7, 16), minutes, [*people, *rooms]):
        scene.meeting(scene.title(topic), scene.pick(starts), minutes, [*people[1:], *outsiders, *rooms], host=host)
