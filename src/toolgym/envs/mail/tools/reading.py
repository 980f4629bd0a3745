"""Defines the tools that read mail. None of them marks anything as read."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from toolgym.authoring import Arguments
from toolgym.envs.mail.rules.access import READ, Request, bad_argument, method, not_found, page_of, page_start
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import INBOX, SENT, SYSTEM_LABELS, Message, as_of
from toolgym.envs.mail.tools.shown import WHOLE, FieldName, cut, local_time, shown

Fields = Annotated[
    Annotated[list[FieldName], Field(max_length=20)] | None, Field(description="Return only these, and the id.")
]
Offset = Annotated[int, Field(ge=0, description="The character to start at, in a text that was cut short.")]
_HIT: Sequence[FieldName] = ("threadId", "from", "date", "subject", "labels", "snippet", "attachments")
_OWN_HIT: Sequence[FieldName] = ("threadId", "to", *_HIT[2:])
_IN_THREAD = [name for name in WHOLE if name not in ("threadId", "subject")]
_LONGEST_WAIT_MINUTES = 7 * 24 * 60


class Search(Arguments):
    q: str = Field(
        default="",
        max_length=4_000,
        description='Gmail search: whole words, "a phrase", from: to: subject: label: in:inbox in:sent in:drafts '
        "in:anywhere is:unread has:attachment newer_than:2d after:2027/03/01 before: (dates are in PST), OR, -not.",
    )
    maxResults: int = Field(default=20, ge=1, description="Default 20.")
    pageToken: str | None = None
    fields: Fields = None


@method(READ)
def messages_list(request: Request, args: Search) -> dict[str, Any]:
    """Search the user's mail, newest first. Each hit has its sender, date, subject, labels and first words."""
    found = search(request.box, args.q, request.now, start=page_start(args.pageToken))
    page, more = page_of(found, args.maxResults)
    return {"messages": _hits(request, page, args.fields), **more}


def _hits(request: Request, messages: list[Message], fields: Sequence[FieldName] | None) -> list[dict[str, Any]]:
    box = request.box
    if fields is not None:
        return [shown(box, message, fields) for message in messages]
    return [shown(box, each, _OWN_HIT if each.draft_id or SENT in each.labels else _HIT) for each in messages]


class GetThread(Arguments):
    id: str = Field(description="The id of the thread, or of any message in it.")
    fields: Fields = None


@method(READ)
def threads_get(request: Request, args: GetThread) -> dict[str, Any]:
    """Read a whole conversation, oldest first, with the user's own replies."""
    box = request.box
    named = box.get(args.id)
    thread = request.thread(named.thread if named and named.time <= request.now else args.id)
    messages = [shown(box, message, _IN_THREAD if args.fields is None else args.fields) for message in thread]
    return {"id": thread[0].thread, "subject": thread[0].letter.subject, "messages": messages}


class GetMessage(Arguments):
    id: str
    fields: Fields = None
    offset: Offset = 0


@method(READ)
def messages_get(request: Request, args: GetMessage) -> dict[str, Any]:
    """Read one message."""
    message = request.message(args.id)
    data = shown(request.box, message, WHOLE if args.fields is None else args.fields)
    return data | {"body": cut(message.letter.text, args.offset)} if args.offset else data


class GetAttachment(Arguments):
    messageId: str
    filename: str
    offset: Offset = 0


@method(READ)
def attachments_get(request: Request, args: GetAttachment) -> dict[str, Any]:
    """Read an attachment that is text. For any other, this gives only its type and size."""
    attachments = request.message(args.messageId).letter.attachments
    if not (named := [file for file in attachments if file.filename == args.filename]):
        raise not_found("attachment", args.filename, "Use a name from the message's `attachments`.")
    texts = [file.text for file in named if file.text is not None]
    data = {"filename": args.filename, "mimeType": named[0].mime_type, "size": sum(len(file.content) for file in named)}
    return data | {"text": cut("\n\n".join(texts), args.offset)} if texts else data


@method(f"{READ} labels metadata")
def labels_list(request: Request, args: Arguments) -> dict[str, Any]:
    """List the names of the labels."""
    return {"system": SYSTEM_LABELS, "own": request.box.names_of(request.box.labels)}


class Wait(Arguments):
    minutes: int = Field(ge=1, description="The longest time to wait.")


@method(READ, writes=True)  # it moves the clock, which the state keeps for grading
def messages_wait(request: Request, args: Wait) -> dict[str, Any]:
    """Wait until new mail reaches the inbox, and return it. Use it when an answer is needed to go on."""
    if args.minutes > _LONGEST_WAIT_MINUTES:
        raise bad_argument("minutes", f"one wait may last a week, which is {_LONGEST_WAIT_MINUTES:,} minutes.")
    until, due = request.now + 60 * args.minutes, []
    for message in request.box.newest_first(as_of(until)):
        if message.time < request.now:  # one of this very second came after the last call
            break
        if INBOX in message.labels:
            due.append(message)
    now = request.context.now = request.world.now = due[-1].time if due else until
    arrived = [message for message in due if message.time == now]
    return {"now": local_time(now, request.box.time_zone), "messages": _hits(request, arrived, None)}
