"""settings.get, settings.list and colors.get: the parts of the API that are read-only."""

from pydantic import Field

from toolgym.core.tool import Arguments
from toolgym.envs.calendar.rules.render import etag
from toolgym.envs.calendar.state.palette import CALENDAR_COLORS, EVENT_COLORS, FOREGROUND
from toolgym.envs.calendar.state.records import User
from toolgym.envs.calendar.tools.declare import Request, method, not_found
from toolgym.envs.calendar.tools.fields import Id, Paged
from toolgym.envs.calendar.tools.paging import Listing

SETTINGS_SCOPES = "settings.readonly readonly settings"
DEFAULT_SETTINGS = {
    "autoAddHangouts": "false",
    "dateFieldOrder": "MDY",
    "defaultEventLength": "60",
    "format24HourTime": "false",
    "hideInvitations": "false",
    "hideWeekends": "false",
    "locale": "en",
    "remindOnRespondedEventsOnly": "false",
    "showDeclinedEvents": "true",
    "timezone": "Etc/GMT",
    "useKeyboardShortcuts": "true",
    "weekStart": "0",
}


class SettingArguments(Arguments):
    setting: Id = Field(description="Such as timezone, weekStart or defaultEventLength.")


def setting(user: User, name: str) -> str:
    return user.time_zone if name == "timezone" else user.settings.get(name, DEFAULT_SETTINGS[name])


def _resource(user: User, name: str) -> dict[str, str]:
    return {"kind": "calendar#setting", "etag": etag(0), "id": name, "value": setting(user, name)}


@method("GET users/me/settings/{setting}", SETTINGS_SCOPES)
def settings_get(request: Request, args: SettingArguments) -> object:
    """Read one of the user's settings."""
    if args.setting not in DEFAULT_SETTINGS:
        raise not_found("Setting", args.setting, f"Use one of: {', '.join(DEFAULT_SETTINGS)}.")
    return _resource(request.user, args.setting)


@method("GET users/me/settings", SETTINGS_SCOPES)
def settings_list(request: Request, args: Paged) -> object:
    """List the user's settings, such as their time zone."""
    listing = Listing(request, "settings", args)
    names = DEFAULT_SETTINGS if listing.since is None else ()
    return listing.short_page("calendar#settings", 0, (((0, name, 0), _resource(request.user, name)) for name in names))


@method(
    "GET colors",
    "readonly calendarlist calendarlist.readonly events.owned events.owned.readonly events.freebusy "
    "events.public.readonly app.created",
)
def colors_get(request: Request, args: Arguments) -> object:
    """List the colours that a colorId can name, for events and for calendars."""
    palettes = {"calendar": CALENDAR_COLORS, "event": EVENT_COLORS}
    return {"kind": "calendar#colors", "updated": "2012-02-14T00:00:00.000Z"} | {
        name: {color_id: {"background": color, "foreground": FOREGROUND} for color_id, color in palette.items()}
        for name, palette in palettes.items()
    }
