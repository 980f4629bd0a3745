"""Reads .eml, .emlx and mbox files, as Google Takeout, Thunderbird and Apple Mail write them."""

import codecs
import csv
import logging
import re
from collections.abc import Iterator
from email.message import Message as Part
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from toolgym.authoring import ToolgymError
from toolgym.envs.mail.rules import mime
from toolgym.envs.mail.state.letter import Letter, digest
from toolgym.envs.mail.state.mailbox import CATEGORIES, DRAFT, INBOX, SENT, SPAM, TRASH, UNREAD

logger = logging.getLogger(__name__)

_CANNOT_READ = {
    b"PK\x03\x04": "a zip archive. Unpack it, and name the .mbox in it",
    b"\x1f\x8b": "a gzip archive. Unpack it, and name the .mbox in it",
    b"!BDN": "an Outlook data file. Convert it to mbox first, as readpst does",
    b"\xd0\xcf\x11\xe0": "an Outlook message. Save it as .eml",
}
# A body may have a line that begins with "From ", so the time and the header after it are what mark a new message.
_ENVELOPE = re.compile(rb"^From (?:-?[ \t]*|\S+ +([A-Z][a-z]{2},? .{0,40}\d:\d\d.{0,40}))\r?\n(?=[!-9;-~]+:)", re.M)
_LENGTH_LINE = re.compile(rb"([0-9]{1,9}) *\r?\n")  # of .emlx, which ends with Apple's own notes
_NEEDED = {"from", "to", "subject", "date", "message-id"}
_SYSTEM_NAMES = {
    **dict.fromkeys(("sent", "sent mail", "sent items", "sent messages"), SENT),
    **dict.fromkeys(("draft", "drafts"), DRAFT),
    **dict.fromkeys(("trash", "bin", "deleted items", "deleted messages"), TRASH),
    **dict.fromkeys(("spam", "junk"), SPAM),
    **dict.fromkeys(("archive", "archives", "archived", "all mail", "opened"), ""),
    **{name.lower().replace("_", " "): name for name in (INBOX, *CATEGORIES)},
}
_MOZILLA_READ, _MOZILLA_STARRED, _MOZILLA_DELETED = 0x1, 0x4, 0x8


class Exported(NamedTuple):
    letter: Letter
    labels: list[str]  # by name
    thread: str  # Gmail's own number for it, if the file has one


def read_export(name: str, content: bytes, owner: str, now: int) -> list[Exported]:
    """Reads a file's messages. One with no readable date takes the date of the one before it, or else `now`."""
    found: list[Exported] = []
    undated = 0
    for number, (envelope, raw) in enumerate(_split(name, _as_bytes(name, content)), start=1):
        try:
            top = mime.parse(raw)
            if _NEEDED.isdisjoint(header.lower() for header in top):
                raise mime.Unreadable("it has no From, To, Subject or Date header")
            letter = mime.read_letter(raw, top)
        except mime.Unreadable as error:
            raise ToolgymError(f"{name}: message {number} is not an email, since {error}.") from None
        if _mozilla_flags(top) & _MOZILLA_DELETED:  # it stays in the file until the folder is compacted
            continue
        received = _header(top, "received").rpartition(";")[2]
        time = letter.time or mime.time_of(received) or mime.time_of(envelope)
        undated += not time
        time = time or (found[-1].letter.time if found else now)
        letter = replace(letter, time=time, message_id=letter.message_id or f"{digest(raw, size=12)}@localhost")
        found.append(Exported(letter, _labels(top, name, letter.sender.email == owner), _header(top, "x-gm-thrid")))
    if undated:
        logger.warning("%s: %d of its messages have no date that can be read, and take a neighbour's.", name, undated)
    return found


def _as_bytes(name: str, content: bytes) -> bytes:
    """Undoes what an editor or a shell does to a file that it saves."""
    for start, kind in _CANNOT_READ.items():
        if content.startswith(start):
            raise ToolgymError(f"{name} is {kind}.")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) or b"\0" in content[:8]:
        raise ToolgymError(f"{name} is not in an encoding that mail uses. If it is UTF-16, save it as UTF-8.")
    content = content.removeprefix(codecs.BOM_UTF8).lstrip().rstrip(b"\x1a")
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def _split(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """Gives each message, with the time on its envelope line."""
    if length := _LENGTH_LINE.match(content):
        yield "", content[length.end() : length.end() + int(length[1])]
    elif _ENVELOPE.match(content):
        pieces = _ENVELOPE.split(content)
        for envelope, raw in zip(pieces[1::2], pieces[2::2], strict=True):
            # This undoes mboxrd's quoting. For mboxo it is wrong only where a line began with ">From " already.
            yield (envelope or b"").decode("latin-1"), re.sub(rb"(?m)^>(>*From )", rb"\1", raw)
    elif content.startswith(b"From "):
        raise ToolgymError(f"{name} begins like an mbox, but its first line has no time, or no header follows it.")
    elif content:
        yield "", content
    elif PurePosixPath(name).suffix:  # a mail program's own folder has none, and may well be empty
        raise ToolgymError(f"{name} is empty.")


def _header(top: Part, name: str) -> str:
    return mime.header_text(next((value for key, value in top.raw_items() if key.lower() == name), ""))


def _mozilla_flags(top: Part) -> int:
    status = _header(top, "x-mozilla-status")
    return int(status, 16) if re.fullmatch(r"[0-9a-fA-F]{4}", status) else _MOZILLA_READ


def _labels(top: Part, name: str, is_own: bool) -> list[str]:
    """Takes Takeout's labels. Any other file says only whether a message was read, so its name gives the folder."""
    if listed := _header(top, "x-gmail-labels"):
        names = [each.strip() for each in next(csv.reader([listed[:10_000]], skipinitialspace=True))]
        return [label for each in names if (label := _SYSTEM_NAMES.get(each.lower(), each))]
    path, flags = PurePosixPath(name), _mozilla_flags(top)
    folder = (path.parent if path.name == "mbox" else path).stem.lower()
    place = _SYSTEM_NAMES.get(folder, INBOX)
    marks = {
        place: bool(place) and not (is_own and place == INBOX),
        SENT: place == SENT or (is_own and place != DRAFT),
        UNREAD: not flags & _MOZILLA_READ or "R" not in (_header(top, "status") or "R"),
        "STARRED": bool(flags & _MOZILLA_STARRED) or "F" in _header(top, "x-status"),
    }
    return [label for label, is_set in marks.items() if is_set]
