"""Watch channels. Their messages go to the world's outbox; no address is ever called."""

from msgspec.structs import replace

from toolgym.envs.calendar.rules.access import role_of
from toolgym.envs.calendar.state.records import FREE_BUSY, WRITER, Channel, Notification
from toolgym.envs.calendar.state.world import World


def resource_revision(world: World, user: str, resource: str, calendar_id: str | None) -> int | None:
    """None where the resource is gone, or the user may no longer read it."""
    if calendar_id is None:
        entries = world.subscriptions_of(user).values() if resource == "calendarList" else ()
        return max((entry.revision for entry in entries), default=0)
    calendar = world.calendars.get(calendar_id)
    if calendar is None or role_of(world, world.users[user], calendar) < (WRITER if resource == "acl" else FREE_BUSY):
        return None
    return calendar.acl_revision if resource == "acl" else world.events(calendar_id).revision


def post(world: World, channel: Channel, state: str) -> Channel:
    channel = replace(channel, messages=channel.messages + 1)
    world.send(Notification(channel.id, channel.address, channel.token, channel.resource_id, state, channel.messages))
    return channel


def notify_watchers(world: World, now: int) -> None:
    """One message for each channel whose resource the last call changed."""
    channels = {}
    for channel in world.channels.values():
        revision = resource_revision(world, channel.user, channel.resource, channel.calendar_id)
        if now >= channel.expires:
            continue
        if revision is None:
            post(world, channel, "not_exists")
        elif revision == channel.seen:
            channels[channel.id] = channel
        else:
            channels[channel.id] = post(world, replace(channel, seen=revision), "exists")
    world.channels = channels
