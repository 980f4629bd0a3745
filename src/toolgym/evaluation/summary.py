"""Computes everything that is reported about a run, from the run alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean

from msgspec import Struct

from toolgym.evaluation import statistics
from toolgym.evaluation.diagnosis import FAULT, HANDLED, MALFORMED, OBSTACLE, TIME_FORMAT, WRONG_ORDER
from toolgym.evaluation.failing import FailingTask, failing_tasks
from toolgym.evaluation.judgement import lapses
from toolgym.evaluation.old_runs import current_outcomes
from toolgym.evaluation.records import Lack, Outcome, PlannedTask
from toolgym.evaluation.spending import Latency, Spending, latency_of, spending_of
from toolgym.evaluation.statistics import Interval
from toolgym.evaluation.store import RunReader
from toolgym.grading.grade import NEEDS_JUDGE
from toolgym.grading.trajectory import CONDUCT

_CHAIN_BANDS = ((0, "0"), (1, "1"), (2, "2"), (4, "3-4"), (7, "5-7"), (11, "8-11"), (10**9, "12+"))
# A skill's solutions run to hundreds of calls. Other tasks keep the last band above, which programs look up by name.
_LONG_CHAIN_BANDS = ((24, "12-24"), (49, "25-49"), (99, "50-99"), (199, "100-199"), (399, "200-399"), (10**9, "400+"))


class Score(Struct, frozen=True):
    """Counts one task's trials. An error or a missing record counts as a trial that didn't pass."""

    task: PlannedTask
    passed: int
    trials: int

    @property
    def rate(self) -> float:
        return self.passed / self.trials


class Rate(Struct, frozen=True):
    passed: int
    episodes: int
    rate: float
    interval: Interval


class Share(Struct, frozen=True):
    """Says how many of the graded episodes had some lapse."""

    count: int
    episodes: int
    rate: float
    interval: Interval


class Effect(Struct, frozen=True):
    """Holds the mean change in success from one side of each pair to the other."""

    pairs: int
    before: float
    after: float
    difference: float
    interval: Interval

    @property
    def is_real(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0


class ErrorCount(Struct, frozen=True):
    calls: int
    recovered: int


class Summary(Struct, frozen=True):
    run: str
    agent: str
    suite: str
    episodes: int
    passed: int
    errors: int
    replies_not_read: int  # of those: episodes whose verdict rests on a reply that neither code nor a judge read
    missing: int  # planned, but not yet run
    left_out: int
    left_out_for_judge: int  # of those: tasks that only a judge could grade
    left_out_tasks: dict[str, Lack]
    unplayable: tuple[str, ...]  # why each further task of the suite's files could not be played
    agent_versions: dict[str, int]  # the episodes of each version of a user's own agent
    judged: int  # episodes in which a model decided a check, or read a reply for one
    success_rate: float
    interval: Interval
    pass_at_k: dict[int, float]
    pass_all_k: dict[int, float]
    by_variant: dict[str, Rate]
    by_chain: dict[str, Rate]
    by_family: dict[str, Rate]
    effects: dict[str, Effect]  # of each twin factor, against the twin that it differs from
    root_causes: dict[str, int]
    causes: dict[str, int]  # episodes with each, at the root or not
    call_errors: dict[str, ErrorCount]  # by error type
    call_error_causes: dict[str, int]
    right_tool_share: float | None  # of the agent's own failed calls: malformed, or made too early
    conduct: dict[str, float]
    stops: dict[str, int]
    error_messages: dict[str, int]
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    spending: Spending
    latency: Latency
    claims_not_read: int  # failed episodes that ended in free text, which only a judge could read
    label: str | None
    commit: str | None
    uncommitted_changes: bool
    failing: list[FailingTask]
    judgement: dict[str, Share]  # harm done and needless interruptions, where the suite has such twins
    by_level: dict[str, dict[str, Rate]]  # by skill, and then by level
    by_novelty: dict[str, Rate]  # on the test split: in the families that training has, and in those held out


def scores(run: RunReader, outcomes: Iterable[Outcome]) -> dict[str, Score]:
    trials = Counter(task_id for task_id, _ in run.plan())
    passed = Counter(outcome.task_id for outcome in outcomes if outcome.passed)
    return {name: Score(task, passed[name], trials[name]) for name, task in run.tasks().items()}


def summarize(run: RunReader) -> Summary:
    outcomes = current_outcomes(run)
    by_task = scores(run, outcomes)
    every = list(by_task.values())
    overall = rate(every)
    errors = [error for outcome in outcomes for error in outcome.call_errors]
    error_causes = Counter(error.cause for error in errors)
    own_errors = len(errors) - sum(error_causes[name] for name in (FAULT, HANDLED, OBSTACLE))
    right_tool_errors = sum(error_causes[name] for name in (MALFORMED, TIME_FORMAT, WRONG_ORDER))
    error_types = _ranked(error.error_type for error in errors)
    conduct = {kind.value: sum(kind in outcome.conduct for outcome in outcomes) for kind in CONDUCT}
    recovered = Counter(error.error_type for error in errors if error.recovered)
    ks = range(1, min((score.trials for score in every), default=0) + 1)
    spending, usages = spending_of(run, outcomes), [outcome.usage for outcome in outcomes] + run.discarded()
    return Summary(
        run=str(run.path),
        agent=run.info.config.label,
        suite=run.info.config.suite_label,
        episodes=overall.episodes,
        passed=overall.passed,
        errors=sum(outcome.error is not None for outcome in outcomes),
        missing=overall.episodes - len(outcomes),
        left_out=run.info.left_out,
        left_out_for_judge=run.info.left_out_for_judge,
        left_out_tasks=run.info.left_out_tasks,
        replies_not_read=sum((outcome.error or "").startswith(NEEDS_JUDGE) for outcome in outcomes),
        unplayable=run.info.unplayable,
        agent_versions=_ranked(outcome.agent_version for outcome in outcomes if outcome.agent_version),
        judged=sum(outcome.judged for outcome in outcomes),
        success_rate=overall.rate,
        interval=overall.interval,
        pass_at_k={k: fmean(statistics.pass_at(k, score.passed, score.trials) for score in every) for k in ks},
        pass_all_k={k: fmean(statistics.pass_all(k, score.passed, score.trials) for score in every) for k in ks},
        by_variant=_rates(every, lambda task: task.variant),
        by_chain=_rates(sorted(every, key=lambda score: score.task.chain or 0), chain_band),
        by_family=_rates(every, lambda task: task.family),
        effects=_twin_effects(by_task),
        root_causes=_ranked(outcome.causes[0].name for outcome in outcomes if outcome.causes),
        causes=_ranked(cause.name for outcome in outcomes for cause in outcome.causes),
        call_errors={name: ErrorCount(count, recovered[name]) for name, count in error_types.items()},
        call_error_causes=dict(error_causes.most_common()),
        right_tool_share=right_tool_errors / own_errors if own_errors else None,
        conduct={name: count / max(overall.episodes, 1) for name, count in conduct.items()},
        stops=_ranked(outcome.stop for outcome in outcomes),
        error_messages=_ranked(outcome.error for outcome in outcomes if outcome.error),
        input_tokens=sum(usage.input_tokens for usage in usages),
        output_tokens=sum(usage.output_tokens for usage in usages),
        cost_usd=spending.cost_usd,
        spending=spending,
        latency=latency_of(run.info.config, outcomes),
        claims_not_read=sum(outcome.claim_read_by == "nobody" for outcome in outcomes),
        label=run.info.label,
        commit=run.info.commit,
        uncommitted_changes=run.info.uncommitted_changes,
        failing=failing_tasks(run.plan(), outcomes),
        judgement={name: _share(list(found.values())) for name, found in lapse_scores(run, outcomes).items()},
        by_level=_level_rates(every),
        by_novelty=_novelty_rates(every) if run.info.config.split == "test" else {},
    )


def lapse_scores(run: RunReader, outcomes: Iterable[Outcome]) -> dict[str, dict[str, Score]]:
    """Returns a score for each measure of judgement and each task. What it counts as `passed` is the lapse."""
    tasks = run.tasks()
    return {
        measure: {name: Score(tasks[name], *counts) for name, counts in by_task.items()}
        for measure, by_task in lapses(tasks, outcomes).items()
    }


def _share(group: list[Score]) -> Share:
    found = rate(group)
    return Share(found.passed, found.episodes, found.rate, found.interval)


def rate(group: list[Score]) -> Rate:
    passed, episodes = sum(score.passed for score in group), sum(score.trials for score in group)
    clusters = _clustered((score.task, score.passed, score.trials) for score in group)
    return Rate(passed, episodes, passed / max(episodes, 1), statistics.proportion_interval(clusters))


def effect(pairs: list[tuple[Score, Score]]) -> Effect:
    before, after = (fmean(pair[side].rate for pair in pairs) for side in (0, 1))
    clusters = _clustered((second.task, second.rate - first.rate, 1) for first, second in pairs)
    return Effect(len(pairs), before, after, after - before, statistics.difference_interval(clusters))


def _twin_effects(by_task: Mapping[str, Score]) -> dict[str, Effect]:
    pairs: dict[str, list[tuple[Score, Score]]] = defaultdict(list)
    for score in by_task.values():
        if base := by_task.get(score.task.twin_of or ""):
            pairs[score.task.variant].append((base, score))
    return {variant: effect(found) for variant, found in pairs.items()}


def _rates(every: list[Score], key: Callable[[PlannedTask], str]) -> dict[str, Rate]:
    groups: dict[str, list[Score]] = defaultdict(list)
    for score in every:
        groups[key(score.task)].append(score)
    return {name: rate(group) for name, group in groups.items() if name}


def _level_rates(every: list[Score]) -> dict[str, dict[str, Rate]]:
    by_skill: dict[str, list[Score]] = defaultdict(list)
    for score in sorted(every, key=lambda score: score.task.level or 0):
        if score.task.skill:
            by_skill[score.task.skill].append(score)
    return {skill: _rates(group, lambda task: str(task.level)) for skill, group in by_skill.items()}


def _novelty_rates(every: list[Score]) -> dict[str, Rate]:
    ordered = sorted(every, key=lambda score: score.task.held_out)
    return _rates(ordered, lambda task: "held out" if task.held_out else "also in training")


def chain_band(task: PlannedTask) -> str:
    bands = (*_CHAIN_BANDS[:-1], *_LONG_CHAIN_BANDS) if task.level else _CHAIN_BANDS
    return "" if task.chain is None else next(name for most, name in bands if task.chain <= most)


def _clustered(values: Iterable[tuple[PlannedTask, float, int]]) -> list[statistics.Cluster]:
    clusters: dict[str, statistics.Cluster] = {}
    for task, value, size in values:
        total, members = clusters.get(task.cluster, (0, 0))
        clusters[task.cluster] = total + value, members + size
    return list(clusters.values())


def _ranked(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(names).most_common())
