"""Loads an office's world file. It is a calendar's, with the keys of a mail world under `mail`."""

from dataclasses import replace
from typing import Any

from toolgym.core.document import Document
from toolgym.envs.calendar.files import world_file as calendar_file
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.rfc3339 import format_instant
from toolgym.envs.mail.files import world_file as mail_file
from toolgym.envs.mail.files.schema import as_list
from toolgym.grading.trajectory import Start

_FROM_THE_DIRECTORY = ("now", "groups")


def load_world(document: Document) -> Start:
    start = calendar_file.load_world(_calendar_part(document))
    mail = mail_file.load_world(_mail_part(document, start.state))
    return replace(start, state={"calendar": start.state, "mail": mail.state})


def bundle_world(document: Document) -> Any:
    directory = calendar_file.load_world(_calendar_part(document)).state
    mail = mail_file.bundle_world(_mail_part(document, directory))
    own_keys = {key: value for key, value in mail.items() if key not in _FROM_THE_DIRECTORY}
    return {**calendar_file.bundle_world(_calendar_part(document)), "mail": own_keys}


def _calendar_part(document: Document) -> Document:
    if not isinstance(document.data, dict):
        return document  # which the calendar's own reading refuses
    return replace(document, data={key: value for key, value in document.data.items() if key != "mail"})


def _mail_part(document: Document, directory: World) -> Document:
    """Returns the mail's keys, with a mailbox for everyone in the directory and an address for each group."""
    place = document.at("mail")
    given = {} if place.data is None else place.parse(dict[str, Any])
    for key in _FROM_THE_DIRECTORY:
        if key in given:
            raise place.at(key).error(f"both apps share '{key}'. Give it at the top of the file")
    people = {
        user.email: {"email": user.email, "name": user.name or "", "timeZone": user.time_zone}
        for user in directory.users.values()
    }
    users = []
    for index, entry in enumerate(as_list(given.get("users"))):
        email = str(entry.get("email")).lower() if isinstance(entry, dict) else None
        if email not in people:
            raise place.at("users", index).error("give the `email` of one of the users at the top of the file, once")
        users.append(people.pop(email) | entry)
    groups = [{"email": group.email, "members": list(group.members)} for group in directory.groups.values()]
    shared = {"now": format_instant(directory.epoch), "groups": groups, "users": [*users, *people.values()]}
    return replace(place, data=given | shared)
