"""Builds the checks of office tasks on the calendar. Each returns a list, as mail's `goals` do."""

from collections.abc import Iterable, Mapping
from typing import Any

from toolgym.core.joined_apps import check_in
from toolgym.envs.calendar.grading import goals
from toolgym.envs.calendar.grading.facts import Moment
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import Room
from toolgym.envs.office.calendar_app import CALENDAR
from toolgym.envs.office.company.model import Person
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.grading.facts import Where
from toolgym.grading.grade import Check


def on_calendar(*checks: Check) -> list[Check]:
    """Makes checks that were written for the calendar alone work in the office."""
    return [check_in(CALENDAR, check) for check in checks]


def books(
    stage: OfficeStage,
    start: int | Where,
    minutes: int,
    guests: Iterable[Person] = (),
    *,
    room: Room | None = None,
    fields: Mapping[str, Any] = {},
) -> list[Check]:
    """Asks for a new event on the user's calendar. People rarely dictate a title, so any will do."""
    booked = {"rooms": frozenset({(room.email, "accepted")})} if room else {}
    time, emails = Moment(start) if isinstance(start, int) else start, [guest.email for guest in guests]
    wanted = {"title": Where("a meeting", lambda title: True), **booked, **fields}
    return on_calendar(goals.creates_event(stage.me.email, "a meeting", time, minutes, emails, wanted))


def changes(event: Event, fields: Mapping[str, Any], since: int | None = None) -> list[Check]:
    """Asks for a change to an event, an instance or a series. The keys are those of the calendar's facts."""
    return on_calendar(goals.changes_event(event, fields, since))


def moves(event: Event, start: int | Where) -> list[Check]:
    return changes(event, {"start": Moment(start) if isinstance(start, int) else start})


def cancels(event: Event, since: int | None = None) -> list[Check]:
    return on_calendar(goals.removes_event(event, since))


def invites(event: Event, *guests: Person) -> list[Check]:
    return changes(event, {"guests": goals.plus(*(guest.email for guest in guests))})


def responds(stage: OfficeStage, event: Event, response: str) -> list[Check]:
    """Asks for the user's answer to an invitation, with any comment or none."""
    comment = goals.with_own_comment(stage.me.email, "any comment of the user's own", lambda _: True)
    return changes(event, {"responses": goals.answering(stage.me.email, response), "comments": comment})


def shares(calendar_id: str, person: Person, role: str) -> list[Check]:
    return on_calendar(goals.shares(calendar_id, f"user:{person.email}", role))
