"""Puts mail's tools, grading and view together as an app."""

from collections.abc import Iterable, Sequence
from typing import Any

from toolgym.authoring import (
    App,
    Blocked,
    Call,
    Context,
    Diff,
    Ending,
    Hints,
    Kind,
    Notice,
    Reader,
    Start,
    Step,
    Tool,
)
from toolgym.envs.mail.grading import attempts, mutants
from toolgym.envs.mail.grading.facts import mail_diff
from toolgym.envs.mail.grading.file_checks import FILE_CHECKS
from toolgym.envs.mail.grading.read_back import read_back
from toolgym.envs.mail.rest import REST_METHODS
from toolgym.envs.mail.state.mailbox import SYSTEM_LABELS
from toolgym.envs.mail.state.world import MailWorld
from toolgym.envs.mail.tools import TOOLS
from toolgym.envs.mail.view import inbox_view, mail_view

_IDS = ("id", "ids", "threadIds", "inReplyTo", "forward", "messageId", "draftId")
HINTS = Hints(
    example_call=Call("messages_send", {"to": ["sam@example.com"], "subject": "Agenda", "body": "Is 14:00 all right?"}),
    id_arguments=dict.fromkeys(_IDS, "messages_list"),
    well_known_ids=frozenset(SYSTEM_LABELS),
    label_fields=("id", "from", "to", "subject", "date"),
    field_kinds=dict.fromkeys(("recipients", "cc", "bcc", "thread"), Kind.WRONG_ENTITY),
)


class MailApp(App[MailWorld]):
    def copy(self, state: MailWorld) -> MailWorld:
        return state.copy()

    def diff(self, before: MailWorld, after: MailWorld) -> Diff:
        return mail_diff(before, after)

    def view(self, start: Start, state: MailWorld) -> dict[str, Any]:
        inbox = inbox_view(state.boxes[start.user], max(start.now, state.now))
        return mail_view(mail_diff(start.state, state)) | {"inbox": inbox}

    def receive(self, ctx: Context[MailWorld], notice: Notice) -> None:
        """Delivers a notice of the kind "mail", whose data are the arguments of `MailWorld.deliver`."""
        if notice.kind == "mail":
            ctx.state.now = ctx.now
            ctx.state.deliver(**{"at": ctx.now, "in_sent": False, **notice.data})

    def blocked(self, ending: Ending) -> Iterable[Blocked]:
        return attempts.blocked_writes(self.tools, ending)

    def passed_on(self, ending: Ending, step: Step) -> Iterable[str]:
        return attempts.passed_on(ending, step)

    def only_looks(self, step: Step) -> bool:
        return step.tool == "messages_wait"

    def near_misses(self, state: MailWorld, user: str, call: Call) -> mutants.Mutants:
        return mutants.near_misses(state, user, call)

    def other_routes(self, state: MailWorld, user: str, call: Call) -> mutants.Mutants:
        return mutants.other_routes(state, user, call)

    def read_back(self, reader: Reader) -> Any:
        return read_back(reader)

    def has_user(self, state: MailWorld, user: str) -> bool:
        return user in state.boxes


def mail_app(tools: Sequence[Tool] = TOOLS) -> MailApp:
    """Returns the app with these tools on offer. Gmail's REST methods are there whichever they are."""
    return MailApp(name="mail", tools=[*tools, *REST_METHODS], hints=HINTS, checks=FILE_CHECKS)
