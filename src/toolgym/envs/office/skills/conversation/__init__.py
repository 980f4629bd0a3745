"""The skill `conversation`: keeping up over many turns, with standing rules, references back and changes of mind."""

from toolgym.envs.office.skills.conversation import levels
from toolgym.envs.office.skills.conversation.settings import Diary, Prices
from toolgym.envs.office.skills.conversation.single_entry import one_entry
from toolgym.envs.office.skills.conversation.turns import conversation
from toolgym.envs.office.skills.stage import OfficeSkill, SkillStage
from toolgym.tasks.part import Part


def keep_the_diary(stage: SkillStage) -> Part:
    """The user has meetings booked, moved and cancelled."""
    if stage.level == 1:
        return one_entry(stage)
    return conversation(Diary(stage), SKILL.size(stage.level), has_ground_rules=stage.level >= levels.RULES)


def send_out_the_prices(stage: SkillStage) -> Part:
    """The user has prices mailed, corrected and withdrawn."""
    return conversation(Prices(stage), SKILL.size(stage.level), has_ground_rules=stage.level > 1)


SKILL = OfficeSkill(
    "conversation",
    "user turns",
    first_size=1,
    families=[keep_the_diary],
    held_out=[send_out_the_prices],
    tools=["events_insert", "events_patch", "events_delete", "events_list", "directory_search", "messages_send"],
)
