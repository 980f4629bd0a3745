"""The skill `conversation` grows in the number of the user's turns."""

from toolgym.envs.office.skills.conversation.single_entry import one_entry
from toolgym.envs.office.skills.stage import OfficeSkill, SkillStage
from toolgym.tasks.part import Part


def keep_the_diary(stage: SkillStage) -> Part:
    """The user has things put on their own calendar."""
    return one_entry(stage)


SKILL = OfficeSkill("conversation", "user turns", 1, families=[keep_the_diary], held_out=[], tools=["events_insert"])
