"""Reads mail's checks from a task file. docs/mail.md describes each key."""

from glob import escape
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from toolgym.authoring import Baseline, Check, Declared, Document, Section, ToolError, may_change
from toolgym.envs.mail.files.schema import Emails, Names, as_list
from toolgym.envs.mail.grading import facts, goals
from toolgym.envs.mail.rules.search import search
from toolgym.envs.mail.state.mailbox import DRAFT, INBOX, SENT, SPAM, TRASH, Mailbox, Message

_Words = Annotated[str, Field(pattern=r"[^\W_]")]
_Phrases = Annotated[list[_Words], BeforeValidator(as_list)]
_PERMISSIONS = {"reading": ["unread"], "drafting": ["drafts"], "labelling": ["threads", "labels"]}
_Permissions = Annotated[list[Literal["reading", "drafting", "labelling"]], BeforeValidator(as_list)]
_END_OF_TIME = 1 << 35  # a check may name mail that is yet to arrive


class _Mail(Section):
    to: Emails = Field(default=[], description="With `cc`, all who must get it openly. Nobody else may.")
    cc: Emails | None = Field(default=None, description="Who must be in Cc. Left out, To and Cc count alike.")
    bcc: Emails = Field(default=[], description="Who must get a blind copy.")
    thread: str | None = Field(default=None, description="A search that finds the thread to answer in, or `new`.")
    subject: str | None = Field(default=None, description="Text that the subject must contain.")
    says: Annotated[list[Annotated[_Phrases, Field(min_length=1)]], BeforeValidator(as_list)] = Field(
        default=[], description="Phrases that its own words must have. An inner list gives other ways to say one."
    )
    lacks: _Phrases = Field(default=[], description="Phrases that its own words must not have.")
    withholds: _Phrases = Field(default=[], description="Text that may be nowhere in it, quotes and files included.")
    forwards: str | None = Field(default=None, description="A search that finds the message that it must forward.")


class _Selection(Section):
    messages: str | None = Field(default=None, description="A search. The check is about each message that it finds.")
    threads: str | None = Field(default=None, description="A search. The check is about the whole of each thread.")


class _Moves(_Selection):
    to: goals.Place = Field(description="Where they must end.")


class _Labels(_Selection):
    add: Names = Field(default=[], description="Labels that the threads must gain, by name.")
    remove: Names = Field(default=[], description="Labels that the threads must lose.")


def _mail(place: Document, baseline: Baseline, *, as_draft: bool = False) -> list[Check]:
    wanted = place.parse(_Mail)
    if not (wanted.to or wanted.cc or wanted.bcc):
        raise place.at("to").error("say who must get it")
    thread: Message | Literal["new"] | None = "new" if wanted.thread == "new" else None
    if wanted.thread not in (None, "new"):
        thread = _only(place.at("thread"), baseline, "thread")
    return goals.sends(
        wanted.to,
        cc=wanted.cc,
        bcc=wanted.bcc,
        thread=thread,
        subject=wanted.subject,
        says=wanted.says,
        lacks=wanted.lacks,
        withholds=wanted.withholds,
        forwards=None if wanted.forwards is None else _only(place.at("forwards"), baseline, "id"),
        as_draft=as_draft,
    )


def _drafts(place: Document, baseline: Baseline) -> list[Check]:
    return _mail(place, baseline, as_draft=True)


def _moves(place: Document, baseline: Baseline) -> list[Check]:
    wanted = place.parse(_Moves)
    messages = _selected(wanted, place, baseline)
    if not any(facts.can_move(message, wanted.to) for message in messages):
        raise place.error(f"none of those messages can move to the {wanted.to}, so this checks nothing")
    return goals.moves(messages, wanted.to)


def _labels(place: Document, baseline: Baseline) -> list[Check]:
    wanted, box = place.parse(_Labels), _box(baseline)
    if not (wanted.add or wanted.remove):
        raise place.error("give labels to `add` or to `remove`")
    for name in (*wanted.add, *wanted.remove):
        if name.upper() in (INBOX, TRASH, SPAM, SENT, DRAFT):
            raise place.error(f"{name} says where a message is. Use the check `moves`")
        if name in wanted.remove and not box.label_named(name):
            raise place.at("remove").error(f"{baseline.user} has no label '{name}'")
    new = [f"labels/{escape(facts.label_key(name))}" for name in wanted.add if not box.label_named(name)]
    checks = goals.labels(_selected(wanted, place, baseline), add=wanted.add, remove=wanted.remove)
    return [*checks, may_change(*new)] if new else checks


def _deletes(place: Document, baseline: Baseline) -> list[Check]:
    return goals.deletes(_selected(place.parse(_Selection), place, baseline))


def _allows(place: Document, _: Baseline) -> Check:
    return may_change(*(pattern for name in place.parse(_Permissions) for pattern in _PERMISSIONS[name]))


def _box(baseline: Baseline) -> Mailbox:
    box: Mailbox = baseline.state.boxes[baseline.user]
    return box


def _found(place: Document, baseline: Baseline) -> list[Message]:
    query, box = place.parse(str), _box(baseline)
    try:
        found = list(search(box, query, baseline.state.now, until=_END_OF_TIME))
    except ToolError as error:
        raise place.error(error.message) from None
    if not found:
        raise place.error(f"this search finds nothing in the mail of {baseline.user}. For the trash, add in:anywhere")
    return found


def _only(place: Document, baseline: Baseline, key: Literal["id", "thread"]) -> Message:
    found = {getattr(message, key): message for message in _found(place, baseline) if not message.draft_id}
    if len(found) != 1:
        noun, subjects = "threads" if key == "thread" else "messages", [each.letter.subject for each in found.values()]
        raise place.error(f"this search must find one, and finds {len(found)} {noun}: {subjects[:3]}")
    return next(iter(found.values()))


def _selected(wanted: _Selection, place: Document, baseline: Baseline) -> list[Message]:
    if (wanted.messages is None) == (wanted.threads is None):
        raise place.error("give a search under either `messages` or `threads`")
    if wanted.messages is not None:
        return _found(place.at("messages"), baseline)
    threads = dict.fromkeys(message.thread for message in _found(place.at("threads"), baseline))
    return [message for thread in threads for message in facts.graded_in(baseline.state, _box(baseline), thread)]


FILE_CHECKS = {
    "sends": Declared(_mail, _Mail, "Asks that one such message be sent."),
    "drafts": Declared(_drafts, _Mail, "Asks for one such draft."),
    "moves": Declared(_moves, _Moves, "Asks that messages go to the inbox, the archive, the trash or the spam."),
    "labels": Declared(_labels, _Labels, "Asks that threads gain or lose labels, such as STARRED or UNREAD."),
    "deletes": Declared(_deletes, _Selection, "Asks that messages or drafts go for good."),
    "allows": Declared(_allows, _Permissions, "Permits marking as read, drafting or labelling, and asks for none."),
}
