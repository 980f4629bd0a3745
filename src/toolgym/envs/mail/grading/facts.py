"""Describes mail by what it means to people: who was told what, and how each conversation is filed.

Deliveries, bounces and scripted answers are no facts, since they follow from what was sent.
"""

from collections.abc import Iterable, Iterator, Sequence

from toolgym.authoring import Diff, Fact
from toolgym.envs.mail.state.letter import Address, Letter, one_line
from toolgym.envs.mail.state.mailbox import DRAFT, INBOX, SENT, SPAM, TRASH, UNREAD, Mailbox, Message
from toolgym.envs.mail.state.world import MailWorld, Sent

NEW_THREAD = "a new thread"
_GRADED_APART = {INBOX, TRASH, SPAM, UNREAD, SENT, DRAFT}

Pair = tuple[Sequence[Fact], Sequence[Fact]]  # before and after


def mail_diff(before: MailWorld, after: MailWorld) -> Diff:
    """Reads only what the logs have gained, so `after` must have grown out of `before`."""
    removed: list[Fact] = []
    sent = after.outbox[len(before.outbox) :]
    added = [_sent_fact(before, each.letter, each.thread) for each in sent]
    for email, box in after.boxes.items():
        if box is not before.boxes[email]:
            for old, new in _mailbox_pairs(before, before.boxes[email], box, sent):
                removed += old
                added += new
    return Diff.between(removed, added)


def _mailbox_pairs(world: MailWorld, before: Mailbox, after: Mailbox, sent: Sequence[Sent]) -> Iterator[Pair]:
    if before.labels is not after.labels:
        yield _label_facts(before), _label_facts(after)
    threads: dict[str, None] = {}
    own_copies = {after.id_for(each.letter) for each in sent}  # the sending is the fact, whatever became of these
    for message_id, old in _as_found(before, after).items():
        if message_id in own_copies and old is None:
            continue
        new, is_new = after.get(message_id), before.get(message_id) is None
        if new and new.draft_id and TRASH in new.labels:
            new = None  # either way the draft is discarded
        if old and new:
            threads[old.thread] = None
        if is_new and old and new and place_of(new) not in ("trash", "spam"):
            continue  # tidying away an answer that has just come is part of dealing with it
        yield [message_fact(world, before, old)] if old else [], [message_fact(world, after, new)] if new else []
    for thread in threads:
        pairs = [(old, new) for old in graded_in(world, before, thread) if (new := after.get(old.id))]
        if pairs:
            yield thread_facts(before, [old for old, _ in pairs]), thread_facts(after, [new for _, new in pairs])


def _as_found(before: Mailbox, after: Mailbox) -> dict[str, Message | None]:
    """Returns each message that the owner changed, as they found it. It is None for one that they made."""
    found: dict[str, Message | None] = {}
    for change in after.changes_since(before):
        if change.by_owner and change.old:
            found.setdefault(change.old.id, change.old)
        if change.by_owner and change.new:
            found.setdefault(change.new.id, None)
    return found


def graded_in(world: MailWorld, box: Mailbox, thread: str) -> list[Message]:
    """Returns the messages whose labels stand for a thread's. Nobody can label one that has yet to arrive."""
    messages = [message for message in box.thread(thread) if not message.draft_id]
    return [message for message in messages if message.time <= world.now] or messages


def thread_facts(box: Mailbox, messages: Sequence[Message]) -> list[Fact]:
    """A person sees a conversation's labels as one set, so it doesn't matter which of its messages has one."""
    first, held = messages[0], frozenset[str]().union(*(message.labels for message in messages))
    names = frozenset(map(label_key, box.names_of(held - _GRADED_APART)))
    label = f"the thread '{first.letter.subject}'"
    return [
        Fact("thread", {"id": first.thread, "labels": names}, label, f"threads/{first.thread}"),
        Fact("read mark", {"id": first.thread, "unread": UNREAD in held}, label, f"unread/{first.thread}"),
    ]


def label_key(name: str) -> str:
    return one_line(name).casefold()


def _label_facts(box: Mailbox) -> list[Fact]:
    return [label_fact(box.owner.email, label.name) for label in box.labels.values()]


def label_fact(owner: str, name: str) -> Fact:
    return Fact("label", {"name": f"{owner}/{label_key(name)}"}, f"the label '{name}'", f"labels/{label_key(name)}")


def place_of(message: Message) -> str:
    """The user's own mail is never in the inbox by itself, so there it makes no difference who put it where."""
    labels = message.labels - {INBOX} if _is_outgoing(message) else message.labels
    return next((place.lower() for place in (TRASH, SPAM, INBOX) if place in labels), "archive")


def can_move(message: Message, place: str) -> bool:
    """Says whether putting a message in that place would change a fact."""
    return not message.draft_id and place_of(message) != place and not (_is_outgoing(message) and place == "inbox")


def _is_outgoing(message: Message) -> bool:
    letter = message.letter
    return SENT in message.labels and not any(each.email == letter.sender.email for each in letter.recipients)


def message_fact(world: MailWorld, box: Mailbox, message: Message) -> Fact:
    letter = message.letter
    if message.draft_id and TRASH not in message.labels:
        fields = _letter_fields(world, letter, box.thread_for(letter))
        return Fact("draft", fields, _about("a draft", letter), f"drafts/{message.draft_id}")
    label = f"the message '{letter.subject}' from {letter.sender.email}"
    return Fact("message", {"id": message.id, "place": place_of(message)}, label, f"messages/{message.id}")


def _sent_fact(world: MailWorld, letter: Letter, thread: str) -> Fact:
    return Fact("sent", _letter_fields(world, letter, thread), _about("mail", letter), f"sent/{letter.message_id}")


def _about(noun: str, letter: Letter) -> str:
    return f"{noun} to {', '.join(each.email for each in letter.recipients) or 'nobody'}, '{letter.subject}'"


def _letter_fields(world: MailWorld, letter: Letter, thread: str) -> dict[str, str | frozenset[str]]:
    sender = letter.sender.email
    to, cc, bcc = (readers(world, sender, people) for people in (letter.to, letter.cc, letter.bcc))
    # A subject of the sender's own can carry the news. One that begins with "Re:" is someone else's words.
    own_subject = letter.subject if letter.topic == label_key(letter.subject) and not letter.references else ""
    return {
        "from": sender,
        "recipients": to | cc if to or cc or bcc or not letter.recipients else frozenset({sender}),
        "cc": cc - to,
        "bcc": bcc - to - cc,
        "thread": thread_name(world.boxes.get(sender), thread) if letter.references else NEW_THREAD,
        "subject": letter.subject,
        "text": f"{own_subject}\n{letter.own_words}".strip(),
        "content": letter.content,
        "attachments": frozenset(file.filename for file in letter.attachments),
    }


def readers(world: MailWorld, sender: str, people: Iterable[Address]) -> frozenset[str]:
    """Writing to a group is writing to its members, and a copy to oneself tells nobody anything."""
    return frozenset(world.reached(people)) - {sender}


def thread_name(box: Mailbox | None, thread: str) -> str:
    first = next((message for message in box.thread(thread) if not message.draft_id), None) if box else None
    return f"{first.letter.subject} ({thread})" if first else NEW_THREAD
