"""Gives the office's task for any seed, skill, level, family and split."""

from contextlib import suppress
from dataclasses import replace

from toolgym.core.curriculum import Curriculum, Draw, FamilyEntry
from toolgym.core.task import Task
from toolgym.envs.office.company.scene import NoFreeTime
from toolgym.envs.office.skills import SKILLS
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.tasks.read_marks import allowing_read_marks
from toolgym.envs.office.tasks.suites import GENERATOR, HELD_OUT, briefing
from toolgym.tasks.dice import Dice
from toolgym.tasks.generator import TaskGenerator
from toolgym.tasks.part import family_name
from toolgym.tasks.stage import Roll

_REROLLS = 20
_OF_SKILLS = [(family, skill) for skill in SKILLS for family in (*skill.families, *skill.held_out)]
_SKILL_GENERATOR = TaskGenerator(
    families=[allowing_read_marks(family) for family, _ in _OF_SKILLS],
    new_stage=SkillStage,
    briefing=briefing,
    converses=True,
)
CURRICULUM = Curriculum(
    SKILLS,
    [
        *(FamilyEntry(name, None, name in HELD_OUT) for name in map(family_name, GENERATOR.families)),
        *(FamilyEntry(family_name(family), skill.name, family in skill.held_out) for family, skill in _OF_SKILLS),
    ],
)


def drawn_task(draw: Draw) -> Task:
    dice = Dice(f"task {draw.id}")
    family = draw.family or dice.pick(CURRICULUM.families_of(None, draw.split))
    generator = _SKILL_GENERATOR if draw.skill else GENERATOR
    roll = Roll(draw.id, dice.pick(generator.namings), seed=draw.seed, level=draw.level or 1, split=draw.split)
    return replace(_built(generator, family, roll), id=draw.id, twin_of=None, skill=draw.skill, level=draw.level)


def _built(generator: TaskGenerator, family: str, roll: Roll) -> Task:
    """Builds a roll's task. Now and then the dice pick people with no time in common, and are then rolled again."""
    for _ in range(_REROLLS):
        with suppress(NoFreeTime):
            return generator.rolled(family, roll)
        roll = roll._replace(name=f"{roll.name} again")
    return generator.rolled(family, roll)
