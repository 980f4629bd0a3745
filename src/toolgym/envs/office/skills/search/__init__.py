"""The skill `search`: working out how a list stands from all the mail that built it up."""

from toolgym.envs.office.skills.search.families import add_up_the_budget_that_stands, mail_the_guests_still_listed
from toolgym.envs.office.skills.search.levels import MESSAGES
from toolgym.envs.office.skills.stage import OfficeSkill

SKILL = OfficeSkill(
    MESSAGES.name,
    MESSAGES.unit,
    MESSAGES.first_size,
    MESSAGES.top_level,
    families=[mail_the_guests_still_listed],
    held_out=[add_up_the_budget_that_stands],
    tools=["messages_list", "threads_get", "attachments_get", "messages_send"],
)
