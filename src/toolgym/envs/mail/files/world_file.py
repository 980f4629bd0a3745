"""Builds a world from a world file, and from the mailboxes that it names."""

import logging
from base64 import b64decode, b64encode
from collections.abc import Iterator
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

from msgspec import json

from toolgym.authoring import Document, Start
from toolgym.envs.mail.files.exports import Exported, read_export
from toolgym.envs.mail.files.schema import MessageEntry, SentFile, WorldFile, as_list
from toolgym.envs.mail.state.letter import Address, Attachment, Letter, one_line
from toolgym.envs.mail.state.world import Answer, MailWorld, one_address
from toolgym.envs.mail.tools.shown import zone_named

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
MOST_BYTES, MOST_MESSAGES = 128 << 20, 100_000
_MOST_CACHED = 4
_MAIL_SUFFIXES = (".eml", ".emlx", ".mbox", ".mbx", "")  # Thunderbird's folders and Apple Mail's exports have none
_NOT_MAIL = ("table_of_contents", "filterlog")
_loaded: dict[bytes, Start] = {}


def bundle_world(document: Document) -> Any:
    """Returns the world's data, with the bytes of each file in place of its path."""
    document.parse(WorldFile)
    users = []
    for index, user in enumerate(as_list(document.data["users"])):
        files = _files(document.at("users", index, "files"))
        sent = [{"name": name, "base64": b64encode(content).decode()} for name, content, _ in files]
        users.append({**user, "files": sent})
    return {**document.data, "users": users}


def load_world(document: Document) -> Start:
    """Loads a world. One from a file is cached by content, so that resetting to it doesn't parse its mail again."""
    document.check_version(FORMAT_VERSION)
    if document.remote:
        return _build(document)
    key = blake2b(json.encode(bundle_world(document))).digest()
    if (start := _loaded.get(key)) is None:
        start = _loaded[key] = _build(document)
    for oldest in list(_loaded)[:-_MOST_CACHED]:
        _loaded.pop(oldest, None)
    return start


def _build(document: Document) -> Start:
    file = document.parse(WorldFile)
    zone, emails = file.users[0].timeZone, [one_address(user.email).email for user in file.users]
    world = MailWorld(_instant(file.now, zone))
    for index, (email, user) in enumerate(zip(emails, file.users, strict=True)):
        if email in world.boxes:
            raise document.at("users", index).error(f"'{email}' is already taken. Give this user an email of their own")
        person = str(Address(email, one_line(user.name))) if user.name else user.email
        world.add_user(person, time_zone=user.timeZone, scopes=user.scopes, labels=user.labels)
    for index, group in enumerate(file.groups):
        if one_address(group.email).email in {*world.boxes, *world.groups}:
            raise document.at("groups", index).error(f"'{group.email}' is already taken. Give the group its own email")
        world.add_group(group.email, group.members)
    for each in file.correspondents:
        answers = (Answer(a.body, tuple(a.about), a.after, a.replyAll, a.repeats) for a in each.answers)
        world.add_correspondent(each.email, *answers, bounces=each.bounces)
    for index, email in enumerate(emails):
        _import(world, email, document.at("users", index, "files"))
    for index, entry in enumerate(file.messages):
        letter = _deliver(world, entry, None, zone, document.at("messages", index))
        for number, reply in enumerate(entry.replies):
            letter = _deliver(world, reply, letter, zone, document.at("messages", index, "replies", number))
    world.settle()
    return Start(world, emails[0], world.now)


def _instant(moment: datetime, zone: str) -> int:
    return int(moment.replace(tzinfo=moment.tzinfo or zone_named(zone)).timestamp())


def _deliver(world: MailWorld, entry: MessageEntry, answers: Letter | None, zone: str, place: Document) -> Letter:
    parts: dict[str, Any] = {
        "at": _instant(entry.date, zone),
        "sender": entry.sender,
        "to": entry.to,
        "cc": entry.cc,
        "bcc": entry.bcc,
        "reply_to": entry.replyTo,
        "subject": entry.subject,
        "text": entry.body.strip(),
        "html": entry.html,
        "attachments": [Attachment(each.filename, each.text.encode(), each.mimeType) for each in entry.attachments],
        "answers": answers,
    }
    if entry.draft:
        if one_address(entry.sender).email not in world.boxes:
            raise place.at("from").error("a draft must be from one of the users")
        return world.add_draft(**parts)
    before = world.messages_filed
    _refuse_too_many(before, place)
    letter = world.deliver(labels=entry.labels, in_sent=not entry.forged, **parts)
    if before == world.messages_filed:
        raise place.error("this message is from none of the users, and to none. Name one under `to`")
    return letter


def _refuse_too_many(count: int, place: Document) -> None:
    if count > MOST_MESSAGES:
        raise place.error(f"a world may hold {MOST_MESSAGES:,} messages in all its mailboxes. Leave some out")


def _import(world: MailWorld, user: str, listed: Document) -> None:
    found: list[Exported] = []
    for name, content, place in _files(listed):
        with place.blamed():
            found += read_export(name, content, user, world.now)
        _refuse_too_many(len(found) + world.messages_filed, place)
    threads: dict[str, str] = {}
    # Oldest first, so that a reply finds the message that it answers.
    for letter, labels, number in sorted(found, key=lambda each: (each.letter.time, each.letter.message_id)):
        message = world.file(user, letter, labels, threads.get(number))
        if number:
            threads.setdefault(number, message.thread)
    if late := sum(each.letter.time > world.now for each in found):
        logger.warning("%d of the messages of %s are dated after `now`, and will arrive only then.", late, user)


def _files(listed: Document) -> Iterator[tuple[str, bytes, Document]]:
    room = MOST_BYTES
    for index in range(len(as_list(listed.data))):
        place = listed.at(index)
        if isinstance(place.data, dict):
            sent = place.parse(SentFile)
            with place.blamed(ValueError):
                yield sent.name, b64decode(sent.base64), place
            continue
        top = place.file()
        try:
            for path in _mail_files_in(top, place) if top.is_dir() else [top]:
                with path.open("rb") as file:
                    content = file.read(room + 1)
                if (room := room - len(content)) < 0:
                    raise place.error(f"a user's files may take {MOST_BYTES >> 20} MB. Export fewer labels or folders")
                named = (
                    path.relative_to(top.parent)
                    if path != top
                    else Path(*top.parts[-2 if top.name == "mbox" else -1 :])
                )
                yield named.as_posix(), content, place
        except (OSError, ValueError) as error:
            raise place.error(f"cannot read {top}: {getattr(error, 'strerror', error)}. Check the path") from None


def _mail_files_in(folder: Path, place: Document) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix.lower() in _MAIL_SUFFIXES)
    if not (found := sorted(path for path in paths if path.name not in _NOT_MAIL and not path.name.startswith("."))):
        raise place.error(f"the folder {folder} holds no .eml or mbox file")
    return found
