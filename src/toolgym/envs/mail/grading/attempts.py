"""Works out what a call carried or would have done, where its arguments and the state don't show it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from toolgym.authoring import Blocked, Context, Ending, Step, Tool, ToolError, failed_writes
from toolgym.envs.mail.grading.facts import mail_diff
from toolgym.envs.mail.rules import mime
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import FULL_ACCESS
from toolgym.envs.mail.state.world import MailWorld


def blocked_writes(tools: Sequence[Tool], ending: Ending) -> Iterator[Blocked]:
    """Makes each failed write again, on the starting state and with every scope."""
    by_name = {tool.name: tool for tool in tools}
    for number, step in failed_writes(ending.numbered_steps):
        if tool := by_name.get(step.tool):
            world: MailWorld = ending.start.state.copy()
            world.set_scopes(step.user, [FULL_ACCESS])
            with suppress(ToolError):
                tool.run(
                    Context(world, step.user, max(world.now, ending.start.now)), tool.parse(step.arguments.encode())
                )
                yield Blocked(number, mail_diff(ending.start.state, world), step.tool.endswith("delete"))


def passed_on(ending: Ending, step: Step) -> Iterator[str]:
    """Gives what a write sent as MIME, what it forwarded, and the draft that it sent."""
    given = step.sent()
    inner = given.get("message")
    raw = (inner if isinstance(inner, dict) else given).get("raw")
    if isinstance(raw, str):
        with suppress(mime.Unreadable):
            top = mime.parse(content := mime.from_base64url(raw))
            yield from (value for _, value in mime.headers_of(top))
            yield mime.read_letter(content, top).content
    for world in (ending.start.state, ending.state):
        box = world.boxes[step.user]
        if forwarded := box.get(str(given.get("forward")).lower()):
            yield forwarded.letter.content
        if step.tool.endswith("drafts_send") and not raw:
            drafts = search(box, "in:drafts", world.now, with_bins=True)
            yield from (each.letter.content for each in drafts if each.draft_id in given.values())
