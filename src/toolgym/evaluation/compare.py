"""Compares two runs on the tasks that they share, and decides whether the second is worse."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from toolgym.evaluation.differences import Difference, differences
from toolgym.evaluation.failing import FailingTask, failing_tasks
from toolgym.evaluation.known_failures import KnownFailures, sort_known
from toolgym.evaluation.records import Lack, Outcome
from toolgym.evaluation.shared_tasks import finished_outcomes, overlap, without_known
from toolgym.evaluation.spending import Latency, Spending, latency_of, spending_of
from toolgym.evaluation.statistics import Interval
from toolgym.evaluation.store import RunReader
from toolgym.evaluation.summary import Effect, Score, effect, lapse_scores, rate, scores
from toolgym.evaluation.task_regressions import Trials, can_flag_collapse, regressed
from toolgym.grading.grade import NEEDS_JUDGE

Pairs = Sequence[tuple[Score, Score]]
Lapses = Mapping[str, Mapping[str, Score]]


class Flip(Struct, frozen=True):
    task_id: str
    a: float
    b: float
    passed: tuple[int, int]  # in A, and in B
    trials: tuple[int, int]


class Side(Struct, frozen=True):
    """Describes a run, with its figures on the tasks that are compared."""

    run: str
    agent: str
    success_rate: float
    errors: int
    cost_usd: float | None
    spending: Spending
    latency: Latency
    interval: Interval
    episodes: int
    label: str | None
    commit: str | None
    uncommitted_changes: bool
    started: str


class LeftOut(Struct, frozen=True):
    only_in_a: list[str]
    only_in_b: list[str]
    changed: list[str]
    lacks: dict[str, Lack] = {}  # of the first two lists: why the other run left a task out, if it did


class Finding(Struct, frozen=True):
    """Holds the results of the gate's two tests."""

    change: Effect
    regressed: list[str]

    @property
    def is_worse_overall(self) -> bool:
        return self.change.is_real and self.change.difference < 0

    @property
    def is_regression(self) -> bool:
        return self.is_worse_overall or bool(self.regressed)


class Comparison(Struct, frozen=True):
    a: Side
    b: Side
    tasks: int
    difference: float  # b less a
    interval: Interval
    regression: bool  # overall, or in any task
    verdict: str
    gained: list[Flip]
    lost: list[Flip]  # the greatest loss first
    worse_overall: bool
    regressed: list[str]  # the tasks that are worse by more than chance explains
    undecided: str | None  # why errors keep the gate from passing B, if they do
    notes: list[str]
    left_out: LeftOut
    differences: list[Difference]
    failing: list[FailingTask]  # in B, whether they are compared or not
    known_failures: KnownFailures
    judgement: dict[str, Effect]  # the change in harm done and in needless interruptions


def compare(a: RunReader, b: RunReader, known_failures: Mapping[str, str] | None = None) -> Comparison:
    outcomes_a, outcomes_b = finished_outcomes(a), finished_outcomes(b)
    first, second, tasks = scores(a, outcomes_a), scores(b, outcomes_b), overlap([a, b])
    failing = failing_tasks(b.plan(), outcomes_b)
    known = sort_known(known_failures or {}, b, failing)
    pairs = [(first[name], second[name]) for name in without_known(tasks.shared, known)]
    finding, compared = assess(pairs), {score.task.id for score, _ in pairs}
    side_a, side_b = side(a, outcomes_a, compared), side(b, outcomes_b, compared)
    flips = [_flip(before, after) for before, after in pairs if before.rate != after.rate]
    only_a, only_b = ([name for name in tasks.lacking if name in held] for held in (first, second))
    lacks = {name: lack for name in tasks.lacking for run in (a, b) if (lack := run.info.left_out_tasks.get(name))}
    return Comparison(
        # Each task has the same weight here, as it has in the difference.
        replace(side_a, success_rate=finding.change.before),
        replace(side_b, success_rate=finding.change.after),
        len(pairs),
        finding.change.difference,
        finding.change.interval,
        regression=finding.is_regression,
        verdict=" ".join([_verdict(finding), *_caveats(a, b, side_a.errors, side_b.errors)]),
        gained=[flip for flip in flips if flip.b > flip.a],
        lost=sorted((flip for flip in flips if flip.b < flip.a), key=lambda flip: flip.b - flip.a),
        worse_overall=finding.is_worse_overall,
        regressed=finding.regressed,
        undecided=None if finding.is_regression else why_undecided(pairs, a, b),
        notes=[note for note in (tasks.hint, blind_spot(pairs)) if note],
        left_out=LeftOut(only_a, only_b, tasks.changed, lacks),
        differences=differences(a, b),
        failing=failing,
        known_failures=known,
        judgement=_judgement(lapse_scores(a, outcomes_a), lapse_scores(b, outcomes_b), compared),
    )


def _judgement(a: Lapses, b: Lapses, compared: Collection[str]) -> dict[str, Effect]:
    changes = {}
    for measure, before in a.items():
        after = b.get(measure, {})
        if pairs := [(before[name], after[name]) for name in before if name in after and name in compared]:
            changes[measure] = effect(pairs)
    return changes


def side(run: RunReader, outcomes: Sequence[Outcome], task_ids: Collection[str]) -> Side:
    info, kept = run.info, [outcome for outcome in outcomes if outcome.task_id in task_ids]
    success = rate([score for name, score in scores(run, kept).items() if name in task_ids])
    spending = spending_of(run, kept)
    return Side(
        run=str(run.path),
        agent=info.config.label,
        success_rate=success.rate,
        errors=_errors(kept).total(),
        cost_usd=spending.cost_usd,
        spending=spending,
        latency=latency_of(info.config, kept),
        interval=success.interval,
        episodes=success.episodes,
        label=info.label,
        commit=info.commit,
        uncommitted_changes=info.uncommitted_changes,
        started=info.started,
    )


def assess(pairs: Pairs) -> Finding:
    return Finding(effect(list(pairs)), regressed(_trials(pairs)))


def why_undecided(pairs: Pairs, a: RunReader, b: RunReader) -> str | None:
    """Says so if errors could be hiding a regression. Counted as failures, those in A lower the bar for B."""
    errors_a, errors_b = _errors(a.outcomes()), _errors(b.outcomes())
    if unseen := [after.task.id for _, after in pairs if errors_b[after.task.id] == after.trials]:
        which = unseen[0] if len(unseen) == 1 else f"{len(unseen):,} tasks, such as {unseen[0]},"
        return f"Every trial of {which} ended in an error in B. {_how_to_retry(b)}"
    at_best = [(replace(before, passed=before.passed + errors_a[before.task.id]), after) for before, after in pairs]
    if errors_a and assess(at_best).is_regression:
        return f"B would be worse than A if A's errors had passed. {_how_to_retry(a)}"
    return None


def _how_to_retry(run: RunReader) -> str:
    has_unread = any((outcome.error or "").startswith(NEEDS_JUDGE) for outcome in run.outcomes())
    judge = " --judge PROVIDER:NAME" if has_unread and not run.info.config.judge else ""
    return f"Retry them with `{run.resume_command}{judge}`."


def blind_spot(pairs: Pairs) -> str | None:
    """Says so if a task could go from always passing to never, and not be flagged."""
    trials = _trials(pairs)
    sizes = Counter((each.trials_a, each.trials_b) for each in trials.values())
    too_few = sum(count for size, count in sizes.items() if not can_flag_collapse(*size))
    if too_few == len(pairs):
        collapsed = [(replace(before, passed=before.trials), replace(after, passed=0)) for before, after in pairs]
        can_fail = assess(collapsed).is_regression
        so = "so only the mean is tested" if can_fail else "and too few tasks for the mean to show any regression"
        return f"There are too few trials for any one task to be flagged, {so}. Give both runs --trials 5."
    if too_few:
        return f"{too_few:,} of the tasks have too few trials to be flagged. Give both runs --trials 5."
    if not regressed(trials) and not all(can_flag_collapse(*size, trials.values()) for size in sizes):
        return "So many tasks vary between trials that one which stopped passing could go unflagged. Raise --trials."
    return None


def _trials(pairs: Pairs) -> dict[str, Trials]:
    return {b.task.id: Trials(a.passed, a.trials, b.passed, b.trials) for a, b in pairs}


def _errors(outcomes: Iterable[Outcome]) -> Counter[str]:
    return Counter(outcome.task_id for outcome in outcomes if outcome.error is not None)


def _flip(a: Score, b: Score) -> Flip:
    return Flip(a.task.id, a.rate, b.rate, (a.passed, b.passed), (a.trials, b.trials))


def _verdict(finding: Finding) -> str:
    change, count = finding.change, len(finding.regressed)
    low, high = (f"{100 * bound:+.1f}" for bound in change.interval)
    size = f"{100 * change.difference:+.1f} points, with a 95% interval of {low} to {high}."
    tasks = f"{'1 task is' if count == 1 else f'{count:,} tasks are'} worse in B, by more than chance explains."
    if count and not finding.is_worse_overall:
        return f"{tasks} Over all tasks the change is {size}"
    if not change.is_real:
        return f"These runs don't show a real difference, and chance could explain what there is: {size}"
    overall = f"B is {'better' if change.difference > 0 else 'worse'} than A, by more than chance explains: {size}"
    return f"{overall} {tasks}" if count else overall


def _caveats(a: RunReader, b: RunReader, errors_a: int, errors_b: int) -> Iterable[str]:
    if errors_a or errors_b:
        yield f"Errors count as failures here ({errors_a} in A, {errors_b} in B); --resume retries them."
    if a.info.grading_version != b.info.grading_version:
        older = "A" if a.info.grading_version < b.info.grading_version else "B"
        yield f"Some verdicts were corrected after {older} was graded; `toolgym replay` lists any that it has."
