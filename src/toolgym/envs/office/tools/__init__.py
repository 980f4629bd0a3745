"""Offers the calendar through a few tools with plain fields and short replies. Each calls one of Google's methods."""

from toolgym.envs.calendar.tools.directory import directory_search
from toolgym.envs.office.tools import reading, writing

WRITES = (
    writing.events_insert,
    writing.events_patch,
    writing.events_delete,
    writing.events_respond,
    writing.acl_insert,
)
TOOLS = (
    reading.events_list,
    reading.events_get,
    reading.freebusy_query,
    directory_search,
    reading.calendars_list,
    reading.acl_list,
    *WRITES,
)
