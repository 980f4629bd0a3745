"""The shape of an event as a caller writes it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import Required, TypedDict  # noqa: UP035 (pydantic needs this TypedDict before Python 3.12)

from toolgym.core.schema import OPAQUE
from toolgym.envs.calendar.time.recurrence import MAX_DATES
from toolgym.envs.calendar.tools.fields import (
    DateText,
    DateTimeText,
    Email,
    Ignored,
    Line,
    ReminderList,
    Resource,
    Text,
    Zone,
)

MAX_ATTENDEES = 2_000
EventType = Literal["default", "birthday", "focusTime", "fromGmail", "outOfOffice", "workingLocation"]
Response = Literal["needsAction", "accepted", "tentative", "declined"]
Version = Annotated[int, Field(ge=0, le=1)]
Url = Annotated[Line, Field(pattern=r"^https?://\S+$")]
Properties = Annotated[dict[Line, Line | None], Field(max_length=300)]


def _event_color(color_id: str) -> str:
    if color_id not in ("", *map(str, range(1, 12))):
        raise ValueError("event colours are '1' to '11'")
    return color_id


class Time(TypedDict, total=False):
    dateTime: DateTimeText | None
    date: DateText | None
    timeZone: Zone | None


class Guest(TypedDict, total=False):
    email: Required[Email]
    displayName: Line | None
    optional: bool | None
    resource: bool | None
    responseStatus: Response | None
    comment: Line | None
    additionalGuests: Annotated[int, Field(ge=0, le=100_000)] | None
    id: Ignored
    self: Ignored
    organizer: Ignored
    asyncOperation: Ignored


class Reminders(TypedDict, total=False):
    useDefault: bool | None
    overrides: ReminderList | None


class ExtendedProperties(TypedDict, total=False):
    private: Properties | None
    shared: Properties | None


class Attachment(TypedDict, total=False):
    fileUrl: Required[Url]
    title: Line
    mimeType: Line
    iconLink: Line
    fileId: Line


class Source(TypedDict, total=False):
    url: Url | None
    title: Line | None


class SolutionKey(TypedDict):
    type: Literal["hangoutsMeet", "addOn", "eventHangout", "eventNamedHangout"]


class Solution(TypedDict, total=False):
    key: SolutionKey
    name: Line
    iconUri: Line


class CreateRequest(TypedDict, total=False):
    requestId: Required[Line]
    conferenceSolutionKey: SolutionKey
    status: Ignored


class EntryPoint(TypedDict, total=False):
    entryPointType: Required[Literal["video", "phone", "sip", "more"]]
    uri: Required[Line]
    label: Line
    pin: Line
    accessCode: Line
    meetingCode: Line
    passcode: Line
    password: Line
    regionCode: Line
    entryPointFeatures: Annotated[list[Line], Field(max_length=50)]


class Conference(TypedDict, total=False):
    createRequest: CreateRequest | None
    conferenceSolution: Solution | None
    entryPoints: Annotated[list[EntryPoint], Field(max_length=50)] | None
    conferenceId: Line | None
    notes: Line | None
    parameters: dict[Literal["addOnParameters"], dict[Literal["parameters"], dict[Line, Line]]] | None
    signature: Line | None


class OutOfOffice(TypedDict, total=False):
    autoDeclineMode: (
        Literal["declineNone", "declineAllConflictingInvitations", "declineOnlyNewConflictingInvitations"] | None
    )
    declineMessage: Line | None


class FocusTime(OutOfOffice, total=False):
    chatStatus: Literal["available", "doNotDisturb"] | None


class WorkingLocation(TypedDict, total=False):
    type: Literal["homeOffice", "officeLocation", "customLocation"] | None
    homeOffice: dict[Line, Line] | None
    officeLocation: dict[Literal["label", "buildingId", "floorId", "floorSectionId", "deskId"], Line | None] | None
    customLocation: dict[Literal["label"], Line | None] | None


class Birthday(TypedDict, total=False):
    type: Literal["birthday"] | None
    contact: Ignored
    customTypeName: Ignored


Start = Annotated[
    Time,
    Field(
        description="dateTime (RFC3339; needs an offset or timeZone) or, for all day, date. "
        "timeZone is an IANA name, and a timed series needs it."
    ),
]
End = Annotated[Time, Field(description="Like start. Exclusive: one all-day day ends on the next date.")]


def _rare(shape: str) -> object:
    return Field(description=shape, json_schema_extra=OPAQUE)


class EventBody(Resource):
    summary: Line | None = Field(None, description="The title.")
    start: Start | None = None
    end: End | None = None
    description: Text | None = None
    location: Line | None = None
    attendees: Annotated[list[Guest], Field(max_length=MAX_ATTENDEES)] | None = Field(
        None, description="People, groups and rooms. Replaces the list; an omitted responseStatus is reset."
    )
    attendeesOmitted: bool | None = Field(None, description="True: write only your own attendee entry.")
    recurrence: Annotated[list[Text], Field(max_length=MAX_DATES)] | None = Field(
        None, description="RRULE, EXRULE, RDATE and EXDATE lines."
    )
    status: Literal["confirmed", "tentative", "cancelled"] | None = None
    visibility: Literal["default", "public", "private", "confidential"] | None = None
    transparency: Literal["opaque", "transparent"] | None = Field(None, description="transparent shows as free.")
    colorId: Annotated[str, AfterValidator(_event_color)] | None = Field(None, description="'1' to '11'.")
    guestsCanModify: bool | None = None
    guestsCanInviteOthers: bool | None = None
    guestsCanSeeOtherGuests: bool | None = None
    reminders: Annotated[Reminders | None, _rare("{useDefault, overrides: [{method: email|popup, minutes}]}")] = None
    extendedProperties: Annotated[ExtendedProperties | None, _rare("{private: {key: text}, shared: {...}}")] = None
    conferenceData: Annotated[Conference | None, _rare("{createRequest: {requestId}} adds a Meet link.")] = None
    conferenceDataVersion: Version | None = Field(None, description="1, or conferenceData is ignored.")
    attachments: Annotated[
        Annotated[list[Attachment], Field(max_length=25)] | None,
        _rare("[{fileUrl, title}]; needs supportsAttachments."),
    ] = None
    supportsAttachments: bool | None = None
    source: Annotated[Source | None, _rare("{url, title}")] = None
    eventLabelId: Line | None = None
    eventLabelVersion: Version | None = Field(None, description="1: use eventLabelId, not colorId.")
    sequence: Annotated[int, Field(ge=0, lt=2**31)] | None = Field(None, description="Revision; never lower it.")
    focusTimeProperties: Annotated[FocusTime | None, _rare("{autoDeclineMode, declineMessage, chatStatus}")] = None
    outOfOfficeProperties: Annotated[OutOfOffice | None, _rare("{autoDeclineMode, declineMessage}")] = None
    workingLocationProperties: Annotated[
        WorkingLocation | None, _rare("{type: homeOffice|officeLocation|customLocation, <type>: {label}}")
    ] = None

    # Deprecated, or fixed at creation: they work, but aren't worth their tokens in every prompt.
    eventType: SkipJsonSchema[EventType | None] = None
    birthdayProperties: SkipJsonSchema[Birthday | None] = None
    anyoneCanAddSelf: SkipJsonSchema[bool | None] = None

    id: Ignored = None
    iCalUID: Ignored = None
    htmlLink: Ignored = None
    hangoutLink: Ignored = None
    created: Ignored = None
    updated: Ignored = None
    creator: Ignored = None
    organizer: Ignored = None
    recurringEventId: Ignored = None
    originalStartTime: Ignored = None
    endTimeUnspecified: Ignored = None
    privateCopy: Ignored = None
    locked: Ignored = None
    gadget: Ignored = None
