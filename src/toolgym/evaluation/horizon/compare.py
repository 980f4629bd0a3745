"""Compares the horizons of two runs, skill by skill, and decides whether the second's are lower."""

from collections.abc import Container, Sequence
from functools import reduce

from msgspec import Struct

from toolgym.errors import ToolgymError
from toolgym.evaluation.differences import Difference, differences
from toolgym.evaluation.horizon.belief import Spread
from toolgym.evaluation.horizon.summary import Horizon, Horizons, OpenInterval, belief_of, horizons_of
from toolgym.evaluation.store import RunReader
from toolgym.evaluation.summary import summarize

_DOUBT = 0.025  # that a gate's test may leave. The skills share one such allowance, and their mean has another


class Change(Struct, frozen=True):
    """Holds B's horizon less A's, in levels."""

    difference: float | None  # None if either horizon lies beyond its run's levels
    interval: OpenInterval
    regressed: bool


class HorizonComparison(Struct, frozen=True):
    skills: dict[str, Change]
    mean: Change  # over the skills that the gate tests, within the levels that both runs could play
    regression: bool  # in the mean, or in any skill
    regressed: list[str]
    undecided: str | None  # why errors keep the gate from passing B, if they do
    known_failures: list[str]  # skills that fail no gate
    only_in_a: list[str]
    only_in_b: list[str]
    differences: list[Difference]
    a: Horizons
    b: Horizons


def compare_horizons(a: RunReader, b: RunReader, known_failures: Container[str] = ()) -> HorizonComparison:
    first, second = _finished(a), _finished(b)
    shared = _shared_skills(a, b)
    if not (tested := [name for name in shared if name not in known_failures]):
        raise ToolgymError("Every skill that the runs share is a known failure, so none is left to compare.")
    spreads_a, spreads_b = ({each.name: belief_of(run, each).horizon() for each in run.info.skills} for run in (a, b))
    changes, bounded = {}, []
    for name in shared:
        before, after = first.skills[name], second.skills[name]
        doubt = _DOUBT / len(tested) if name in tested else None
        changes[name] = _change(before, after, spreads_a[name], spreads_b[name], doubt)
        if name in tested:
            top = min(_reach(before), _reach(after))
            bounded.append(spreads_b[name].within(1, top).plus(spreads_a[name].within(1, top).negated()))
    total = reduce(Spread.plus, bounded)
    low, median, high = (round(total.quantile(share) / len(tested), 2) for share in (_DOUBT, 0.5, 1 - _DOUBT))
    mean = Change(median, (low, high), regressed=high < 0)
    regressed = [name for name, change in changes.items() if change.regressed]
    is_regression = mean.regressed or bool(regressed)
    return HorizonComparison(
        changes,
        mean,
        regression=is_regression,
        regressed=regressed,
        undecided=None if is_regression else _why_undecided(a, first, tested) or _why_undecided(b, second, tested),
        known_failures=[name for name in shared if name not in tested],
        only_in_a=[name for name in first.skills if name not in shared],
        only_in_b=[name for name in second.skills if name not in shared],
        differences=differences(a, b),
        a=first,
        b=second,
    )


def _change(before: Horizon, after: Horizon, a: Spread, b: Spread, doubt: float | None) -> Change:
    spread = _claimed(after, b).plus(_claimed(before, a).negated())
    has_low = before.position != "above" and after.position != "below"
    has_high = before.position != "below" and after.position != "above"
    low, median, high = (round(spread.quantile(share), 2) for share in (0.025, 0.5, 0.975))
    return Change(
        median if has_low and has_high else None,
        (low if has_low else None, high if has_high else None),
        regressed=has_high and doubt is not None and spread.quantile(1 - doubt) < 0,
    )


def _claimed(horizon: Horizon, spread: Spread) -> Spread:
    """Takes a horizon beyond the levels played to lie at their end, which is all that the run shows."""
    return spread if horizon.position == "within" else spread.within(1, horizon.highest_level or 1)


def _reach(horizon: Horizon) -> int:
    """Returns the highest level of which a run can speak."""
    return horizon.highest_level or 1 if horizon.position == "above" else horizon.top_level


def _why_undecided(run: RunReader, horizons: Horizons, tested: Sequence[str]) -> str | None:
    for name in tested:
        if (horizon := horizons.skills[name]).is_barred_by_errors:
            problem = f"In {run.path}, every episode of {name} above level {horizon.highest_level} ended in an error."
            return f"{problem} Retry them with `{run.resume_command}`, or give both runs that --max-level."
    return None


def _finished(run: RunReader) -> Horizons:
    if not run.info.config.finds_horizons:
        why = "A search for horizons chooses its own tasks, so it compares only with another."
        raise ToolgymError(f"{run.path} is not a run of `toolgym horizon`. {why}")
    horizons = horizons_of(run, summarize(run))
    if not horizons.finished:
        raise ToolgymError(f"{run.path} is unfinished. Finish it with `{run.resume_command}`.")
    return horizons


def _shared_skills(a: RunReader, b: RunReader) -> list[str]:
    if (a.info.environment, a.info.environment_version) != (b.info.environment, b.info.environment_version):
        raise ToolgymError("The runs are of different environments or versions, so their levels are not the same.")
    in_b = {skill.name for skill in b.info.skills}
    if not (shared := [skill.name for skill in a.info.skills if skill.name in in_b]):
        raise ToolgymError("The runs share no skill. Give both the same --skill.")
    return shared
