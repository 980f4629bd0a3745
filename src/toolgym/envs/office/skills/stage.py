"""A skill's family sets its scene on this stage, which knows the level. Its company starts with no mail or meetings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count as count_from
from itertools import islice
from math import ceil
from typing import Any

from toolgym.core.curriculum import Skill
from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.office.company import vocabulary
from toolgym.envs.office.company.generate import generated_company
from toolgym.envs.office.company.model import Company
from toolgym.envs.office.skills.words import Words
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.stage import Roll

MOST_WORKING_DAYS = 40  # a calendar's default listing, of 60 days, covers so many
_MINUTES_A_DAY = 8 * 60
_MOST_SHORT_NAMES = 3_000  # of the 13,000 or so that three syllables give
_WORD = re.compile(r"\w+")


class SkillStage(OfficeStage):
    def __init__(self, roll: Roll) -> None:
        super().__init__(roll)
        self.level = roll.level
        self.names = {person.email: person.name for person in self.company.people}
        self.quoted: list[Any] = []  # what each line that the request quotes means
        self._coined: set[str] = set()
        self._meanings: dict[str, Any] = {}
        self._sentences: dict[str, list[str]] = defaultdict(list)  # each under one of its words, the least used

    @staticmethod
    def company_for(roll: Roll) -> Company:
        return generated_company(roll.seed or 0, roll.split, with_everyday_life=False)

    def everyone_else(self) -> list[Employee]:
        return [person for person in self.company.people if person != self.me]

    def shortcuts(self, from_levels: Mapping[str, tuple[int, Solution]]) -> dict[str, Solution]:
        """Keeps the shortcuts that must fail at this level. Each comes with the first level at which it does."""
        return {name: solution for name, (level, solution) in from_levels.items() if self.level >= level}

    def coined(self) -> str:
        """Returns a made-up name of one word, such as "Velmora", which nothing else in the scene has."""
        first, middle, last = vocabulary.SYLLABLES
        syllables = (first, middle, last) if len(self._coined) < _MOST_SHORT_NAMES else (first, middle, middle, last)
        while (name := "".join(map(self.pick, syllables))) in self._coined:
            pass
        self._coined.add(name)
        return name

    def working_times(self, count: int, minutes: int, *, past: bool = False) -> list[int]:
        """Picks times in order, at least so many minutes apart, on the working days after today or before it.

        They go beyond MOST_WORKING_DAYS only if those cannot hold them all.
        """
        step, slots = -1 if past else 1, range(0, _MINUTES_A_DAY, minutes)
        day_count = max(min(MOST_WORKING_DAYS, 2 + ceil(count / 4)), ceil(count / len(slots)))
        mornings = [self.at(day, 9) for day in islice(working_days(self.today + timedelta(days=step), step), day_count)]
        return sorted(self.dice.sample([morning + slot * MINUTE for morning in mornings for slot in slots], count))

    def mail_times(self, count: int) -> list[int]:
        """Picks past times in order, no two in one minute. Many lie closer, so that a date needs no year."""
        minutes = 30 if 30 * count <= MOST_WORKING_DAYS * _MINUTES_A_DAY else 10
        starts = self.working_times(count, minutes, past=True)
        return [start + self.dice.between(0, minutes - 2) * MINUTE for start in starts]

    def say_date_and_year(self, day: date) -> str:
        return f"{self.say_date(day)} {day.year}"

    def phrasings(self, words: Words) -> Sequence[str]:
        """Returns the templates of this task's split, with their choices still open."""
        templates = words.train if self.roll.split == "train" else words.test
        return [templates] if isinstance(templates, str) else templates

    def form(self, words: Words) -> str:
        """Makes the choices in this split's template, but leaves its braces, so that several texts can share a form."""
        return self.request(self.phrasings(words))

    def say(self, words: Words, /, *values: object, **fields: object) -> str:
        """Makes the choices in this split's template, and fills in its braces."""
        return self.form(words).format(*values, **fields)

    def quoting(self, heading: str, lines: Mapping[str, Any], ask: str) -> str:
        """Words a request that first quotes all that its one call needs. `lines` lead to what they mean.

        This is for level 1, since a small model looks nothing up before it writes.
        """
        self.quoted = list(lines.values())
        self.key_facts.clear()  # a fact that the request quotes cannot be left out
        return "\n".join([f"{heading}:", *(f"- {line}" for line in lines), "", ask])

    def stating(self, meaning: Any, words: Words) -> str:
        """Words a sentence to plant. A solution that comes across it in a tool's reply may ask what it means."""
        return self.meaning(self.form(words), meaning)

    def meaning(self, sentence: str, meaning: Any) -> str:
        """Does as `stating`, for a sentence that is already worded."""
        if sentence not in self._meanings:
            min((self._sentences[word] for word in _WORD.findall(sentence)), key=len).append(sentence)
        if self._meanings.setdefault(sentence, meaning) != meaning:
            raise ValueError(f"'{sentence}' would mean two things.")
        return sentence

    def meanings_in(self, text: str) -> list[Any]:
        """Returns what the planted sentences in a text mean, in their order there."""
        likely = (each for word in dict.fromkeys(_WORD.findall(text)) for each in self._sentences.get(word, ()))
        return [self._meanings[each] for each in sorted(filter(text.__contains__, likely), key=text.index)]


def working_days(first: date, step: int = 1) -> Iterator[date]:
    """Gives the working days from this day on, or with a step of -1 back from it."""
    return (day for offset in count_from(0, step) if (day := first + timedelta(days=offset)).weekday() < 5)


SkillFamily = Callable[[SkillStage], Part]


@dataclass(frozen=True, kw_only=True)
class OfficeSkill(Skill):
    families: Sequence[SkillFamily]
    held_out: Sequence[SkillFamily]  # further families, for the test split alone
    tools: Sequence[str]  # all that its tasks call for. They are a tool set with the skill's name
