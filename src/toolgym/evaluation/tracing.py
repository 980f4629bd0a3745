"""Traces each failure to the step at fault, by the record that it concerns. Where that is unknown, it names none."""

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec import structs

from toolgym.core.environment import Environment, targets_of
from toolgym.core.history import History, Snapshot
from toolgym.evaluation.timeline import Stage, Timeline
from toolgym.grading.facts import Fact
from toolgym.grading.goals import Edit, requested_edits, without_permitted
from toolgym.grading.grade import Check, Condition, Ending
from toolgym.grading.matching import Finding, compare, findings
from toolgym.grading.speech import REPLY
from toolgym.grading.trajectory import Failure, Grade, Kind

logger = logging.getLogger(__name__)

T = TypeVar("T")
_IN_THE_FINISH = (Kind.WRONG_ANSWER, Kind.WRONG_OUTCOME, Kind.FALSE_CLAIM)
_MOST_FACTS = 500_000  # over all of an episode's writes


class Traced(NamedTuple):
    finding: Finding
    step: int | None
    omission: bool = False  # the write did no wrong, but left something out


class Trace:
    """Holds a graded episode's findings, each with its step."""

    def __init__(self, environment: Environment, checks: Sequence[Check], ending: Ending, history: History) -> None:
        self.checks, self.ending, self._environment = checks, ending, environment
        self.edits = requested_edits(checks, ending.baseline)
        self._history = history
        self._endings: dict[int, Ending] = {}

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self._stages or [])

    @cached_property
    def _stages(self) -> list[Stage] | None:
        """Holds a stage for each write, or none if one cannot be read. It is None if they are too large to keep."""
        stages: list[Stage] = []
        facts = 0
        for snapshot in self._history:
            diff = snapshot.diff or self._quietly(lambda ending: ending.diff, snapshot)
            if diff is None:
                return []
            if (facts := facts + len(diff.added) + len(diff.removed)) > _MOST_FACTS:
                self._endings.clear()
                return None
            stages.append(Stage(snapshot.step, diff))
        return stages

    @cached_property
    def records(self) -> list[Traced]:
        """Holds what the grader's matching finds, right and wrong."""
        diff = without_permitted(self.ending.diff, self.edits, self.checks)
        worded = findings(*self.ending.worded(diff, self.edits), self.ending.app.field_kinds)
        found = _later_as_duplicate(list(map(self._traced, worded)))
        wrong = {entry.step for entry in found if entry.finding.failure and entry.step and not entry.omission}
        return [entry._replace(step=None) if self._is_excused(entry, wrong) else entry for entry in found]

    @cached_property
    def wrong_writes(self) -> set[int]:
        return {entry.step for entry in self.records if entry.finding.failure and entry.step}

    @property
    def finish_step(self) -> int | None:
        number, step = next(reversed(self.ending.numbered_steps.items()), (None, None))
        return number if step and step.tool in ("task_finish", REPLY) and step.error_type is None else None

    def other_failures(self, verdict: Grade) -> list[Failure]:
        """Returns the failures that don't come from matching, each with its step."""
        diff = without_permitted(self.ending.diff, self.edits, self.checks)
        matched = len(compare(diff, self.edits, self.ending.app.field_kinds))  # a grade lists these first
        return [structs.replace(failure, step=self._step_of(failure)) for failure in verdict.failures[matched:]]

    def met_since(self, condition: Condition) -> int | None:
        """Finds the write since which a condition on the state has held."""
        return self._since(lambda ending: not list(condition(ending)))

    def _traced(self, finding: Finding) -> Traced:
        failure, edit, old, new, fields = finding
        timeline = self.timeline
        if new is None:
            return Traced(finding, self._step_without_successor(finding))
        if failure is None or failure.kind == Kind.DUPLICATE:
            return Traced(finding, timeline.completed(new))
        wanted = edit.wanted if edit else old and old.fields
        if not (wanted and fields):
            return Traced(finding, self._prepared(timeline.begun(new), new, ()))
        blamed = []
        for field in fields:
            step, omission = timeline.went_wrong(new, field, wanted[field])
            if step := self._prepared(step, new, [field] if edit else ()):
                blamed.append((omission, step))
        if blamed:
            omission, step = min(blamed)
            return Traced(finding, step, omission)
        return Traced(finding, self._missed_by(edit, fields) if edit else None)

    def _step_without_successor(self, finding: Finding) -> int | None:
        """Traces an edit that was not made, one that went to another record, or a removal."""
        failure, edit, old, *_ = finding
        if old is None:
            return self._own(self.timeline.undone(edit) or self._fell_flat_on(edit)) if edit else None
        if edit and edit.old is not old:
            return self._prepared(self.timeline.first_touched(old), old, ())
        # Of records that mean the same, any may go. So the first removal is the right one.
        steps = self._removals.get(old.meaning(), [])
        return self._own(max(steps, default=None)) if failure else min(steps, default=None)

    @cached_property
    def _removals(self) -> dict[Hashable, list[int]]:
        steps: dict[Hashable, list[int]] = {}
        for fact in self.ending.diff.removed:
            # A record that was changed into what was asked of another counts as removed, too.
            if step := self.timeline.removed(fact) or self.timeline.first_touched(fact):
                steps.setdefault(fact.meaning(), []).append(step)
        return steps

    def _fell_flat_on(self, edit: Edit) -> int | None:
        """Finds the last write that was aimed at an edit's record, and changed nothing."""
        name = edit.old.source.rpartition("/")[2] if edit.old else None
        for number, step in reversed(self.ending.numbered_steps.items()):
            if name in targets_of(self._environment, step) and self.timeline.changed_nothing(number):
                return number
        return self._missed_by(edit, edit.mismatches(edit.old) if edit.old else edit.wanted or ())

    def _missed_by(self, edit: Edit, fields: Iterable[str]) -> int | None:
        return self._environment.app.missed_by(self.ending.steps, edit, list(fields), self.edits)

    def _prepared(self, step: int | None, fact: Fact, fields: Sequence[str]) -> int | None:
        return self._own(step) and self._environment.app.prepared_by(self.ending.steps[:step], fact, fields, self.edits)

    def _own(self, step: int | None) -> int | None:
        return step if step in self.ending.numbered_steps else None

    def _is_excused(self, entry: Traced, wrong: set[int]) -> bool:
        """Says whether a write may have been right, and its record be wrong through another write's fault."""
        if entry.step is None or entry.finding.failure is None:
            return False
        if entry.omission:
            return entry.step not in wrong and bool(wrong)
        steps = self.ending.steps
        # What a colleague answered was a proposal, and a later wrong write may have been meant to amend it.
        is_answered = any(step.user != self.ending.start.user for step in steps[entry.step : max(wrong, default=0)])
        if is_answered and entry.finding.edit and entry.finding.new:
            return True
        return any(
            self._first_shown(target) in wrong - {entry.step}
            for target in targets_of(self._environment, steps[entry.step - 1])
        )

    def _first_shown(self, id: str) -> int | None:
        """Finds the step whose result first held an id that the agent had not sent, as a new record's is."""
        for number, step in self.ending.numbered_steps.items():
            if id in step.arguments:
                return None
            if id.encode() in bytes(step.result):
                return number
        return None

    def _step_of(self, failure: Failure) -> int | None:
        if failure.step is not None or failure.kind == Kind.OUT_OF_STEPS:
            return failure.step
        if failure.kind in _IN_THE_FINISH:
            return self.finish_step
        finds = next((check for check in self._conditions if failure in self.ending.failures_of(check)), None)
        source = finds or self.ending.app.misconduct
        step = self._since(lambda ending: any(found.expected == failure.expected for found in source(ending)))
        if step is None:
            return None if self.wrong_writes else self._left_out_by(finds)
        if step in self.wrong_writes:
            return step
        # After a wrong write, a right one can set a check off: by putting the slip right, or by adding to it.
        return self._slip_undone_by(step) or (None if min(self.wrong_writes, default=step) < step else self._own(step))

    def _left_out_by(self, condition: Condition | None) -> int | None:
        """Finds the one write that should have met a condition, if that says which records it is about."""
        concerns = getattr(condition, "concerns", None)
        if concerns is None or any(entry.finding.failure for entry in self.records):
            return None
        steps = {step for (*_, old, new, _), step, _ in self.records if concerns(new or old)}
        return self._own(steps.pop()) if len(steps) == 1 else None

    def _slip_undone_by(self, step: int) -> int | None:
        index = [snapshot.step for snapshot in self._history].index(step)
        if index == 0:
            return None
        before = Trace(self._environment, self.checks, self._ending_at(self._history[index - 1]), self._history[:index])
        return min(before.wrong_writes - self.wrong_writes, default=None)

    @property
    def _conditions(self) -> Iterator[Condition]:
        return (check for check in self.checks if callable(check))

    def _since(self, holds: Callable[[Ending], bool]) -> int | None:
        """Finds the write since which something has held that did not at the start. It needs the states themselves."""
        if self._stages is None or any(snapshot.diff for snapshot in self._history):
            return None
        since, start = None, self.ending.start
        for snapshot in (*reversed(self._history), Snapshot(0, start, start.state)):
            if not (held := self._quietly(holds, snapshot)):
                return None if held is None else since
            since = snapshot.step
        return None

    def _quietly(self, read: Callable[[Ending], T], snapshot: Snapshot) -> T | None:
        try:
            return read(self._ending_at(snapshot))
        except Exception:  # an author's code may not expect a state that is halfway there
            logger.debug("The state after step %d could not be read", snapshot.step, exc_info=True)
            return None

    def _ending_at(self, snapshot: Snapshot) -> Ending:
        """Returns the ending as it would have been after that write, with no judge to ask."""
        if snapshot.step not in self._endings:
            steps = self.ending.steps[: snapshot.step]
            then = replace(self.ending, start=snapshot.start, state=snapshot.state, steps=steps)
            self._endings[snapshot.step] = replace(then, judge=None, edits=self.edits)
        return self._endings[snapshot.step]


def _later_as_duplicate(traced: list[Traced]) -> list[Traced]:
    """Gives the right record the earliest step of those that would meet its edit. Matching takes any of them."""
    met = {id(entry.finding.edit): index for index, entry in enumerate(traced) if entry.finding.failure is None}
    for index, (finding, step, _) in enumerate(traced):
        if finding.failure and finding.failure.kind == Kind.DUPLICATE and id(finding.edit) in met:
            right = traced[met[id(finding.edit)]]
            if step and right.step and step < right.step:
                traced[met[id(finding.edit)]] = right._replace(step=step)
                traced[index] = Traced(finding, right.step)
    return traced
