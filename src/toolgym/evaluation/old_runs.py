"""Reads the outcomes of a run that release 1 stored as they would be diagnosed today, as far as its records tell."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from toolgym.evaluation.diagnosis import BEYOND_REPAIR, FAULT, HANDLED, OBSTACLE
from toolgym.evaluation.records import CallError, Outcome, PlannedTask, Record
from toolgym.evaluation.store import RunReader

_OBSTACLES = {  # a refusal's reason -> the causes that its errors were given
    "permission_denied": ("permission",),
    "token_expired": ("permission", FAULT),
    "not_found": ("wrong_entity",),
    "conflict": ("conflict",),
    "service_unavailable": (FAULT,),
}


def current_outcomes(run: RunReader) -> list[Outcome]:
    return run.outcomes() if run.info.grading_version > 1 else [record.outcome for record in current_records(run)]


def current_records(run: RunReader, task_ids: Container[str] | None = None) -> Iterator[Record]:
    if run.info.grading_version > 1:
        return run.records(task_ids)
    tasks, records = run.tasks(), run.records(task_ids)
    return (replace(record, outcome=_corrected(record, tasks[record.outcome.task_id])) for record in records)


def _corrected(record: Record, task: PlannedTask) -> Outcome:
    outcome, finish = record.outcome, record.detail.trajectory.finish
    right_refusal = (finish.reason or "") if finish and outcome.passed else ""

    def corrected(error: CallError) -> CallError:
        expected = _OBSTACLES.get("permission_denied" if task.variant == "permission" else right_refusal, ())
        if error.cause in expected or (task.variant == "race" and error.cause == "conflict" and error.recovered):
            return replace(error, cause=OBSTACLE)
        if error.cause == FAULT and (error.recovered or outcome.passed):
            return replace(error, cause=HANDLED, recovered=True)
        return error

    conduct = tuple(kind for kind in outcome.conduct if kind in BEYOND_REPAIR or not outcome.error)
    return replace(outcome, call_errors=tuple(map(corrected, outcome.call_errors)), conduct=conduct)
