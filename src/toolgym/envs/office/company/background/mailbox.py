"""Fills the user's mailbox with the last four weeks."""

from collections.abc import Mapping, Sequence
from datetime import date

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import Mail
from toolgym.envs.calendar.time.english import DAY_NAMES, MONTH_NAMES
from toolgym.envs.calendar.time.zones import DAY, HOUR, MINUTE
from toolgym.envs.mail import Attachment, Message
from toolgym.envs.office.company.background import circulars
from toolgym.envs.office.company.background.conversations import Script
from toolgym.envs.office.company.background.wording import figures, worded
from toolgym.envs.office.company.model import Contact, Person
from toolgym.envs.office.company.scene import Scene, last_at_work
from toolgym.envs.office.invitations import letter_about

_SPANS = (5, 27, 27, 27)  # in days. More mail is recent, since old mail gets deleted
_LABELS = {
    "Reading": "[Reading|Newsletters|Read later]",
    "Tools": "[Tools|Automatic|Robots]",
    "Receipts": "[Receipts|Money|Admin]",
    "Outside": "[External|Other firms|Outside]",
    "Keep": "[Keep|Reference|Useful]",
}


class EverydayMail:
    def __init__(self, scene: Scene, topics: Sequence[str], writers: Sequence[Employee]) -> None:
        self._scene, self._dice, self._topics, self._writers = scene, scene.dice, topics, writers
        self._labels = {kind: worded(scene.dice, _LABELS[kind]) for kind in scene.dice.sample(_LABELS, 4)}

    def add_conversation(self, script: Script, topic: str, outsider: Contact | None = None) -> None:
        me, (one, other) = self._scene.me, self._dice.sample(self._writers, 2)
        cast: Mapping[str, Person] = {"me": me, "a": one, "b": other, "x": outsider or me}
        firm = outsider.firm if outsider else ""
        facts = {"topic": topic, "a": one.first, "b": other.first, "firm": firm, **figures(self._dice)}
        messages = [(cast[role], worded(self._dice, text, **facts)) for role, text in script.messages]
        files = [_attachment(*(worded(self._dice, part, **facts) for part in file)) for file in script.files]
        _, *readers = dict.fromkeys([*(sender for sender, _ in messages), me])
        to, cc = (readers[:1], readers[1:]) if outsider else (readers, [])
        subject = worded(self._dice, script.subject, **facts)
        thread = self._scene.thread(subject, *messages, to=to, cc=cc, hours_ago=self._age(), attachments=files)
        self._file(thread, "Outside" if outsider else "Keep" if files else "")
        if self._dice.fraction() < (0.4 if files else 0.08):
            self._add_label(thread[0], "STARRED")

    def add_circulars(self, source: circulars.Source) -> None:
        sender, footer = self._worded(source.sender, source.footer)
        for mail in self._dice.sample(source.mails, len(source.mails) - self._dice.between(0, 1)):
            subject, text = self._worded(*mail)
            age = self._dice.between(1, 24 * self._dice.pick(_SPANS))
            thread = self._scene.thread(subject, (sender, f"{text}\n\n--\n{footer}"), hours_ago=age)
            self._file(thread, source.label)

    def add_announcement(self, mail: tuple[str, str], label: str = "") -> None:
        company, (subject, text) = self._scene.company, self._worded(*mail)
        head = self._dice.pick([person for person in self._writers if not person.manager] or self._writers)
        everyone = f"Everyone <all@{company.domain}>"
        message = (head, worded(self._dice, "[Hi all|Hello everyone|All|Dear all],") + f"\n\n{text}")
        self._file(self._scene.thread(subject, message, to=[everyone], hours_ago=self._age()), label)

    def add_itinerary(self, city: str, day: date) -> None:
        said = f"{DAY_NAMES[day.weekday()]} {day.day} {MONTH_NAMES[day.month - 1]}"
        subject, text = self._worded(*circulars.TRIP, city=city, date=said, home=self._scene.me.office.city)
        message = ("Wayline Travel <bookings@wayline.example>", text)
        self._file(self._scene.thread(subject, message, hours_ago=self._age()), "Receipts")

    def add_calendar_mail(self, event: Event) -> None:
        """Adds the user's invitation to this event or, where they host it, the answers of those who accepted."""
        scene, me = self._scene, self._scene.me.email
        people = {person.email: person for person in scene.company.people}
        host = people[event.organizer.email]
        # Days before the event or today, so that every guest has had a working day in which to answer.
        latest, most_days = (event.start.value, 5) if event.start.value < scene.now else (scene.now, 20)
        invited = last_at_work(host, latest - self._dice.between(4 * DAY, most_days * DAY))
        event = scene.amend(event, created=invited, updated=invited)
        if host.email != me:
            self._deliver(Mail("invitation", host.email, me, me, "", new=event), invited)
            return
        for guest in event.attendees[1:]:
            if guest.response == "accepted" and not guest.resource:
                time = invited + self._dice.between(5, 300) * MINUTE
                while (answered := last_at_work(people[guest.email], time)) <= invited:
                    time += 5 * HOUR
                self._deliver(Mail("response", guest.email, me, guest.email, "", new=event), answered)

    def _deliver(self, mail: Mail, time: int) -> None:
        labels = ["INBOX"] if self._dice.fraction() < 0.3 else []
        self._scene.mail.deliver(at=time, labels=labels, in_sent=False, **letter_about(self._scene.calendar, mail))

    def _worded(self, *templates: str, **more: object) -> list[str]:
        me, domain = self._scene.me, self._scene.company.domain
        facts = {"me": me.first, "city": me.office.city, "domain": domain, **figures(self._dice)}
        facts |= {"topic": self._dice.pick(self._topics), "colleague": self._dice.pick(self._writers).name, **more}
        return [worded(self._dice, template, **facts) for template in templates]

    def _age(self) -> float:
        """Returns how many hours ago a mail came: mostly in some working day, or else as lately as a task's does."""
        scene = self._scene
        if self._dice.fraction() < 0.1:
            return self._dice.between(1, 20)
        day = scene.day(-self._dice.pick(_SPANS), -1)
        return (scene.now - scene.at(day, 9.5 + 7.5 * self._dice.fraction())) / HOUR

    def _file(self, thread: Sequence[Message], kind: str) -> None:
        if kind in self._labels:
            for message in thread:
                self._add_label(message, self._labels[kind])

    def _add_label(self, message: Message, label: str) -> None:
        self._scene.mail.file(self._scene.me.email, message.letter, [label])


def _attachment(name: str, text: str) -> Attachment:
    return Attachment(name, text.replace(";", "\n").encode(), "text/csv" if name.endswith(".csv") else "text/plain")
