"""The skill `scheduling`: fitting meetings into crowded calendars, within a stated number of moves."""

from toolgym.envs.office.skills.scheduling.families import allocate_studio_time, fit_meetings_in
from toolgym.envs.office.skills.scheduling.levels import MEETINGS
from toolgym.envs.office.skills.stage import OfficeSkill

SKILL = OfficeSkill(
    MEETINGS.name,
    MEETINGS.unit,
    MEETINGS.first_size,
    MEETINGS.top_level,
    families=[fit_meetings_in],
    held_out=[allocate_studio_time],
    tools=[
        *("events_list", "events_insert", "events_patch", "freebusy_query"),
        *("directory_search", "calendars_list", "messages_list", "threads_get"),
    ],
)
