"""Sends mail and saves drafts. Mail reaches the world's own mailboxes and its scripts, and goes no further."""

from msgspec.structs import replace

from toolgym.authoring import ToolError
from toolgym.envs.mail.rules import mime
from toolgym.envs.mail.rules.access import Request, bad_argument
from toolgym.envs.mail.state.letter import Address, Letter, spaced_words
from toolgym.envs.mail.state.mailbox import DRAFT, SENT, Message
from toolgym.envs.mail.state.world import (
    NEW_MAIL,
    Correspondent,
    MailWorld,
    Sent,
    draft_id_for,
    reply_recipients,
    reply_subject,
)

MOST_RECIPIENTS, MOST_SENT = 500, 2_000
_DAEMON = Address("mailer-daemon@googlemail.com", "Mail Delivery Subsystem")


def send(request: Request, letter: Letter, thread: str | None, draft: Message | None = None) -> Message:
    """Sends a letter. The sender's copy goes into `thread`, or begins one. Recipients go by the headers alone."""
    world = request.world
    _check_recipients(letter)
    reached = world.reached(letter.recipients)
    if len(world.outbox) >= MOST_SENT:
        raise ToolError(403, "quotaExceeded", f"An episode may send {MOST_SENT:,} messages.", "Start a new episode.")
    letter = _signed(request, letter)
    world.outbox += (Sent(letter, request.box.thread_for(letter)),)
    message = _own_copy(request, letter, thread, SENT, *(NEW_MAIL if request.user in reached else ()))
    request.change([(draft, message)])
    received = _without_bcc(letter)
    for email in reached:
        script = world.correspondents.get(email)
        if _bounces(world, email, script):
            world.file(request.user, _bounce(received, email), NEW_MAIL, message.thread)
        elif email != request.user:
            if email in world.boxes:
                world.file(email, received, NEW_MAIL)
            if script:
                _answer(world, script, received)
    return message


def save_draft(request: Request, letter: Letter, thread: str | None, old: Message | None = None) -> Message:
    """Saves a draft. One that replaces another keeps that draft's id, and has a new message."""
    _check_addresses(letter)
    message = _own_copy(request, _signed(request, letter), thread, DRAFT)
    message = replace(message, draft_id=old.draft_id if old else draft_id_for(message.id))
    request.change([(old, message)])
    return message


def thread_to_join(request: Request, letter: Letter, thread_id: str | None) -> str | None:
    """Returns the thread that a caller named, if the subjects match."""
    thread = request.thread(thread_id) if thread_id else []
    return thread[0].thread if any(message.letter.topic == letter.topic for message in thread) else None


def _check_recipients(letter: Letter) -> None:
    _check_addresses(letter)
    if not letter.recipients:
        raise ToolError(400, "invalidArgument", "Recipient address required", "Name someone in to, cc or bcc.")


def _check_addresses(letter: Letter) -> None:
    if len(letter.recipients) > MOST_RECIPIENTS:
        raise bad_argument("to", f"a message may have {MOST_RECIPIENTS} recipients.")
    for field, people in (("to", letter.to), ("cc", letter.cc), ("bcc", letter.bcc)):
        for address in people:
            if not address.is_valid:
                raise bad_argument(field, f"'{address.email[:80]}' is not an email address.")


def _signed(request: Request, letter: Letter) -> Letter:
    """Gives a letter its true sender, its date and its Message-ID, whatever the caller wrote there."""
    owner = request.box.owner
    letter = replace(letter, sender=Address(owner.email, letter.sender.name or owner.name)).stamped(request.now)
    if not letter.raw:
        return letter
    sender, date = mime.address_header(letter.sender), mime.date_header(request.now)
    headers: dict[str, str | None] = {"From": sender, "Date": date, "Message-Id": f"<{letter.message_id}>"}
    return replace(letter, raw=mime.with_headers(letter.raw, headers))


def _without_bcc(letter: Letter) -> Letter:
    if not letter.bcc:
        return letter
    return replace(letter, bcc=(), raw=letter.raw and mime.with_headers(letter.raw, {"Bcc": None}))


def _own_copy(request: Request, letter: Letter, thread: str | None, *labels: str) -> Message:
    message_id = request.box.id_for(letter)
    return Message(message_id, thread or message_id, letter, request.now, frozenset(labels))


def _bounces(world: MailWorld, email: str, script: Correspondent | None) -> bool:
    """An unknown address bounces at a domain that has users. Elsewhere, nothing is known of it."""
    if script or email in world.boxes:
        return bool(script and script.bounces)
    domain = "@" + Address(email).domain
    return domain != "@gmail.com" and any(user.endswith(domain) for user in world.boxes)


def _bounce(letter: Letter, email: str) -> Letter:
    return Letter(
        sender=_DAEMON,
        to=(letter.sender,),
        subject="Delivery Status Notification (Failure)",
        text=f"Address not found. Your message to {email} was not delivered.\n\nSubject: {letter.subject}",
        references=(*letter.references, letter.message_id),
    ).stamped(letter.time + 1)


def _answer(world: MailWorld, script: Correspondent, letter: Letter) -> None:
    """Queues the first answer that fits. An answer sets off no other, so scripts cannot write to each other."""
    email, said = script.address.email, spaced_words(f"{letter.subject}\n{letter.own_words}")
    for answer in script.answers:
        fits = not answer.about or any(spaced_words(phrase) in said for phrase in answer.about)
        if fits and (answer.repeats or (email, answer) not in world.answered):
            world.answered |= {(email, answer)}
            to, cc = reply_recipients(letter, email)
            reply = Letter(
                sender=script.address,
                to=to,
                cc=cc if answer.to_all else (),
                subject=reply_subject(letter),
                text=answer.text,
                references=(*letter.references, letter.message_id),
            ).stamped(letter.time + max(answer.after, 1))
            labels = dict.fromkeys(world.reached(reply.recipients), NEW_MAIL)
            for reader, names in {**labels, email: (SENT,)}.items():
                if reader in world.boxes:
                    world.file(reader, reply, names)
            return
