"""A goal may leave a value open, as "any time on Thursday" does. The proof must know, or it would call that a gap."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from toolgym.core.conversation import PlayedTurn
from toolgym.grading.facts import Diff, Fact
from toolgym.grading.goals import MayChange
from toolgym.grading.grade import Check, Ending
from toolgym.grading.trajectory import Call, Failure, Kind


class Overstep(NamedTuple):
    """Holds calls that spoil a right ending in one way, and the kind of failure that they must cause."""

    name: str
    calls: Sequence[Call]
    kind: Kind


@dataclass(frozen=True)
class Leeway:
    """Tells the proof which fields of which facts are open, and how to go just too far. As a check it fails nothing."""

    kind: str
    fields: Collection[str]
    oversteps: Callable[[Ending], Iterable[Overstep]] = lambda ending: ()

    def __call__(self, ending: Ending) -> Iterable[Failure]:
        return ()


def differs_only_where_open(turns: Sequence[PlayedTurn], right_turns: Sequence[PlayedTurn]) -> bool:
    """Says whether two episodes made the same changes, apart from open fields and records that may change."""
    chosen: list[Check] = []  # of the turns that chose differently, since their choices show in later diffs too
    for turn, right in zip(turns, right_turns, strict=False):
        if turn.ending.diff.meaning() != right.ending.diff.meaning():
            chosen += turn.checks
            if not _is_same_where_fixed(chosen, turn.ending.diff, right.ending.diff):
                return False
    return True


def _is_same_where_fixed(checks: Sequence[Check], diff: Diff, right: Diff) -> bool:
    open_fields = {(check.kind, name) for check in checks if isinstance(check, Leeway) for name in check.fields}
    permissions = [check for check in checks if isinstance(check, MayChange)]

    def fixed(facts: list[Fact]) -> Counter[Hashable]:
        return Counter(
            (fact.kind, *(value for name, value in fact.fields.items() if (fact.kind, name) not in open_fields))
            for fact in facts
            if not any(permission.permits(fact) for permission in permissions)
        )

    return fixed(diff.removed) == fixed(right.removed) and fixed(diff.added) == fixed(right.added)
