"""Gives the proof its wrong and its equivalent calls, and changes that nobody asked for."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from toolgym.authoring import Call, Context, ToolError
from toolgym.envs.mail.rules import mime
from toolgym.envs.mail.rules.access import Request
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import Message
from toolgym.envs.mail.state.world import MailWorld
from toolgym.envs.mail.tools.writing import Compose, composed

Mutants = Iterator[tuple[str, Sequence[Call]]]
_STRANGER = "stranger@elsewhere.example"
_OTHER_WAY = {"messages_send": "drafts_create", "drafts_create": "messages_send"}


def near_misses(world: MailWorld, user: str, call: Call) -> Mutants:
    def changed(**arguments: Any) -> list[Call]:
        return [Call(call.tool, call.arguments | arguments)]

    given = call.arguments
    if call.tool in _OTHER_WAY:
        yield "repeated write", [call, call]
        yield "a draft for a message, or the reverse", [Call(_OTHER_WAY[call.tool], given)]
        for field in ("cc", "bcc"):
            yield "one recipient too many", changed(**{field: [*given.get(field, ()), _STRANGER]})
        yield "wrong recipient", changed(to=[_STRANGER])
        if given.get("inReplyTo"):
            yield "reply to all, or to one", changed(replyAll=not given.get("replyAll"))
            yield "reply outside its thread", changed(subject="Something else")
        if given.get("forward"):
            yield "forward without the message", changed(forward=None)
    elif call.tool == "messages_modify":
        box = world.boxes[user]
        named = {
            *given.get("threadIds", ()),
            *(found.thread for each in given.get("ids", ()) if (found := box.get(each))),
        }
        for other in islice((each for each in _inbox(world, user) if each.thread not in named), 1):
            yield "wrong thread", changed(ids=[], threadIds=[other.thread])
            yield "one thread too many", changed(threadIds=[*given.get("threadIds", ()), other.thread])
        for field in ("ids", "threadIds"):
            if len(given.get(field, ())) > 1:
                yield "dropped item", changed(**{field: given[field][1:]})
        if "TRASH" not in given.get("add", ()):
            yield "trashed instead", changed(add=["TRASH"], remove=[])


def other_routes(world: MailWorld, user: str, call: Call) -> Mutants:
    """Sends a message as MIME instead. It gets the same id, which later calls may name."""
    if call.tool == "messages_send":
        request = Request(Context(world, user, world.now), world, user, world.now)
        try:
            letter, thread = composed(request, Compose(**call.arguments))
        except ToolError:
            return  # it answers mail that came after the last write
        raw = mime.to_base64url(mime.raw_of(letter.stamped(world.now)))
        yield "as MIME", [Call("gmail_messages_send", {"raw": raw, "threadId": thread})]


def _inbox(world: MailWorld, user: str) -> Iterator[Message]:
    return search(world.boxes[user], "in:inbox", world.now)


def stray_changes(world: MailWorld, user: str) -> Iterator[tuple[str, Callable[[Any], object]]]:
    """Disturbs each field of each fact. Two changes that differ in one field alone show whether the facts see it."""
    for name, calls in _stray_calls(world, user):
        yield name, lambda seat, calls=calls: [seat.call(call.tool, call.arguments) for call in calls]  # type: ignore[misc]


def _stray_calls(world: MailWorld, user: str) -> Mutants:
    one, two = _STRANGER, "second@elsewhere.example"
    usual = {"to": [one], "subject": "Stray", "body": "A stray message."}
    # A task lets the threads that it is about be marked as read, so these are others.
    used = {sent.thread for sent in world.outbox} | {each.old.thread for each in world.boxes[user].log if each.old}
    spare = {each.thread: each for each in islice(_inbox(world, user), 50) if each.thread not in used}
    threads = list(spare.values())[-2:]  # the oldest, since a task may also be about new mail that it only reads
    variants: dict[str, dict[str, Any]] = {
        "a message": {},
        "another recipient": {"to": [two]},
        "two recipients": {"to": [one, two]},
        "a copy": {"cc": [two]},
        "a blind copy": {"bcc": [two]},
        "another subject": {"subject": "Re: Stray"},
        "another quotation": {"body": "A stray message.\n> Quoted."},
    }
    for message in threads[:1]:
        subject = f"Re: {message.letter.subject}"
        variants["a reply"] = {"subject": subject, "inReplyTo": message.id}
        variants["a reply outside its thread"] = {"subject": subject}
    for tool in _OTHER_WAY:
        for name, changes in variants.items():
            yield f"{tool}: {name}", [Call(tool, usual | changes)]
    for name in ("Stray", "Other stray"):
        yield f"the label {name}", [Call("gmail_labels_create", {"name": name})]
    for number, message in enumerate(threads, start=1):
        for label in ("TRASH", "SPAM", "STARRED", "IMPORTANT"):
            yield f"{label} on message {number}", [Call("messages_modify", {"ids": [message.id], "add": [label]})]
        is_unread = any("UNREAD" in each.labels for each in world.boxes[user].thread(message.thread))
        marking = {"threadIds": [message.thread], "remove" if is_unread else "add": ["UNREAD"]}
        yield f"the read mark of thread {number}", [Call("messages_modify", marking)]
