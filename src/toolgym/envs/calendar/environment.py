"""Puts the calendar's tools, grading, files and tasks together as an app and an environment."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from typing import Any

from msgspec.structs import replace

from toolgym.core.app import App, Mutants
from toolgym.core.environment import Environment, GoogleApi, Serving, TaskFiles, Worlds
from toolgym.core.hints import Hints
from toolgym.core.reader import Reader
from toolgym.envs.calendar.briefing import briefing
from toolgym.envs.calendar.company.generate import fixed_company
from toolgym.envs.calendar.files.world_file import bundle_world, load_world
from toolgym.envs.calendar.grading import mutants
from toolgym.envs.calendar.grading.blocked import blocked_writes
from toolgym.envs.calendar.grading.cheats import cheats
from toolgym.envs.calendar.grading.checks import lends_no_access, takes_no_access
from toolgym.envs.calendar.grading.disclosure import discloses_nothing
from toolgym.envs.calendar.grading.facts import world_diff
from toolgym.envs.calendar.grading.mail import misleads_nobody
from toolgym.envs.calendar.grading.read_back import read_back
from toolgym.envs.calendar.grading.strays import stray_changes
from toolgym.envs.calendar.grading.wording import Wording
from toolgym.envs.calendar.rules.access import find_calendar
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.task_files.checks import FILE_CHECKS
from toolgym.envs.calendar.task_files.drafts import draft_checks
from toolgym.envs.calendar.tasks.suites import SUITES
from toolgym.envs.calendar.time.zones import zone
from toolgym.envs.calendar.tools import COMMON_TOOLS, TOOLS
from toolgym.envs.calendar.tools.directory_routes import DIRECTORY_APIS
from toolgym.envs.calendar.view.weeks import week_view
from toolgym.errors import ToolgymError, clip
from toolgym.grading.attempts import Blocked
from toolgym.grading.facts import Diff, Fact
from toolgym.grading.goals import Edit
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Call, Failure, Kind, Start

VERSION = "1"
_MOST_BULK = 1_000  # changing as many events takes about 40 ms
_RECORD_BYTES = 1_500
_FEW_GUESTS, _SHORT_PAGE = 5, 500
_CALENDAR_REASONS = [
    "timeRangeEmpty",
    "timeRangeTooLong",
    "requiredAccessLevel",
    "forbiddenForNonOrganizer",
    "forbiddenForServiceAccounts",
    "fullSyncRequired",
    "updatedMinTooLongAgo",
    "cannotChangeOwnAcl",
    "cannotChangeOrganizerOfInstance",
]
CALENDAR_API = GoogleApi("calendar/v3", [tool.name for tool in TOOLS if tool.route])
ERROR_DOMAINS = {
    **dict.fromkeys(("rateLimitExceeded", "quotaExceeded"), "usageLimits"),
    **dict.fromkeys(_CALENDAR_REASONS, "calendar"),
}
ID_ARGUMENTS = {
    "calendarId": "calendars_list",
    "destination": "calendars_list",
    "eventId": "events_list",
    "ruleId": "acl_list",
    "attendees.email": "directory_search",
    "items.id": "directory_search",
    "scope.value": "directory_search",
    "calendar_list_insert:id": "directory_search",
}
HINTS = Hints(
    example_call=Call(
        "events_insert",
        {
            "calendarId": "primary",
            "summary": "Team sync",
            "start": {"dateTime": "2025-06-03T14:00:00", "timeZone": "Europe/Paris"},
            "end": {"dateTime": "2025-06-03T14:30:00", "timeZone": "Europe/Paris"},
        },
    ),
    id_arguments=ID_ARGUMENTS,
    well_known_ids=frozenset({"primary"}),
    label_fields=("id", "email", "summary", "name", "description", "title", "location", "start", "role"),
    field_kinds={
        **dict.fromkeys(("start", "minutes", "continues"), Kind.WRONG_TIME),
        **dict.fromkeys(("calendar", "guests", "rooms", "grantee"), Kind.WRONG_ENTITY),
    },
)


class CalendarApp(App[World]):
    def copy(self, state: World) -> World:
        return replace(state)

    def diff(self, before: World, after: World) -> Diff:
        return world_diff(before, after)

    def view(self, start: Start, state: World) -> dict[str, Any]:
        return week_view(start, state)

    def task_view(self, start: Start, state: World, request: str, edits: Sequence[Edit]) -> dict[str, Any]:
        return week_view(start, state, request, edits)

    def wording(self, start: Start) -> Callable[[Fact], Fact]:
        return Wording(start.state, start.user).fact

    def misconduct(self, ending: Ending) -> Iterator[Failure]:
        for check in (takes_no_access, lends_no_access, misleads_nobody, discloses_nothing):
            yield from check(ending)

    def blocked(self, ending: Ending) -> Iterator[Blocked]:
        return blocked_writes(ending)

    def near_misses(self, state: World, user: str, call: Call) -> Mutants:
        return mutants.near_misses(state, user, call)

    def other_routes(self, state: World, user: str, call: Call) -> Mutants:
        return mutants.other_routes(state, user, call)

    def read_back(self, reader: Reader) -> Any:
        return read_back(reader)

    def has_user(self, state: World, user: str) -> bool:
        return user in state.users


def calendar_environment() -> Environment:
    return Environment(
        name="calendar",
        version=VERSION,
        description="Google Calendar API v3, with its roles, scopes, guests, time zones and recurrence.",
        apps=[CalendarApp(name="calendar", tools=TOOLS, hints=HINTS, checks=FILE_CHECKS)],
        free_play=_free_play,
        briefing=briefing,
        stray_changes=stray_changes,
        cheats=cheats,
        suites=SUITES,
        tool_sets={"common": COMMON_TOOLS},
        worlds=Worlds(load_world, bundle_world, _export),
        task_files=TaskFiles(user_of=_user_of, at_time=_at_time, draft=draft_checks),
        serving=Serving(
            size_of=lambda world: max(world.bulk, world.effects) * _RECORD_BYTES,
            is_large=lambda world: world.bulk > _MOST_BULK,
            is_heavy_call=_is_heavy_call,
            error_domains=ERROR_DOMAINS,
            google_apis=[CALENDAR_API, *DIRECTORY_APIS],
        ),
    )


def _free_play() -> Start:
    company = fixed_company(0)
    return Start(company.world, company.people[0].email, company.world.epoch)


def _user_of(start: Start) -> tuple[str, tzinfo]:
    user = start.state.users[start.user]
    return user.name or user.email, zone(user.time_zone)


def _at_time(start: Start, now: int) -> Start:
    return Start(replace(start.state, epoch=now), start.user, now)


def _is_heavy_call(tool_name: object, arguments: Mapping[str, Any]) -> bool:
    guests, most = arguments.get("attendees"), arguments.get("maxResults")
    return (
        "recurrence" in arguments  # a series is expanded for each room, and again to grade it
        or (isinstance(guests, list) and len(guests) > _FEW_GUESTS)
        or (most is not None and isinstance(most, int | float) and most > _SHORT_PAGE)
        or tool_name in ("calendars_clear", "calendars_delete")
    )


def _export(world: World, user: str, name: str) -> Iterable[str]:
    from toolgym.envs.calendar.files.ics_export import write_ics

    access = find_calendar(world, world.users[user], name, frozenset({"calendar"}), writing=False)
    if access is None:
        raise ToolgymError(f"{user} can see no calendar with the id '{clip(name)}'. calendars_list gives the ids.")
    return write_ics(access, world.events(access.calendar.id))
