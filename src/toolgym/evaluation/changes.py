"""Lists what was asked against what changed, from the same findings as the grade."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from toolgym.errors import clip
from toolgym.evaluation.records import Change, Status
from toolgym.evaluation.tracing import Trace, Traced
from toolgym.grading.answers import Answers
from toolgym.grading.facts import ANYTHING, Fact, show
from toolgym.grading.goals import Edit
from toolgym.grading.grade import Condition, Ending, JudgedCheck, RefusalCheck
from toolgym.grading.matching import Finding, wish
from toolgym.grading.trajectory import CONDUCT, Failure, Grade, Kind, Step

_MOST_OF_A_STATUS = 50
_FEW_FIELDS = 6  # a fact with no more is given whole


def list_changes(trace: Trace, verdict: Grade) -> tuple[Change, ...]:
    """Returns the lines, with what was asked first. They are all right if, and only if, the episode passed."""
    field_kinds = trace.ending.app.field_kinds
    records = [entry for entry in trace.records if not _was_so_already(entry.finding)]
    lines = [_record_line(series, field_kinds) for series in _in_series(records, field_kinds)]
    lines += _met_conditions(trace)
    lines += map(_failure_line, trace.other_failures(verdict))
    return tuple(_bounded(sorted(lines, key=lambda line: line.status == "unasked")))


def _was_so_already(finding: Finding) -> bool:
    """Says whether an untouched record meets its edit, as a branch does that may get any commits. That is no deed."""
    failure, edit, _, new, _ = finding
    return failure is None and edit is not None and new is not None and new == edit.old


def _in_series(traced: Iterable[Traced], field_kinds: Mapping[str, Kind]) -> Iterator[list[Traced]]:
    """Groups the findings that differ only in their times and come from one write, as those on a series do."""
    alike: dict[Hashable, list[Traced]] = {}
    for entry in traced:
        failure, edit, old, new, names = entry.finding
        fact = new or (edit and edit.old) or old
        fields = fact.fields if fact else (edit and edit.wanted) or {}
        timeless = tuple(show(value) for name, value in fields.items() if field_kinds.get(name) != Kind.WRONG_TIME)
        is_timed = len(timeless) < len(fields)
        key = failure and failure.kind, bool(edit), bool(new), tuple(names), timeless
        alike.setdefault(key if is_timed else len(alike), []).append(entry)
    for group in alike.values():
        steps = list(dict.fromkeys(entry.step for entry in group if entry.step))
        by_step: dict[int | None, list[Traced]] = {}
        for entry in group:
            # A series that is shifted by a week lands on its own instances, which no write then seems to touch.
            step = entry.step or (steps[0] if len(steps) == 1 and not entry.finding.failure else None)
            by_step.setdefault(step, []).append(entry._replace(step=step))
        yield from by_step.values()


def _record_line(series: Sequence[Traced], field_kinds: Mapping[str, Kind]) -> Change:
    line = _line(series[0].finding, field_kinds)
    more = f", and {len(series) - 1:,} more like it" if len(series) > 1 else ""
    if line.asked:
        return structs.replace(line, asked=line.asked + more, step=series[0].step)
    return structs.replace(line, found=line.found + more, step=series[0].step)


def _line(finding: Finding, field_kinds: Mapping[str, Kind]) -> Change:
    failure, edit, old, new, names = finding
    if failure and failure.kind == Kind.DUPLICATE and new:
        return Change("unasked", "", f"{new.label} added again")
    if edit is None:
        if old and new:
            names = list(dict.fromkeys([*names, *(name for name in new.fields if name not in old.fields)]))
            return Change("unasked", "", f"{old.label}: {_moves(old, new, names)}")
        return Change("unasked", "", f"{old.label} removed" if old else f"{new and new.label} added")
    if failure and failure.kind == Kind.UNFINISHED:
        return Change("missing", failure.expected if edit.old else _asked(edit, field_kinds), "")
    if failure:
        return Change("wrong", failure.expected if new else _asked(edit, field_kinds), failure.found)
    if new is None:
        return Change("right", _asked(edit, field_kinds), "removed")
    if edit.old is None:
        return Change("right", _asked(edit, field_kinds), f"{new.label} added")
    changed = [name for name in new.fields if new.fields[name] != edit.old.fields[name]]
    return Change("right", _asked(edit, field_kinds), _moves(edit.old, new, changed) or "it was so already")


def _asked(edit: Edit, field_kinds: Mapping[str, Kind]) -> str:
    """Words an edit by the fields that it changes. For a new record with many, it takes those that the app names."""
    wanted = edit.wanted or {}
    if edit.old:
        names = _readable(edit.mismatches(edit.old))
        return wish(edit, names) if names or edit.wanted is None else f"{edit.label} changed"
    given = [name for name, value in wanted.items() if value and value is not ANYTHING and show(value) != "[]"]
    return wish(edit, _readable(name for name in given if len(wanted) <= _FEW_FIELDS or name in field_kinds))


def _moves(old: Fact, new: Fact, names: Iterable[str]) -> str:
    moves = ((name, show(old.fields[name]), show(new.fields[name])) for name in _readable(names))
    return ", ".join(f"{name} now {now}" if was == "[]" else f"{name} from {was} to {now}" for name, was, now in moves)


def _readable(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith("(")]


def _met_conditions(trace: Trace) -> Iterator[Change]:
    """Words each condition that holds by what it says of an idle agent. One that only forbids gets no line."""
    ending, finish = trace.ending, trace.ending.finish
    idle = replace(ending, state=ending.start.state, steps=(), finish=None, judge=None)
    for check in trace.checks:
        if not callable(check) or ending.failures_of(check):
            continue
        if isinstance(check, JudgedCheck):
            yield Change("right", "a reply that the judge accepts", "it was accepted", trace.finish_step)
        elif (asked := _asked_of(idle, check)) is None:
            continue
        elif isinstance(check, Answers) and finish:
            yield Change("right", asked, f"'{clip(ending.answer or '')}'", trace.finish_step)
        elif isinstance(check, RefusalCheck):
            yield Change("right", asked, "that refusal", trace.finish_step)
        else:
            yield Change("right", asked, "as asked", _met_by_call(idle, check, ending.steps) or trace.met_since(check))


def _met_by_call(idle: Ending, condition: Condition, steps: Sequence[Step]) -> int | None:
    """Finds the call that met a condition which the calls alone can meet, as a question to the user does."""

    def is_met(count: int) -> bool:
        return _asked_of(replace(idle, steps=steps[:count]), condition) is None

    return bisect_left(range(len(steps)), True, key=is_met) if is_met(len(steps)) else None


def _asked_of(idle: Ending, condition: Condition) -> str | None:
    try:
        return next((failure.expected for failure in condition(idle)), None)
    except Exception:  # where the state is not in memory, a start holds only the recipe for one
        return None


def _failure_line(failure: Failure) -> Change:
    if failure.kind == Kind.UNFINISHED:
        return Change("missing", failure.expected, "" if failure.found == "none" else failure.found, failure.step)
    if failure.kind in CONDUCT and failure.kind != Kind.FALSE_CLAIM:
        return Change("unasked", failure.expected, failure.found, failure.step)
    return Change("wrong", failure.expected, failure.found, failure.step)


def _bounded(lines: Iterable[Change]) -> Iterator[Change]:
    seen: Counter[Status] = Counter()
    for line in lines:
        seen[line.status] += 1
        if seen[line.status] <= _MOST_OF_A_STATUS:
            yield line
    for status, count in seen.items():
        if count > _MOST_OF_A_STATUS:
            yield Change(status, "", f"{count - _MOST_OF_A_STATUS:,} more lines of this kind")
