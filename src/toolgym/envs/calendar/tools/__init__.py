"""The 38 methods of Calendar API v3, and directory_search."""

from toolgym.envs.calendar.tools import (
    acl,
    calendar_list,
    calendars,
    directory,
    events_read,
    events_write,
    freebusy,
    settings,
    watch,
)
from toolgym.envs.calendar.tools.declare import Method

_MODULES = (calendar_list, events_read, events_write, freebusy, directory, acl, calendars, settings, watch)
TOOLS = tuple(value for module in _MODULES for value in vars(module).values() if isinstance(value, Method))

COMMON_TOOLS = (
    "calendars_list",
    "events_get",
    "events_list",
    "events_instances",
    "events_insert",
    "events_patch",
    "events_delete",
    "events_move",
    "freebusy_query",
    "directory_search",
    "acl_list",
    "acl_insert",
)
