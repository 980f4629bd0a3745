"""A family sets its scene on a stage: it rolls dice, changes the starting state, and names things for the request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from toolgym.core.curriculum import Split
from toolgym.core.seat import Seat
from toolgym.grading.trajectory import Start
from toolgym.tasks.dice import Dice
from toolgym.tasks.solver import Ref, Route, Solver


class Roll(NamedTuple):
    """Identifies one run of a family."""

    name: str  # the scenario's, such as "close-ticket-2" or "seed-17". It seeds the dice
    naming: str  # how the request names things, such as "id" or "description"
    turn: int = 0  # differs between neighbouring scenarios of a suite, so that they can take turns at things
    seed: int | None = None  # None in a fixed suite
    without: str | None = None  # one of the stage's `key_facts`, to leave out of the world
    level: int = 1
    split: Split = "test"  # a fixed suite is worded as the test split is


@dataclass(eq=False, init=False)
class Stage:
    """Gives a family its dice and its own copy of the starting state.

    A family runs once for each twin, with the same dice. It must roll alike whatever the `naming`, so that the twins
    share their state and their goal.
    """

    state: Any
    user: str
    now: int
    dice: Dice
    naming: str

    def __init__(self, start: Start, roll: Roll, solver_class: type[Solver] = Solver) -> None:
        self.state, self.user, self.now = start.state, start.user, start.now
        self.dice, self.naming = Dice(roll.name), roll.naming
        self.key_facts: list[str] = []  # a stage that can leave a planted fact out names each here
        self.has_refs, self._solver_class = False, solver_class

    def ref(self, id: Any, description: str, lookup: Any, *, by_id: str | None = None) -> Ref:
        """Names something by its id in one twin, and by the description in the other.

        There the solution has to find it, and `lookup(solver)` returns its id. `by_id` words the id, as in "ticket 7".
        """
        self.has_refs = True
        if self.naming == "id":
            return Ref(id, str(id) if by_id is None else by_id, None)
        return Ref(id, description, lookup)

    def start(self) -> Start:
        return Start(self.state, self.user, self.now)

    def request(self, phrasings: Sequence[str]) -> str:
        return self.dice.pick(phrasings)

    def solver(self, seat: Seat, route: Route) -> Solver:
        return self._solver_class(seat, route)
