"""Sets several runs side by side, on the tasks that they all share."""

from collections.abc import Container, Sequence
from itertools import pairwise
from string import ascii_uppercase

from msgspec import Struct

from toolgym.errors import ToolgymError
from toolgym.evaluation.compare import Side, assess, blind_spot, side, why_undecided
from toolgym.evaluation.differences import Difference, differences
from toolgym.evaluation.records import Outcome
from toolgym.evaluation.shared_tasks import finished_outcomes, overlap, without_known
from toolgym.evaluation.statistics import Interval
from toolgym.evaluation.store import RunReader
from toolgym.evaluation.summary import Score, scores

LETTERS = [*ascii_uppercase, *(f"A{letter}" for letter in ascii_uppercase)]
MAX_RUNS = 50


class Shift(Struct, frozen=True):
    """Holds how one run differs from an earlier one in the lineup, by the tests that `compare` uses."""

    before: int  # places in the lineup, from 0
    after: int
    difference: float
    interval: Interval
    worse_overall: bool
    better_overall: bool
    regressed: list[str]
    undecided: bool  # errors could be hiding a regression
    gained: int
    lost: int
    differences: list[Difference]


class FlippedTask(Struct, frozen=True):
    task_id: str
    passed: list[int]  # in each run
    trials: list[int]


class Lineup(Struct, frozen=True):
    suites: list[str]
    tasks: int
    runs: list[Side]
    steps: list[Shift]  # from each run to the next
    overall: Shift  # from the first to the last
    flipped: list[FlippedTask]  # the widest swing first
    not_in_every_run: list[str]
    changed: list[str]
    known_failures: list[str]
    notes: list[str]


class _Entry(Struct, frozen=True):
    place: int
    run: RunReader
    outcomes: list[Outcome]
    scores: list[Score]  # of the shared tasks, in the same order for every run


def check_count(runs: int) -> None:
    if runs > MAX_RUNS:
        raise ToolgymError(f"One report takes at most {MAX_RUNS} runs, and these are {runs:,}. Name fewer.")


def line_up(runs: Sequence[RunReader], known_failures: Container[str] = ()) -> Lineup:
    if search := next((run for run in runs if run.info.config.finds_horizons), None):
        advice = "Report it alone, or give two such runs to `toolgym compare`."
        raise ToolgymError(f"{search.path} is a search for horizons, whose tasks no other run shares. {advice}")
    outcomes, tasks = [finished_outcomes(run) for run in runs], overlap(runs)
    shared = without_known(tasks.shared, known_failures)
    entries = []
    for place, (run, played) in enumerate(zip(runs, outcomes, strict=True)):
        by_task = scores(run, played)
        entries.append(_Entry(place, run, played, [by_task[name] for name in shared]))
    rows = zip(*(entry.scores for entry in entries), strict=True)
    flipped = sorted(filter(_swing, rows), key=_swing, reverse=True)
    notes = [tasks.hint, blind_spot(_pairs(entries[0], entries[-1]))]
    if len({run.info.grading_version for run in runs}) > 1:
        notes.append("Some verdicts were corrected after the older runs were graded; `toolgym replay` lists them.")
    return Lineup(
        suites=list(dict.fromkeys(run.info.config.suite_label for run in runs)),
        tasks=len(shared),
        runs=[side(entry.run, entry.outcomes, set(shared)) for entry in entries],
        steps=[_shift(before, after) for before, after in pairwise(entries)],
        overall=_shift(entries[0], entries[-1]),
        flipped=[
            FlippedTask(row[0].task.id, [score.passed for score in row], [score.trials for score in row])
            for row in flipped
        ],
        not_in_every_run=tasks.lacking,
        changed=tasks.changed,
        known_failures=[name for name in tasks.shared if name in known_failures],
        notes=[note for note in notes if note],
    )


def _swing(row: Sequence[Score]) -> float:
    return max(score.rate for score in row) - min(score.rate for score in row)


def _pairs(before: _Entry, after: _Entry) -> list[tuple[Score, Score]]:
    return list(zip(before.scores, after.scores, strict=True))


def _shift(before: _Entry, after: _Entry) -> Shift:
    pairs = _pairs(before, after)
    finding = assess(pairs)
    return Shift(
        before.place,
        after.place,
        finding.change.difference,
        finding.change.interval,
        worse_overall=finding.is_worse_overall,
        better_overall=finding.change.is_real and not finding.is_worse_overall,
        regressed=finding.regressed,
        undecided=not finding.is_regression and bool(why_undecided(pairs, before.run, after.run)),
        gained=sum(b.rate > a.rate for a, b in pairs),
        lost=sum(b.rate < a.rate for a, b in pairs),
        differences=differences(before.run, after.run),
    )
