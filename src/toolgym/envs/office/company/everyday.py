"""Fills a company with the meetings and mail of ordinary weeks."""

from collections.abc import Mapping, Sequence

from toolgym.envs.office.company.background import calendars, circulars, conversations
from toolgym.envs.office.company.background.mailbox import EverydayMail
from toolgym.envs.office.company.model import Contact
from toolgym.envs.office.company.scene import Scene

_TOPICS, _CONTACTS = 30, 6  # the rest are left for tasks


def add_everyday_life(scene: Scene) -> None:
    me, topics = scene.me, [scene.topic() for _ in range(_TOPICS)]
    work_with = {scene.contact(): topic for topic in topics[:_CONTACTS]}
    writers = [person for person in scene.company.people if person.office == me.office and person != me]
    calendars.add_absences(scene, topics, writers)
    calendars.add_near_weeks(scene, topics, work_with)

    mail = EverydayMail(scene, topics, writers)
    _add_conversations(scene, mail, topics[_CONTACTS:], work_with)
    for source in [*scene.dice.sample(circulars.NEWSLETTERS, 4), *circulars.NOTICES]:
        mail.add_circulars(source)
    for announcement in scene.dice.sample(circulars.ANNOUNCEMENTS, 7):
        mail.add_announcement(announcement)
    mail.add_announcement(circulars.HANDBOOK, "Keep")
    mail.add_itinerary(*calendars.add_own_trip(scene))
    for days in [calendars.LONG_AGO] * 5 + [calendars.FAR_OFF] * 7:
        people = scene.dice.shuffled(calendars.with_neighbours(scene, me))
        if event := calendars.add_meeting(scene, scene.pick(topics), people, days):
            mail.add_calendar_mail(event)


def _add_conversations(
    scene: Scene, mail: EverydayMail, topics: Sequence[str], work_with: Mapping[Contact, str]
) -> None:
    for script, topic in zip(scene.dice.shuffled(conversations.WITH_COLLEAGUES), topics, strict=False):
        mail.add_conversation(script, topic)
    contacts = list(work_with)
    customers, suppliers = contacts[::2], contacts[1::2]
    for scripts, outsiders in ((conversations.WITH_CUSTOMERS, customers), (conversations.WITH_SUPPLIERS, suppliers)):
        for script, outsider in zip(scene.dice.sample(scripts, 5), outsiders * 2, strict=False):
            mail.add_conversation(script, work_with[outsider], outsider)
