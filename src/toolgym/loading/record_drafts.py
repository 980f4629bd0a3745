"""Writes what changed in collections of plain records as a task file's checks."""

import re
from collections.abc import Iterator
from typing import Any

from toolgym.core.environment import Drafted
from toolgym.grading.facts import Fact
from toolgym.grading.grade import Ending
from toolgym.grading.records import ID, data_of

_GENERATED = re.compile(r"[0-9a-f]{26}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\S*")


def draft_records(ending: Ending) -> Iterator[Drafted]:
    sent = " ".join(step.arguments for step in ending.own_steps)
    added = {(fact.kind, _key(fact)): fact for fact in ending.diff.added if _key(fact) is not None}
    paired = []
    for old in ending.diff.removed:
        selector = _selector(old)
        if (new := added.get((old.kind, _key(old)))) is None:
            yield {"removes": selector}
            continue
        paired.append(new)
        was, now = _values(old), _values(new)
        to = {name: _wanted(now.get(name), sent) for name in was | now if was.get(name) != now.get(name)}
        yield {"changes": selector | {"to": to}} if to else f"Say how {old.label} may change."
    for new in (fact for fact in ending.diff.added if fact not in paired):
        if ID not in new.fields:
            yield {"mayChange": new.source}
            continue
        key = new.fields[ID]
        chosen = {"id": key} if key is not None and str(key) in sent else {}  # any other was the tool's to choose
        values = {name: _wanted(value, sent) for name, value in _values(new).items()}
        yield {"creates": {"in": new.kind, **chosen, "with": values}}


def _key(fact: Fact) -> object:
    """Returns what tells that two facts are one record. An item of a list has that only if it has an `id`."""
    if fact.source == fact.kind:
        return fact.kind
    return fact.fields.get(ID) or fact.fields.get("id")


def _selector(fact: Fact) -> dict[str, Any]:
    if fact.fields[ID] is not None:
        return {"in": fact.kind, "id": fact.fields[ID]}
    if fact.source == fact.kind:
        return {"in": fact.kind}
    values = _values(fact)
    names = ["id"] if _key(fact) is not None else values
    return {"in": fact.kind, "where": {name: _as_written(values[name]) for name in names}}


def _values(fact: Fact) -> dict[str, Any]:
    return {name: data_of(value) for name, value in fact.fields.items() if not name.startswith("(")}


def _wanted(value: Any, sent: str) -> Any:
    """Leaves open an id or a time stamp that a tool made up, since another route would get another."""
    is_generated = isinstance(value, str) and _GENERATED.fullmatch(value) and value not in sent
    return {} if is_generated else _as_written(value)


def _as_written(value: Any) -> Any:
    return {"equals": value} if isinstance(value, dict) else value
