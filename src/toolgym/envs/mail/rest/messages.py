"""Defines Gmail's users.messages methods."""

from typing import Annotated, Any, Literal

from msgspec.structs import replace
from pydantic import Field

from toolgym.envs.mail.rest import resources
from toolgym.envs.mail.rest.resources import (
    ById,
    Call,
    Get,
    LabelIds,
    Listing,
    Modify,
    RawMessage,
    Relabelling,
    receipt,
)
from toolgym.envs.mail.rules import filing, mime, sending
from toolgym.envs.mail.rules.access import READ, Request, bad_argument, method, not_found, page_of, page_start
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import DRAFT, TRASH, Message

Ids = Annotated[list[str], Field(min_length=1, max_length=filing.MOST_IDS)]


@method(f"{READ} metadata", route="GET messages")
def gmail_messages_list(request: Request, args: Listing) -> dict[str, Any]:
    """Lists the ids of messages, newest first."""
    args.check(request)
    start = page_start(args.pageToken)
    found = search(
        request.box, args.q, request.now, label_ids=args.labelIds, with_bins=args.includeSpamTrash, start=start
    )
    page, more = page_of(found, args.maxResults)
    return resources.listing("messages", list(map(resources.stub, page)), more)


@method(f"{READ} metadata", route="GET messages/{id}")
def gmail_messages_get(request: Request, args: Get) -> dict[str, Any]:
    """Gives one message."""
    if args.format in ("full", "raw"):
        request.require(READ)
    return resources.resource(request.message(args.id), args)


class GetAttachment(ById):
    messageId: str


@method(READ, route="GET messages/{messageId}/attachments/{id}")
def gmail_messages_attachments_get(request: Request, args: GetAttachment) -> dict[str, Any]:
    """Gives an attachment's bytes."""
    message = request.message(args.messageId)
    for part_id, part in mime.parts_of(mime.parts_in(mime.raw_of(message.letter))):
        if resources.attachment_id(message, part_id) == args.id:
            content = mime.content_of(part)
            return {"size": len(content), "data": mime.to_base64url(content)}
    raise not_found("attachment", args.id, "Use an attachmentId from the message's payload.")


class Send(RawMessage, Call):
    pass


@method("send compose modify", writes=True, route="POST messages/send")
def gmail_messages_send(request: Request, args: Send) -> dict[str, Any]:
    """Sends the message in `raw` to those in its To, Cc and Bcc."""
    letter = args.letter()
    return receipt(sending.send(request, letter, sending.thread_to_join(request, letter, args.threadId)))


class Insert(Send):
    labelIds: LabelIds = []
    internalDateSource: Literal["receivedTime", "dateHeader"] | None = None


@method("insert modify", writes=True, route="POST messages")
def gmail_messages_insert(request: Request, args: Insert) -> dict[str, Any]:
    """Puts a message into the user's own mailbox, and sends nothing."""
    return _insert(request, args, dated=args.internalDateSource == "dateHeader")


@method("insert modify", writes=True, route="POST messages/import")
def gmail_messages_import(request: Request, args: Insert) -> dict[str, Any]:
    """Does what insert does, and by default dates the message by its header."""
    return _insert(request, args, dated=args.internalDateSource != "receivedTime")


def _insert(request: Request, args: Insert, *, dated: bool) -> dict[str, Any]:
    filing.check_label_ids(request, args.labelIds)
    if DRAFT in args.labelIds:
        raise bad_argument("labelIds", "DRAFT cannot be added.", "Create a draft instead.")
    letter, box = args.letter(as_sent=False), request.box
    time = min(letter.time, request.now) if dated and letter.time else request.now
    if not letter.message_id or box.get(box.id_for(letter)):
        letter = replace(letter, message_id=letter.stamped(request.now).message_id)
    thread = sending.thread_to_join(request, letter, args.threadId) or box.thread_for(letter)
    message = Message(box.id_for(letter), thread, letter, time, frozenset(args.labelIds), changed_at=request.now)
    request.change([(None, message)])
    return receipt(message)


@method("modify", writes=True, route="POST messages/{id}/modify")
def gmail_messages_modify(request: Request, args: Modify) -> dict[str, Any]:
    """Adds and removes labels, by their ids."""
    args.apply(request, [filing.labellable(request.message(args.id), args.addLabelIds)])
    return receipt(request.message(args.id))


class BatchModify(Relabelling):
    ids: Ids


@method("modify", writes=True, route="POST messages/batchModify")
def gmail_messages_batch_modify(request: Request, args: BatchModify) -> dict[str, Any]:
    """Adds and removes labels on up to 1,000 messages."""
    args.apply(request, [request.message(each) for each in args.ids])
    return {}


@method("modify", writes=True, route="POST messages/{id}/trash")
def gmail_messages_trash(request: Request, args: ById) -> dict[str, Any]:
    """Moves a message to the trash."""
    filing.relabel(request, [request.message(args.id)], [TRASH], ())
    return receipt(request.message(args.id))


@method("modify", writes=True, route="POST messages/{id}/untrash")
def gmail_messages_untrash(request: Request, args: ById) -> dict[str, Any]:
    """Takes a message out of the trash, and does not put it back in the inbox."""
    filing.relabel(request, [request.message(args.id)], (), [TRASH])
    return receipt(request.message(args.id))


@method("", writes=True, route="DELETE messages/{id}")
def gmail_messages_delete(request: Request, args: ById) -> dict[str, Any]:
    """Deletes a message for good."""
    request.change([(request.message(args.id), None)])
    return {}


class BatchDelete(Call):
    ids: Ids


@method("", writes=True, route="POST messages/batchDelete")
def gmail_messages_batch_delete(request: Request, args: BatchDelete) -> dict[str, Any]:
    """Deletes up to 1,000 messages for good."""
    request.change([(request.message(each), None) for each in dict.fromkeys(map(str.lower, args.ids))])
    return {}
