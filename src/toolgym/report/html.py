"""Writes a run as one HTML file. Episodes lie in compressed chunks, unpacked on demand, so that it opens at once."""

import gzip
from base64 import b64encode
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from msgspec import Struct, json

from toolgym.evaluation.horizon.summary import horizons_of
from toolgym.evaluation.old_runs import current_records
from toolgym.evaluation.records import Outcome, PlannedTask, Record
from toolgym.evaluation.store import RunReader
from toolgym.evaluation.summary import Summary, chain_band
from toolgym.report import costs, terms, wording
from toolgym.report.horizon import wording as horizon_wording
from toolgym.report.horizon.plot import Plot
from toolgym.system.pages import render_page

CHUNK = 40


class Row(Struct, omit_defaults=True):
    """Holds what the page's table shows of one planned episode, and what it filters by."""

    task: str
    trial: int
    family: str
    variant: str
    chain: str
    skill: str | None = None
    level: str | None = None
    verdict: str = "not run"
    place: int | None = None  # of its record, among those in the chunks
    steps: int | None = None
    causes: tuple[str, ...] = ()
    conduct: tuple[str, ...] = ()
    error: str | None = None
    claim: str | None = None
    judged: bool = False


def write_report(run: RunReader, summary: Summary, out: TextIO) -> None:
    tasks = run.tasks()
    rows = {(task_id, trial): _planned_row(tasks[task_id], trial) for task_id, trial in run.plan() if task_id in tasks}

    def chunks() -> Iterator[str]:
        # A run that is still being recorded may have gained episodes since its plan was read.
        records = enumerate(each for each in current_records(run) if (each.outcome.task_id, each.outcome.trial) in rows)
        while batch := list(islice(records, CHUNK)):
            for place, record in batch:
                _fill(rows[record.outcome.task_id, record.outcome.trial], record.outcome, place)
            yield packed([episode_data(record, tasks[record.outcome.task_id]) for _, record in batch])

    # The rows fill while the chunks are written, so the page asks for them afterwards.
    episodes = {"chunk": CHUNK, "chunks": chunks(), "rows": lambda: packed(list(rows.values()))}
    words = {"words": wording, "terms": terms, "costs": costs}
    horizons = horizons_of(run, summary) if run.info.config.finds_horizons else None
    curves = {"horizons": horizons, "horizon_words": horizon_wording, "Plot": Plot}
    page = render_page("toolgym.report", "report", summary=summary, info=run.info, **words, **curves, **episodes)
    out.writelines(page)


def episode_data(record: Record, task: PlannedTask) -> dict[str, Any]:
    """Gives what episode.js draws."""
    return {"record": record, "prompt": task.prompt}


def _planned_row(task: PlannedTask, trial: int) -> Row:
    return Row(
        task.id, trial, task.family, task.variant, chain_band(task), task.skill, str(task.level) if task.level else None
    )


def _fill(row: Row, outcome: Outcome, place: int) -> None:
    row.verdict = "passed" if outcome.passed else "failed"
    if outcome.error is not None:
        row.verdict, row.error = "error", outcome.error
    row.place, row.steps, row.conduct = place, outcome.steps, outcome.conduct
    row.judged = outcome.judged
    row.causes = tuple(cause.name for cause in outcome.causes)
    if outcome.claim_read_by == "nobody":
        row.claim = "not read"


def packed(value: Any) -> str:
    return b64encode(gzip.compress(json.encode(value), 6, mtime=0)).decode()
