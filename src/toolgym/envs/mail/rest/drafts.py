"""Defines Gmail's users.drafts methods."""

from typing import Any

from pydantic import Field

from toolgym.envs.mail.rest import resources
from toolgym.envs.mail.rest.resources import ById, Call, Get, Page, RawMessage
from toolgym.envs.mail.rules import sending
from toolgym.envs.mail.rules.access import READ, Request, method, page_of, page_start
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import DRAFT, Message


class ListDrafts(Page):
    q: str = Field(default="", max_length=4_000)
    includeSpamTrash: bool = False


@method(f"{READ} compose", route="GET drafts")
def gmail_drafts_list(request: Request, args: ListDrafts) -> dict[str, Any]:
    """Lists the ids of drafts, and of their messages."""
    start = page_start(args.pageToken)
    found = search(request.box, args.q, request.now, label_ids=[DRAFT], with_bins=args.includeSpamTrash, start=start)
    page, more = page_of(found, args.maxResults)
    return resources.listing("drafts", [{"id": each.draft_id, "message": resources.stub(each)} for each in page], more)


@method(f"{READ} compose", route="GET drafts/{id}")
def gmail_drafts_get(request: Request, args: Get) -> dict[str, Any]:
    """Gives one draft."""
    return {"id": args.id, "message": resources.resource(request.draft(args.id), args)}


class NewDraft(Call):
    message: RawMessage | None = None


class OldDraft(NewDraft):
    id: str


@method("compose modify", writes=True, route="POST drafts")
def gmail_drafts_create(request: Request, args: NewDraft) -> dict[str, Any]:
    """Saves the message in `raw` as a draft."""
    return _save(request, args.message or RawMessage(), None)


@method("compose modify", writes=True, route="PUT drafts/{id}")
def gmail_drafts_update(request: Request, args: OldDraft) -> dict[str, Any]:
    """Replaces all of a draft."""
    return _save(request, args.message or RawMessage(), request.draft(args.id))


def _save(request: Request, given: RawMessage, old: Message | None) -> dict[str, Any]:
    letter = given.letter()
    saved = sending.save_draft(request, letter, sending.thread_to_join(request, letter, given.threadId), old)
    return {"id": saved.draft_id, "message": resources.receipt(saved)}


@method("compose modify", writes=True, route="POST drafts/send")
def gmail_drafts_send(request: Request, args: OldDraft) -> dict[str, Any]:
    """Sends a draft, or in its place the message in `raw`."""
    draft = request.draft(args.id)
    if args.message is None or not args.message.raw:
        return resources.receipt(sending.send(request, draft.letter, draft.thread, draft))
    letter = args.message.letter()
    thread = sending.thread_to_join(request, letter, args.message.threadId)
    return resources.receipt(sending.send(request, letter, thread, draft))


@method("compose modify", writes=True, route="DELETE drafts/{id}")
def gmail_drafts_delete(request: Request, args: ById) -> dict[str, Any]:
    """Deletes a draft for good."""
    request.change([(request.draft(args.id), None)])
    return {}
