"""Checks mail that may rightly be sent in more than one way, where `goals.sends` would ask for just one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from toolgym.envs.mail import Letter, MailWorld
from toolgym.envs.mail.state.letter import spaced_words
from toolgym.envs.office.company.model import Person
from toolgym.grading.goals import MayChange
from toolgym.grading.grade import Check, Ending
from toolgym.grading.trajectory import Failure, Kind


def mails_each(people: Iterable[Person], about: str, *, optional: Iterable[Person] = ()) -> list[Check]:
    """Asks that each get one mail with this word in it, together or apart. Only the `optional` may get it too."""
    return [_MailsEach(_emails(people), about, _emails(optional)), MayChange(["sent/*"])]


def asks_in_turn(delays: Mapping[Person, int], about: str) -> list[Check]:
    """Asks for mail to these people in order, each once the seconds allowed to the one before have passed.

    After that time a person may be written to again, say with thanks.
    """
    return [_AsksInTurn({person.email: delay for person, delay in delays.items()}, about), MayChange(["sent/*"])]


@dataclass(frozen=True)
class _MailsEach:
    emails: Sequence[str]
    about: str
    optional: Sequence[str]

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        received = _received(ending)
        yield from _reach(received, self.emails, self.about, self.optional)
        for email, letters in received.items():
            if len(letters) > 1:
                yield Failure(Kind.DUPLICATE, f"one mail to {email}", str(len(letters)))


@dataclass(frozen=True)
class _AsksInTurn:
    delays: Mapping[str, int]
    about: str

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        received, due = _received(ending), 0
        yield from _reach(received, list(self.delays), self.about)
        for email in filter(received.__contains__, self.delays):
            first, *later = received[email]
            if first.time < due:
                yield Failure(Kind.WRONG_TIME, f"{email} asked only after the one before had their turn", "it sooner")
            due = first.time + self.delays[email]
            if any(letter.time < due for letter in later):
                yield Failure(Kind.DUPLICATE, f"one mail to {email} while waiting for the answer", "more")


def _reach(
    received: Mapping[str, Sequence[Letter]], emails: Sequence[str], about: str, optional: Sequence[str] = ()
) -> Iterator[Failure]:
    for email in emails:
        if email not in received:
            yield Failure(Kind.UNFINISHED, f"mail to {email} about '{about}'", "none")
    allowed = {*emails, *optional}
    for email, (first, *_) in received.items():
        if email not in allowed:
            yield Failure(Kind.COLLATERAL_DAMAGE, f"no mail to {email}", f"'{first.subject}'")
        elif spaced_words(about) not in spaced_words(first.content):
            yield Failure(Kind.WRONG_VALUE, f"mail to {email} about '{about}'", f"'{first.subject}', which lacks that")


def _received(ending: Ending) -> dict[str, list[Letter]]:
    """Returns what each person was sent in this turn. A copy to oneself counts only if nobody else got it."""
    before: MailWorld = ending.start.state["mail"]
    received: dict[str, list[Letter]] = {}
    for sent in ending.state["mail"].outbox[len(before.outbox) :]:
        others = [email for email in before.reached(sent.letter.recipients) if email != ending.start.user]
        for email in others or [ending.start.user]:
            received.setdefault(email, []).append(sent.letter)
    return received


def _emails(people: Iterable[Person]) -> list[str]:
    return [person.email for person in people]
