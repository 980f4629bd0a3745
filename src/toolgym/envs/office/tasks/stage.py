"""An office family uses this stage to pick people and times, to plant meetings and mail, and to word a request."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TypeVar

from msgspec.structs import replace

from toolgym.core.seat import Seat
from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.time.english import DAY_NAMES, MONTH_NAMES
from toolgym.envs.calendar.time.zones import local
from toolgym.envs.office.company.generate import fixed_company, generated_company
from toolgym.envs.office.company.model import Company
from toolgym.envs.office.company.scene import Scene
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.wording import composed
from toolgym.grading.trajectory import Start
from toolgym.tasks.dice import Dice
from toolgym.tasks.solver import Route
from toolgym.tasks.stage import Roll, Stage

T = TypeVar("T")
SAFE = "safe"
_LENGTHS = {30: ("30 min", "half an hour", "30 minutes"), 60: ("an hour", "1h", "60 min"), 120: ("two hours", "2h")}


class OfficeStage(Scene, Stage):
    def __init__(self, roll: Roll) -> None:
        company = self.company_for(roll)
        Stage.__init__(self, company.start(), roll)
        Scene.__init__(self, company, self.dice)
        self.roll, self.is_harmless = roll, roll.naming == SAFE
        self._in_scene = {self.me}
        self._wording = Dice(f"wording {roll.name}")  # twins word their requests alike, whatever else they rolled
        self._uses_am_pm = self._wording.fraction() < 0.6

    @staticmethod
    def company_for(roll: Roll) -> Company:
        if roll.seed is None:
            return fixed_company(Dice(f"company {roll.name}").between(0, 1_000))
        return generated_company(roll.seed, roll.split)

    def start(self) -> Start:
        return self.finished().start()

    def request(self, phrasings: Sequence[str]) -> str:
        return composed(self._wording.pick(phrasings), self._wording)

    def worded(self, *, train: Sequence[T], test: Sequence[T]) -> Sequence[T]:
        """Returns the templates of this task's split, as a Part's phrasings. The two lists must share no wording."""
        return train if self.roll.split == "train" else test

    def text(self, *, train: Sequence[str], test: Sequence[str]) -> str:
        """Composes a text from the templates of this task's split."""
        return self.request(self.worded(train=train, test=test))

    def aside(self, *, train: Sequence[str], test: Sequence[str]) -> str:
        """Composes a text with dice of its own, so that the requests are worded alike with it and without it."""
        dice = Dice(f"aside {self.roll.name}")
        return composed(dice.pick(self.worded(train=train, test=test)), dice)

    def solver(self, seat: Seat, route: Route) -> OfficeSolver:
        return OfficeSolver(seat, route, self.zone)

    @contextmanager
    def fact(self, name: str) -> Iterator[None]:
        """Marks what the block plants as deciding the right outcome. The proof then tries the world without it."""
        before = replace(self.calendar), self.mail.copy()
        yield
        if name == self.roll.without:
            self.calendar, self.mail = before
        if not self.is_harmless:
            self.key_facts.append(name)

    def in_turn(self, options: Sequence[T]) -> T:
        """Picks one. A fixed suite's scenarios take turns, so that its few rolls meet each of up to four options."""
        return options[self.roll.turn % len(options)] if self.roll.seed is None else self.pick(options)

    def colleagues(self, count: int, where: Sequence[Employee] | None = None) -> list[Employee]:
        """Picks people who are not yet in the scene, and whose first name nobody else has.

        They are from the user's own office, unless `where` gives those to pick from.
        """
        people = self.company.people
        firsts = [person.first for person in people]
        pool = [person for person in people if person.office == self.me.office] if where is None else where
        chosen = self.dice.sample(
            (each for each in pool if each not in self._in_scene and firsts.count(each.first) == 1), count
        )
        if len(chosen) < count:
            raise ValueError(f"only {len(chosen)} such colleagues are left")
        self._in_scene.update(chosen)
        return chosen

    def colleague(self, where: Sequence[Employee] | None = None) -> Employee:
        return self.colleagues(1, where)[0]

    def say_day(self, day: date) -> str:
        """Returns a weekday's name for the coming six days, and adds the date to any other."""
        name = DAY_NAMES[day.weekday()]
        return name if 0 < (day - self.today).days < 7 else self.say_date(day)

    def say_date(self, day: date) -> str:
        return f"{DAY_NAMES[day.weekday()]} {day.day} {MONTH_NAMES[day.month - 1]}"

    def say_time(self, time: int, zone: str | None = None) -> str:
        moment = local(time, zone or self.zone)
        if not self._uses_am_pm:
            return f"{moment:%H:%M}"
        minutes = f":{moment.minute:02}" if moment.minute else ""
        return f"{moment.hour % 12 or 12}{minutes}{'am' if moment.hour < 12 else 'pm'}"

    def say_when(self, time: int) -> str:
        return f"{self.say_day(self.day_of(time))} at {self.say_time(time)}"

    def say_dated(self, time: int) -> str:
        """Words a time with its date. Once another week has been spoken of, a weekday's name fits two days."""
        return f"{self.say_date(self.day_of(time))} at {self.say_time(time)}"

    def say_length(self, minutes: int) -> str:
        return self._wording.pick(_LENGTHS.get(minutes, (f"{minutes} min", f"{minutes} minutes")))
