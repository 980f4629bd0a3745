"""Describes a mailbox through the read tools alone, for the proof's witness. It uses nothing of the facts."""

from dataclasses import replace
from typing import Any

from toolgym.authoring import Reader
from toolgym.envs.mail.state.letter import parse_addresses
from toolgym.envs.mail.state.mailbox import FULL_ACCESS
from toolgym.envs.mail.tools import TOOLS

_PLACES = ("TRASH", "SPAM", "INBOX")


def read_back(reader: Reader) -> dict[str, Any]:
    """Shows where the old messages lie, their threads' labels, the drafts, and the mail that is new in Sent."""
    world = reader.state.copy()
    world.set_scopes(reader.user, [FULL_ACCESS])
    earlier = reader.start.state.copy()
    earlier.set_scopes(reader.user, [FULL_ACCESS])
    known = {hit["id"] for hit in _hits(replace(reader, tools=TOOLS, state=earlier), "in:anywhere", [])}
    now = max(world.now, reader.start.now)
    reader = replace(reader, tools=TOOLS, state=world, start=replace(reader.start, now=now))
    places: dict[str, str] = {}
    threads: dict[str, set[str]] = {}
    written = []
    for hit in _hits(reader, "in:anywhere", ["threadId", "labels"]):
        labels = set(hit.get("labels", ()))
        if "DRAFT" in labels and "TRASH" not in labels:
            written.append(f"draft: {_described(reader, hit, known)}")
        elif hit["id"] in known and "DRAFT" not in labels:
            own = {"INBOX"} if "SENT" in labels else set()
            places[hit["id"]] = next((place for place in _PLACES if place in labels - own), "archived")
            threads.setdefault(hit["threadId"], set()).update(labels - {*_PLACES, "SENT"})
        elif "SENT" in labels:
            written.append(f"sent: {_described(reader, hit, known)}")
    return {
        "places": places,
        "threads": {thread: ", ".join(sorted(labels)).casefold() for thread, labels in threads.items() if labels},
        "written": sorted(written),
        "labels": sorted(name.casefold() for name in reader.call("labels_list")["own"]),
    }


def _hits(reader: Reader, query: str, fields: list[str]) -> list[dict[str, Any]]:
    hits, more = [], dict[str, str]()
    while True:
        page = reader.call("messages_list", q=query, fields=fields, maxResults=500, **more)
        hits += page["messages"]
        if "nextPageToken" not in page:
            return hits
        more = {"pageToken": page["nextPageToken"]}


def _described(reader: Reader, hit: dict[str, Any], known: set[str]) -> str:
    message = reader.call("messages_get", id=hit["id"])
    thread = reader.call("threads_get", id=hit["id"], fields=[])["messages"]
    answers = next((each["id"] for each in thread if each["id"] in known and "draftId" not in each), None)
    people = {field: _emails(reader, message.get(field, "")) for field in ("to", "cc", "bcc")}
    return repr([people, answers, *(message.get(field) for field in ("subject", "body", "attachments"))])


def _emails(reader: Reader, header: str) -> list[str]:
    return sorted(set(reader.state.reached(parse_addresses(header))) - {reader.user})
