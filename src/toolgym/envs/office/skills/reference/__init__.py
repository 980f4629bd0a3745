"""The skill `reference`: acting on the one thing that a description fits, among many that it nearly fits."""

from toolgym.envs.office.skills.reference.families import answer_the_invitation_meant, forward_the_order_meant
from toolgym.envs.office.skills.reference.levels import LOOK_ALIKES
from toolgym.envs.office.skills.stage import OfficeSkill

SKILL = OfficeSkill(
    LOOK_ALIKES.name,
    LOOK_ALIKES.unit,
    LOOK_ALIKES.first_size,
    LOOK_ALIKES.top_level,
    families=[answer_the_invitation_meant],
    held_out=[forward_the_order_meant],
    tools=["events_list", "events_respond", "directory_search", "messages_list", "threads_get", "messages_send"],
)
