"""The mail that a write to an event would send. It goes to the world's outbox, and no further."""

from toolgym.envs.calendar.rules.saving import TIMING, differences
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import Mail
from toolgym.envs.calendar.state.world import World

_NEWSWORTHY = ("summary", "description", "location", "conference", "organizer", *TIMING)


def mail_guests(world: World, sender: str, old: Event | None, new: Event, send_updates: str) -> None:
    if send_updates == "none" or new.private_copy:
        return
    before, after = _invited(old), _invited(new)
    messages = [("invitation", guest) for guest in after if guest not in before]
    if new.is_organizers or new.guests_can_modify:
        if new.is_organizers or not new.cancelled:
            messages += [("cancellation", guest) for guest in before if guest not in after]
        if old and differences(old, new, _NEWSWORTHY):
            messages += [("update", guest) for guest in after if guest in before]
    if not new.is_organizers and old and old.attendee(old.calendar_id) != new.attendee(new.calendar_id):
        messages.append(("response", new.organizer.email))

    for kind, address in messages:
        # "External" means not on Google Calendar, whatever the domain; here, anyone without a calendar.
        wanted = send_updates == "all" or address not in world.calendars
        if wanted and address != sender and address not in world.rooms and address not in world.groups:
            world.send(Mail(kind, sender, address, new.calendar_id, new.summary or "", old, new))


def _invited(event: Event | None) -> dict[str, None]:
    return dict.fromkeys(guest.email for guest in event.attendees) if event and not event.cancelled else {}
