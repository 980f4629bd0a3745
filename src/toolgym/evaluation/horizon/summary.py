"""Computes what is reported about a search for horizons, from the run alone."""

from collections import Counter
from collections.abc import Sequence
from math import ceil, floor

from msgspec import Struct
from msgspec.structs import replace

from toolgym.evaluation.horizon.belief import STEP, Belief
from toolgym.evaluation.horizon.planner import results_of
from toolgym.evaluation.horizon.search import Ending, Position, Search, belief_after, estimate
from toolgym.evaluation.records import Outcome, PlannedSkill, PlannedTask, Stop
from toolgym.evaluation.spending import Latency, Spending
from toolgym.evaluation.store import RunReader
from toolgym.evaluation.summary import Summary

OpenInterval = tuple[float | None, float | None]  # None is an open end
_NEAR = 1.5  # levels from the horizon


class Tally(Struct, frozen=True):
    level: int
    size: int
    passed: int
    episodes: int
    fitted: float  # the chance of passing, by the curve


class Cost(Struct, frozen=True):
    """Holds what episodes used. What isn't known is None."""

    cost_usd: float | None
    tokens: int | None  # in and out
    seconds: float


class Near(Struct, frozen=True):
    """Describes the graded episodes around the horizon."""

    levels: tuple[int, int]
    episodes: int
    failed: int
    each: Cost  # the mean
    root_causes: dict[str, int]
    cut_off: dict[Stop, int]  # the failures that each limit ended


class Horizon(Struct, frozen=True, kw_only=True):
    level: float | None = None  # None unless the position is "within"
    interval: OpenInterval = (None, None)
    episodes: int  # with a verdict
    position: Position | None = None  # None until an episode has a verdict
    unit: str
    size: float | None = None  # the level, in that unit
    size_interval: OpenInterval = (None, None)
    errors: int
    ending: Ending | None  # None while the search is unfinished
    top_level: int  # that the run may play
    highest_level: int | None = None  # with a verdict
    errors_above: int = 0  # at levels above that one
    limited_by: Stop | None = None  # the limit that ended at least half of the failures near the horizon
    near: Near | None = None
    total: Cost
    by_level: list[Tally] = []
    curve: list[tuple[float, float]] = []  # levels, each with its chance of passing

    @property
    def is_barred_by_errors(self) -> bool:
        return self.position == "above" and self.errors_above > 0


class Horizons(Struct, frozen=True):
    """Is the summary of a search. It has no success rate, since the search itself holds that near a half."""

    skills: dict[str, Horizon]
    run: str
    agent: str
    environment: str
    split: str | None
    label: str | None
    commit: str | None
    uncommitted_changes: bool
    finished: bool
    episodes: int
    errors: int
    error_messages: dict[str, int]
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    spending: Spending
    latency: Latency


def horizons_of(run: RunReader, summary: Summary) -> Horizons:
    tasks, outcomes = run.tasks().values(), run.outcomes()
    skills = {}
    for skill in run.info.skills:
        own = {task.id: task for task in tasks if task.skill == skill.name}
        played = [outcome for outcome in outcomes if outcome.task_id in own]
        skills[skill.name] = _horizon(skill, own, played, run.info.config.episodes or 0, summary)
    return Horizons(
        skills,
        run=summary.run,
        agent=summary.agent,
        environment=run.info.environment,
        split=run.info.config.split,
        label=summary.label,
        commit=summary.commit,
        uncommitted_changes=summary.uncommitted_changes,
        finished=all(horizon.ending in ("episodes", "top") for horizon in skills.values()),
        episodes=sum(horizon.episodes for horizon in skills.values()),
        errors=summary.errors,
        error_messages=summary.error_messages,
        input_tokens=summary.input_tokens,
        output_tokens=summary.output_tokens,
        cost_usd=summary.cost_usd,
        spending=summary.spending,
        latency=summary.latency,
    )


def belief_of(run: RunReader, skill: PlannedSkill) -> Belief:
    tasks = [task for task in run.tasks().values() if task.skill == skill.name]
    return belief_after(results_of(tasks, run.outcomes()), skill.top_level)


def size_at(skill: PlannedSkill, level: float | None) -> float | None:
    """Returns the size of a level, or of a place between two. Beyond the run's levels there is none."""
    if level is None or not 1 <= level <= skill.top_level:
        return None
    below, above = skill.sizes[floor(level) - 1], skill.sizes[ceil(level) - 1]
    return float(round(below * (above / below) ** (level % 1), 1))


def _horizon(
    skill: PlannedSkill, tasks: dict[str, PlannedTask], outcomes: Sequence[Outcome], episodes: int, summary: Summary
) -> Horizon:
    results = results_of(tasks.values(), outcomes)
    following = None if None in results else Search(skill.top_level, episodes).next_level(results)
    graded = [(tasks[outcome.task_id].level or 1, outcome) for outcome in outcomes if outcome.error is None]
    bare = Horizon(
        episodes=len(graded),
        unit=skill.unit,
        errors=len(outcomes) - len(graded),
        ending=following if isinstance(following, str) else None,
        top_level=skill.top_level,
        total=_cost(outcomes, summary),
    )
    if not graded:
        return bare
    belief, highest = belief_after(results, skill.top_level), max(level for level, _ in graded)
    found = estimate(belief, highest)
    level = round(found.level, 2) if found.position == "within" else None
    low = None if found.position == "below" else round(found.low, 2)
    high = None if found.position == "above" else round(found.high, 2)
    near = _near(found.level, graded, summary)
    drawn = [1 + STEP * index for index in range(round((min(highest + 1, skill.top_level) - 1) / STEP) + 1)]
    return replace(
        bare,
        level=level,
        interval=(low, high),
        position=found.position,
        size=size_at(skill, level),
        size_interval=(size_at(skill, low), size_at(skill, high)),
        highest_level=highest,
        errors_above=sum(result is not None and result.level > highest for result in results),
        limited_by=_limit_among(near) if found.position != "above" else None,
        near=near,
        by_level=[_tally(skill, level, graded, belief) for level in range(1, highest + 1)],
        curve=[(level, round(belief.chance(level), 3)) for level in drawn],
    )


def _tally(skill: PlannedSkill, level: int, graded: Sequence[tuple[int, Outcome]], belief: Belief) -> Tally:
    verdicts = [outcome.passed for own_level, outcome in graded if own_level == level]
    return Tally(level, skill.sizes[level - 1], sum(verdicts), len(verdicts), round(belief.chance(level), 3))


def _near(horizon: float, graded: Sequence[tuple[int, Outcome]], summary: Summary) -> Near:
    reach = max(_NEAR, min(abs(level - horizon) for level, _ in graded))  # a short search may have played none so near
    levels, outcomes = zip(*(each for each in graded if abs(each[0] - horizon) <= reach), strict=True)
    failed = [outcome for outcome in outcomes if not outcome.passed]
    return Near(
        (min(levels), max(levels)),
        len(outcomes),
        len(failed),
        _cost(outcomes, summary, shared_among=len(outcomes)),
        dict(Counter(outcome.causes[0].name for outcome in failed if outcome.causes).most_common()),
        dict(Counter(outcome.stop for outcome in failed if outcome.stop != "finished").most_common()),
    )


def _limit_among(near: Near) -> Stop | None:
    return next(iter(near.cut_off)) if near.cut_off and 2 * sum(near.cut_off.values()) >= near.failed else None


def _cost(outcomes: Sequence[Outcome], summary: Summary, shared_among: int = 1) -> Cost:
    usages = [outcome.usage for outcome in outcomes]
    dollars = sum(usage.priced_usd for usage in usages) / shared_among
    tokens = sum(usage.input_tokens + usage.output_tokens for usage in usages) // shared_among
    are_counted = not (summary.spending.uncounted_calls or summary.spending.silent_episodes)
    return Cost(
        None if summary.cost_usd is None else round(dollars, 8),
        tokens if are_counted else None,
        round(sum(outcome.seconds for outcome in outcomes) / shared_among, 3),
    )
