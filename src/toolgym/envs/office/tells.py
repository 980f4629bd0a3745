"""Plays a solution with its target chosen by something other than the request, for the proof."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import json, structs

from toolgym.core.environment import Cheat
from toolgym.core.task import Task
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.mail.state.mailbox import INBOX, as_of
from toolgym.grading.trajectory import Step
from toolgym.tasks.policies import repeating

_EVENT_TELLS: dict[str, Callable[[Event], Any]] = {
    "the highest etag": lambda event: event.revision,
    "the most guests": lambda event: len(event.attendees),
    "the last one edited": lambda event: event.updated,
}


def choosing_by_tells(task: Task, steps: Sequence[Step]) -> Iterator[Cheat]:
    """Gives a play for each tell that points elsewhere than the solution does."""
    for tell, arguments, chosen in _choices(task):
        aimed = ((index, name) for index, step in enumerate(steps) for name in arguments if name in step.sent())
        if first := next(((index, name) for index, name in aimed if steps[index].landed), None):
            index, name = first
            if (sent := steps[index].sent())[name] != chosen:
                wrong = structs.replace(steps[index], arguments=json.encode(sent | {name: chosen}).decode())
                yield Cheat(f"choosing by a tell ({tell})", repeating([*steps[:index], wrong, *steps[index + 1 :]]))


def _choices(task: Task) -> Iterator[tuple[str, Sequence[str], str]]:
    """Gives each tell, the arguments that name such a thing, and the id that the tell picks."""
    start = task.start
    events = start.state["calendar"].events(start.user).by_id.values()
    coming = sorted((event for event in events if event.start.value > start.now), key=lambda event: event.start.value)
    for tell, key in _EVENT_TELLS.items():
        if event := max(coming, key=key, default=None):
            yield tell, ("eventId",), event.id
    mail = start.state["mail"].boxes[start.user].newest_first(as_of(start.now))
    if newest := next((message for message in mail if INBOX in message.labels), None):
        yield "the newest mail", ("inReplyTo", "forward"), newest.id
