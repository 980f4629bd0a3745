"""Goals say which changes a task asks for. Whatever no goal asks for is collateral damage.

There are four, for every app. An app supplies only the functions that select its facts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from toolgym.grading.facts import Diff, Fact, Records, Where


@dataclass(frozen=True)
class Baseline:
    """Holds the state that an episode is graded from, with what others did to it."""

    state: Any
    user: str
    read_records: Callable[[Any], Records | None]

    @cached_property
    def records(self) -> Records | None:
        return self.read_records(self.state)


Selector = Callable[[Baseline], Iterable[Fact]]


@dataclass(frozen=True, slots=True)
class Edit:
    """Describes one requested change. A creation has no `old`, and a removal has no `wanted`."""

    kind: str
    label: str
    old: Fact | None
    wanted: Mapping[str, Any] | None  # a value or a `Where`, for every field

    def mismatches(self, fact: Fact) -> Iterator[str]:
        for name, want in (self.wanted or {}).items():
            value = fact.fields[name]
            if not (want.test(value) if type(want) is Where else want == value):
                yield name

    def is_met_by(self, fact: Fact) -> bool:
        if fact.kind != self.kind:
            return False
        # This repeats `mismatches`, because matching two series calls it for each pair of their instances.
        fields = fact.fields
        for name, want in (self.wanted or {}).items():
            if not (want.test(fields[name]) if type(want) is Where else want == fields[name]):
                return False
        return True

    def worded(self, word: Callable[[Fact], Fact]) -> "Edit":
        """Returns the same edit, with its label and values in the words that `word` gives a fact."""
        old = word(self.old) if self.old else None
        if self.wanted is None:
            return replace(self, label=old.label if old else self.label, old=old)
        new = word(Fact(self.kind, self.wanted, self.label, ""))
        return replace(self, label=(old or new).label, old=old, wanted=new.fields)


@dataclass(frozen=True)
class FromOld:
    """Stands in place of a wanted value, and works it out from the field's old value."""

    derive: Callable[[Any], Any]


class Goal(ABC):
    @abstractmethod
    def edits(self, baseline: Baseline) -> list[Edit]: ...


@dataclass(frozen=True)
class Creates(Goal):
    """Asks for new facts like these. A field may hold a `Where`."""

    facts: Selector

    def edits(self, baseline: Baseline) -> list[Edit]:
        return [Edit(fact.kind, fact.label, None, fact.fields) for fact in self.facts(baseline)]


@dataclass(frozen=True)
class Changes(Goal):
    """Asks that these facts get the values in `to`, and keep their others. If there are none, `or_else` applies."""

    facts: Selector
    to: Mapping[str, Any] | Callable[[Baseline], Mapping[str, Any]]
    or_else: Creates | None = None

    def edits(self, baseline: Baseline) -> list[Edit]:
        to = self.to(baseline) if callable(self.to) else self.to
        edits = [Edit(fact.kind, fact.label, fact, _changed(fact, to)) for fact in self.facts(baseline)]
        return self.or_else.edits(baseline) if self.or_else and not edits else edits


@dataclass(frozen=True)
class Removes(Goal):
    """Asks that these facts go."""

    facts: Selector

    def edits(self, baseline: Baseline) -> list[Edit]:
        return [Edit(fact.kind, fact.label, fact, None) for fact in self.facts(baseline)]


@dataclass(frozen=True)
class MayChange(Goal):
    """Permits changes to the records whose paths match, without asking for them."""

    patterns: Sequence[str]
    also: Callable[[Fact], bool] | None = None  # picks facts that no path can name

    def edits(self, baseline: Baseline) -> list[Edit]:
        return []

    def permits(self, fact: Fact) -> bool:
        return matches_path(fact.source, self.patterns) or (self.also is not None and self.also(fact))


def matches_path(path: str, patterns: Iterable[str]) -> bool:
    """Says whether a pattern matches the path, or a folder that it lies in."""
    return any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern.rstrip('/')}/*") for pattern in patterns)


def requested_edits(checks: Iterable[object], baseline: Baseline) -> list[Edit]:
    """Returns the edits of all the goals, with those to one record made into one.

    A removal wins, sets merge, and otherwise the later value wins.
    """
    by_record: dict[Hashable, Edit] = {}
    edits = (edit for check in checks if isinstance(check, Goal) for edit in check.edits(baseline))
    for index, edit in enumerate(edits):
        key = (edit.kind, edit.old.source) if edit.old else index
        earlier = by_record.setdefault(key, edit)
        if earlier is edit or earlier.wanted is None or edit.old is None:
            continue
        wanted = edit.wanted and {
            name: _both(old, earlier.wanted[name], edit.wanted[name]) for name, old in edit.old.fields.items()
        }
        by_record[key] = replace(edit, wanted=wanted)
    return list(by_record.values())


def _changed(fact: Fact, to: Mapping[str, Any]) -> dict[str, Any]:
    derived = {name: want.derive(fact.fields[name]) for name, want in to.items() if isinstance(want, FromOld)}
    return {**fact.fields, **to, **derived}


def _both(old: Any, first: Any, second: Any) -> Any:
    if all(isinstance(value, frozenset) for value in (old, first, second)):
        return (first & second) | ((first | second) - old)
    return first if second == old else second


def without_permitted(diff: Diff, edits: Sequence[Edit], checks: Iterable[object]) -> Diff:
    """Drops the changes that `MayChange` permits. Those that bear on an edit stay, for it to be judged by."""
    permissions = [check for check in checks if isinstance(check, MayChange)]
    if not permissions:
        return diff
    edited = {edit.old.source for edit in edits if edit.old}

    def counts(fact: Fact) -> bool:
        return fact.source in edited or not any(permission.permits(fact) for permission in permissions)

    wanted = [edit for edit in edits if edit.wanted is not None]
    altered = {(fact.source, fact.label) for fact in diff.removed}  # an old record, changed, is not a new one

    def is_asked_for(fact: Fact) -> bool:
        return (fact.source, fact.label) not in altered and any(edit.is_met_by(fact) for edit in wanted)

    added = [fact for fact in diff.added if counts(fact) or is_asked_for(fact)]
    return Diff(list(filter(counts, diff.removed)), added)
