"""Shows the help desk to task files as four collections, and drafts checks on them."""

from collections.abc import Iterator, Mapping
from typing import Any

from toolgym.core.document import Document
from toolgym.core.environment import Drafted
from toolgym.envs.browser.facts import SETTINGS, desk_facts
from toolgym.errors import AlreadyHolds
from toolgym.grading.checks import plain
from toolgym.grading.facts import ANYTHING, Fact, Where
from toolgym.grading.goals import Baseline, Changes, Creates, MayChange, Removes, matches_path
from toolgym.grading.grade import Check, Ending
from toolgym.loading.declarations import require_known
from toolgym.loading.expectations import Expectation, Texts, is_test
from toolgym.loading.record_checks import (
    InCollection,
    RecordChange,
    RecordCreation,
    RecordRemoval,
    field_places,
    record_checks,
)
from toolgym.tasks.leeway import Leeway

_KINDS = {"tickets": "ticket", "comments": "comment", "customers": "customer", SETTINGS: SETTINGS}
_COLLECTIONS = {kind: name for name, kind in _KINDS.items()}


def _records(entry: InCollection, place: Document, baseline: Baseline) -> list[Fact]:
    require_known(entry.collection, list(_KINDS), "collection", place.at("in"))
    return [fact for fact in desk_facts(baseline.state) if fact.kind == _KINDS[entry.collection]]


def _tests(place: Document, like: Fact) -> dict[str, Where]:
    return {name: _test(field) for name, field in field_places(place, list(like.fields)).items()}


def _test(place: Document) -> Where:
    """Reads a value or a test. The facts hold text as `plain` leaves it, so the test's words get the same."""
    test = place.parse(Expectation) if isinstance(place.data, dict) else Expectation(equals=place.data)
    parts = {name: [plain(part) or part for part in getattr(test, name)] for name in ("contains", "lacks")}
    return test.in_any_case().model_copy(update=parts).where()


def _leeway(place: Document, kind: str) -> Leeway:
    return Leeway(kind, [name for name, given in (place.data or {}).items() if is_test(given)])


def _selected(entry: RecordRemoval, place: Document, baseline: Baseline) -> list[Fact]:
    records = _records(entry, place, baseline)
    tests = _tests(place.at("where"), records[0])
    found = [fact for fact in records if entry.id in (None, fact.source) and _fits(fact, tests)]
    if not found:
        raise place.error(f"nothing in '{entry.collection}' fits this at the start. Correct `id` or `where`")
    return found


def _fits(fact: Fact, tests: Mapping[str, Where]) -> bool:
    return all(where.test(fact.fields[name]) for name, where in tests.items())


def _creates(place: Document, baseline: Baseline) -> list[Check]:
    entry = place.parse(RecordCreation)
    like = _records(entry, place, baseline)[0]
    if entry.id is not None:
        raise place.at("id").error("the desk chooses a new record's id. Remove it")
    tests = _tests(place.at("with"), like)
    label = f"a new {like.kind}" + "".join(f", with {name} {where.description}" for name, where in tests.items())
    wanted: dict[str, Any] = (
        dict.fromkeys(like.fields, ANYTHING) | tests | ({"id": None} if "id" in like.fields else {})
    )
    opened = {*like.fields.keys() - tests.keys(), *_leeway(place.at("with"), like.kind).fields}
    return [Creates(lambda _: [Fact(like.kind, wanted, label, "")]), Leeway(like.kind, opened)]


def _changes(place: Document, baseline: Baseline) -> list[Check]:
    found = _selected(place.parse(RecordChange), place, baseline)
    to = _tests(place.at("to"), found[0])
    if all(_fits(fact, to) for fact in found):
        raise place.error("this holds at the start already, so it checks nothing. Ask for another value", AlreadyHolds)
    return [Changes(lambda _: found, to), _leeway(place.at("to"), found[0].kind)]


def _removes(place: Document, baseline: Baseline) -> Check:
    found = _selected(place.parse(RecordRemoval), place, baseline)
    ids = {fact.source for fact in found}
    comments = [fact for fact in desk_facts(baseline.state) if fact.fields.get("ticket") in ids]
    return Removes(lambda _: [*found, *comments])


def _may_change(place: Document, _: Baseline) -> Check:
    patterns = place.parse(Texts)
    for index, pattern in enumerate(patterns):
        require_known(pattern.partition("/")[0], list(_KINDS), "collection", place.at(index))
    return MayChange((), lambda fact: matches_path(f"{_COLLECTIONS[fact.kind]}/{fact.source}", patterns))


FILE_CHECKS = record_checks(_creates, _changes, _removes, _may_change)


def draft_checks(ending: Ending) -> Iterator[Drafted]:
    added = {fact.source: fact for fact in ending.diff.added}
    for old in ending.diff.removed:
        selector = {"in": _COLLECTIONS[old.kind]} | ({} if old.kind == SETTINGS else {"id": old.source})
        if new := added.pop(old.source, None):
            to = {name: value for name, value in new.fields.items() if value != old.fields[name]}
            yield {"changes": selector | {"to": to}}
        elif old.kind != "comment":  # those go with their ticket
            yield {"removes": selector}
    for new in added.values():
        values = {name: value for name, value in new.fields.items() if value is not None}
        yield {"creates": {"in": _COLLECTIONS[new.kind], "with": values}}
