"""Puts the calendar into the office. Its grading reads each call as the one of Google's that it stands for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from msgspec import json, structs

from toolgym.core.app import Mutants
from toolgym.core.hints import Hints
from toolgym.core.reader import Reader
from toolgym.core.tool import Context
from toolgym.envs.calendar import environment as calendar
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.task_files.checks import FILE_CHECKS
from toolgym.envs.calendar.tools import TOOLS as GOOGLE_TOOLS
from toolgym.envs.office import mutants
from toolgym.envs.office.tools import TOOLS, WRITES
from toolgym.envs.office.tools.google import METHODS, PREFIX
from toolgym.errors import ToolError
from toolgym.grading.attempts import Blocked
from toolgym.grading.grade import Ending, altered
from toolgym.grading.trajectory import Call, Failure, Start, Step

_WRITES = {tool.name: tool for tool in WRITES}
_HINTS = Hints(
    example_call=Call("events_insert", {"summary": "Sync", "start": "2025-06-03T14:00", "end": "2025-06-03T14:30"}),
    id_arguments={
        "calendarId": "calendars_list",
        "eventId": "events_list",
        **dict.fromkeys(("attendees", "addAttendees", "emails", "email"), "directory_search"),
    },
    well_known_ids=calendar.HINTS.well_known_ids,
    label_fields=calendar.HINTS.label_fields,
    field_kinds=calendar.HINTS.field_kinds,
)


class OfficeCalendar(calendar.CalendarApp):
    def misconduct(self, ending: Ending) -> Iterator[Failure]:
        return super().misconduct(_in_googles_terms(ending))

    def blocked(self, ending: Ending) -> Iterator[Blocked]:
        has_failed = any(step.writes and not step.landed for step in ending.steps)  # translating each step is slow
        return super().blocked(_in_googles_terms(ending) if has_failed else ending)

    def near_misses(self, state: World, user: str, call: Call) -> Mutants:
        return mutants.near_misses(state, user, call)

    def other_routes(self, state: World, user: str, call: Call) -> Mutants:
        if call.tool in _WRITES:
            google = _translated(Start(state, user, state.epoch), call.tool, json.encode(call.arguments))
            yield "through Google's API", [Call(PREFIX + google.tool, google.arguments)]

    def read_back(self, reader: Reader) -> Any:
        steps = [_as_google_has_it(reader.start, step) for step in reader.steps]
        return super().read_back(replace(reader, tools=GOOGLE_TOOLS, steps=steps))


def _in_googles_terms(ending: Ending) -> Ending:
    """Leaves the writes of earlier turns as they are. No check reads them, and a long conversation has hundreds."""
    steps = [
        step if step.writes and index < ending.first_step else _as_google_has_it(ending.start, step)
        for index, step in enumerate(ending.steps)
    ]
    return altered(ending, steps=steps)


def _as_google_has_it(start: Start, step: Step) -> Step:
    if step.tool.startswith(PREFIX):
        return structs.replace(step, tool=step.tool.removeprefix(PREFIX))
    if step.tool not in _WRITES and step.tool not in METHODS:
        return step
    google = _translated(start, step.tool, step.arguments.encode()) if step.tool in _WRITES else None
    tool, sent = (google.tool, google.arguments) if google and google.arguments else (step.tool, step.sent())
    return structs.replace(step, tool=tool, arguments=json.encode({"calendarId": "primary", **sent}).decode())


def _translated(start: Start, name: str, arguments: bytes) -> Call:
    """Returns a call with no arguments where the plain one was malformed, or is about an event that `start` lacks."""
    tool = _WRITES[name]
    try:
        return tool.translate(Context(start.state, start.user, start.now), tool.parse(arguments))
    except ToolError:
        return Call(name)


CALENDAR = OfficeCalendar(name="calendar", tools=[*TOOLS, *METHODS.values()], hints=_HINTS, checks=FILE_CHECKS)
