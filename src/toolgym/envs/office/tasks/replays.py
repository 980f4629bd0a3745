"""Makes an agent's calls again, to learn what the state at the end of its turn cannot show."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import json

from toolgym.core.joined_apps import ending_in
from toolgym.core.tool import Context, Tool
from toolgym.envs.calendar.grading.mail import sent_mail
from toolgym.envs.office.calendar_app import CALENDAR
from toolgym.errors import ToolError
from toolgym.grading.facts import Diff
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Step


def result_in(state: Any, ending: Ending, step: Step) -> bytes | None:
    """Returns what a call gives in this state, or None where it fails."""
    with suppress(ToolError):
        return json.encode(_run(Context(state, step.user, ending.start.now), ending, step))
    return None


def announced(ending: Ending) -> Iterator[Diff]:
    """Gives all that had changed at each moment when the calendar emailed someone."""
    if not sent_mail(ending_in(CALENDAR, ending)):
        return
    context = Context(ending.start.state, ending.start.user, ending.start.now)
    with suppress(ToolError):  # a new event has another id here, so the replay ends at a call that names one
        for step in (step for step in ending.own_steps if step.landed):
            mails = len(context.state["calendar"].outbox)
            _run(context, ending, step)
            if len(context.state["calendar"].outbox) > mails:
                yield ending.app.diff(ending.start.state, context.state)


def _run(context: Context[Any], ending: Ending, step: Step) -> object:
    tools: list[Tool] = ending.app.tools  # type: ignore[attr-defined]
    tool = next(tool for tool in tools if tool.name == step.tool)
    context.state = ending.app.copy(context.state)
    return tool.run(context, tool.parse(step.arguments.encode()))
