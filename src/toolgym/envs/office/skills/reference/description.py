"""A description is a list of steps. Each singles out one thing of its topic, and the last gives the thing meant."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

# The facets of a thing. A meeting's three people host it, declined it and said maybe. An order's sent it, were
# copied and approved it. The amount is in minutes or in dollars.
AUTHOR, SECOND, THIRD, KIND, ROOM, AMOUNT = FACETS = ("author", "second", "third", "kind", "room", "amount")
PEOPLE = (AUTHOR, SECOND, THIRD)


@dataclass(eq=False)
class Thing:
    """Is a meeting or a mail. Its people are given by their addresses."""

    topic: str
    time: int
    facets: dict[str, Any]
    note: str = ""  # free text, which no clause is about
    id: str = ""


class Clause(NamedTuple):
    facet: str
    test: str  # "is", "over", "nickname", "hop", or a field of the directory
    value: Any  # for a hop, the facet of the previous step's thing that this one must equal
    negated: bool = False

    def admits(self, value: Any, entry: Callable[[Any], Mapping[str, Any]]) -> bool:
        """Judges a value by any test but a nickname or a hop. `entry` looks a person or a room up."""
        if self.test == "over":
            return bool(value > self.value) != self.negated
        found = value if self.test == "is" else entry(value).get(self.test)
        return bool(found == self.value) != self.negated


class Step(NamedTuple):
    topic: str
    clauses: Sequence[Clause]
    rank: int  # among those that fit: 1 is the earliest and -1 the latest. With 0, only one fits


class Nickname(NamedTuple):
    """Is the user's name for some people. Later mail may have added the joiner and dropped the leaver."""

    name: str
    members: Sequence[str]  # as things stand
    joiner: str | None
    leaver: str | None
    others_members: Sequence[str]  # whom a colleague means by the same name, if one does


def singled_out(things: Sequence[Thing], allowed: Mapping[str, Collection[Any]], rank: int) -> list[Thing]:
    """Returns those of the things, which are in order of time, that have allowed values and this rank."""
    fitting = [thing for thing in things if all(thing.facets[facet] in values for facet, values in allowed.items())]
    if not rank:
        return fitting
    return (fitting if rank > 0 else fitting[::-1])[abs(rank) - 1 : abs(rank)]
