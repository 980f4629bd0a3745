"""Writes several runs as one HTML file. It holds the episodes of the tasks that flipped, each packed by itself."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, TextIO

from toolgym.evaluation.failing import by_task
from toolgym.evaluation.lineup import LETTERS, Lineup
from toolgym.evaluation.old_runs import current_records
from toolgym.evaluation.records import Outcome
from toolgym.evaluation.store import RunReader
from toolgym.report import costs, terms, wording
from toolgym.report.html import episode_data, packed
from toolgym.report.lineup import wording as lineup_wording
from toolgym.report.lineup.trends import in_time_order, trends
from toolgym.system.pages import render_page

MAX_EPISODES = 10_000  # at a few kilobytes each, a page that can still be sent and opened


def write_lineup(runs: Sequence[RunReader], lineup: Lineup, out: TextIO) -> None:
    totals = accumulate(sum(task.trials) for task in lineup.flipped)
    held = {task.task_id for task, total in zip(lineup.flipped, totals, strict=True) if total <= MAX_EPISODES}

    def episodes() -> Iterator[tuple[str, str]]:
        numbers = {task.task_id: number for number, task in enumerate(lineup.flipped)}
        for place, run in enumerate(runs):
            tasks = run.tasks()
            for record in current_records(run, held):
                name, trial = record.outcome.task_id, record.outcome.trial
                yield f"episode-{numbers[name]}-{place}-{trial}", packed(episode_data(record, tasks[name]))

    page = render_page(
        "toolgym.report",
        "lineup/lineup",
        lineup=lineup,
        letters=LETTERS,
        trends=trends(lineup.runs),
        by_time=in_time_order(lineup.runs),
        episodes=episodes(),
        not_held=len(lineup.flipped) - len(held),
        data=packed(_table(runs, lineup)),
        words=wording,
        says=lineup_wording,
        terms=terms,
        costs=costs,
    )
    out.writelines(page)


def _table(runs: Sequence[RunReader], lineup: Lineup) -> dict[str, Any]:
    """Gives what the table of flipped tasks shows: for each task and run, how each trial ended."""
    played, tasks = [by_task(run.outcomes()) for run in runs], runs[-1].tasks()
    return {
        "runs": [
            {"letter": letter, "name": lineup_wording.name(run), "path": run.run}
            for letter, run in zip(LETTERS, lineup.runs, strict=False)
        ],
        "shifts": [
            {"before": shift.before, "after": shift.after, "regressed": shift.regressed}
            for shift in (*lineup.steps, lineup.overall)
        ],
        "tasks": [
            {
                "id": task.task_id,
                "variant": tasks[task.task_id].variant,
                "trials": [list(map(_trial, outcomes[task.task_id])) for outcomes in played],
            }
            for task in lineup.flipped
        ],
    }


def _trial(outcome: Outcome) -> dict[str, Any]:
    verdict = "passed" if outcome.passed else "failed"
    return {
        "trial": outcome.trial,
        "verdict": verdict if outcome.error is None else "error",
        "cause": outcome.causes[0].name if outcome.causes else None,
    }
