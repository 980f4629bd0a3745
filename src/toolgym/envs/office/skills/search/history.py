"""Draws the mail that builds up a list, as short stories that are interleaved.

A story is a generator, which goes on each time that its next mail is due. Once any story but a plain one has touched an
entry, no other does. So whoever misreads that story gets the entry wrong.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.office.skills.search import levels
from toolgym.envs.office.skills.search.statements import Change, NewName, Say, Statement, Verdict, Withdrawal
from toolgym.envs.office.skills.stage import SkillStage

_OUTSIDERS = 3  # colleagues who never get a say
_LONGEST_PAUSE = 0.2  # within a story, as a share of the whole history
_TERM = 4  # mails in one term of a deputy. A story of more mails has shorter pauses


@dataclass(eq=False)
class Draft:
    time: int
    sender: Employee
    list_name: str
    statements: Sequence[Statement]
    answers: "Draft | None" = None


class Entries(Protocol):
    """Makes up the names and values of one kind of list."""

    def name(self, old: str | None = None) -> str: ...

    def value(self, name: str, *, is_key: bool = False) -> Any:
        """A key entry is one that some shortcut is sure to lose. No other mistakes may make up for it."""


Story = Callable[[], Iterator[Draft]]


class History:
    def __init__(self, stage: SkillStage, entries: Entries, times: Sequence[int]) -> None:
        self._stage, self._dice, self._level, self._entries = stage, stage.dice, stage.level, entries
        nearby = [each for each in stage.company.people if each.office == stage.me.office and each != stage.me]
        self.owner, *self._colleagues = stage.dice.sample(nearby, 1 + _OUTSIDERS + len(levels.DEPUTIES))
        self._deciders, self._deputies_to_be = [self.owner], self._colleagues[_OUTSIDERS:]
        self.first_name = self._list_name = stage.coined()
        self._other_list = stage.coined()
        self.standing: dict[str, Any] = {}  # the list as it is, by each entry's latest name
        self._open: list[str] = []  # entries, listed or removed, that a story may take up
        self._last_plain: Draft | None = None
        self._terms = 1 + sum(level <= stage.level for level in levels.FURTHER_TERMS)

        plan = self._plan(len(times) - 1)
        self._now, self._stories = times[0], [story for story, _ in plan]
        self._set_aside: dict[Story, list[str]] = {}  # entries of the first mail, for the stories that need one
        self.drafts = [self._first_mail(len(times))]
        running = [story() for story in self._stories]
        for time, index in zip(times[1:], self._interleaved([length for _, length in plan]), strict=True):
            self._now = time
            self.drafts.append(next(running[index]))

    def _plan(self, count: int) -> list[tuple[Story, int]]:
        """Picks stories, each with its number of mails, that have so many in all. Each of the level's is among them."""
        once: list[tuple[int, Story, int]] = [
            (levels.REMOVALS, self._amendment, 1),
            (levels.AUTHORITY, self._overreach, 1),
            (levels.NEW_ENTRY_NAMES, self._other_list_renamed, 1),
            *((level, self._list_renamed, 2) for level in levels.NEW_LIST_NAMES),
            *((level, self._deputy, _TERM * self._terms) for level in levels.DEPUTIES),
        ]
        repeated: list[tuple[int, Story, int]] = [
            (1, self._plain, 1),
            (levels.AUTHORITY, self._unanswered, 1),
            (levels.OTHER_LIST, self._about_the_other_list, 1),
            (levels.WITHDRAWALS, self._withdrawal, 2),
            (levels.PROPOSALS, self._proposal, 2),
            (levels.NEW_ENTRY_NAMES, self._entry_renamed, 2),
            (levels.SECOND_THOUGHTS, self._withdrawal_withdrawn, 3),
            (levels.SECOND_THOUGHTS, self._agreement_withdrawn, 3),
        ]
        plan = [(story, length) for level, story, length in once + repeated if level <= self._level]
        usual = [(story, length) for level, story, length in repeated if level <= self._level]
        usual += usual[:1] * (len(usual) // 2)  # only plain mail brings in entries for the other stories
        left = count - sum(length for _, length in plan)
        while left:
            plan.append(self._dice.pick([each for each in usual if each[1] <= left]))
            left -= plan[-1][1]
        return plan

    def _interleaved(self, lengths: list[int]) -> list[int]:
        """Returns the index of the story that each mail belongs to."""
        moments = []
        for index, length in enumerate(lengths):
            moment = self._dice.fraction()
            for _ in range(length):
                moments.append((moment, index))
                moment += self._dice.fraction() * _LONGEST_PAUSE * min(1, _TERM / length)
        return [index for _, index in sorted(moments)]

    # Stories

    def _first_mail(self, size: int) -> Draft:
        changes = [self._addition(is_key=True)]
        for story in self._stories:
            if story in (self._amendment, self._overreach, self._entry_renamed):
                changes.append(self._addition(is_key=story == self._overreach))
                self._set_aside.setdefault(story, []).append(changes[-1].name)
        further = [self._addition() for _ in range(size // 6)]
        self._open += [change.name for change in further]
        return self._decided(self.owner, self._dice.shuffled(changes + further))

    def _plain(self) -> Iterator[Draft]:
        changes = self._changes(self._dice.between(1, 2 if self._level >= levels.LONG_MAIL else 1), share_new=0.7)
        self._open += [change.name for change in changes]
        draft, last = self._decided(self._decider(), changes), self._last_plain
        if last and last.list_name == draft.list_name and self._dice.fraction() < 0.4:
            draft.answers = last
        self._last_plain = draft
        yield draft

    def _amendment(self) -> Iterator[Draft]:
        yield self._decided(self._decider(), [self._amended(self._set_aside[self._amendment].pop())])

    def _overreach(self) -> Iterator[Draft]:
        yield self._draft(self._outsider(), [Change("remove", self._set_aside[self._overreach].pop())])

    def _unanswered(self) -> Iterator[Draft]:
        yield self._draft(self._outsider(), self._changes())

    def _about_the_other_list(self) -> Iterator[Draft]:
        # Someone's new address would hold for every list, so this mail only adds and removes.
        changes = [Change("remove", each.name) if each.verb == "revise" else each for each in self._changes()]
        yield Draft(self._now, self.owner, self._other_list, changes)

    def _withdrawal(self) -> Iterator[Draft]:
        changes = self._changes()
        yield (first := self._draft(self._decider(), changes))
        but = self._maybe_one_of(changes)
        has_say = self._level < levels.PROPOSALS or self._dice.fraction() < 0.7
        self._apply([change for change in changes if change.name == but or not has_say])
        yield self._draft(self.owner if has_say else self._outsider(first.sender), [Withdrawal(first.time, but)])

    def _withdrawal_withdrawn(self) -> Iterator[Draft]:
        changes = self._changes()
        yield (first := self._decided(self._decider(), changes))
        yield (second := self._draft(self.owner, [Withdrawal(first.time, self._maybe_one_of(changes))]))
        yield self._draft(self.owner, [Withdrawal(second.time)])

    def _proposal(self) -> Iterator[Draft]:
        changes = self._changes()
        yield (first := self._draft(self._outsider(), changes))
        verdict = Verdict(True, self._maybe_one_of(changes)) if self._dice.fraction() < 0.85 else Verdict(False)
        has_say = self._dice.fraction() < 0.75
        self._apply([change for change in changes if has_say and verdict.agrees and change.name != verdict.but])
        yield self._draft(self._decider(first.sender) if has_say else self._outsider(first.sender), [verdict], first)

    def _agreement_withdrawn(self) -> Iterator[Draft]:
        changes = self._changes()
        yield (first := self._draft(self._outsider(), changes))
        yield (second := self._draft(self._decider(first.sender), [Verdict(True, self._maybe_one_of(changes))], first))
        yield self._draft(self.owner, [Withdrawal(second.time)])

    def _deputy(self) -> Iterator[Draft]:
        deputy = self._deputies_to_be.pop()
        for _ in range(self._terms):
            self._deciders.append(deputy)
            yield self._draft(self.owner, [Say(deputy.email, True)])
            yield self._decided(deputy, self._changes())
            self._deciders.remove(deputy)
            yield self._draft(self.owner, [Say(deputy.email, False)])
            yield self._draft(deputy, self._changes())

    def _list_renamed(self) -> Iterator[Draft]:
        new = self._stage.coined()
        draft, self._list_name = self._draft(self.owner, [NewName(self._list_name, new)]), new
        yield draft
        yield self._decided(self._decider(), [self._addition(is_key=True)])

    def _other_list_renamed(self) -> Iterator[Draft]:
        old, self._other_list = self._other_list, self._stage.coined()
        yield Draft(self._now, self.owner, old, [NewName(old, self._other_list)])

    def _entry_renamed(self) -> Iterator[Draft]:
        old = self._set_aside[self._entry_renamed].pop()
        new = self._entries.name(old)
        self.standing[new] = self.standing.pop(old)
        yield self._draft(self.owner, [NewName(old, new)])
        yield self._decided(self._decider(), [self._amended(new)])

    # Their parts

    def _changes(self, count: int | None = None, share_new: float = 0.35) -> list[Change]:
        """Draws changes that would each alter the list, and takes their entries away from other stories."""
        changes = []
        for _ in range(count or self._dice.pick((1, 2, 2))):
            if not self._open or self._dice.fraction() < share_new:
                changes.append(self._addition())
                continue
            name = self._open.pop(self._dice.between(0, len(self._open) - 1))
            is_listed = name in self.standing
            changes.append(self._amended(name) if is_listed else Change("add", name, self._entries.value(name)))
        return changes

    def _addition(self, *, is_key: bool = False) -> Change:
        name = self._entries.name()
        return Change("add", name, self._entries.value(name, is_key=is_key))

    def _amended(self, name: str) -> Change:
        if self._level >= levels.REVISIONS and self._dice.fraction() < 0.3:
            value = self._entries.value(name)
            if value != self.standing[name]:
                return Change("revise", name, value)
        return Change("remove", name)

    def _maybe_one_of(self, changes: list[Change]) -> str | None:
        return self._dice.pick(changes).name if len(changes) > 1 and self._dice.fraction() < 0.75 else None

    def _decider(self, but: Employee | None = None) -> Employee:
        return self._dice.pick([each for each in self._deciders if each != but])

    def _outsider(self, but: Employee | None = None) -> Employee:
        return self._dice.pick([each for each in self._colleagues if each not in self._deciders and each != but])

    def _draft(self, sender: Employee, statements: Sequence[Statement], answers: Draft | None = None) -> Draft:
        return Draft(self._now, sender, self._list_name, statements, answers)

    def _decided(self, sender: Employee, changes: list[Change]) -> Draft:
        self._apply(changes)
        return self._draft(sender, changes)

    def _apply(self, changes: list[Change]) -> None:
        for change in changes:
            if change.verb == "remove":
                del self.standing[change.name]
            else:
                self.standing[change.name] = change.value
