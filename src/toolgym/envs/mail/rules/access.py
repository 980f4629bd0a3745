"""Declares a tool with the scopes that allow it. A tool is handed its user's mailbox, and reads no other."""

import inspect
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, get_type_hints

from msgspec import Struct

from toolgym.authoring import Context, Tool, ToolError, invalid
from toolgym.envs.mail.state.mailbox import DRAFT, FULL_ACCESS, Change, Mailbox, Message, Position, as_of
from toolgym.envs.mail.state.world import MailWorld

READ = "readonly modify"
SCOPES = (FULL_ACCESS, *(f"gmail.{name}" for name in f"{READ} compose send insert labels metadata".split()))
MOST_IN_A_PAGE = 500
MOST_CHANGES = 300_000  # one small write can reach thousands of messages or mailboxes
MOST_TEXT = 1 << 30  # and a small forward can copy a long message
_HEX_ID = re.compile(r"[0-9a-fA-F]{1,16}")


class Request(Struct, gc=False):
    """Holds who makes an authorized call, and when."""

    context: Context[MailWorld]
    world: MailWorld
    user: str
    now: int

    @property
    def box(self) -> Mailbox:
        return self.world.boxes[self.user]

    def require(self, scopes: str) -> None:
        """Refuses the call unless the token has full access, or one of these scopes without its `gmail.`."""
        held = self.box.scopes
        if FULL_ACCESS not in held and held.isdisjoint(accepted := [f"gmail.{name}" for name in scopes.split()]):
            advice = f"This needs one of the scopes {', '.join([*accepted, FULL_ACCESS])}. Only the user can grant it."
            raise ToolError(403, "insufficientPermissions", "Request had insufficient authentication scopes.", advice)

    def message(self, message_id: str) -> Message:
        message = self.box.get(_well_formed(message_id))
        if message is None or message.time > self.now:
            raise not_found("message", message_id)
        return message

    def thread(self, thread_id: str) -> list[Message]:
        if not (found := [each for each in self.box.thread(_well_formed(thread_id)) if each.time <= self.now]):
            raise not_found("thread", thread_id)
        return found

    def draft(self, draft_id: str) -> Message:
        for message in self.box.newest_first(as_of(self.now), self.box.shelf.places_of("label", DRAFT)):
            if draft_id and message.draft_id == draft_id:
                return message
        raise not_found("draft", draft_id, "Use the draft's own id, which begins with r, and not its message's.")

    def change(self, pairs: Iterable[tuple[Message | None, Message | None]]) -> None:
        """Replaces each old message with a new one. None on either side adds or deletes."""
        if self.world.messages_filed > MOST_CHANGES or self.world.text_filed > MOST_TEXT:
            limit = f"A world may have {MOST_CHANGES:,} messages and changes to them, and {MOST_TEXT >> 30} GB of text."
            raise ToolError(403, "quotaExceeded", limit, "Start a new episode.")
        self.world.apply(self.box, [Change(self.now, old, new, by_owner=True) for old, new in pairs])


Handler = Callable[[Request, Any], object]


def method(scopes: str, *, writes: bool = False, route: str | None = None) -> Callable[[Handler], Tool]:
    """Declares a tool. One with a `route` is a REST method of Gmail's, and is left out of the list of tools."""

    def declare(handler: Handler) -> Tool:
        def run(context: Context[MailWorld], args: Any) -> object:
            request = Request(context, context.state, context.user, context.now)
            request.require(scopes)
            if route and args.userId.lower() not in ("me", context.user):
                raise ToolError(403, "forbidden", f"Delegation denied for {context.user}", "Use the userId 'me'.")
            if writes:
                request.world.now = context.now
            return handler(request, args)

        _, parameter = inspect.signature(handler).parameters
        description, model = " ".join((handler.__doc__ or "").split()), get_type_hints(handler)[parameter]
        full_route = route and route.replace(" ", " users/{userId}/")
        return Tool(handler.__name__, description, model, run, writes, full_route, listed=route is None)

    return declare


def not_found(noun: str, given: str, advice: str = "Look the id up with messages_list.") -> ToolError:
    return ToolError(404, "notFound", f"The {noun} '{given[:80]}' was not found.", advice)


def bad_argument(field: str, problem: str, *advice: str) -> ToolError:
    return invalid(field, problem, *advice, reason="invalidArgument")


def _well_formed(given: str) -> str:
    if not _HEX_ID.fullmatch(given):
        raise bad_argument("id", f"'{given[:80]}' is not an id, which has 16 hex digits.", "Use messages_list.")
    return given.lower()


def page_start(token: str | None) -> Position | None:
    if not token:
        return None
    if not re.fullmatch(r"[0-9a-f]{25}", token):
        raise bad_argument("pageToken", "it is not a token that a listing gave.")
    return -int(token[16:], 16), token[:16]


def page_of(messages: Iterable[Message], size: int) -> tuple[list[Message], dict[str, str]]:
    """Returns a page, and the key that tells of the next. Mail that arrives meanwhile shifts nothing."""
    size = min(size, MOST_IN_A_PAGE)
    found = list(islice(messages, size + 1))
    return found[:size], {"nextPageToken": f"{found[size].id}{found[size].time:09x}"} if len(found) > size else {}
