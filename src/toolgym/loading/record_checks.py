"""Reads `creates`, `changes`, `removes` and `mayChange`, for any state that is seen as collections of records."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from toolgym.core.app import CheckParser
from toolgym.core.document import Document, Section
from toolgym.grading import record_goals
from toolgym.grading.facts import Fact, Where
from toolgym.grading.goals import Baseline, FromOld, Goal
from toolgym.grading.grade import Check
from toolgym.grading.records import VALUE, data_of
from toolgym.grading.values import same
from toolgym.loading.declarations import Declared, require_known, shaped
from toolgym.loading.expectations import (
    FIRST_TESTS,
    Expectation,
    ListChange,
    Texts,
    is_list_change,
    is_test,
    require_no_keys,
)

_Fields = Annotated[Any, shaped(dict[str, Expectation | ListChange | Any] | Any)]


class InCollection(Section):
    collection: str = Field(alias="in", description="The collection's name.")
    id: str | None = Field(default=None, description="The record's key.")


class RecordCreation(InCollection):
    given: _Fields = Field(default=None, alias="with", description="A value or a test, for each field that matters.")


class RecordRemoval(InCollection):
    where: _Fields = Field(
        default=None, description="A value or a test for some fields. It picks all records that fit."
    )


class RecordChange(RecordRemoval):
    to: _Fields = Field(description="A value or a test, for each field that must change.")


def record_checks(
    creates: CheckParser, changes: CheckParser, removes: CheckParser, may_change: CheckParser
) -> dict[str, CheckParser]:
    """Declares the four checks, so that an app with facts of its own gives them the same keys."""
    return {
        "creates": Declared(creates, RecordCreation, "Asks for one new record. Its other fields may hold anything."),
        "changes": Declared(changes, RecordChange, "Asks that records get new values, and keep their others."),
        "removes": Declared(removes, RecordRemoval, "Asks for records to go."),
        "mayChange": Declared(may_change, Texts, "Permits changes to a `collection`, or to `collection/record`."),
    }


def field_places(place: Document, known: Sequence[str]) -> dict[str, Document]:
    """Returns where each field stands under `with`, `where` or `to`, in a collection whose fields are fixed."""
    places = {name: place.at(name) for name in ({} if place.data is None else place.parse(dict[str, Any]))}
    for name, field in places.items():
        require_known(name, known, "field", field)
    return places


def on_plain_records(*, is_shared: bool) -> dict[str, CheckParser]:
    """Returns the checks for a state of plain data. Where that `is_shared`, only an episode can see the records."""

    def tried(goal: Goal, place: Document, baseline: Baseline) -> Goal:
        """Holds a goal against the start, so that a mistake in it is reported at its line."""
        if not is_shared:
            with place.blamed():
                goal.edits(baseline)
        return goal

    def creates(place: Document, baseline: Baseline) -> Check:
        entry = place.parse(RecordCreation)
        goal = record_goals.creates(entry.collection, _tests(place, "with", baseline), id=entry.id)
        return tried(goal, place, baseline)

    def changes(place: Document, baseline: Baseline) -> Check:
        entry = place.parse(RecordChange)
        to: record_goals.Values = _tests(place, "to", baseline) or {VALUE: None}
        goal = record_goals.changes(entry.collection, entry.id, where=_tests(place, "where", baseline), to=to)
        return tried(goal, place, baseline)

    def removes(place: Document, baseline: Baseline) -> Check:
        entry = place.parse(RecordRemoval)
        goal = record_goals.removes(entry.collection, entry.id, where=_tests(place, "where", baseline))
        return tried(goal, place, baseline)

    return record_checks(creates, changes, removes, lambda place, _: record_goals.may_change(*place.parse(Texts)))


def _tests(goal: Document, key: str, baseline: Baseline) -> dict[str, Where | FromOld]:
    """Reads a test for each field. A bare value or test is about a record that has no fields."""
    with goal.at("in").blamed():
        records = record_goals.records_in(str(goal.at("in").data), baseline)
    place = goal.at(key)
    if place.data is None:
        return {}
    is_bare = not isinstance(place.data, dict) or place.data.keys() <= FIRST_TESTS
    if records and all(VALUE in record.fields for record in records):
        is_bare = is_bare or is_test(place.data) or is_list_change(place.data)
    places = {VALUE: place} if is_bare else {field: place.at(field) for field in place.data}
    return {field: _test(wanted, field, records, may_edit=key == "to") for field, wanted in places.items()}


def _test(place: Document, field: str, records: Sequence[Fact], *, may_edit: bool) -> Where | FromOld:
    held = [data_of(record.fields[field]) for record in records]
    as_value = Expectation(equals=place.data)
    if held and all(isinstance(value, str) for value in held):
        # Keys where every record holds text are a misspelt test, which no text would ever equal.
        require_no_keys(place.at("equals") if isinstance(place.data, dict) else place)
        return (place.parse(Expectation) if isinstance(place.data, dict) else as_value).where()
    if isinstance(place.data, dict) and place.data.keys() <= FIRST_TESTS:
        return place.parse(Expectation).where()
    if any(isinstance(value, dict) for value in held):  # the keys may be the value's own
        return as_value.where()
    if may_edit and is_list_change(place.data) and any(isinstance(value, list) for value in held):
        return place.parse(ListChange).wanted()
    if not is_test(place.data):
        return as_value.where()
    test = place.parse(Expectation).where()
    return Where(
        test.description, lambda found: same(place.data, found) if isinstance(found, dict) else test.test(found)
    )
