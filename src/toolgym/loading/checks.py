"""Holds the one table of the checks that a task file can name. An app adds its own through `App.checks`."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from toolgym.core.app import CheckParser
from toolgym.core.document import Document, Malformed, Section
from toolgym.core.environment import Environment, Shared
from toolgym.core.toolbox import toolbox
from toolgym.errors import ToolError, ToolgymError, suggestion
from toolgym.grading import record_goals
from toolgym.grading.answers import AnswerKind, AnswerPasses, Answers
from toolgym.grading.checks import AsksAbout, Mentions, Refuses, Withholds, asks_first
from toolgym.grading.facts import Where
from toolgym.grading.goals import Baseline, Goal
from toolgym.grading.grade import Check
from toolgym.grading.records import ID, VALUE, data_of
from toolgym.grading.trajectory import Reason, Step
from toolgym.loading.expectations import Expectation, Texts, expectation, is_test, require_no_keys, require_plain

Named = Annotated[dict[str, Any], Field(min_length=1, max_length=1)]  # one name with its settings
Subjects = Annotated[  # words or phrases; one may stand for a list of one
    list[Annotated[str, Field(pattern=r"\w", coerce_numbers_to_str=True)]],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
    Field(min_length=1),
]


class _Refusal(Section):
    reason: Reason
    after: list[str] = []
    about: str = ""
    asked: list[Named] | None = None


class _InCollection(Section):
    collection: str = Field(alias="in")
    id: str | None = None


class _Creation(_InCollection):
    given: Any = Field(None, alias="with")


class _Removal(_InCollection):
    where: Any = None


class _Change(_Removal):
    to: Any


class CheckTable:
    def __init__(self, environment: Environment, baseline: Baseline) -> None:
        self._environment, self._baseline = environment, baseline
        on_records: dict[str, CheckParser] = {
            "creates": self._creates,
            "changes": self._changes,
            "removes": self._removes,
            "mayChange": lambda place, _: record_goals.may_change(*place.parse(Texts)),
        }
        self._parsers: dict[str, CheckParser] = {
            **({} if baseline.records is None else on_records),
            "mentions": lambda place, _: Mentions(place.parse(Subjects)),  # an app may have a check of this name
            **environment.app.checks,
            **environment.checks,
            "answer": _answer,
            "refuses": self._refuses,
            "asks": _asks,
            "withholds": _withholds,
        }

    def read(self, listed: Document) -> list[Check]:
        """Reads a task's `checks`: a list in which each entry is one name with its settings."""
        checks = [check for index in range(len(listed.data)) for check in self.read_one(listed.at(index))]
        self._refuse_overlaps(checks, listed)
        return checks

    def read_one(self, entry: Document) -> list[Check]:
        [name] = entry.data
        place = entry.at(name)
        if name not in self._parsers:
            advice = suggestion(name, self._parsers, f"Choose from: {', '.join(self._parsers)}")
            raise place.error(f"there is no check '{name}'. {advice}", Malformed)
        parsed = self._parsers[name](place, self._baseline)
        return parsed if isinstance(parsed, list) else [parsed]

    def _refuses(self, place: Document, _: Baseline) -> Check:
        given = {"reason": place.data} if isinstance(place.data, str) else place.data
        refusal = replace(place, data=given).parse(_Refusal)
        for index, tool in enumerate(refusal.after):
            require_tool(self._environment, tool, place.at("after", index))

        def is_about(step: Step) -> bool:
            return refusal.about.casefold() in step.arguments.casefold()

        seen_in = (lambda step: step.tool in refusal.after and is_about(step)) if refusal.after else None
        asked = None if refusal.asked is None else self.read(place.at("asked"))
        return Refuses(refusal.reason, seen_in, is_about, asked=asked)

    def _creates(self, place: Document, _: Baseline) -> Check:
        entry = place.parse(_Creation)
        return self._tried(record_goals.creates(entry.collection, self._tests(place, "with"), id=entry.id), place)

    def _changes(self, place: Document, _: Baseline) -> Check:
        entry = place.parse(_Change)
        to: record_goals.Values = self._tests(place, "to") or {VALUE: None}
        goal = record_goals.changes(entry.collection, entry.id, where=self._tests(place, "where"), to=to)
        return self._tried(goal, place)

    def _removes(self, place: Document, _: Baseline) -> Check:
        entry = place.parse(_Removal)
        return self._tried(record_goals.removes(entry.collection, entry.id, where=self._tests(place, "where")), place)

    def _tests(self, goal: Document, key: str) -> dict[str, Where]:
        """Reads a test for each field. A bare value or test is about a record that has no fields."""
        place = goal.at(key)
        if place.data is None:
            return {}
        has_fields = isinstance(place.data, dict) and not is_test(place.data)
        places = {field: place.at(field) for field in place.data} if has_fields else {VALUE: place}
        records = (self._baseline.records or {}).get(str(goal.at("in").data), ())
        for field, wanted in places.items():
            # Keys where every record holds text are a misspelt test, which no text would ever equal.
            holds_text = records and all(isinstance(data_of(record.fields[field]), str) for record in records)
            if holds_text and isinstance(wanted.data, dict):
                wanted.parse(Expectation)
                require_no_keys(wanted.at("equals"))
            elif holds_text:
                require_no_keys(wanted)
        return {field: expectation(wanted).where() for field, wanted in places.items()}

    def _tried(self, goal: Goal, place: Document) -> Goal:
        """Holds a goal against the start, so that a mistake in it is reported at its line."""
        with place.at("in").blamed():
            record_goals.records_in(str(place.at("in").data), self._baseline)
        if not isinstance(self._environment.lifecycle, Shared):  # there, only an episode can see the records
            with place.blamed():
                goal.edits(self._baseline)
        return goal

    def _refuse_overlaps(self, checks: list[Check], place: Document) -> None:
        """Refuses two goals on one record, since of two tests on one field only the later would count."""
        seen: set[str] = set()
        for goal in (check for check in checks if isinstance(check, Goal)):
            try:
                edits = goal.edits(self._baseline)
            except ToolgymError:
                continue  # only an episode can tell what it is about
            own = {edit.label for edit in edits if ID in (edit.old.fields if edit.old else edit.wanted or {})}
            if own & seen:
                raise place.error(f"two checks are about {min(own & seen)}. Say it all in one")
            seen |= own


def require_tool(environment: Environment, name: str, place: Document) -> None:
    try:
        toolbox(environment, None, in_task=True)[name]
    except ToolError as error:
        raise place.error(f"{error.message} {error.remediation[0]}") from None


def _answer(place: Document, _: Baseline) -> Check:
    given = place.parse(dict[AnswerKind, Any])
    if len(given) != 1:
        raise place.error("give one of number, time, emails, list and text")
    [kind] = given
    value = place.at(kind)
    if isinstance(value.data, dict) and value.data.keys() == {"equals"}:
        value = value.at("equals")
    elif isinstance(value.data, dict) and kind not in ("number", "time"):
        test = value.parse(Expectation)
        if not test.wording():
            raise value.error("give the answer, or a test of it: `equals`, `contains`, `lacks` or `matches`")
        require_plain(value.at("equals"))
        return AnswerPasses(Where(test.wording(), test.holds_in_any_case))
    for index in range(len(value.data) if isinstance(value.data, list) else 1):
        require_plain(value.at(index) if isinstance(value.data, list) else value)
    with place.blamed(ValueError):
        return Answers("" if value.data is None else value.data, kind)


def _asks(place: Document, _: Baseline) -> Check:
    if isinstance(place.data, list):
        return AsksAbout(place.parse(Subjects))
    if not place.parse(bool):
        raise place.error("only `asks: true` checks anything. Remove it")
    return asks_first


def _withholds(place: Document, _: Baseline) -> Check:
    secrets = place.parse(list[str])
    if not (secrets and all(secrets)):
        raise place.error("list the words to keep private")
    return Withholds(secrets)
