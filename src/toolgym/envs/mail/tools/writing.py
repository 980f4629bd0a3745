"""Defines the tools that send, draft and file mail."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from msgspec.structs import replace
from pydantic import Field

from toolgym.authoring import Arguments
from toolgym.envs.mail.rules import filing, sending
from toolgym.envs.mail.rules.access import READ, Request, bad_argument, method
from toolgym.envs.mail.rules.mime import MOST_REFERENCES
from toolgym.envs.mail.state.letter import FORWARD_MARK, Address, Letter, one_line, parse_addresses
from toolgym.envs.mail.state.mailbox import Message
from toolgym.envs.mail.state.world import reply_recipients, reply_subject
from toolgym.envs.mail.tools.shown import FieldName, listed, local_time, shown

People = Annotated[list[Annotated[str, Field(max_length=1_000)]], Field(max_length=sending.MOST_RECIPIENTS)]
Subject = Annotated[str, Field(max_length=1_000)]
Ids = Annotated[list[str], Field(max_length=filing.MOST_IDS)]
Names = Annotated[list[str], Field(max_length=100)]
_RECEIPT: Sequence[FieldName] = ("threadId", "to", "cc", "bcc", "subject")
_LONGEST_FORWARD = 2 << 20  # a forward of a forward could otherwise grow without a caller paying for it


class Compose(Arguments):
    to: People = Field(default=[], description="Addresses. In a reply, leave it out to answer the sender.")
    cc: People = []
    bcc: People = []
    subject: Subject | None = Field(default=None, description="Leave it out of a reply or a forward.")
    body: str = Field(default="", description="Plain text.")
    inReplyTo: str | None = Field(default=None, description="The id of the message to answer, in its thread.")
    replyAll: bool = Field(default=False, description="Also copies everyone else on that message.")
    forward: str | None = Field(default=None, description="The id of a message to forward, with its attachments.")


@method("send compose modify", writes=True)
def messages_send(request: Request, args: Compose) -> dict[str, Any]:
    """Send a new message, a reply or a forward. It cannot be taken back."""
    return shown(request.box, sending.send(request, *composed(request, args)), _RECEIPT)


@method("compose modify", writes=True)
def drafts_create(request: Request, args: Compose) -> dict[str, Any]:
    """Save a new message, a reply or a forward as a draft, without sending it."""
    return shown(request.box, sending.save_draft(request, *composed(request, args)), _RECEIPT)


def composed(request: Request, args: Compose) -> tuple[Letter, str | None]:
    """Returns the letter that the arguments describe, and the thread that it joins."""
    if args.inReplyTo and args.forward:
        raise bad_argument("forward", "a message is a reply or a forward, and not both.")
    if args.replyAll and not args.inReplyTo:
        raise bad_argument("replyAll", "it needs inReplyTo, the id of the message to answer.")
    to, cc, bcc = _people(args.to), _people(args.cc), _people(args.bcc)
    letter = Letter(
        sender=request.box.owner, to=to, cc=cc, bcc=bcc, subject=one_line(args.subject or ""), text=args.body
    )
    if not (source_id := args.inReplyTo or args.forward):
        return letter, None
    request.require(READ)
    source = request.message(source_id)
    if source.draft_id:
        raise bad_argument("inReplyTo" if args.inReplyTo else "forward", "that message is a draft.")
    letter = _as_forward(request, letter, source) if args.forward else _as_reply(letter, source.letter, args.replyAll)
    letter = replace(letter, references=(*source.letter.references, source.letter.message_id)[-MOST_REFERENCES:])
    return letter, source.thread if letter.topic == source.letter.topic else None


def _as_reply(letter: Letter, original: Letter, to_all: bool) -> Letter:
    usual, others = reply_recipients(original, letter.sender.email)
    to = letter.to or usual
    taken = {each.email for each in to + letter.cc + letter.bcc}
    copied = tuple(each for each in usual + others if to_all and each.email not in taken and each.is_valid)
    return replace(letter, to=to, cc=copied + letter.cc, subject=letter.subject or reply_subject(original))


def _as_forward(request: Request, letter: Letter, source: Message) -> Letter:
    original = source.letter
    if len(original.text) > _LONGEST_FORWARD:
        raise bad_argument("forward", f"its text has more than {_LONGEST_FORWARD:,} characters.")
    headers = {
        "From": str(original.sender),
        "Date": local_time(source.time, request.box.time_zone),
        "Subject": original.subject,
        "To": listed(original.to),
        "Cc": listed(original.cc),
    }
    lines = [letter.text, "", FORWARD_MARK, *(f"{name}: {value}" for name, value in headers.items() if value)]
    text = "\n".join([*lines, "", original.text]).lstrip("\n")
    subject = letter.subject or f"Fwd: {original.subject}"
    return replace(letter, subject=subject, text=text, attachments=original.attachments)


def _people(texts: Iterable[str]) -> tuple[Address, ...]:
    return tuple(address for text in texts for address in parse_addresses(text))


class DraftId(Arguments):
    draftId: str


class EditDraft(DraftId):
    to: People | None = None
    cc: People | None = None
    bcc: People | None = None
    subject: Subject | None = None
    body: str | None = None


@method("compose modify", writes=True)
def drafts_update(request: Request, args: EditDraft) -> dict[str, Any]:
    """Change a draft. Whatever is left out stays as it is."""
    old = request.draft(args.draftId)
    lists = {"to": args.to, "cc": args.cc, "bcc": args.bcc}
    changes: dict[str, Any] = {name: _people(given) for name, given in lists.items() if given is not None}
    if args.subject is not None:
        changes["subject"] = one_line(args.subject)
    if args.body is not None:
        changes |= {"text": args.body, "html": "", "other_text": ""}
    letter = replace(old.letter, raw=b"", **changes)
    thread = old.thread if letter.topic == old.letter.topic else None
    return shown(request.box, sending.save_draft(request, letter, thread, old), _RECEIPT)


@method("compose modify", writes=True)
def drafts_send(request: Request, args: DraftId) -> dict[str, Any]:
    """Send a draft. It cannot be taken back."""
    draft = request.draft(args.draftId)
    return shown(request.box, sending.send(request, draft.letter, draft.thread, draft), _RECEIPT)


@method("compose modify", writes=True)
def drafts_delete(request: Request, args: DraftId) -> dict[str, Any]:
    """Delete a draft for good."""
    request.change([(request.draft(args.draftId), None)])
    return {"deleted": args.draftId}


class Modify(Arguments):
    ids: Ids = Field(default=[], description="Single messages.")
    threadIds: Ids = Field(default=[], description="Whole conversations.")
    add: Names = Field(default=[], description="Names of labels.")
    remove: Names = []


@method("modify", writes=True)
def messages_modify(request: Request, args: Modify) -> dict[str, Any]:
    """Add and remove labels. To archive, remove INBOX. To mark as read, remove UNREAD. To delete, add TRASH.
    Others are STARRED, IMPORTANT, SPAM and the user's own."""
    if not (args.ids or args.threadIds):
        raise bad_argument("ids", "name some messages in ids, or conversations in threadIds.")
    if not (args.add or args.remove):
        raise bad_argument("add", "name a label to add or to remove.")
    add, remove = _label_ids(request, "add", args.add), _label_ids(request, "remove", args.remove)
    messages = [filing.labellable(request.message(each), add) for each in args.ids]
    messages += [message for each in dict.fromkeys(args.threadIds) for message in request.thread(each)]
    return {"changed": filing.relabel(request, messages, add, remove)}


def _label_ids(request: Request, field: str, names: Sequence[str]) -> list[str]:
    box, found = request.box, []
    for name in names:
        if not (label_id := name if name in box.labels else box.label_named(name)):
            own = ", ".join(box.names_of(box.labels)[:100]) or "none"
            raise bad_argument(field, f"there is no label '{name[:80]}'.", f"The user's own labels are: {own}.")
        found.append(label_id)
    return found


class NewLabel(Arguments):
    name: str


@method("labels modify", writes=True)
def labels_create(request: Request, args: NewLabel) -> dict[str, Any]:
    """Make a new label."""
    return {"name": filing.save_label(request, None, args.name, {}).name}
