"""Words the mail that the calendar sends: invitations, updates, cancellations, answers and notices of sharing."""

from typing import Any

from toolgym.envs.calendar.state.event import Attendee, Event
from toolgym.envs.calendar.state.records import Mail
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.english import clock_time, short_date
from toolgym.envs.calendar.time.zones import from_wall, local

_HEADINGS = {"invitation": "Invitation", "update": "Updated invitation", "cancellation": "Cancelled event"}
_ANSWERS = {"accepted": "Accepted", "declined": "Declined", "tentative": "Tentatively accepted"}


def letter_about(world: World, mail: Mail) -> dict[str, Any]:
    """Returns the parts of the letter, with times in its reader's zone."""
    people = {"sender": mail.sender, "to": mail.to}
    if (event := mail.new) is None:
        text = f"You can now see the calendar {mail.calendar_id}."
        return people | {"subject": f"{world.person(mail.sender).name} has shared a calendar with you", "text": text}
    when = _when(event, world.users[mail.to].time_zone)
    if mail.kind == "response":
        guest = event.attendee(mail.calendar_id) or Attendee(mail.calendar_id)
        heading, lines = _ANSWERS.get(guest.response, "Not answered"), [guest.comment]
    else:
        where = event.location and f"Where: {event.location}"
        heading, lines = _HEADINGS[mail.kind], [where, event.description]
    text = "\n".join(filter(None, [f"When: {when}", *lines]))
    return people | {"subject": f"{heading}: {event.summary or '(no title)'} @ {when}", "text": text}


def _when(event: Event, zone: str) -> str:
    if event.start.all_day:
        return short_date(from_wall(event.start.value))
    start, end = local(event.start.value, zone), local(event.end.value, zone)
    return f"{short_date(start)} {clock_time(start)} - {clock_time(end)}" + (", repeating" if event.recurrence else "")
