"""Chooses among an environment's generated tasks: by seed, skill, level, family and split."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from math import ceil, pow
from typing import Literal, NamedTuple

from toolgym.errors import ToolgymError, unknown

Split = Literal["train", "test"]
GROWTH = 1.5  # of the work, from each level to the next
_ID = re.compile(r"(?:([a-z][a-z0-9-]*?)-)?(?:level-(\d{1,4})-)?seed-(-?\d{1,40})(-test)?", re.ASCII)


@dataclass(frozen=True)
class Skill:
    """Is one kind of difficulty, which comes in levels."""

    name: str
    unit: str  # what grows with the level, in the plural, such as "dependent steps"
    first_size: int = 1
    top_level: int = 15

    def size(self, level: float) -> int:
        """Returns how many of its units a task of this level has."""
        return ceil(self.first_size * pow(GROWTH, level - 1))


class FamilyEntry(NamedTuple):
    name: str
    skill: str | None = None
    held_out: bool = False  # it is in the test split alone


class Draw(NamedTuple):
    """Asks for one generated task. The seed chooses whatever is left open."""

    seed: int
    skill: str | None = None
    level: int | None = None
    family: str | None = None
    split: Split = "train"

    @property
    def id(self) -> str:
        """Names the task of a draw that `Curriculum.settled` has returned."""
        level, test = self.level and f"level-{self.level}", self.split == "test" and "test"
        return "-".join(part for part in (self.family, level, f"seed-{self.seed}", test) if part)

    @staticmethod
    def named_by(task_id: str) -> "Draw | None":
        if not (match := _ID.fullmatch(task_id)):
            return None
        family, level, seed, test = match.groups()
        return Draw(int(seed), None, None if level is None else int(level), family, "test" if test else "train")


@dataclass(frozen=True)
class Curriculum:
    """Lists the skills and the families that a seed can be drawn from."""

    skills: Sequence[Skill]
    families: Sequence[FamilyEntry]

    def skill(self, name: str) -> Skill:
        for skill in self.skills:
            if skill.name == name:
                return skill
        raise unknown("skill", name, [skill.name for skill in self.skills])

    def families_of(self, skill: str | None, split: Split) -> list[str]:
        """Names a skill's families in a split, or with None those that have no levels."""
        return [each.name for each in self.families if each.skill == skill and (split == "test" or not each.held_out)]

    def settled(self, draw: Draw) -> Draw:
        """Checks a draw. If it is for a skill, this fills in the skill, the family and the level."""
        if draw.family is not None:
            draw = draw._replace(skill=self._skill_of(draw.family, draw))
        elif draw.skill is None and draw.level is not None:
            draw = draw._replace(skill=_by_seed([skill.name for skill in self.skills], f"skill {draw.seed}"))
        if draw.skill is None:
            return draw
        skill, level = self.skill(draw.skill), 1 if draw.level is None else draw.level
        if not 1 <= level <= skill.top_level:
            raise ToolgymError(f"The skill '{skill.name}' has no level {level}. Its levels are 1 to {skill.top_level}.")
        family = draw.family or _by_seed(self.families_of(skill.name, draw.split), f"family {draw.seed} {level}")
        return draw._replace(level=level, family=family)

    def _skill_of(self, name: str, draw: Draw) -> str | None:
        family = next((each for each in self.families if each.name == name), None)
        if family is None:
            raise unknown("family", name, [each.name for each in self.families])
        if family.held_out and draw.split != "test":
            raise ToolgymError(f"The family '{name}' is held out of training. Ask for the split 'test'.")
        if draw.skill is not None and self.skill(draw.skill).name != family.skill:
            own = ", ".join(self.families_of(draw.skill, draw.split))
            raise ToolgymError(f"The skill '{draw.skill}' has no family '{name}'. Use one of: {own}.")
        if draw.level is not None and family.skill is None:
            raise ToolgymError(f"The family '{name}' has no levels. Leave out the level, or name a skill.")
        return family.skill


def _by_seed(options: Sequence[str], seed: str) -> str:
    return options[int.from_bytes(blake2b(seed.encode(), digest_size=8).digest()) % len(options)]
