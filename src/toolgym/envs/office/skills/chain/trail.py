"""Holds a trail while it is laid, before anything is planted.

A trail has several lanes, which are made alike and never meet. Each step has one title, and one stop with that title
in every lane. A stop's note leads to the next stop in its own lane, so a wrong turn goes on smoothly to a wrong end.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.state.records import Room
from toolgym.envs.mail.state.letter import Attachment
from toolgym.envs.office.skills.chain import levels
from toolgym.envs.office.skills.chain.notes import MEETINGS, Clue, Pointer, Way
from toolgym.envs.office.skills.chain.wording import Setting
from toolgym.envs.office.skills.stage import SkillStage

MINUTES = 30  # of every meeting
_DAYS_AHEAD = range(4, 57)  # waiting for answers never gets this far, and a listing's usual 60 days take them all in
_SLOTS_A_DAY = 18


@dataclass
class Stop:
    """Is a mail, a meeting or a scripted answer, with the note in it."""

    person: Employee  # who writes or organizes it
    number: str
    note: list[str] = field(default_factory=list)
    amount: int | None = None  # in a mail's subject
    thread_id: str = ""  # of a mail, once it is planted
    copied: list[Employee] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    replies: list[tuple[Employee, str]] = field(default_factory=list)
    day: date | None = None
    room: Room | None = None
    guests: dict[Employee, str] = field(default_factory=dict)  # with their answers
    booking: tuple[int, Room] | None = None  # the time to book on the way here, and the room that is taken then


@dataclass
class Step:
    way: Way
    title: str
    stops: list[Stop]  # by lane
    ranks: list[int]  # of each lane's mail, from the oldest
    is_covered: bool = False  # the clues lead to absent people, and the stops are their stand-ins'
    crowd: list[tuple[Employee, str, str]] = field(default_factory=list)  # writers, subjects and texts, oldest first

    @property
    def label(self) -> str:
        return self.title.split()[0]

    @property
    def people(self) -> list[Employee]:
        return [stop.person for stop in self.stops]


class Trail:
    def __init__(self, stage: SkillStage, setting: Setting) -> None:
        self.stage, self.dice, self.setting, self.thing = stage, stage.dice, setting, stage.pick(setting.things)
        self.lanes = 4 if stage.level < levels.TRAPS else 3  # with no errand to get right, a guess is easier
        self.lane = 0  # the true one, which is chosen last
        self.steps: list[Step] = []
        self.people = stage.everyone_else()
        ahead = (stage.today + timedelta(days=offset) for offset in _DAYS_AHEAD)
        self.days = [day for day in ahead if day.weekday() < 5]
        self._numbers: set[int] = set()
        self._slots, self._slots_taken = self.dice.shuffled(range(_SLOTS_A_DAY)), Counter[date]()

    @property
    def start(self) -> Pointer:
        """Returns the pointer that the request gives."""
        name = self.steps[0].stops[self.lane].person.name
        return Pointer(Way.MAIL_FROM, self.steps[0].title, Clue(name, "named", (name,)))

    @property
    def number(self) -> str:
        return self.steps[-1].stops[self.lane].number

    @property
    def other_numbers(self) -> list[str]:
        """Lists the numbers at the other lanes' ends."""
        return [stop.number for stop in self.steps[-1].stops if stop.number != self.number]

    def new_step(self, way: Way, people: Sequence[Employee]) -> Step:
        kind = self.dice.pick(self.setting.meetings if way in MEETINGS else self.setting.mails)
        stops = [Stop(person, self._new_number()) for person in people]
        return Step(way, f"{self.stage.coined()} {kind}", stops, self.dice.shuffled(range(self.lanes)))

    def others(self, count: int, than: Sequence[Employee]) -> list[Employee]:
        taken = {person.email for person in than}
        return self.dice.sample((person for person in self.people if person.email not in taken), count)

    def slot(self, day: date) -> int:
        """Returns a half hour that nothing else has. A day that is full runs on into the evening."""
        taken = self._slots_taken[day]
        self._slots_taken[day] += 1
        place = self._slots[(day.day + taken) % _SLOTS_A_DAY] if taken < _SLOTS_A_DAY else taken
        return self.stage.at(day, 9 + place / 2)

    def _new_number(self) -> str:
        while (number := self.dice.between(10_000, 99_999)) in self._numbers:
            pass
        self._numbers.add(number)
        return str(number)
