"""Holds everyone's mail, and the methods with which a world is built."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from toolgym.authoring import ToolgymError
from toolgym.envs.mail.state.html_text import text_of_html
from toolgym.envs.mail.state.letter import Address, Attachment, Letter, digest, one_line, parse_addresses
from toolgym.envs.mail.state.mailbox import DRAFT, FULL_ACCESS, INBOX, SENT, UNREAD, Change, Mailbox, Message

People = str | Iterable[str]  # each an address, or "Name <address>"
NEW_MAIL = (INBOX, UNREAD)
_BYTES_A_MESSAGE, _BYTES_A_CHARACTER = 1_000, 4


class Answer(Struct, frozen=True):
    """Is what a correspondent writes back, `after` so many seconds."""

    text: str
    about: tuple[str, ...] = ()  # the mail must have one of these words or phrases. With none, any mail will do
    after: int = 600
    to_all: bool = False
    repeats: bool = False  # as an out-of-office notice does. Otherwise it is given once


class Correspondent(Struct, frozen=True):
    """Answers mail with the first of the `answers` that fits, and stays silent if none does."""

    address: Address
    answers: tuple[Answer, ...] = ()
    bounces: bool = False


class Sent(Struct, frozen=True):
    """Records mail that a user sent in an episode. Deleting the message doesn't take it back."""

    letter: Letter
    thread: str  # the sender's, going by the headers that the recipients get


class MailWorld(Struct):
    """Is the mail app's state. Its methods replace its fields and never change them, so `copy` shares them all."""

    now: int  # when it was last written to. A message with a later time is queued
    boxes: Mapping[str, Mailbox] = {}
    groups: Mapping[str, tuple[str, ...]] = {}
    correspondents: Mapping[str, Correspondent] = {}
    outbox: tuple[Sent, ...] = ()
    answered: frozenset[tuple[str, Answer]] = frozenset()
    messages_filed: int = 0  # and changed, in all mailboxes
    text_filed: int = 0  # in characters

    def size(self) -> int:
        """Estimates the bytes that it takes, with its indexes."""
        return _BYTES_A_MESSAGE * self.messages_filed + _BYTES_A_CHARACTER * self.text_filed

    def copy(self) -> "MailWorld":
        return replace(self)

    def add_user(
        self, person: str, *, time_zone: str = "UTC", scopes: Iterable[str] = (FULL_ACCESS,), labels: Iterable[str] = ()
    ) -> None:
        box = Mailbox(one_address(person), time_zone, frozenset(scopes))
        for name in labels:
            box = box.with_label(name)
        self.put(box)

    def set_scopes(self, user: str, scopes: Iterable[str]) -> None:
        self.put(replace(self.boxes[user], scopes=frozenset(scopes)))

    def add_group(self, address: str, members: People) -> None:
        self.groups = {**self.groups, one_address(address).email: tuple(each.email for each in addresses(members))}

    def add_correspondent(self, person: str, *answers: Answer, bounces: bool = False) -> None:
        address = self._named(one_address(person))
        answers = tuple(replace(answer, about=tuple(answer.about)) for answer in answers)
        self.correspondents = {**self.correspondents, address.email: Correspondent(address, answers, bounces)}

    def deliver(
        self,
        *,
        at: int,
        labels: Iterable[str] | Mapping[str, Iterable[str]] = NEW_MAIL,
        in_sent: bool = True,
        **parts: Any,
    ) -> Letter:
        """Puts a letter, made as by `compose`, into the mailbox of each user whom it names. No script answers it.

        `labels` are names, for all the recipients or by address. A forged letter is not `in_sent` of its sender.
        """
        letter = self.compose(**parts).stamped(at)
        by_user = labels if isinstance(labels, Mapping) else {}
        usual = NEW_MAIL if isinstance(labels, Mapping) else tuple(labels)
        readers = {email: by_user.get(email, usual) for email in self.reached(letter.recipients) if email in self.boxes}
        sender, received = letter.sender.email, replace(letter, bcc=()) if letter.bcc else letter
        if in_sent and sender in self.boxes:
            self.file(sender, letter, [SENT, *readers.pop(sender, by_user.get(sender, ()))])
        for email, names in readers.items():
            self.file(email, received, names)
        return letter

    def deliver_thread(self, subject: str, messages: Iterable[Mapping[str, Any]], **shared: Any) -> list[Letter]:
        """Delivers messages that each answer the one before, and by default go to all who were on it."""
        letters: list[Letter] = []
        for message in messages:
            place = {"answers": letters[-1]} if letters else {"subject": subject}
            letters.append(self.deliver(**{**place, **shared, **message}))
        return letters

    def add_draft(self, *, at: int, **parts: Any) -> Letter:
        letter = self.compose(**parts).stamped(at)
        self.file(letter.sender.email, letter, [DRAFT])
        return letter

    def compose(
        self,
        *,
        sender: str,
        to: People | None = None,
        cc: People | None = None,
        bcc: People = (),
        reply_to: People = (),
        subject: str | None = None,
        text: str = "",
        html: str = "",
        attachments: Sequence[Attachment] = (),
        answers: Letter | None = None,
    ) -> Letter:
        """Makes a letter. One that `answers` another joins its thread, and without `to` is a reply to all."""
        author = self._named(one_address(sender))
        usual_to, usual_cc = reply_recipients(answers, author.email) if answers and to is None else ((), ())
        html_text = text_of_html(html) if html else ""
        return Letter(
            sender=author,
            to=usual_to if to is None else tuple(map(self._named, addresses(to))),
            cc=usual_cc if cc is None else tuple(map(self._named, addresses(cc))),
            bcc=tuple(map(self._named, addresses(bcc))),
            reply_to=addresses(reply_to),
            subject=reply_subject(answers) if answers and subject is None else one_line(subject or ""),
            text=text or html_text,
            html=html,
            other_text=html_text if text and html_text != text else "",
            attachments=tuple(attachments),
            references=(*answers.references, answers.message_id) if answers else (),
        )

    def file(self, user: str, letter: Letter, labels: Iterable[str], thread: str | None = None) -> Message:
        """Puts a letter into one mailbox, and makes any label that is missing. A second copy only adds its labels."""
        box, label_ids = self.boxes[user], set()
        for name in labels:
            box = box.with_label(name)
            label_ids.add(box.label_named(name) or name)
        message_id = box.id_for(letter)
        if old := box.get(message_id):
            message = replace(old, labels=old.labels | label_ids)
        else:
            draft_id = draft_id_for(message_id) if DRAFT in label_ids else ""
            thread = thread or box.thread_for(letter)
            message = Message(message_id, thread, letter, letter.time, frozenset(label_ids), draft_id)
        self.apply(box, [Change(letter.time, old, message, by_owner=False)])
        return message

    def apply(self, box: Mailbox, changes: Sequence[Change]) -> None:
        self.put(box.with_changes(changes))
        self.messages_filed += len(changes)
        new = (change.new.letter for change in changes if change.new and not change.old)
        self.text_filed += sum(len(letter.raw) + len(letter.text) for letter in new)

    def find(self, user: str, letter: Letter) -> Message:
        """Returns a user's copy of a letter, which has its `id` and `thread` in their mailbox."""
        if (message := self.boxes[user].get(self.boxes[user].id_for(letter))) is None:
            raise ToolgymError(f"{user} has no copy of '{letter.subject}'.")
        return message

    def settle(self) -> None:
        """Readies a finished world for sharing. Its copies then all search by the same indexes."""
        self.boxes = {email: box.shelved() for email, box in self.boxes.items()}

    def put(self, box: Mailbox) -> None:
        self.boxes = {**self.boxes, box.owner.email: box}

    def reached(self, recipients: Iterable[Address]) -> list[str]:
        """Returns the addresses that mail to these would reach, with each group's members in its place."""
        emails, groups = [each.email for each in recipients], set()
        for email in emails:
            if email in self.groups and email not in groups:
                groups.add(email)
                emails += self.groups[email]
        return [email for email in dict.fromkeys(emails) if email not in groups]

    def _named(self, address: Address) -> Address:
        return self.boxes[address.email].owner if not address.name and address.email in self.boxes else address


def addresses(people: People) -> tuple[Address, ...]:
    found = tuple(each for text in ([people] if isinstance(people, str) else people) for each in parse_addresses(text))
    for address in found:
        if not address.is_valid:
            raise ToolgymError(f"'{address.email[:80]}' is no email address. Write ana@example.com or Ana <ana@...>.")
    return found


def one_address(person: str) -> Address:
    if len(found := addresses(person)) != 1:
        raise ToolgymError(f"'{person[:80]}' must be one address. Put a name that has a comma in double quotes.")
    return found[0]


def draft_id_for(message_id: str) -> str:
    return f"r{int(digest(message_id, size=7), 16)}"


def reply_subject(letter: Letter) -> str:
    return letter.subject if letter.subject.lower().startswith("re:") else f"Re: {letter.subject}"


def reply_recipients(letter: Letter, author: str) -> tuple[tuple[Address, ...], tuple[Address, ...]]:
    """Returns whom a reply goes to, and whom a reply to all also copies."""
    to = letter.to if letter.sender.email == author else letter.reply_to or (letter.sender,)
    taken = {author, *(each.email for each in to)}
    return to, tuple({each.email: each for each in letter.to + letter.cc if each.email not in taken}.values())
