"""Builds the checks of a task on mail. Each function returns a list of them, for the task's user."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from toolgym.authoring import (
    ANYTHING,
    Baseline,
    Changes,
    Check,
    Creates,
    Fact,
    FromOld,
    Removes,
    Where,
    containing,
    may_change,
)
from toolgym.envs.mail.grading import facts
from toolgym.envs.mail.state.letter import Letter, one_line, spaced_words
from toolgym.envs.mail.state.mailbox import UNREAD, Mailbox, Message
from toolgym.envs.mail.state.world import MailWorld, People, addresses

Place = Literal["inbox", "archive", "trash", "spam"]
Phrase = str | Sequence[str]  # several are other ways to say one thing


def sends(
    to: People,
    *,
    cc: People | None = None,
    bcc: People = (),
    thread: Message | Literal["new"] | None = None,
    subject: str | None = None,
    about: str | None = None,
    says: Sequence[Phrase] = (),
    lacks: Sequence[str] = (),
    withholds: Sequence[str] = (),
    forwards: Message | None = None,
    as_draft: bool = False,
) -> list[Check]:
    """Asks for one message that reaches exactly these people. docs/mail.md describes each argument.

    `about` is a word that may stand anywhere in it, even in the subject of the thread that it answers.
    The thread that it answers or forwards may also be marked as read.
    """
    visible, copied, hidden = addresses(to), addresses(cc or ()), addresses(bcc)
    original = forwards.letter if forwards else None
    label = f"{'a draft' if as_draft else 'mail'} to {', '.join(each.email for each in visible + copied + hidden)}"

    def wanted(baseline: Baseline) -> list[Fact]:
        world, user = _world(baseline), baseline.user
        recipients, blind = facts.readers(world, user, visible + copied), facts.readers(world, user, hidden)
        in_thread = facts.thread_name(_box(baseline), thread.thread) if isinstance(thread, Message) else None
        fields: dict[str, Any] = {
            "from": user,
            "recipients": recipients if recipients or blind else frozenset({user}),
            "cc": ANYTHING if cc is None else facts.readers(world, user, copied) - facts.readers(world, user, visible),
            "bcc": blind - recipients,
            "thread": ANYTHING if thread is None else in_thread or facts.NEW_THREAD,
            "subject": ANYTHING if subject is None else containing(subject),
            "text": _saying(says, lacks),
            "content": _holding(original, withholds, about),
            "attachments": _attaching(original),
        }
        return [Fact("draft" if as_draft else "sent", fields, label, "")]

    read = [f"unread/{message.thread}" for message in (thread, forwards) if isinstance(message, Message)]
    return [Creates(wanted), *([may_change(*read)] if read else [])]


def _saying(says: Sequence[Phrase], lacks: Sequence[str]) -> Where:
    choices = [[phrase] if isinstance(phrase, str) else phrase for phrase in _several(says)]
    unwanted = _several(lacks)

    def test(text: str) -> bool:
        words = spaced_words(text)
        is_said = all(any(spaced_words(phrase) in words for phrase in choice) for choice in choices)
        return is_said and not any(spaced_words(phrase) in words for phrase in unwanted)

    parts = [f"saying {' or '.join(map(repr, choice))}" for choice in choices]
    return Where(" and ".join([*parts, *(f"not saying {phrase!r}" for phrase in unwanted)]) or "anything", test)


def _holding(original: Letter | None, withholds: Sequence[str], about: str | None) -> Where:
    secrets = _several(withholds)

    def test(content: str) -> bool:
        folded = one_line(content).casefold()
        has_original = original is None or spaced_words(original.text).strip() in spaced_words(content)
        is_about = about is None or spaced_words(about) in spaced_words(content)
        return has_original and is_about and not any(one_line(secret).casefold() in folded for secret in secrets)

    parts = [f"holding all of '{original.subject}'"] if original else []
    parts += [f"about {about!r}"] if about else []
    return Where(" and ".join([*parts, *(f"without {secret!r}" for secret in secrets)]) or "anything", test)


def _attaching(original: Letter | None) -> Where:
    names = frozenset(file.filename for file in original.attachments) if original else frozenset[str]()
    return Where(f"including {', '.join(sorted(names))}", names.issubset) if names else ANYTHING


def _several(given: Sequence[Any]) -> Sequence[Any]:
    return [given] if isinstance(given, str) else given


def moves(messages: Iterable[Message], to: Place) -> list[Check]:
    """Asks that these messages end in that place. Their threads may also be marked as read."""
    listed = list(messages)

    def elsewhere(baseline: Baseline) -> list[Fact]:
        movable = (each for each in _current(baseline, listed) if facts.can_move(each, to))
        return [facts.message_fact(_world(baseline), _box(baseline), message) for message in movable]

    return [Changes(elsewhere, {"place": to}), may_change(*{f"unread/{message.thread}": None for message in listed})]


def labels(messages: Iterable[Message], *, add: Sequence[str] = (), remove: Sequence[str] = ()) -> list[Check]:
    """Asks that the threads of these messages gain and lose these labels, by name. For the inbox, use `moves`."""
    threads, unread = list(dict.fromkeys(message.thread for message in messages)), facts.label_key(UNREAD)
    gained, lost = (frozenset(map(facts.label_key, _several(names))) for names in (add, remove))

    def changed(old: frozenset[str]) -> frozenset[str]:
        return (old | gained) - lost - {unread}

    def of_threads(baseline: Baseline) -> list[Fact]:
        found = (facts.graded_in(_world(baseline), _box(baseline), thread) for thread in threads)
        return [fact for each in found if each for fact in facts.thread_facts(_box(baseline), each)]

    def mislabelled(baseline: Baseline) -> list[Fact]:
        held: list[tuple[Fact, Any]] = [(fact, fact.fields.get("labels")) for fact in of_threads(baseline)]
        return [fact for fact, names in held if names is not None and changed(names) != names]

    def mismarked(baseline: Baseline) -> list[Fact]:
        return [fact for fact in of_threads(baseline) if fact.fields.get("unread") is (unread in lost)]

    marks = [Changes(mismarked, {"unread": unread in gained})] if unread in gained | lost else []
    return [Changes(mislabelled, {"labels": FromOld(changed)}), *marks]


def deletes(messages: Iterable[Message]) -> list[Check]:
    """Asks that these messages go for good. A draft also goes when it is sent, replaced or put in the trash."""
    listed = list(messages)

    def doomed(baseline: Baseline) -> list[Fact]:
        return [facts.message_fact(_world(baseline), _box(baseline), each) for each in _current(baseline, listed)]

    return [Removes(doomed)]


def creates_label(name: str) -> list[Check]:
    return [Creates(lambda baseline: [facts.label_fact(baseline.user, name)])]


def _world(baseline: Baseline) -> MailWorld:
    """Finds mail's state, which among several apps stands under the app's name."""
    world: MailWorld = baseline.state["mail"] if isinstance(baseline.state, dict) else baseline.state
    return world


def _box(baseline: Baseline) -> Mailbox:
    return _world(baseline).boxes[baseline.user]


def _current(baseline: Baseline, messages: Iterable[Message]) -> list[Message]:
    return [current for message in messages if (current := _box(baseline).get(message.id))]
