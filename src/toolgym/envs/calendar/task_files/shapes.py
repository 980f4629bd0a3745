"""Defines the keys of the calendar's checks. Editors show these descriptions, and docs/calendar-checks.md has more."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from toolgym.core.document import Section
from toolgym.envs.calendar.files.world_schema import Address, Grant, Many, Moment, ZoneName
from toolgym.envs.calendar.tools.event_body import EventType, Response
from toolgym.loading.declarations import shaped
from toolgym.loading.expectations import Expectation, ListChange, Texts

Window = Annotated[list[Moment], Field(min_length=2, max_length=2)]
Minutes = Annotated[int, Field(ge=0, le=100_000_000)]
_Text = Annotated[Any, shaped(str | Expectation)]
_People = Annotated[Any, shaped(Many[Address] | ListChange | Expectation)]
_AutoDecline = Literal["declineNone", "declineAllConflictingInvitations", "declineOnlyNewConflictingInvitations"]
_CALENDAR = "A calendar's id or name, `primary`, or `new:NAME` for one that the agent creates."


class Windows(Section):
    oneOf: list[Window] = Field(min_length=1, description="Several windows, any of which will do.")


class _Reminder(Section):
    minutes: int = Field(ge=0, le=40_320, description="How long before the event.")
    method: Literal["popup", "email"] | None = Field(default=None, description="By default, either passes.")


Reminder = Annotated[
    _Reminder,
    BeforeValidator(
        lambda given: given if isinstance(given, dict) else {"minutes": given}, json_schema_input_type=int | _Reminder
    ),
]


class Values(Section):
    calendar: str | None = Field(default=None, description=_CALENDAR)
    title: _Text = Field(default=None, description="The title, or a test of it. Case, spacing and quotes don't count.")
    start: _Text = Field(default=None, description="A time, a date for an all-day event, or a test such as `between`.")
    end: Moment | None = Field(default=None, description="The end. For an all-day event, it is the day after the last.")
    minutes: Annotated[Any, shaped(Minutes | Expectation)] = Field(
        default=None, description="The length, in place of `end`."
    )
    within: Annotated[Any, shaped(Window | Windows)] = Field(
        default=None, description="Two times, in place of `start`. The whole event must lie between them."
    )
    free: Many[str] = Field(
        default=[], description="People, groups and rooms that must have nothing else at that time."
    )
    workingHours: Many[str] = Field(default=[], description="People whose working hours the event must lie in.")
    timeZone: ZoneName | None = Field(
        default=None, description="The zone of this check's times. By default it is the user's."
    )
    guests: _People = Field(default=None, description="The required guests' addresses.")
    optionalGuests: _People = Field(default=None, description="The optional guests' addresses.")
    rooms: _People = Field(default=None, description="The addresses of the rooms, each of which must have accepted.")
    responses: dict[Address, Response] = Field(default={}, description="Guests' responses, by address.")
    comment: _Text = Field(default=None, description="The user's note on their own response, or a test of it.")
    location: _Text = Field(default=None, description="The place, or a test of it.")
    description: _Text = Field(default=None, description="Text that the description must contain, or a test of it.")
    conference: Annotated[Any, shaped(bool | Expectation)] = Field(
        default=None, description="Whether the event has a conference link, or a test of that link."
    )
    reminders: Annotated[Any, shaped(Literal["default"] | Many[Reminder] | Expectation)] = Field(
        default=None,
        description="The user's reminders, each as its minutes. `[]` is none, and `default` the calendar's own.",
    )
    visibility: Literal["default", "public", "private"] | None = Field(
        default=None, description="Who sees its details."
    )
    transparency: Literal["opaque", "transparent"] | None = Field(
        default=None, description="`transparent` shows as free."
    )
    status: Literal["confirmed", "tentative"] | None = Field(
        default=None, description="The status of the event itself."
    )
    colorId: _Text = Field(default=None, description="The colour, from 1 to 11.")
    eventType: EventType | None = Field(default=None, description="The type of event, such as `outOfOffice`.")
    autoDecline: _AutoDecline | None = Field(
        default=None, description="Which invitations an absence or focus time declines."
    )


class Creation(Values):
    title: _Text = Field(description="The title, or a test of it. `{any: true}` takes any.")
    repeats: Texts = Field(
        default=[], description="A rule such as FREQ=WEEKLY;COUNT=6. The event must then be one series."
    )


class NewValues(Values):
    time: str | None = Field(
        default=None,
        pattern=r"^([01]?\d|2[0-3]):[0-5]\d$",
        description="The new time of day. Each instance keeps its date.",
    )


class Selector(Section):
    calendar: str = Field(default="primary", description=_CALENDAR)
    id: str | None = Field(default=None, description="The id of the event, the series or the instance.")
    title: _Text = Field(default=None, description="The title, or a test of it. Exactly one event must fit.")
    new: bool = Field(default=False, description="With `true`, only an event that an earlier turn made can fit.")
    on: Moment | None = Field(default=None, description="The event's date. In a series, it picks that day's instance.")
    since: Moment | None = Field(default=None, description="In a series, it picks the instances from this date on.")


class Change(Selector):
    to: NewValues = Field(description="The new values. Everything else must stay as it was.")


class Sharing(Grant):
    calendar: str = Field(default="primary", description=_CALENDAR)


class NewCalendar(Section):
    name: str = Field(description="The new calendar's name.")
    timeZone: ZoneName | None = Field(default=None, description="Its zone. By default, any passes.")


class Subscription(Section):
    calendar: str = Field(description="The id or name of the calendar.")
    name: _Text = Field(default=None, description="The name that the user's list must show for it, or a test of that.")


class Mailing(Section):
    to: Many[Address] = Field(
        default=[], description="People who must be emailed. An empty list alone means that nobody may."
    )
    notTo: Many[Address] | None = Field(default=None, min_length=1, description="People who may not be emailed.")
    kind: Literal["invitation", "update", "cancellation", "response", "sharing"] | None = Field(
        default=None, description="Counts only this kind of email."
    )
    title: str | None = Field(
        default=None, description="Counts only email about the event or calendar with this title."
    )


class Look(Section):
    calendars: Many[str] = Field(default=["primary"], min_length=1, description="The calendars' ids or names.")
    within: Window = Field(description="Two times. The agent's calls must cover all that lies between them.")
    title: str | None = Field(default=None, description="The title that is sought. A search for it then counts too.")
