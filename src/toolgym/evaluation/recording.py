"""Turns a finished episode into its record."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from toolgym.agents.attempt import Attempt, as_text
from toolgym.agents.call_log import CallLog
from toolgym.core.conversation import PlayedTurn, in_turn, overall_grade
from toolgym.core.episode import Episode
from toolgym.evaluation.changes import list_changes
from toolgym.evaluation.claims import Reader, read_claim
from toolgym.evaluation.diagnosis import BEYOND_REPAIR, Diagnosis
from toolgym.evaluation.hiding import without_keys
from toolgym.evaluation.own_calls import OwnCallDiagnosis, with_call_log
from toolgym.evaluation.records import CallError, Cause, Change, Detail, Outcome, PlannedTask, Record, Stop
from toolgym.evaluation.tracing import Trace
from toolgym.grading.grade import conduct_in
from toolgym.grading.speech import is_judged
from toolgym.grading.trajectory import Grade


def make_record(
    episode: Episode,
    planned: PlannedTask,
    trial: int,
    attempt: Attempt,
    stop: Stop,
    error: str | None,
    seconds: float,
    keys: Iterable[str] = (),
    agent_version: str | None = None,
    call_log: CallLog | None = None,
) -> Record:
    task, verdict = episode.task, episode.grade
    assert task is not None
    assert verdict is not None
    if not episode.truncated:
        stop, error = "finished", None  # what befell the agent after task_finish doesn't matter
    elif stop == "finished" and error is None:
        stop = "steps"
    error = verdict.error or error
    error = error and as_text(error)  # it may quote a path that isn't UTF-8
    turns, claim_read_by = (episode.turns, None) if error else _with_claims(episode.turns)
    if error:
        harm = tuple(failure for failure in verdict.failures if failure.kind in BEYOND_REPAIR)
        verdict = Grade(False, harm, conduct_in(harm), error=error)
    else:
        verdict = overall_grade(task, turns)
    causes, call_errors, changes = _explained(episode, turns, planned, attempt, verdict, call_log)
    outcome = Outcome(
        planned.id,
        trial,
        passed=verdict.passed,
        stop="error" if error else stop,
        error=error,
        steps=episode.step_count,
        seconds=round(seconds, 3),
        usage=attempt.usage,
        causes=causes,
        conduct=verdict.conduct,
        call_errors=call_errors,
        judged=verdict.judged or (episode.words and not error and any(map(is_judged, episode.steps))),
        claim_read_by=claim_read_by,
        agent_version=agent_version,
    )
    offered = None if episode.selection is None else tuple(episode.tools_of(episode.start.user))
    trajectory = replace(episode.trajectory(), grade=verdict) if error else episode.trajectory()
    detail = Detail(
        trajectory,
        list(attempt.messages),
        episode.view(),
        offered,
        changes,
        transcripts=tuple(attempt.transcripts),
        heard=attempt.heard,
    )
    record = with_call_log(Record(outcome, detail), call_log) if call_log else Record(outcome, detail)
    return without_keys(record, task.prompt, [*keys, *attempt.keys])


def _with_claims(turns: Sequence[PlayedTurn]) -> tuple[list[PlayedTurn], Reader | None]:
    """Adds any false claim to each turn's grade, and says who read the first."""
    read = [read_claim(turn.checks, turn.ending, turn.grade) for turn in turns]
    graded = [dataclasses.replace(turn, grade=verdict) for turn, (verdict, _) in zip(turns, read, strict=True)]
    return graded, next((reader for _, reader in read if reader), None)


def _explained(
    episode: Episode,
    turns: Sequence[PlayedTurn],
    planned: PlannedTask,
    attempt: Attempt,
    verdict: Grade,
    call_log: CallLog | None,
) -> tuple[tuple[Cause, ...], tuple[CallError, ...], tuple[Change, ...]]:
    """Returns the causes, the failed calls and the list of changes, turn by turn."""
    task, environment = episode.task, episode.environment
    assert task is not None
    causes: dict[str, Cause] = {}
    call_errors: list[CallError] = []
    changes: list[Change] = []
    for number, turn in enumerate(turns, start=1):
        grade = verdict if verdict.error else turn.grade
        if call_log:
            shown = [tool["name"] for tool in attempt.seat.list_tools()]
            diagnosis: Diagnosis = OwnCallDiagnosis(episode, number, grade, call_log, shown)
        else:
            diagnosis = Diagnosis(environment, task, turn.checks, turn.ending, grade)
        call_errors += diagnosis.call_errors()
        if verdict.error or turn.grade.error:
            continue
        placed = partial(in_turn, number) if task.follow_ups else str
        trace = Trace(environment, turn.checks, turn.ending, turn.history)
        for cause in () if turn.grade.passed else diagnosis.causes(trace, planned, attempt.lost_call):
            causes.setdefault(cause.name, replace(cause, detail=placed(cause.detail)))
        for line in list_changes(trace, turn.grade):
            changes.append(
                replace(line, asked=placed(line.asked)) if line.asked else replace(line, found=placed(line.found))
            )
    return tuple(causes.values()), tuple(call_errors), tuple(changes)
