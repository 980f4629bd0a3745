"""Works backwards from the outcomes that were dealt, to people, days, amounts, amendments and budgets.

Each twist must decide its request. So no amendment covers the request that another one decides, which also means that
two at most apply at once. And the figures lie so close that any two approvals exceed any one request: whatever is
refused before a pool's ending would have fitted its budget.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from msgspec.structs import replace

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.office.skills.queue import dealing, levels
from toolgym.envs.office.skills.queue.dealing import Card, Twist
from toolgym.envs.office.skills.queue.rules import (
    Amendment,
    Ask,
    Authority,
    Bonus,
    Budget,
    Clause,
    Correction,
    Limit,
    Rule,
    Withdrawal,
    limit_for,
    monday_of,
    shifts_by,
)
from toolgym.envs.office.skills.stage import SkillStage, working_days

_LIMITS, _BONUSES, _CHANGES = range(1100, 1501, 10), (100, 110, 120), (30, 35, 40, 45, 50)
_MOST_UNDER, _MOST_OVER = 99, 60  # a limit
_MOST_LACKING, _MOST_LEFT = 15, 29  # of a budget. Both are less than any amendment's change
_IN_FORCE, _VOID = (Twist.AMENDED, Twist.RETRACTED_BY_ANOTHER), (Twist.AMENDED_WITHOUT_AUTHORITY, Twist.RETRACTED)
_AMENDING, _CORRECTING = (*_IN_FORCE, *_VOID), (Twist.CORRECTED, Twist.CORRECTED_BY_ANOTHER)


@dataclass
class Entry:
    """Is one request, with what is planted because of it."""

    twist: Twist
    is_approved: bool
    sender: Employee
    ask: Ask
    follow_up: tuple[Employee, Correction | Withdrawal] | None = None


@dataclass
class Notice:
    """Is one amendment, with who sent it and who took it back."""

    amendment: Amendment
    sent: date
    sender: Employee
    retracted_by: Employee | None


class Plan:
    def __init__(self, stage: SkillStage, count: int, kinds: Sequence[str]) -> None:
        self._dice, self._level = dice, level = stage.dice, stage.level
        team_count, weeks = levels.SHAPES[level - 1]
        self._people = stage.everyone_else()
        self._kinds = dice.sample(kinds, max(1, level - 1))
        self._numbers = iter(dice.sample(range(1000, 10_000), 2 * count))
        self._days = list(islice(working_days(monday_of(stage.today) + timedelta(weeks=1)), 5 * weeks))
        self._shifts = Counter[tuple[str, date]]()  # by the amendments in force
        self._hinges: dict[tuple[str, date], int] = {}  # each kind and day that an amendment decides, with its change
        self.past_days = list(islice(working_days(stage.today - timedelta(weeks=2)), 10))
        self.officers = stage.colleagues(2, self._people)
        self.notices: list[Notice] = []

        rules = dealing.optional_rules(dice, level)
        teams = dice.sample(dict.fromkeys(person.team for person in self._people), team_count)
        hands = iter(dealing.dealt(dice, level, count, rules))
        pools = [self._cast(next(hands), team, week) for week in range(weeks) for team in dice.shuffled(teams)]
        self.entries = [entry for pool in pools for entry in pool]  # a pool's are in the handbook's order
        self.last_day = max(entry.ask.day for entry in self.entries)
        self.authority = Authority(
            self.officers[0].email,
            self.officers[1].email if level >= levels.BUDGET_AMENDMENTS else None,
            dice.pick(self.past_days[3:-3]) if level >= levels.SWAP else None,
        )
        self._limits: list[Clause] = [*self._set_limits(), *self._set_bonus()]
        self._amend_limits()
        self._budgets: list[Budget] = []
        self._carried = dict.fromkeys(teams, 0)
        for pool in pools:
            self._price(pool)
        self.clauses: list[Clause] = [
            *self._limits,
            *sorted(self._budgets, key=lambda budget: budget.team),
            *([Rule.CARRY_OVER] if weeks > 1 else []),
            *rules,
            *([self.authority] if self.notices else []),
        ]

    def _cast(self, cards: Sequence[Card], team: str, week: int) -> list[Entry]:
        """Gives each card a day, a sender and a kind, such that no rule touches it by accident."""
        members, pool = [person for person in self._people if person.team == team], list[Entry]()
        days = sorted(self._dice.sample(self._days[5 * week : 5 * week + 5] * 2, len(cards)))
        for card, day in zip(cards, days, strict=True):
            twist, reference = card.twist, f"R-{next(self._numbers)}"
            if twist is Twist.LAST_COPY:
                sender, ask = pool[-1].sender, pool[-1].ask
            elif twist is Twist.SECOND_OF_A_KIND:
                sender, ask = pool[-1].sender, Ask(reference, pool[-1].ask.kind, day, 0)
            else:
                had = {(entry.sender.email, entry.ask.kind) for entry in pool if entry.is_approved}
                busy = {entry.sender.email for entry in pool if entry.ask.day == day}
                free = [person for person in members if person.email not in busy]
                options = [(person, kind) for person in free for kind in self._kinds if (person.email, kind) not in had]
                unamended = [(person, kind) for person, kind in options if (kind, day) not in self._hinges]
                twist = Twist.PLAIN if twist in _AMENDING and not unamended else twist
                sender, kind = self._dice.pick(unamended if twist in _AMENDING else options)
                ask = Ask(reference, kind, day, 0)
            if twist in _AMENDING:
                raises = card.is_approved == (twist in _IN_FORCE)
                self._hinges[ask.kind, day] = self._dice.pick(_CHANGES) * (1 if raises else -1)
            pool.append(Entry(twist, card.is_approved, sender, ask))
        return pool

    def _set_limits(self) -> list[Limit]:
        kinds = sorted({entry.ask.kind for entry in self.entries})
        return list(map(Limit, kinds, self._dice.sample(_LIMITS, len(kinds))))

    def _set_bonus(self) -> list[Bonus]:
        if self._level < levels.BONUSES or self._dice.fraction() < 0.3:
            return []
        person = self._dice.pick([each for each in self.entries if each.twist is Twist.PLAIN and each.is_approved])
        field, value = self._dice.pick(list(_in_directory(person.sender).items()))
        return [Bonus(field, value, self._dice.pick(_BONUSES))]

    def _amend_limits(self) -> None:
        for entry in (each for each in self.entries if each.twist in _AMENDING):
            kind, place = entry.ask.kind, self._days.index(entry.ask.day)
            first, last = self._reach(kind, self._days[place::-1]), self._reach(kind, self._days[place:])
            self._amend(entry.twist, False, kind, (first, last), self._hinges[kind, entry.ask.day])

    def _reach(self, kind: str, days: Sequence[date]) -> date:
        """Picks how far an amendment reaches from the first of these days."""
        count = next((index for index, day in enumerate(days) if index and (kind, day) in self._hinges), len(days))
        return self._dice.pick(days[:count])

    def _amend(self, twist: Twist, of_budget: bool, subject: str, days: tuple[date, date], change: int) -> None:
        amendment = Amendment(f"A-{next(self._numbers)}", of_budget, subject, *days, change)
        sent = self._dice.pick(self.past_days)
        if self.authority.swap and len(self.notices) < 2:  # one on each side of the swap
            sent = self.past_days[self.past_days.index(self.authority.swap) - len(self.notices)]
        holder, other = sorted(self.officers, key=lambda each: each.email != self.authority.holder(of_budget, sent))
        sender = other if twist is Twist.AMENDED_WITHOUT_AUTHORITY else holder
        retracted_by = {Twist.RETRACTED: holder, Twist.RETRACTED_BY_ANOTHER: other}.get(twist)
        self.notices.append(Notice(amendment, sent, sender, retracted_by))
        if twist in _IN_FORCE:
            self._shifts.update(shifts_by([amendment]))

    def _price(self, pool: Sequence[Entry]) -> None:
        """Gives a pool's requests their amounts, and its team the budget that runs out where it should."""
        spent, ending = 0, [entry for entry in pool if entry.twist is Twist.AT_THE_BRINK]
        for index, entry in enumerate(pool[: len(pool) - len(ending)]):
            if entry.twist is Twist.LAST_COPY:
                entry.ask = pool[index - 1].ask
                amount = entry.ask.amount + entry.ask.fee
            else:
                amount = self._price_by_limit(entry)
            spent += amount if entry.is_approved else 0
        if not ending:
            return
        team, carried = pool[0].sender.team, self._carried[pool[0].sender.team]
        left = min(map(self._limit, ending)) - self._dice.between(_MOST_LACKING, _MOST_OVER)
        budget, fits = spent + left - carried, left
        for entry in ending:
            if entry.is_approved:  # where it leaves less than was carried over, it needs that too
                left = self._dice.between(0, carried - 1) if carried >= 10 else self._dice.between(10, _MOST_LEFT)
            self._state(entry, fits - left if entry.is_approved else fits + self._dice.between(1, _MOST_LACKING))
        self._carried[team], monday = left, monday_of(pool[0].ask.day)
        if self._level >= levels.BUDGET_AMENDMENTS and (not self._budgets or self._dice.fraction() < 0.6):
            change = self._dice.pick(_CHANGES) * self._dice.pick((1, -1))
            self._amend(self._dice.pick((Twist.AMENDED, *_AMENDING)), True, team, (monday, monday), change)
        self._budgets.append(Budget(team, monday, budget - self._shifts[team, monday]))

    def _price_by_limit(self, entry: Entry) -> int:
        """Puts a request on the side of its limit that its twist needs, and returns the amount that counts."""
        twist, limit, reference = entry.twist, self._limit(entry), entry.ask.reference
        gap = abs(self._hinges[entry.ask.kind, entry.ask.day]) if twist in _AMENDING else None
        under = limit - self._dice.between(0, gap - 1 if gap else _MOST_UNDER)
        over = limit + self._dice.between(1, gap or _MOST_OVER)
        is_by_limit = twist in (Twist.PLAIN, *_CORRECTING, *_AMENDING)
        amount, other = (over, under) if is_by_limit and not entry.is_approved else (under, over)
        if twist in _CORRECTING and entry.is_approved and self._dice.fraction() < 0.5:
            other = amount - self._dice.between(_MOST_LEFT + 1, _MOST_UNDER)  # this decides a later request
        if twist is Twist.CORRECTED:
            entry.follow_up = entry.sender, Correction(reference, amount - other)
        elif twist is Twist.CORRECTED_BY_ANOTHER:
            entry.follow_up = self._teammate(entry.sender), Correction(reference, other - amount)
        elif twist is Twist.WITHDRAWN:
            entry.follow_up = self._teammate(entry.sender) if entry.is_approved else entry.sender, Withdrawal(reference)
        self._state(entry, other if twist is Twist.CORRECTED else amount)
        return amount

    def _state(self, entry: Entry, total: int) -> None:
        fee = self._dice.between(61, 180) if self._level >= levels.FEES and self._dice.fraction() < 0.4 else 0
        entry.ask = replace(entry.ask, amount=total - fee, fee=fee)

    def _limit(self, entry: Entry) -> int:
        kind = entry.ask.kind
        return limit_for(self._limits, kind, _in_directory(entry.sender)) + self._shifts[kind, entry.ask.day]

    def _teammate(self, person: Employee) -> Employee:
        return self._dice.pick([each for each in self._people if each.team == person.team and each != person])


def _in_directory(person: Employee) -> dict[str, str]:
    return {"location": person.office.city, "title": person.title}
