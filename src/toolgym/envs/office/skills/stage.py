"""A skill's family sets its scene on this stage, which knows the level. Its company starts with no mail or meetings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from typing import Any, NamedTuple

from toolgym.core.curriculum import Skill
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.office.company import vocabulary as words
from toolgym.envs.office.company.generate import generated_company
from toolgym.envs.office.company.model import Company
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part
from toolgym.tasks.stage import Roll

MOST_WORKING_DAYS = 40  # a calendar's default listing, of 60 days, covers so many


class Words(NamedTuple):
    """Has a template for each split. A held-out family needs none for training."""

    test: str
    train: str = ""


class SkillStage(OfficeStage):
    def __init__(self, roll: Roll) -> None:
        super().__init__(roll)
        self.level = roll.level
        self._coined: set[str] = set()
        self._meanings: dict[str, Any] = {}

    @staticmethod
    def company_for(roll: Roll) -> Company:
        return generated_company(roll.seed or 0, roll.split, with_everyday_life=False)

    def coined(self) -> str:
        """Returns a made-up name of one word, such as "Velmora", which nothing else in the scene has."""
        while (name := "".join(map(self.pick, words.SYLLABLES))) in self._coined:
            pass
        self._coined.add(name)
        return name

    def working_times(self, count: int, minutes: int, *, past: bool = False) -> list[int]:
        """Picks times in order, at least so many minutes apart, on the working days after today or before it."""
        days = (self.today + timedelta(days=-offset if past else offset) for offset in range(1, 60))
        working = [day for day in days if day.weekday() < 5][: min(MOST_WORKING_DAYS, 2 + ceil(count / 4))]
        mornings = [self.at(day, 9) for day in working]
        starts = [morning + later * MINUTE for morning in mornings for later in range(0, 8 * 60, minutes)]
        return sorted(self.dice.sample(starts, count))

    def say(self, templates: Words, /, *values: object, **fields: object) -> str:
        """Composes the template of this task's split, and fills in its braces."""
        return self.text(train=[templates.train], test=[templates.test]).format(*values, **fields)

    def stating(self, meaning: Any, *, train: Sequence[str], test: Sequence[str]) -> str:
        """Words a sentence to plant. A solution that comes across it in a tool's reply may ask what it means."""
        return self.meaning(self.text(train=train, test=test), meaning)

    def meaning(self, sentence: str, meaning: Any) -> str:
        """Does as `stating`, for a sentence that is already worded."""
        if self._meanings.setdefault(sentence, meaning) != meaning:
            raise ValueError(f"'{sentence}' would mean two things.")
        return sentence

    def meanings_in(self, text: str) -> list[Any]:
        """Returns what the planted sentences in a text mean, in their order there."""
        return [self._meanings[each] for each in sorted(filter(text.__contains__, self._meanings), key=text.index)]


SkillFamily = Callable[[SkillStage], Part]


@dataclass(frozen=True, kw_only=True)
class OfficeSkill(Skill):
    families: Sequence[SkillFamily]
    held_out: Sequence[SkillFamily]  # further families, for the test split alone
    tools: Sequence[str]  # all that its solutions need. They are a tool set with the skill's name
