"""Builds goals on collections of plain records. Task files and task families both use these."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from toolgym.errors import AlreadyHolds, ToolgymError, suggestion
from toolgym.grading.facts import Fact, Where
from toolgym.grading.goals import Baseline, Changes, Creates, FromOld, MayChange, Removes
from toolgym.grading.records import FIELDS, ID, VALUE, data_of, plain_data
from toolgym.grading.values import brief, same

Values = Mapping[str, Any]  # by field: the wanted value, a `Where`, or in `to` a `FromOld`


def creates(collection: str, fields: Values | None = None, *, id: object = None) -> Creates:
    """Asks for one new record that has these values. Its other fields may hold anything."""
    wanted = _tests(fields)
    label = f"a new entry in {collection}" if id is None else f"a new entry {str(id)!r} in {collection}"
    if wanted:
        label += " with " + ", ".join(f"{field} {where.description}" for field, where in wanted.items())

    def new_record(baseline: Baseline) -> list[Fact]:
        records_in(collection, baseline)
        return [Fact(collection, _tests(None, id) | wanted, label, "")]

    return Creates(new_record)


def changes(collection: str, id: object = None, *, where: Values | None = None, to: Values) -> Changes:
    """Asks that every record that fits `id` and `where` gets the values in `to`, and keeps its others."""
    wanted = _tests(to)

    def same_other_fields(old: frozenset[str]) -> Where:
        return Where("as they were", lambda names: names.difference(wanted) == old.difference(wanted))

    return Changes(_Fitting(collection, _tests(where, id), wanted), wanted | {FIELDS: FromOld(same_other_fields)})


def removes(collection: str, id: object = None, *, where: Values | None = None) -> Removes:
    """Asks that every record that fits `id` and `where` goes."""
    return Removes(_Fitting(collection, _tests(where, id)))


def may_change(*patterns: str) -> MayChange:
    """Permits any change to these collections, or to records such as `tickets/T-1`, without asking for one."""
    return MayChange(patterns)


def records_in(collection: str, baseline: Baseline) -> Sequence[Fact]:
    """Returns a collection's records, or raises an error that suggests the right name."""
    known = baseline.records or {}
    if collection not in known:
        advice = suggestion(collection, known, f"Choose from: {', '.join(known) or 'none'}")
        raise ToolgymError(f"there is no collection '{collection}'. {advice}")
    return known[collection]


@dataclass(frozen=True)
class _Fitting:
    """Selects records, and refuses a goal that could never fail."""

    collection: str
    tests: Mapping[str, Where]
    wanted: Values | None = None

    def __call__(self, baseline: Baseline) -> list[Fact]:
        records = records_in(self.collection, baseline)
        found = [fact for fact in records if _fits(fact, self.tests)]
        if not found:
            sought = ", ".join(f"{name.strip('()')} {where.description}" for name, where in self.tests.items())
            is_list = ID in self.tests and records and records[0].fields[ID] is None
            advice = "Its records have no keys, so select by `where`" if is_list else "Correct `id` or `where`"
            raise ToolgymError(f"nothing in '{self.collection}' fits this at the start ({sought}). {advice}")
        if self.wanted is not None and all(_fits(fact, self.wanted) for fact in found):
            fields = f"{', '.join(self.wanted)} in '{self.collection}'"
            raise AlreadyHolds(
                f"this holds at the start already, so it checks nothing. Ask for another value of {fields}"
            )
        return found


def _fits(fact: Fact, tests: Values) -> bool:
    return all(_for_old(test, fact.fields[name]).test(fact.fields[name]) for name, test in tests.items())


def _for_old(test: Where | FromOld, old: object) -> Where:
    return test.derive(old) if isinstance(test, FromOld) else test


def _tests(values: Values | None, id: object = None) -> dict[str, Any]:
    by_id = {} if id is None else {ID: str(id)}
    return {name: _test(wanted) for name, wanted in {**by_id, **(values or {})}.items()}


def _test(wanted: Any) -> Where | FromOld:
    if isinstance(wanted, FromOld):
        return FromOld(lambda old: accepting(wanted.derive(deepcopy(data_of(old)))))
    return accepting(wanted)


def accepting(wanted: Any) -> Where:
    """Makes a test of a record's field from a wanted value, or from a test of plain data."""
    if isinstance(wanted, Where):
        return Where(wanted.description, lambda value: wanted.test(data_of(value)))
    try:
        data = plain_data({VALUE: wanted})[VALUE]  # as the state is read, so that dates and models compare equal
    except ToolgymError:
        advice = "Give plain data, a Ref's `id`, or a test inside Where(...)."
        raise ToolgymError(f"A check cannot compare with a {type(wanted).__name__}. {advice}") from None
    return Where(brief(data), lambda value: same(data, data_of(value)))
