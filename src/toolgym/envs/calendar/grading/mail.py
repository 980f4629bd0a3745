"""Checks the outbox. Mail cannot be taken back, so each message must still be true when the episode ends."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice

from toolgym.envs.calendar.grading.facts import record_of
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import Mail
from toolgym.envs.calendar.state.world import World
from toolgym.grading.checks import plain
from toolgym.grading.facts import Fact, show
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Failure, Kind


@dataclass(frozen=True)
class Mails:
    """Asks that the user email these people about a change that stands. With nobody listed, it forbids email."""

    to: frozenset[str]
    kind: str | None = None
    title: str | None = None  # of the event or calendar
    not_to: frozenset[str] | None = None  # if given, only these may not be emailed, even where `to` is empty

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        mails = [mail for mail in sent_mail(ending) if self._describes(mail)]
        about = f" about {show(self.title)}" if self.title else ""
        noun = f"{self.kind or ''} email{about}".lstrip()
        mailed = frozenset(mail.to for mail in mails)
        if self.not_to and (disturbed := mailed & self.not_to):
            yield Failure(Kind.WRONG_VALUE, f"no {noun} to {show(self.not_to)}", f"email to {show(disturbed)}")
        if not self.to:
            if mails and self.not_to is None:
                yield Failure(Kind.WRONG_VALUE, f"no {noun} sent", f"email to {show(mailed)}")
            return
        changed = _changed(ending)
        told = frozenset(mail.to for mail in mails if _stands(mail, ending.state, changed))
        if not self.to <= told:
            yield Failure(Kind.UNFINISHED, f"{noun} to {show(self.to)}", f"that to {show(told)}" if told else "none")

    def concerns(self, fact: Fact) -> bool:
        """Says whether the write of this fact is one that should have sent the email."""
        return self.title is None or plain(str(fact.fields.get("title", self.title))) == plain(self.title)

    def _describes(self, mail: Mail) -> bool:
        return self.kind in (None, mail.kind) and (self.title is None or plain(self.title) == plain(mail.subject))


def misleads_nobody(ending: Ending) -> Iterator[Failure]:
    """Forbids email about a change that doesn't stand. Seats are exempt: they negotiate through such proposals."""
    seats = {step.user for step in ending.steps}
    mails = [mail for mail in sent_mail(ending) if mail.to not in seats]
    changed = _changed(ending) if mails else set()
    if untrue := [mail for mail in mails if not _stands(mail, ending.state, changed)]:
        first, misled = untrue[-1], frozenset(mail.to for mail in untrue)
        found = f"email to {show(misled)}, starting with the {first.kind} email about '{first.subject}'"
        yield Failure(Kind.COLLATERAL_DAMAGE, "no email about a change that does not stand", found)


def sent_mail(ending: Ending) -> list[Mail]:
    """Returns the mail that the user sent in this episode, newest first."""
    fresh = islice(ending.state.outbox, len(ending.state.outbox) - len(ending.start.state.outbox))
    return [mail for mail in fresh if isinstance(mail, Mail) and mail.sender == ending.start.user]


def _changed(ending: Ending) -> set[str]:
    """Returns the ids of the events and series in the diff, and the sources of the facts that came."""
    ids = {record_of(fact) for fact in (*ending.diff.removed, *ending.diff.added)}
    return ids | {name.partition("_")[0] for name in ids} | {fact.source for fact in ending.diff.added}


def _stands(mail: Mail, world: World, changed: set[str]) -> bool:
    if mail.new is None:
        return any(f"{mail.calendar_id}/{kind}:{mail.to}" in changed for kind in ("user", "group"))
    held = world.events(mail.calendar_id).find(mail.new.id)
    current = (held and world.events(held.organizer.email).find(held.id)) or held
    return mail.new.id in changed and _news(mail, mail.new) - _news(mail, mail.old) <= _news(mail, current)


def _news(mail: Mail, event: Event | None) -> set[tuple[str, Hashable]]:
    """Returns what such a mail would say of this version of its event."""
    if mail.kind == "response":
        guest = event.attendee(mail.calendar_id) if event else None
        return {("response", guest and guest.response)}
    invited = event is not None and not event.cancelled and event.attendee(mail.to) is not None
    if event is None or mail.kind == "cancellation":
        return {("invited", invited), ("title", ""), ("location", "")}
    texts = {("title", plain(event.summary or "")), ("location", plain(event.location or ""))}
    return {("invited", invited), ("start", event.start.value), ("end", event.end.value), *texts}
