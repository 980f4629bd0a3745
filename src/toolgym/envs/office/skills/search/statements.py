"""Says what a sentence about a list can mean, and replays the mail to find how the list stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Change:
    verb: Literal["add", "revise", "remove"]
    name: str
    value: Any = None  # a guest's address, or a line's amount


@dataclass(frozen=True)
class Withdrawal:
    time: int  # of the mail that it takes back
    but: str | None = None  # an entry about which that mail still holds


@dataclass(frozen=True)
class Verdict:
    """Answers the changes that began its thread."""

    agrees: bool
    but: str | None = None  # an entry that the agreement leaves out


@dataclass(frozen=True)
class NewName:
    old: str  # of an entry, or of the list itself
    new: str


@dataclass(frozen=True)
class Say:
    """Gives someone a say on the list, or ends it."""

    email: str
    granted: bool


Statement = Change | Withdrawal | Verdict | NewName | Say


@dataclass(frozen=True)
class Mail:
    time: int
    sender: str
    subject: str
    thread: str
    statements: Sequence[Statement]


def replayed(mails: Sequence[Mail], list_name: str, owner: str | None) -> dict[str, Any]:
    """Returns each entry's value, by the entry's first name. With no `owner`, anyone's word counts."""
    heeded, first_names, entries = list(_heeded(mails, list_name, owner)), dict[str, str](), {}
    openers = {mail.thread: mail for mail in reversed(mails)}
    for mail, statement in reversed(list(_not_withdrawn(heeded))):
        changes = [statement] if isinstance(statement, Change) else []
        if isinstance(statement, NewName):
            first_names[statement.new] = first_names.get(statement.old, statement.old)
        elif isinstance(statement, Verdict) and statement.agrees:
            proposed = openers[mail.thread].statements
            changes = [each for each in proposed if isinstance(each, Change) and each.name != statement.but]
        for change in changes:
            entries[first_names.get(change.name, change.name)] = change.value
    return {name: value for name, value in entries.items() if value is not None}


def _heeded(mails: Sequence[Mail], list_name: str, owner: str | None) -> Iterator[Mail]:
    """Gives the mail about this list, under any of its names, whose sender had a say at the time."""
    names, has_say = {list_name}, {owner: True}
    for mail in mails:
        if names.intersection(mail.subject.split()) and (owner is None or has_say.get(mail.sender)):
            yield mail
            for statement in mail.statements:
                if isinstance(statement, NewName) and statement.old in names:
                    names.add(statement.new)
                elif isinstance(statement, Say):
                    has_say[statement.email] = statement.granted


def _not_withdrawn(mails: Sequence[Mail]) -> Iterator[tuple[Mail, Statement]]:
    """Goes from the newest to the oldest, so that a withdrawal which was itself withdrawn takes nothing back."""
    withdrawals: dict[int, Withdrawal] = {}
    for mail in reversed(mails):
        withdrawal = withdrawals.get(mail.time)
        for statement in reversed(mail.statements):
            if withdrawal is None or (isinstance(statement, Change) and statement.name == withdrawal.but):
                yield mail, statement
                if isinstance(statement, Withdrawal):
                    withdrawals[statement.time] = statement
