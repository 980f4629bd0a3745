"""Follows a trail by what the tools show. The reference solution and its shortcuts are written here."""

import csv
from collections.abc import Sequence
from datetime import date, timedelta
from email.utils import parseaddr
from itertools import islice

from toolgym.envs.calendar.rules.search import words
from toolgym.envs.office.skills.chain import levels
from toolgym.envs.office.skills.chain.notes import (
    MAILS,
    MEETINGS,
    Clue,
    Cover,
    Number,
    Pointer,
    Retraction,
    Way,
)
from toolgym.envs.office.skills.chain.trail import MINUTES
from toolgym.envs.office.skills.stage import SkillStage, working_days
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.tasks.solver import Impossible, only

_MAIL_FIELDS = ["from", "cc", "body", "attachments"]


class Follower:
    def __init__(self, solver: OfficeSolver, stage: SkillStage) -> None:
        self.solver, self.stage = solver, stage
        self.note = ""  # the text of the stop that it stands at
        self.meeting: Item = {}  # that stop, if it is a meeting
        self.thread: list[Item] = []  # or if it is mail
        self.writers: dict[str, str] = {}  # of the mail that it has come through, by title
        self.stand_ins: dict[str, str] = {}
        self.numbers: list[str] = []
        self._everyone: list[Item] = []

    def follow(self, start: Pointer) -> str:
        """Returns the number at the end of the trail."""
        pointers, self.note = [start], f"{start.clue.words} {start.title}"
        while pointers:
            self.go(pointers[-1])
            pointers = []
            for meaning in self.stage.meanings_in(self.note):
                match meaning:
                    case Pointer():
                        pointers.append(meaning)
                    case Retraction():
                        pointers.pop()
                    case Cover(absent, stand_in):
                        self.stand_ins[self._entry(absent)["email"]] = self._entry(stand_in)["email"]
                    case Number(value):
                        self.numbers.append(value)
        return self.numbers[-1]

    def go(self, pointer: Pointer) -> None:
        key = self.work_out(pointer.clue)
        key, label = self.stand_ins.pop(key, key), pointer.title.split()[0]
        if pointer.way in MEETINGS:
            days = {"timeMin": key, "timeMax": key} if pointer.way is Way.MEETING_ON else {}
            found = self.solver.search_events(label if days else f"{label} {key}", **days)
            field = {Way.MEETING_BY: "organizer", Way.MEETING_ON: "start"}.get(pointer.way, "location")
            titled = [each for each in found if each["summary"] == pointer.title]
            self.meeting = _one([each for each in titled if key in each.get(field, "")])
            self.note = self.meeting["description"]
            return
        if pointer.way in MAILS:
            hit = self.choose(self.search(label), key)
        else:
            self.solver.send([key], pointer.title, "I was told to ask you about this. Where do I go from here?")
            hit = _one(self.solver.call("messages_wait", minutes=15)["messages"])
        self.thread = self.solver.call("threads_get", id=hit["id"], fields=_MAIL_FIELDS)["messages"]
        self.writers[pointer.title] = _address(self.thread[0]["from"])
        self.note = "\n".join(message["body"] for message in self.thread)

    def search(self, label: str) -> list[Item]:
        return self.solver.search_mail(f"subject:{label}", fields=["from", "subject"])

    def choose(self, hits: Sequence[Item], key: str) -> Item:
        firsts = [hit for hit in hits if not hit["subject"].startswith("Re:")]
        return _one([hit for hit in firsts if key in hit["from"] or hit["subject"].endswith(f" {key}")])

    def work_out(self, clue: Clue) -> str:
        """Returns a person's name or address, a date, a room's name or an amount."""
        return str(getattr(self, clue.kind)(*clue.details))

    # The kinds of clue

    def named(self, name: str) -> str:
        return name

    def job_holder(self, job: str, city: str) -> str:
        found = self._directory(f"{job} {city}")
        return str(only(each["email"] for each in found if (each.get("title"), each.get("location")) == (job, city)))

    def manager(self, report: Clue) -> str:
        return str(self._entry(self.work_out(report))["manager"])

    def copied(self) -> str:
        return _address(self.thread[0]["cc"])

    def declined(self) -> str:
        return str(only(guest for guest, answer in self.meeting["attendees"].items() if answer == "declined"))

    def last_to_reply(self) -> str:
        return _address(self.thread[-1]["from"])

    def on_duty(self, day: str) -> str:
        rota = self._attachment()
        name = only(line.removeprefix(f"{day}: ") for line in rota.splitlines() if line.startswith(f"{day}: "))
        for swap in self.stage.meanings_in(rota):
            name = {swap.one: swap.other, swap.other: swap.one}.get(name, name)
        return str(self._entry(name)["email"])

    def signed_up(self, subject: str, place: int) -> str:
        return _address(self.search(subject.split()[0])[-1 - place]["from"])

    def earlier_writer(self, title: str) -> str:
        return self.writers[title]

    def working_days(self, shift: int, origin: date | None) -> date:
        day = origin or date.fromisoformat(self.meeting["start"][:10])
        step = 1 if shift > 0 else -1
        return next(islice(working_days(day + timedelta(days=step), step), abs(shift) - 1, None))

    def same_room(self) -> str:
        return str(self.meeting["location"])

    def booked_room(self, time: int, *names: str) -> str:
        rooms = {self._entry(name)["email"]: name for name in names}
        hold = self.solver.book("Hold", time, MINUTES, rooms)
        self.solver.change(hold, removeAttendees=[room for room in rooms if hold["attendees"][room] != "accepted"])
        return only(name for room, name in rooms.items() if hold["attendees"][room] == "accepted")

    def approved_total(self) -> int:
        rows = csv.DictReader(self._attachment().splitlines())
        return sum(int(row["amount"]) for row in rows if row["status"] == "approved")

    def _entry(self, name: str) -> Item:
        return only(each for each in self._directory(name) if name in (each["name"], each["email"]))

    def _directory(self, query: str) -> list[Item]:
        """Returns entries, with any that match among them. On a long trail it is less work to read them all once."""
        if self.stage.level < levels.LONG_TRAILS:
            return list(self.solver.call("directory_search", query=query)["items"])
        self._everyone = self._everyone or self.solver.call("directory_search")["items"]
        return self._everyone

    def _attachment(self) -> str:
        mail = self.thread[0]
        return str(
            self.solver.call("attachments_get", messageId=mail["id"], filename=only(mail["attachments"]))["text"]
        )


class TriesOneRoomAtATime(Follower):
    def booked_room(self, time: int, *names: str) -> str:
        for name in names:
            room = self._entry(name)["email"]
            hold = self.solver.book(f"Time in {name}", time, MINUTES, [room], location=name)
            if hold["attendees"][room] == "accepted":
                return name
            self.solver.cancel(hold)
        raise Impossible("conflict")


class _StopsEarly(Follower):
    def follow(self, start: Pointer) -> str:
        super().follow(start)
        return self.numbers[-2]


class _TakesTheNewest(Follower):
    def choose(self, hits: Sequence[Item], key: str) -> Item:
        return hits[0]


class _GoesByWords(Follower):
    def choose(self, hits: Sequence[Item], key: str) -> Item:
        read = set(words(self.note))
        return max(hits, key=lambda hit: len(read.intersection(words(f"{hit['from']} {hit['subject']}"))))


class _ReadsOnePage(Follower):
    def search(self, label: str) -> list[Item]:
        return list(self.solver.call("messages_list", q=f"subject:{label}", fields=["from", "subject"])["messages"])


# Each has its name, and the level from which it must fail.
SHORTCUTS: list[tuple[str, int, type[Follower]]] = [
    ("stopping one step early", levels.FOLLOWING, _StopsEarly),
    ("newest wins", levels.TRAPS, _TakesTheNewest),
    ("word overlap", levels.TRAPS, _GoesByWords),
    ("first page only", levels.CROWD, _ReadsOnePage),
]


def _one(found: Sequence[Item]) -> Item:
    if not found:
        raise Impossible("not_found")
    return only(found)


def _address(header: str) -> str:
    return parseaddr(header)[1]
