"""Shows a message as a model reads it. A field with nothing in it is left out."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal
from zoneinfo import ZoneInfo

from toolgym.envs.mail.state.letter import Address
from toolgym.envs.mail.state.mailbox import Mailbox, Message

FieldName = Literal[
    "threadId", "from", "replyTo", "to", "cc", "bcc", "date", "subject", "labels", "snippet", "body", "attachments"
]
LONGEST_TEXT = 20_000
_SNIPPET_CHARACTERS = 120


@cache
def zone_named(name: str) -> ZoneInfo:
    """Reads a zone from the tzdata package, and never from the machine. Raises KeyError if there is none."""
    if name not in files("tzdata").joinpath("zones").read_text().split():
        raise KeyError(name)
    with files("tzdata.zoneinfo").joinpath(name).open("rb") as file:
        return ZoneInfo.from_file(file, name)


@lru_cache(maxsize=4096)
def local_time(time: int, zone: str) -> str:
    return datetime.fromtimestamp(time, zone_named(zone)).isoformat(timespec="minutes")


def listed(people: Sequence[Address]) -> str:
    return ", ".join(map(str, people))


def cut(text: str, offset: int = 0) -> str:
    end = offset + LONGEST_TEXT
    rest = f"\n[{len(text) - end:,} more characters, from offset {end}]" if len(text) > end else ""
    return text[offset:end] + rest


def _snippet(message: Message) -> str:
    snippet = message.letter.snippet
    return snippet if len(snippet) <= _SNIPPET_CHARACTERS else snippet[:_SNIPPET_CHARACTERS] + "..."


_FIELDS: dict[FieldName, Callable[[Mailbox, Message], object]] = {
    "threadId": lambda box, message: message.thread,
    "from": lambda box, message: str(message.letter.sender),
    "replyTo": lambda box, message: listed(message.letter.reply_to),
    "to": lambda box, message: listed(message.letter.to),
    "cc": lambda box, message: listed(message.letter.cc),
    "bcc": lambda box, message: listed(message.letter.bcc),
    "date": lambda box, message: local_time(message.time, box.time_zone),
    "subject": lambda box, message: message.letter.subject,
    "labels": lambda box, message: box.names_of(message.labels),
    "snippet": lambda box, message: _snippet(message),
    "body": lambda box, message: cut(message.letter.text),
    "attachments": lambda box, message: [file.filename for file in message.letter.attachments],
}
WHOLE: Sequence[FieldName] = [name for name in _FIELDS if name != "snippet"]


def shown(box: Mailbox, message: Message, fields: Sequence[FieldName]) -> dict[str, Any]:
    data: dict[str, Any] = {"id": message.id}
    if message.draft_id:
        data["draftId"] = message.draft_id
    for name in fields:
        if value := _FIELDS[name](box, message):
            data[name] = value
    return data
