"""Defines the shape of a world file for mail. docs/mail.md describes each key."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from toolgym.authoring import Section, ToolgymError
from toolgym.envs.mail.rules.access import SCOPES
from toolgym.envs.mail.state.world import NEW_MAIL, addresses, one_address
from toolgym.envs.mail.tools.shown import zone_named

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}


def as_list(given: Any) -> Any:
    """Reads an empty key as an empty list, and one value as a list of one."""
    return [] if given is None else given if isinstance(given, list) else [given]


def _people(text: str) -> str:
    try:
        addresses(text)
    except ToolgymError as error:
        raise ValueError(str(error)) from None
    return text


def _person(text: str) -> str:
    try:
        return str(one_address(text))
    except ToolgymError as error:
        raise ValueError(str(error)) from None


def _zone(name: str) -> str:
    try:
        return zone_named(name.strip()).key
    except KeyError:
        raise ValueError("expected a time zone such as Europe/Paris") from None


def _scope(name: str) -> str:
    short = re.sub(r"^https://(www\.googleapis\.com/auth/)?|/$", "", name.strip())
    if short not in SCOPES:
        raise ValueError(f"expected one of {', '.join(SCOPES)}")
    return short


def _moment(given: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(re.sub(r"(?<=[ T])(?=\d:)", "0", str(given).strip()))
    except ValueError:
        raise ValueError("expected a time such as 2027-03-01 09:00") from None
    if not 1970 < moment.year < 2200:
        raise ValueError("expected a year from 1971 to 2199")
    return moment


def _delay(given: Any) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,5}) ?(s|m|h|d)(ec|econd|in|inute|our|ay)?s?", str(given).strip().lower())):
        raise ValueError("expected a delay with its unit, such as 20m, 2h or 1d")
    return int(found[1]) * _UNIT_SECONDS[found[2]]


Person = Annotated[str, AfterValidator(_person)]
Emails = Annotated[list[Annotated[str, AfterValidator(_people)]], BeforeValidator(as_list), Field(max_length=5_000)]
Names = Annotated[list[Annotated[str, Field(pattern=r"\S", max_length=225)]], BeforeValidator(as_list)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
_Listed = BeforeValidator(as_list)


class SentFile(Section):
    """Stands for a file in a world that was sent to a server."""

    name: str
    base64: str


class UserEntry(Section):
    email: Person
    name: str = ""
    timeZone: Annotated[str, AfterValidator(_zone)] = "UTC"
    scopes: Annotated[list[Annotated[str, AfterValidator(_scope)]], _Listed] = [SCOPES[0]]
    labels: Names = []
    files: Annotated[list[Any], _Listed] = []


class GroupEntry(Section):
    email: Person
    members: Emails


class AttachmentEntry(Section):
    filename: str = Field(pattern=r"^[^\r\n]+$")
    text: str = ""
    mimeType: str = Field(default="text/plain", pattern=r"^(application|audio|image|text|video)/[\w.+-]+$")


class MessageEntry(Section):
    sender: Person = Field(alias="from")
    to: Emails | None = None
    cc: Emails | None = None
    bcc: Emails = []
    replyTo: Emails = []
    subject: str | None = None
    date: Moment
    body: str = ""
    html: str = ""
    attachments: Annotated[list[AttachmentEntry], _Listed] = []
    labels: Names = list(NEW_MAIL)
    forged: bool = False
    draft: bool = False


class ThreadEntry(MessageEntry):
    replies: Annotated[list[MessageEntry], _Listed, Field(max_length=100)] = []


class AnswerEntry(Section):
    about: Names = []
    after: Annotated[int, BeforeValidator(_delay)] = 600
    body: str
    replyAll: bool = False
    repeats: bool = False


class CorrespondentEntry(Section):
    email: Person
    answers: Annotated[list[AnswerEntry], _Listed] = []
    bounces: bool = False


class WorldFile(Section):
    version: int = 1
    now: Moment
    users: Annotated[list[UserEntry], _Listed, Field(min_length=1, max_length=2_000)]
    groups: Annotated[list[GroupEntry], _Listed, Field(max_length=500)] = []
    correspondents: Annotated[list[CorrespondentEntry], _Listed, Field(max_length=2_000)] = []
    messages: Annotated[list[ThreadEntry], _Listed] = []
