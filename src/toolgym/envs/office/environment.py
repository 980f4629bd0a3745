"""Joins the calendar and mail over one company."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from toolgym.core.app import App
from toolgym.core.environment import Drafted, Environment, Serving, TaskFiles, Worlds
from toolgym.core.joined_apps import ending_in
from toolgym.core.seat import Seat
from toolgym.core.task import Script, Suites
from toolgym.envs import mail
from toolgym.envs.calendar.environment import calendar_environment
from toolgym.envs.calendar.grading.strays import stray_changes
from toolgym.envs.mail.environment import mail_environment
from toolgym.envs.office.calendar_app import CALENDAR
from toolgym.envs.office.company.generate import fixed_company
from toolgym.envs.office.generated import CURRICULUM, drawn_task
from toolgym.envs.office.skills import SKILLS
from toolgym.envs.office.tasks.suites import SUITES, briefing, task_by_id
from toolgym.envs.office.tells import choosing_by_tells
from toolgym.envs.office.tools import TOOLS
from toolgym.envs.office.tools.google import PREFIX
from toolgym.envs.office.worlds import bundle_world, load_world
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Start

VERSION = "1"
DEFAULT_TOOLS = [*(tool.name for tool in (*TOOLS, *mail.COMMON_TOOLS)), "messages_wait", "attachments_get"]

_APPS: list[App[Any]] = [CALENDAR, mail.mail_app()]
_ALONE = {"calendar": calendar_environment(), "mail": mail_environment()}  # each app as an environment of its own


def office_environment() -> Environment:
    return Environment(
        name="office",
        version=VERSION,
        description="One company, with Google Calendar, Gmail and a directory. Nothing is sent anywhere.",
        apps=_APPS,
        free_play=lambda: fixed_company(0).start(),
        briefing=briefing,
        suites=Suites(SUITES, by_id=task_by_id, curriculum=CURRICULUM, by_draw=drawn_task),
        default_tools=DEFAULT_TOOLS,
        tool_sets={
            "common": DEFAULT_TOOLS,
            "all": [tool.name for tool in (*TOOLS, *mail.TOOLS)],
            **{skill.name: skill.tools for skill in SKILLS},
        },
        stray_changes=_stray_changes,
        cheats=choosing_by_tells,
        worlds=Worlds(load_world, bundle_world, _export),
        task_files=TaskFiles(user_of=_user_of, at_time=_at_time, draft=_draft),
        serving=_serving(),
    )


def _serving() -> Serving:
    parts = {name: environment.serving for name, environment in _ALONE.items()}
    renamed = [replace(api, tools=[PREFIX + name for name in api.tools]) for api in parts["calendar"].google_apis]
    return Serving(
        size_of=lambda state: sum(part.size_of(state[name]) for name, part in parts.items()),
        is_large=lambda state: any(part.is_large(state[name]) for name, part in parts.items()),
        is_heavy_call=parts["calendar"].is_heavy_call,
        error_domains=parts["calendar"].error_domains,
        google_apis=[*renamed, *parts["mail"].google_apis],
        covered_by_rest=[*(tool.name for tool in TOOLS), *parts["mail"].covered_by_rest],
    )


def _stray_changes(state: dict[str, Any], user: str) -> Iterator[tuple[str, Script]]:
    for name, script in stray_changes(state["calendar"], user):
        yield name, _through_googles_methods(script)
    for name, script in mail.stray_changes(state["mail"], user):
        if "read mark" not in name:  # the office's tasks allow some of those
            yield name, script


def _through_googles_methods(script: Script) -> Script:
    def renaming(seat: Seat) -> object:
        return script(replace(seat, call=lambda name, arguments: seat.call(PREFIX + name, arguments)))

    return renaming


def _export(state: dict[str, Any], user: str, calendar_id: str) -> Iterable[str]:
    worlds = _ALONE["calendar"].worlds
    assert worlds is not None
    assert worlds.export is not None
    return worlds.export(state["calendar"], user, calendar_id)


def _draft(ending: Ending) -> Iterator[Drafted]:
    for app in _APPS:
        draft = _ALONE[app.name].task_files.draft
        assert draft is not None
        for check in draft(ending_in(app, ending)):
            yield check if isinstance(check, str) else {f"{app.name}.{name}": value for name, value in check.items()}


def _user_of(start: Start) -> tuple[str, tzinfo]:
    return _ALONE["calendar"].task_files.user_of(replace(start, state=start.state["calendar"]))


def _at_time(start: Start, now: int) -> Start:
    starts = {name: replace(start, state=state) for name, state in start.state.items()}
    return Start(
        {name: _ALONE[name].task_files.at_time(own, now).state for name, own in starts.items()}, start.user, now
    )
