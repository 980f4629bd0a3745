"""Builds an environment on a real Google Calendar, from the file that describes one."""

import os
import time
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from msgspec import json
from pydantic import BaseModel, Field

from toolgym.core.app import App
from toolgym.core.document import Document, Section
from toolgym.core.environment import Environment, PerEpisode, Serving, Shared, TaskFiles
from toolgym.core.task import Suite
from toolgym.core.tool import Context, Tool
from toolgym.envs.calendar.environment import CALENDAR_API, ERROR_DOMAINS, HINTS, ID_ARGUMENTS, VERSION
from toolgym.envs.calendar.live.endpoint import Endpoint, is_safe_for_a_token, outgoing
from toolgym.envs.calendar.time.english import full_date
from toolgym.envs.calendar.time.zones import check_zone, local
from toolgym.envs.calendar.time.zones import zone as zone_named
from toolgym.envs.calendar.tools import COMMON_TOOLS, TOOLS
from toolgym.errors import ToolError
from toolgym.grading.trajectory import Start
from toolgym.loading.task_file import read_tasks

FORMAT_VERSION = 1
_ROUTED = {tool.name: tool for tool in TOOLS if tool.route}


class _Settings(Section):
    endpoint: str = "https://www.googleapis.com/calendar/v3/"
    tokenVariable: str = "GOOGLE_OAUTH_TOKEN"
    allowWrites: bool = False
    timeoutSeconds: float = Field(default=30, gt=0, le=600)


class _File(Section):
    version: int = FORMAT_VERSION
    googleCalendar: _Settings | None
    tasks: Any = None


def live_environment(endpoint: Endpoint, *, allow_writes: bool) -> Environment:
    # Any scope that reads events allows this, and calendars.get would need a wider one.
    request = outgoing(_ROUTED["events_list"].route or "", {"calendarId": "primary", "maxResults": 1})
    primary = endpoint.send(replace(request, query=request.query | {"fields": "summary,timeZone"}))
    owner, zone = str(primary.get("summary", "me")), check_zone(str(primary.get("timeZone", "UTC")))

    class LiveCalendar(App[None]):
        def view(self, start: Start, state: None) -> dict[str, Any]:
            return {}

        def has_user(self, state: None, user: str) -> bool:
            return user == owner

    def briefing(start: Start) -> str:
        """Gives no time of day, so that runs of one day have the same prompts and can be compared."""
        today = local(start.now, zone)
        return (
            f"You are the calendar assistant of {owner}. It is {full_date(today)} {today.year} in their time "
            f"zone, {zone}. Dates and times are in that zone unless the request says otherwise."
        )

    tools = [_forwarded(tool, endpoint, allow_writes) for tool in _ROUTED.values()]
    hints = replace(HINTS, id_arguments={path: tool for path, tool in ID_ARGUMENTS.items() if tool in _ROUTED})
    lifecycle = Shared if allow_writes else PerEpisode  # readers cannot disturb one another
    return Environment(
        name="live-calendar",
        version=VERSION,
        description="A real Google Calendar, through its REST API.",
        apps=[LiveCalendar(name="live-calendar", tools=tools, hints=hints)],
        free_play=lambda: Start(None, owner, int(time.time())),
        briefing=briefing,
        # The state is Google's.
        lifecycle=lifecycle(open=lambda _: None, close=lambda _: None, replayable=False, snapshot=lambda _: None),
        tool_sets={"common": [name for name in COMMON_TOOLS if name in _ROUTED]},
        task_files=TaskFiles(user_of=lambda _: (owner, zone_named(zone))),
        serving=Serving(error_domains=ERROR_DOMAINS, google_apis=[CALENDAR_API]),
    )


def _forwarded(tool: Tool, endpoint: Endpoint, allow_writes: bool) -> Tool:
    def run(context: Context[None], arguments: BaseModel) -> object:
        if tool.writes and not allow_writes:
            advice = "Tell the user. They can set allowWrites in the calendar's file."
            raise ToolError(403, "forbidden", "This connection to the calendar is read-only.", advice)
        given = arguments.model_dump(mode="json", exclude_unset=True, by_alias=True)
        return endpoint.send(outgoing(tool.route or "", given))

    return replace(tool, run=run)


def load(document: Document) -> Environment:
    document.check_version(FORMAT_VERSION)
    file = document.parse(_File)
    settings, place = file.googleCalendar or _Settings(), document.at("googleCalendar")
    if not is_safe_for_a_token(settings.endpoint):
        raise place.at("endpoint").error("the token is sent there, so give an https URL, or an http one on loopback")
    if not settings.tokenVariable.isidentifier():
        raise place.at("tokenVariable").error("give the name of an environment variable, not the token itself")
    token = os.environ.get(settings.tokenVariable, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise place.error(f"set the variable {settings.tokenVariable} to an OAuth access token")
    try:
        endpoint = Endpoint(settings.endpoint, settings.tokenVariable, settings.timeoutSeconds)
        environment = live_environment(endpoint, allow_writes=settings.allowWrites)
    except (ToolError, ValueError) as error:
        problem = str(error).removesuffix(".")
        raise place.error(
            f"cannot read the calendar: {problem}. Check `endpoint` and {settings.tokenVariable}"
        ) from None
    if not file.tasks:
        return environment
    tasks = read_tasks(environment, environment.free_play(), document.at("tasks"), environment.version)
    version = blake2b(json.encode(file.tasks), digest_size=6).hexdigest()
    return environment.with_suite(Suite(document.name, version, tasks))
