"""Deals each request its outcome, and the twist that this outcome will hang on. Figures come later."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from toolgym.envs.office.skills.queue import levels
from toolgym.envs.office.skills.queue.rules import Rule
from toolgym.tasks.dice import Dice


class Twist(Enum):
    PLAIN = auto()  # a little under or over its limit
    AMENDED = auto()
    AMENDED_WITHOUT_AUTHORITY = auto()
    RETRACTED = auto()  # its amendment is taken back
    RETRACTED_BY_ANOTHER = auto()
    CORRECTED = auto()
    CORRECTED_BY_ANOTHER = auto()
    WITHDRAWN = auto()  # where it is approved all the same, by someone else
    AWAY = auto()  # its sender is on leave, or where it is approved, only works elsewhere
    FIRST_COPY = auto()
    LAST_COPY = auto()
    SECOND_OF_A_KIND = auto()
    AT_THE_BRINK = auto()  # of the budget: it just fits, or just doesn't


@dataclass
class Card:
    twist: Twist
    is_approved: bool


Move = Sequence[tuple[Twist, bool | None]]  # requests that follow one another. None is either outcome
_PLAIN: Move = [(Twist.PLAIN, None)]
# From its level on, a task has each of these at least once.
_MOVES: Sequence[tuple[int, Move]] = (
    (levels.AMENDMENTS, [(Twist.AMENDED, None)]),
    (levels.BUDGETS, [(Twist.AMENDED_WITHOUT_AUTHORITY, None)]),
    (levels.FOLLOW_UPS, [(Twist.CORRECTED, None)]),
    (levels.FOLLOW_UPS, [(Twist.WITHDRAWN, False)]),
    (levels.RETRACTIONS, [(Twist.AMENDED, None)]),
    (levels.RETRACTIONS, [(Twist.RETRACTED, None)]),
    (levels.WITHDRAWALS_BY_OTHERS, [(Twist.WITHDRAWN, True)]),
    (levels.CHANGES_BY_OTHERS, [(Twist.RETRACTED_BY_ANOTHER, None)]),
    (levels.CHANGES_BY_OTHERS, [(Twist.CORRECTED_BY_ANOTHER, None)]),
)
_MOVES_OF_RULES: dict[Rule, Sequence[Move]] = {
    Rule.NOT_ON_LEAVE: ([(Twist.AWAY, False)], [(Twist.AWAY, True)]),
    Rule.ONE_OF_A_KIND: ([(Twist.PLAIN, True), (Twist.SECOND_OF_A_KIND, False)],),
    Rule.LAST_COPY: ([(Twist.FIRST_COPY, False), (Twist.LAST_COPY, True)],),
}
# The outcomes of a pool's last requests, as its budget runs out.
_ENDINGS = ((False,), (False, False), (False, True), (False, True), (False, True, False), (False, False, True))


def optional_rules(dice: Dice, level: int) -> list[Rule]:
    if level < levels.OPTIONAL_RULES:
        return []
    return dice.sample(_MOVES_OF_RULES, dice.between(1, 2) if level < levels.MORE_RULES else dice.between(2, 3))


def dealt(dice: Dice, level: int, count: int, rules: Sequence[Rule]) -> list[list[Card]]:
    """Returns the cards of each pool, in the order in which the handbook takes them. About half are approved."""
    teams, weeks = levels.SHAPES[level - 1]
    sizes = dice.shuffled([(count + index) // (teams * weeks) for index in range(teams * weeks)])
    endings = [_ending(dice, size, weeks) if level >= levels.BUDGETS else [] for size in sizes]
    moves = [move for first, move in _MOVES if first <= level]
    moves += [move for rule in rules for move in _MOVES_OF_RULES[rule]]
    pools: list[list[Move]] = [[] for _ in sizes]
    room = [size - len(ending) for size, ending in zip(sizes, endings, strict=True)]

    def place(move: Move, pool: int) -> None:
        pools[pool].append(move)
        room[pool] -= len(move)

    for move in sorted(moves, key=len, reverse=True):
        place(move, dice.pick([pool for pool, free in enumerate(room) if free >= len(move)]))
    for pool in range(len(pools)):
        while room[pool]:
            place(dice.pick([move for move in (*moves, _PLAIN, _PLAIN, _PLAIN) if len(move) <= room[pool]]), pool)

    hands = [
        [*(card for move in dice.shuffled(pool) for card in move), *ending]
        for pool, ending in zip(pools, endings, strict=True)
    ]
    outcomes = [outcome for hand in hands for _, outcome in hand]
    spread = count // 12 + 1 if count > 3 else 0
    wanted = dice.between(count // 2 - spread, (count + 1) // 2 + spread) - outcomes.count(True)
    free = iter(dice.shuffled([index < wanted for index in range(outcomes.count(None))]))
    return [[Card(twist, next(free) if outcome is None else outcome) for twist, outcome in hand] for hand in hands]


def _ending(dice: Dice, size: int, weeks: int) -> Move:
    """Begins with an approval, so that the budget would have had room for whatever was refused before it."""
    endings = [each for each in _ENDINGS if (size > 8 or len(each) < 3) and (weeks == 1 or True in each)]
    return [(Twist.PLAIN, True), *((Twist.AT_THE_BRINK, outcome) for outcome in dice.pick(endings))]
