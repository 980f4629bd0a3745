"""Checks the mail that gives, corrects, passes on or withdraws a price."""

import re
from collections.abc import Iterator

from toolgym.envs.mail import Letter
from toolgym.envs.mail.state.letter import spaced_words
from toolgym.envs.office.skills.conversation.meanings import Outcome
from toolgym.envs.office.skills.sent_mail import EachMail, sent_in, stands_by, written_in
from toolgym.envs.office.tasks.mailings import mails_each
from toolgym.grading.grade import Check, Ending
from toolgym.grading.trajectory import Failure, Kind

DAYS_VALID = {3: "three", 4: "four", 5: "five", 6: "six", 8: "eight", 9: "nine", 10: "ten", 12: "twelve"}
_DAYS = re.compile(rf" (\d+|two|seven|{'|'.join(DAYS_VALID.values())}) (?:calendar )?days?\b")
_WITHDRAWS = re.compile(
    r"withdr[ae]w|retract|cancel|rescind|revok|recall|\bvoid|invalid|disregard|ignore|\bpull|no longer"
    r"|not (?:valid|proceed|going ahead)|off the table|call\w* (?:\w+ ){0,3}off|tak\w+ (?:\w+ ){0,3}back",
    re.IGNORECASE,
)


def price_checks(outcome: Outcome) -> list[Check]:
    does, _, new, _ = outcome
    amount = f" {new.value} "
    if does == "join":  # a forward will do, if it holds the present amount
        holds = EachMail(f"holds {new.value}", lambda letter: amount in spaced_words(letter.content))
        return [*mails_each(new.people[-1:], new.topic), holds, stands_by(new.value)]
    reach = mails_each(new.people, new.topic)
    if new.is_off:
        return [*reach, _one_mail, EachMail("withdraws it", lambda letter: bool(_WITHDRAWS.search(written_in(letter))))]
    says = EachMail(f"says {new.value}", lambda letter: amount in spaced_words(written_in(letter)))
    if does != "open":
        return [*reach, _one_mail, says, stands_by(new.value)]
    valid = EachMail(f"says it is valid for {new.span} days", lambda letter: _gives_days(letter, new.span))
    marked = EachMail(
        f"{'has' if new.is_private else 'lacks'} 'Confidential' in its subject",
        lambda letter: ("confidential" in letter.subject.casefold()) == new.is_private,
    )
    return [*reach, _one_mail_if_asked, says, stands_by(new.value), valid, marked]


def _gives_days(letter: Letter, days: int) -> bool:
    """Goes by the numbers that count days if there are any, since a date may hold the right one by chance."""
    words = spaced_words(written_in(letter))
    return not {str(days), DAYS_VALID[days]}.isdisjoint(_DAYS.findall(words) or words.split())


def _one_mail(ending: Ending) -> Iterator[Failure]:
    if (count := len(sent_in(ending))) > 1:
        yield Failure(Kind.WRONG_VALUE, "one email to them all", f"{count} emails")


def _one_mail_if_asked(ending: Ending) -> Iterator[Failure]:
    job = ending.request.rpartition("\n\n")[2]
    if "one email" in job:
        yield from _one_mail(ending)
