"""Defines Gmail's users.threads methods."""

from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import Any

from toolgym.envs.mail.rest import resources
from toolgym.envs.mail.rest.resources import ById, Get, Listing, Modify
from toolgym.envs.mail.rules import filing
from toolgym.envs.mail.rules.access import READ, Request, bad_argument, method, page_of, page_start
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import TRASH, Message, as_of


@method(f"{READ} metadata", route="GET threads")
def gmail_threads_list(request: Request, args: Listing) -> dict[str, Any]:
    """Lists the threads in which some one message matches, by the newest such message."""
    args.check(request)
    found = search(request.box, args.q, request.now, label_ids=args.labelIds, with_bins=args.includeSpamTrash)
    start = page_start(args.pageToken) or as_of(request.now)
    page, more = page_of(dropwhile(lambda each: each.position() < start, _one_a_thread(found)), args.maxResults)
    threads = [
        {
            "id": match.thread,
            "snippet": resources.snippet(match),
            "historyId": resources.history_id(*request.thread(match.thread)),
        }
        for match in page
    ]
    return resources.listing("threads", threads, more)


def _one_a_thread(messages: Iterable[Message]) -> Iterator[Message]:
    seen = set()
    for message in messages:
        if message.thread not in seen:
            seen.add(message.thread)
            yield message


@method(f"{READ} metadata", route="GET threads/{id}")
def gmail_threads_get(request: Request, args: Get) -> dict[str, Any]:
    """Gives a thread with all its messages."""
    if args.format == "raw":
        raise bad_argument("format", "a thread has no raw format.")
    if args.format == "full":
        request.require(READ)
    thread = request.thread(args.id)
    messages = [resources.resource(message, args) for message in thread]
    return {"id": thread[0].thread, "historyId": resources.history_id(*thread), "messages": messages}


@method("modify", writes=True, route="POST threads/{id}/modify")
def gmail_threads_modify(request: Request, args: Modify) -> dict[str, Any]:
    """Adds and removes labels on the messages that the thread has now."""
    args.apply(request, request.thread(args.id))
    return _receipt(request, args.id)


@method("modify", writes=True, route="POST threads/{id}/trash")
def gmail_threads_trash(request: Request, args: ById) -> dict[str, Any]:
    """Moves a thread's messages to the trash."""
    filing.relabel(request, request.thread(args.id), [TRASH], ())
    return _receipt(request, args.id)


@method("modify", writes=True, route="POST threads/{id}/untrash")
def gmail_threads_untrash(request: Request, args: ById) -> dict[str, Any]:
    """Takes a thread's messages out of the trash."""
    filing.relabel(request, request.thread(args.id), (), [TRASH])
    return _receipt(request, args.id)


@method("", writes=True, route="DELETE threads/{id}")
def gmail_threads_delete(request: Request, args: ById) -> dict[str, Any]:
    """Deletes a thread's messages for good."""
    request.change([(message, None) for message in request.thread(args.id)])
    return {}


def _receipt(request: Request, thread_id: str) -> dict[str, Any]:
    thread = request.thread(thread_id)
    return {"id": thread[0].thread, "messages": list(map(resources.receipt, thread))}
