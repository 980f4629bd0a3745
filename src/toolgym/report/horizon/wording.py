"""Puts horizons into words, for the terminal and the page."""

import re

from toolgym.evaluation.horizon.compare import Change, HorizonComparison
from toolgym.evaluation.horizon.summary import Cost, Horizon, Horizons, Near
from toolgym.evaluation.summary import Summary
from toolgym.report.costs import dollars, duration
from toolgym.report.terms import LEVELS
from toolgym.report.wording import counted, spaced

HORIZON = f"A horizon is the level at which success falls to a half. {LEVELS}"
_REMEDIES = {
    "time": "Raise --max-seconds",
    "steps": "See whether it goes round in circles, or else raise --max-steps",
    "tokens": "Raise --max-tokens or --max-reply-tokens",
    "context": "Give the model a larger context, or fewer tools with --tools",
}


def level_of(horizon: Horizon) -> str:
    if horizon.position is None:
        return "not known"
    if horizon.level is not None:
        return f"level {horizon.level:.1f}"
    return f"above level {horizon.highest_level}" if horizon.position == "above" else "below level 1"


def size_of(horizon: Horizon) -> str:
    """Gives the horizon in the skill's own unit."""
    if horizon.position is None:
        return "no episode has a verdict"
    if horizon.size is not None:
        return f"about {_units(horizon.size, horizon.unit)}"
    if horizon.position == "above":
        return f"more than {_units(horizon.by_level[-1].size, horizon.unit)}"
    return f"it fails most tasks of {_units(horizon.by_level[0].size, horizon.unit)}"


def interval_of(horizon: Horizon) -> str:
    """Gives the interval in levels, and in units too if both ends lie among the run's levels."""
    (low, high), (least, most) = horizon.interval, horizon.size_interval
    if least and most:
        return f"levels {low:.1f} to {high:.1f}, or {_amount(least)} to {_units(most, horizon.unit)}"
    if low and least:
        return f"level {_level(low)} or above"
    return f"level {_level(high)} or below" if high and most else "any level"


def tally_of(horizon: Horizon) -> str:
    errors = f" and {counted(horizon.errors, 'error')}" if horizon.errors else ""
    return f"{counted(horizon.episodes, 'episode')}{errors}: {_cost(horizon.total)}."


def cost_near(near: Near) -> str:
    first, last = near.levels
    levels = f"level {first}" if first == last else f"levels {first} to {last}"
    return f"At {levels}, it failed {near.failed:,} of {near.episodes:,}, and an episode took {_cost(near.each)}."


def causes_near(near: Near) -> str:
    return ", ".join(f"{spaced(name)} ({count:,})" for name, count in near.root_causes.items())


def warnings(horizon: Horizon) -> list[str]:
    """Says what, besides the agent's skill, has set this result."""
    notes = []
    if horizon.limited_by and (near := horizon.near):
        share = f"{sum(near.cut_off.values()):,} of the {counted(near.failed, 'failure')} there"
        notes.append(
            f"The limit on {horizon.limited_by}, and not skill alone, sets this horizon: "
            f"{share} were cut off. {_REMEDIES[horizon.limited_by]}."
        )
    if horizon.is_barred_by_errors:
        notes.append(f"It went no higher because every episode above level {horizon.highest_level} ended in an error.")
    if horizon.ending == "errors":
        notes.append("Errors stopped this search early; --resume retries them.")
    if horizon.ending is None:
        notes.append("This search is unfinished; --resume goes on with it.")
    return notes


def caveats(horizons: Horizons, summary: Summary) -> list[str]:
    notes = []
    if horizons.errors:
        advice = " Give it a --judge, to read the replies that code could not." if summary.replies_not_read else ""
        errors = counted(horizons.errors, "episode")
        notes.append(f"{errors} ended in an error, which is neither a pass nor a failure; --resume retries.{advice}")
    if summary.judged:
        notes.append(f"{summary.judged:,} judged in part by a model, and not by code alone.")
    if len(summary.agent_versions) > 1:
        notes.append(f"The agent was edited, so this run mixes {len(summary.agent_versions)} versions of it.")
    return notes


def change_of(change: Change) -> str:
    low, high = change.interval
    if low is None:
        return "not known" if high is None else f"at most {high:+.1f}"
    return f"at least {low:+.1f}" if high is None else f"{change.difference:+.1f} ({low:+.1f} to {high:+.1f})"


def verdict(comparison: HorizonComparison) -> str:
    mean, (low, _) = comparison.mean, comparison.mean.interval
    size = f"The mean change is {change_of(mean)} levels."
    if comparison.regressed:
        return f"B is worse in {', '.join(comparison.regressed)}, by more than chance explains. {size}"
    if mean.regressed or (low or 0) > 0:
        return f"B is {'worse' if mean.regressed else 'better'} than A, by more than chance explains. {size}"
    return f"These runs don't show a real difference in the mean, or a real fall in any skill. {size}"


def _level(level: float) -> str:
    return f"{level:.1f}".removesuffix(".0")


def _amount(size: float) -> str:
    return _level(size) if size < 10 else f"{size:,.0f}"


def _units(size: float, unit: str) -> str:
    singular = re.sub(r"s\b", "", unit, count=1)
    return f"{_amount(size)} {singular if size == 1 else unit}"


def _cost(cost: Cost) -> str:
    parts = [
        cost.cost_usd and dollars(cost.cost_usd),
        cost.tokens and f"{cost.tokens:,} tokens",
        duration(cost.seconds),
    ]
    return ", ".join(part for part in parts if part)
