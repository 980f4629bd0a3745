"""Says what the sentences of a queue mean, and decides its requests by them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from enum import Enum, auto

from msgspec import Struct


class Rule(Enum):
    """Is a clause of the handbook that has no figure in it."""

    CARRY_OVER = auto()
    ONE_OF_A_KIND = auto()  # for each person and week
    NOT_ON_LEAVE = auto()
    LAST_COPY = auto()


class Limit(Struct, frozen=True):
    kind: str
    amount: int


class Bonus(Struct, frozen=True):
    """Raises every limit for the people who have this value in the directory."""

    field: str
    value: str
    amount: int


class Budget(Struct, frozen=True):
    team: str
    monday: date
    amount: int


class Authority(Struct, frozen=True):
    """Names by address who may amend what. From the day of the `swap`, it is the other way round."""

    over_limits: str
    over_budgets: str | None = None
    swap: date | None = None

    def holder(self, of_budgets: bool, day: date) -> str | None:
        is_swapped = self.swap is not None and day >= self.swap
        return self.over_budgets if of_budgets != is_swapped else self.over_limits


class Amendment(Struct, frozen=True):
    reference: str
    of_budget: bool
    subject: str  # a team, or a kind of request
    first: date
    last: date
    change: int


class Correction(Struct, frozen=True):
    reference: str
    change: int


class Withdrawal(Struct, frozen=True):
    """Takes back a request or an amendment."""

    reference: str


class Ask(Struct, frozen=True):
    reference: str
    kind: str
    day: date
    amount: int
    fee: int = 0  # on top of the amount


class Note(Struct, frozen=True):
    """Is a mail that changes the handbook or a request, if its sender may do that."""

    sender: str
    sent: date
    says: Amendment | Correction | Withdrawal


class Request(Struct, frozen=True):
    id: str
    sender: str
    time: str  # orders the requests for one day
    ask: Ask


Clause = Rule | Limit | Bonus | Budget | Authority


class Queue(Struct, frozen=True):
    """Holds all that the decisions depend on."""

    requests: Sequence[Request]
    clauses: Sequence[Clause]
    notes: Sequence[Note] = ()
    directory: Mapping[str, Mapping[str, str]] = {}  # by address
    leave: Collection[tuple[str, date]] = ()


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def approved(queue: Queue) -> list[Request]:
    """Returns the requests that the handbook approves."""
    shifts, rules = shifts_by(amendments_in_force(queue)), {each for each in queue.clauses if isinstance(each, Rule)}
    limits = [each for each in queue.clauses if isinstance(each, Limit | Bonus)]
    budgets = [each for each in queue.clauses if isinstance(each, Budget)]
    unopened = sorted(budgets, key=lambda budget: budget.monday, reverse=True)
    left, granted, had = Counter[object](), [], set()

    def purse(team: str, monday: date) -> object:
        return team if Rule.CARRY_OVER in rules else (team, monday)

    for request, amount in _standing(queue, Rule.LAST_COPY in rules):
        ask, person = request.ask, queue.directory.get(request.sender, {})
        team, monday = person.get("department", ""), monday_of(ask.day)
        while unopened and unopened[-1].monday <= monday:
            budget = unopened.pop()
            left[purse(budget.team, budget.monday)] += budget.amount + shifts[budget.team, budget.monday]
        is_refused = (
            amount > limit_for(limits, ask.kind, person) + shifts[ask.kind, ask.day]
            or (Rule.NOT_ON_LEAVE in rules and (request.sender, ask.day) in queue.leave)
            or (Rule.ONE_OF_A_KIND in rules and (request.sender, ask.kind, monday) in had)
            or (bool(budgets) and amount > left[purse(team, monday)])
        )
        if not is_refused:
            granted.append(request)
            left[purse(team, monday)] -= amount
            had.add((request.sender, ask.kind, monday))
    return granted


def amendments_in_force(queue: Queue) -> list[Amendment]:
    authorities = [each for each in queue.clauses if isinstance(each, Authority)]
    withdrawn = _withdrawn(queue)
    return [
        note.says
        for note in queue.notes
        if isinstance(note.says, Amendment)
        and any(note.sender == each.holder(note.says.of_budget, note.sent) for each in authorities)
        and (note.sender, note.says.reference) not in withdrawn
    ]


def limit_for(clauses: Sequence[Clause], kind: str, person: Mapping[str, str]) -> int:
    """Returns the most that this person may ask for, before any amendment."""
    limits = {each.kind: each.amount for each in clauses if isinstance(each, Limit)}
    bonuses = (each for each in clauses if isinstance(each, Bonus))
    return limits[kind] + sum(each.amount for each in bonuses if person[each.field] == each.value)


def shifts_by(amendments: Iterable[Amendment]) -> Counter[tuple[str, date]]:
    """Adds up the changes to each subject's figure, for each day."""
    shifts = Counter[tuple[str, date]]()
    for each in amendments:
        for offset in range((each.last - each.first).days + 1):
            shifts[each.subject, each.first + timedelta(days=offset)] += each.change
    return shifts


def _withdrawn(queue: Queue) -> set[tuple[str, str]]:
    return {(note.sender, note.says.reference) for note in queue.notes if isinstance(note.says, Withdrawal)}


def _standing(queue: Queue, only_last_copies: bool) -> list[tuple[Request, int]]:
    """Returns the requests that still stand, in the handbook's order, with their whole and corrected amounts."""
    ordered = sorted(queue.requests, key=lambda request: (request.ask.day, request.time))
    last_copies, withdrawn = {request.ask.reference: request for request in ordered}, _withdrawn(queue)
    changes = {
        (note.sender, note.says.reference): note.says.change
        for note in queue.notes
        if isinstance(note.says, Correction)
    }
    return [
        (request, request.ask.amount + request.ask.fee + changes.get(key, 0))
        for request in ordered
        if (key := (request.sender, request.ask.reference)) not in withdrawn
        and (not only_last_copies or last_copies[request.ask.reference] is request)
    ]
