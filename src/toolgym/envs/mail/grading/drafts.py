"""Writes what an episode did as a task file's checks, for a person to finish."""

from collections.abc import Iterator
from typing import Any

from toolgym.authoring import Ending, Fact
from toolgym.envs.mail.grading.facts import NEW_THREAD, thread_name
from toolgym.envs.mail.state.mailbox import UNREAD, Mailbox, Message, as_of

Drafted = dict[str, Any] | str  # a check, or what a person must do


def draft_checks(ending: Ending) -> Iterator[Drafted]:
    world = ending.start.state
    box: Mailbox = world.boxes[ending.start.user]
    old = {fact.source: fact for fact in ending.diff.removed}
    for fact in ending.diff.added:
        fields = dict[str, Any](fact.fields)
        was = dict[str, Any](old.pop(fact.source).fields) if fact.kind != "draft" and fact.source in old else {}
        if fact.kind in ("sent", "draft"):
            yield {"sends" if fact.kind == "sent" else "drafts": _mail(box, fields, world.now)}
            yield f"Add what {fact.label} must say under `says`, and what it must not under `lacks`."
        elif fact.kind == "message" and (message := box.get(fields["id"])):
            yield {"moves": {"messages": _search_for(message), "to": fields["place"]}}
        elif fact.kind == "thread":
            changes = {"add": fields["labels"] - was["labels"], "remove": was["labels"] - fields["labels"]}
            named = {key: sorted(names) for key, names in changes.items() if names}
            yield {"labels": {"threads": _search_for(box.thread(fields["id"])[0]), **named}}
        elif fact.kind == "read mark":
            key = "add" if fields["unread"] else "remove"
            yield {"labels": {"threads": _search_for(box.thread(fields["id"])[0]), key: UNREAD}}
        elif fact.kind != "label":  # `labels` permits a label that it adds
            yield f"No check asks for {fact.label}."
    for fact in old.values():
        message = _message_of(box, fact, world.now)
        yield {"deletes": {"messages": _search_for(message)}} if message else f"No check asks that {fact.label} go."


def _mail(box: Mailbox, fields: dict[str, Any], now: int) -> dict[str, Any]:
    people = {"to": sorted(fields["recipients"]), "bcc": sorted(fields["bcc"])}
    wanted: dict[str, Any] = {key: emails for key, emails in people.items() if emails}
    if fields["thread"] == NEW_THREAD:
        return wanted | {"thread": "new"}
    found = (each for each in box.newest_first(as_of(now)) if each.thread in fields["thread"] and not each.draft_id)
    answered = next((each for each in found if thread_name(box, each.thread) == fields["thread"]), None)
    return wanted | {"thread": _search_for(answered)} if answered else wanted


def _message_of(box: Mailbox, fact: Fact, now: int) -> Message | None:
    key = fact.source.partition("/")[2]
    return next((each for each in box.newest_first(as_of(now)) if key in (each.id, each.draft_id)), None)


def _search_for(message: Message) -> str:
    return f'in:anywhere rfc822msgid:"{message.letter.message_id}"'
