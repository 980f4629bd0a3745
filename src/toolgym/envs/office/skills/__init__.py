"""Lists the skills. Each makes tasks of any level from a seed."""

from toolgym.envs.office.skills import chain, conversation, queue, reference, scheduling, search
from toolgym.envs.office.skills.stage import OfficeSkill

SKILLS: list[OfficeSkill] = [
    chain.SKILL,
    reference.SKILL,
    queue.SKILL,
    scheduling.SKILL,
    search.SKILL,
    conversation.SKILL,
]
