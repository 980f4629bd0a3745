"""Matches what changed with the edits that were asked for, and explains each difference as a failure."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from toolgym.grading.facts import Diff, Fact, show, without
from toolgym.grading.goals import Edit
from toolgym.grading.trajectory import Failure, Kind

_MOST_OF_A_KIND = 5  # one wrong series is hundreds of wrong facts
_FEW_FACTS = 16  # so few are quicker to try than to index


class Finding(NamedTuple):
    """Holds one thing that matching found, with the facts that it concerns."""

    failure: Failure | None  # None where an edit is met
    edit: Edit | None = None  # None where nothing was asked
    old: Fact | None = None  # a fact that went
    new: Fact | None = None  # a fact that came
    fields: Sequence[str] = ()  # those of `new` that are wrong; none if all of it is unasked


class _Match(NamedTuple):
    pairs: list[tuple[Edit, Fact]]
    unmet: list[Edit]
    spare: list[Fact]  # added or untouched, and wanted by no edit
    untouched: list[Fact]  # should have been changed or removed
    lost: list[Fact]  # should have stayed


def _match(diff: Diff, edits: Sequence[Edit]) -> _Match:
    doomed = [edit.old for edit in edits if edit.old]
    untouched = without(doomed, diff.removed)
    lost = without(diff.removed, doomed)
    # An untouched fact can meet another edit, as when a weekly series is shifted by a week.
    spare = [*diff.added, *untouched]
    pairs, unmet = _pair_off([edit for edit in edits if edit.wanted is not None], spare)
    unmet += [edit for edit in edits if edit.wanted is None and edit.old in spare]
    return _Match(pairs, unmet, spare, untouched, lost)


def _pair_off(edits: Sequence[Edit], spare: list[Fact]) -> tuple[list[tuple[Edit, Fact]], list[Edit]]:
    """Gives as many edits as possible a fact each, out of `spare`. Returns those pairs, and the other edits."""
    index, free = _Index(list(spare)), dict(enumerate(spare))
    pairs, unmet = [], []
    for edit in edits:
        places = (place for place in index.places_for(edit) if place in free and edit.is_met_by(free[place]))
        if (place := next(places, None)) is None:
            unmet.append(edit)
        else:
            pairs.append((edit, free.pop(place)))
    spare[:] = free.values()
    return pairs, [edit for edit in unmet if not (spare and index.places_for(edit) and _make_room(edit, pairs, spare))]


class _Index:
    """Finds facts by the texts that an edit wants, so that thousands of edits need not each try every fact."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._by_fields: dict[tuple[str, ...], dict[tuple[str | None, ...], list[int]]] = {}

    def places_for(self, edit: Edit) -> Sequence[int]:
        """Returns, in order, the places of at least those facts that meet the edit."""
        if len(self._facts) <= _FEW_FACTS:
            return range(len(self._facts))
        texts = {name: want for name, want in (edit.wanted or {}).items() if isinstance(want, str)}
        if (names := tuple(texts)) not in self._by_fields:
            places = self._by_fields[names] = dict[tuple[str | None, ...], list[int]]()
            for place, fact in enumerate(self._facts):
                key = tuple(value if isinstance(value := fact.fields.get(name), str) else None for name in names)
                places.setdefault(key, []).append(place)
        return self._by_fields[names].get(tuple(texts.values()), ())


def _make_room(edit: Edit, pairs: list[tuple[Edit, Fact]], spare: list[Fact]) -> bool:
    """Searches for a chain of swaps that frees a fact for this edit, since a looser edit may hold its only one."""
    seekers: list[tuple[Edit, tuple[int, ...]]] = [(edit, ())]
    asked = set()
    for seeker, chain in seekers:
        if chain and (fact := _take(spare, seeker.is_met_by)):
            for index in reversed(chain):
                pairs[index], fact = (pairs[index][0], fact), pairs[index][1]
            pairs.append((edit, fact))
            return True
        for index, (holder, held) in enumerate(pairs):
            if index not in asked and seeker.is_met_by(held):
                asked.add(index)
                seekers.append((holder, (*chain, index)))
    return False


def progress(diff: Diff, edits: Sequence[Edit]) -> float:
    """Returns the share that is met, of the edits that doing nothing leaves unmet."""
    at_start = len(_match(Diff([], []), edits).unmet)
    return max(0, 1 - len(_match(diff, edits).unmet) / at_start) if at_start else 0


def compare(diff: Diff, edits: Sequence[Edit], field_kinds: Mapping[str, Kind]) -> list[Failure]:
    return _condense([found.failure for found in _faults(_match(diff, edits), edits, field_kinds) if found.failure])


def findings(diff: Diff, edits: Sequence[Edit], field_kinds: Mapping[str, Kind]) -> list[Finding]:
    """Returns the edits that are met, and then each failure that `compare` gives, before it condenses them."""
    match = _match(diff, edits)
    unmet = set(map(id, match.unmet))
    met = [Finding(None, edit, new=fact) for edit, fact in match.pairs]
    met += [Finding(None, edit, edit.old) for edit in edits if edit.wanted is None and id(edit) not in unmet]
    return met + _faults(match, edits, field_kinds)


def _faults(match: _Match, edits: Sequence[Edit], field_kinds: Mapping[str, Kind]) -> list[Finding]:
    _, unmet, spare, untouched, lost = match
    if not (unmet or spare or lost):
        return []

    strays = without(spare, untouched)
    untouched = without(spare, strays)
    faults = []
    for edit in unmet:
        if edit.old and _take(untouched, edit.old.__eq__):
            faults.append(_left_alone(edit, lost))
        else:
            faults += _missed(edit, strays, lost, field_kinds)
    for fact in untouched:
        failure = Failure(Kind.UNFINISHED, f"{fact.label} changed", "it as it was")
        faults.append(Finding(failure, Edit(fact.kind, fact.label, fact, None)))
    return [*faults, *_unrequested(lost, strays, edits)]


def _left_alone(edit: Edit, lost: list[Fact]) -> Finding:
    assert edit.old is not None
    asked = wish(edit, edit.mismatches(edit.old))
    if other := next((fact for fact in lost if fact.kind == edit.kind), None):
        failure = Failure(Kind.WRONG_ENTITY, asked, f"it as it was, and {other.label} changed instead")
        return Finding(failure, edit, other)
    return Finding(Failure(Kind.UNFINISHED, asked, "it as it was"), edit)


def _missed(edit: Edit, strays: list[Fact], lost: list[Fact], field_kinds: Mapping[str, Kind]) -> list[Finding]:
    """Explains an unmet edit by the stray fact that comes nearest to it."""
    source = edit.old.source if edit.old else None
    altered = set() if edit.old else {fact.source for fact in lost}  # an edited record is no attempt at a new one
    candidates = [fact for fact in strays if fact.kind == edit.kind and fact.source not in altered]
    if edit.wanted is None:
        return []
    if not candidates:
        kind = Kind.COLLATERAL_DAMAGE if edit.old else Kind.UNFINISHED
        return [Finding(Failure(kind, edit.label, "it removed" if edit.old else "nothing like it"), edit, edit.old)]
    nearest = next((fact for fact in candidates if fact.source == source), None) or min(
        candidates[:50], key=lambda fact: len(list(edit.mismatches(fact)))
    )
    strays.remove(nearest)
    by_kind: dict[Kind, list[str]] = {}
    for name in edit.mismatches(nearest):
        unasked = edit.old is not None and nearest.source == source and edit.old.fields[name] == edit.wanted[name]
        kind = Kind.COLLATERAL_DAMAGE if unasked else field_kinds.get(name, Kind.WRONG_VALUE)
        by_kind.setdefault(kind, []).append(name)
    return [
        Finding(Failure(kind, wish(edit, names), listing(nearest.fields, names)), edit, None, nearest, names)
        for kind, names in by_kind.items()
    ]


def _unrequested(lost: list[Fact], strays: list[Fact], edits: Sequence[Edit]) -> Iterator[Finding]:
    successors = {fact.source: fact for fact in strays}
    for old in lost:
        new = successors.pop(old.source, None)
        if new is None or new.kind != old.kind:
            yield Finding(Failure(Kind.COLLATERAL_DAMAGE, f"{old.label} left alone", "it removed"), old=old)
            continue
        strays.remove(new)
        names = [name for name, value in old.fields.items() if new.fields[name] != value]
        kept = f"{old.label} left with {listing(old.fields, names)}"
        yield Finding(Failure(Kind.COLLATERAL_DAMAGE, kept, listing(new.fields, names)), None, old, new, names)
    for fact in strays:
        if edit := next((edit for edit in edits if edit.wanted is not None and edit.is_met_by(fact)), None):
            yield Finding(Failure(Kind.DUPLICATE, f"one {fact.label}", "more than one"), edit, new=fact)
        else:
            yield Finding(Failure(Kind.COLLATERAL_DAMAGE, "nothing else added", fact.label), new=fact)


def _condense(failures: list[Failure]) -> list[Failure]:
    seen: Counter[Kind] = Counter()
    kept = []
    for failure in failures:
        seen[failure.kind] += 1
        if seen[failure.kind] <= _MOST_OF_A_KIND:
            kept.append(failure)
    more = {kind: count - _MOST_OF_A_KIND for kind, count in seen.items() if count > _MOST_OF_A_KIND}
    return kept + [Failure(kind, f"{count} more of the same kind", "the same fault") for kind, count in more.items()]


def wish(edit: Edit, names: Iterable[str]) -> str:
    if edit.wanted is None:
        return f"{edit.label} removed"
    unsaid = [name for name in names if show(edit.wanted[name]) not in edit.label]
    return f"{edit.label} with {listing(edit.wanted, unsaid)}" if unsaid else edit.label


def listing(fields: Mapping[str, Any], names: Iterable[str]) -> str:
    return ", ".join(f"{name} {show(fields[name])}" for name in names)


def _take(facts: list[Fact], test: Callable[[Fact], bool]) -> Fact | None:
    for index, fact in enumerate(facts):
        if test(fact):
            return facts.pop(index)
    return None
