"""Lists the skills. Each makes tasks of any level from a seed."""

from toolgym.envs.office.skills import conversation, reference
from toolgym.envs.office.skills.stage import OfficeSkill

SKILLS: list[OfficeSkill] = [reference.SKILL, conversation.SKILL]
