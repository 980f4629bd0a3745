"""Prints a run's horizons with their curves, and the comparison of two runs."""

from rich.console import Console

from toolgym.evaluation.horizon.compare import HorizonComparison
from toolgym.evaluation.horizon.summary import Horizon, Horizons, Tally
from toolgym.evaluation.summary import Summary
from toolgym.report import costs
from toolgym.report.gate_log import print_differences
from toolgym.report.horizon import wording
from toolgym.report.terminal import print_errors, say, table
from toolgym.report.wording import provenance, some_of

_WIDTH = 30  # characters, from no success to all
_KEY = "Bars are the fitted curve, o is the share that passed, and | marks the levels in the 95% interval."


def print_horizons(out: Console, horizons: Horizons, summary: Summary) -> None:
    origin = "".join(f", {part}" for part in filter(None, [provenance(summary)]))
    say(out, f"{horizons.agent} on {horizons.environment} ({horizons.split} split{origin})", "bold")
    for name, horizon in horizons.skills.items():
        out.print()
        _print_skill(out, name, horizon)
    out.print()
    say(out, _KEY, "dim")
    print_errors(out, summary)
    rows = [
        (name, wording.level_of(horizon), wording.size_of(horizon), wording.interval_of(horizon).partition(",")[0])
        for name, horizon in horizons.skills.items()
    ]
    table(out, ("Skill", "Horizon", "That is", "95% interval"), rows, numbers=False, note=wording.HORIZON)
    out.print()
    for heading, finding in costs.findings(summary).items():
        say(out, f"{heading}: {finding}")
    for note in wording.caveats(horizons, summary):
        say(out, note, "yellow")


def _print_skill(out: Console, name: str, horizon: Horizon) -> None:
    say(out, f"{name}: {wording.level_of(horizon)}, {wording.size_of(horizon)}", "bold")
    if horizon.near:
        say(out, f"  95% interval: {wording.interval_of(horizon)}. {wording.tally_of(horizon)}")
        say(out, f"  {wording.cost_near(horizon.near)}")
        if horizon.near.root_causes:
            say(out, f"  Root causes there: {wording.causes_near(horizon.near)}.")
        say(out, f"  Level  Size  Passed    {'0%':<{_WIDTH // 2 - 1}}{'50%':<{_WIDTH // 2 - 2}}100%", "dim")
    for tally in horizon.by_level:
        say(out, _row(tally, horizon))
    for note in wording.warnings(horizon):
        say(out, f"  {note}", "yellow")


def _row(tally: Tally, horizon: Horizon) -> str:
    low, high = horizon.interval
    in_interval = (low is None or round(low) <= tally.level) and (high is None or tally.level <= round(high))
    bar = list(("=" * (round(tally.fitted * _WIDTH) + 1)).ljust(_WIDTH + 1))
    if tally.episodes:
        bar[round(tally.passed / tally.episodes * _WIDTH)] = "o"
    passed = f"{tally.passed}/{tally.episodes}" if tally.episodes else ""
    return f"  {tally.level:>5} {tally.size:>5} {passed:>7}  {'|' if in_interval else ' '} {''.join(bar)}".rstrip()


def print_horizon_comparison(out: Console, comparison: HorizonComparison) -> None:
    sides = {"A": comparison.a, "B": comparison.b}
    for letter, side in sides.items():
        cost = costs.unknown_cost(side.spending.priced_usd) if side.cost_usd is None else costs.dollars(side.cost_usd)
        say(out, f"{letter}: {side.agent}  ({', '.join(filter(None, (side.run, provenance(side))))}), cost {cost}")
    say(out, wording.verdict(comparison), "bold")
    if comparison.undecided:
        say(out, f"Errors could be hiding a regression. {comparison.undecided}", "bold yellow")
    rows = [
        (name, *(wording.level_of(side.skills[name]) for side in sides.values()), wording.change_of(change))
        for name, change in comparison.skills.items()
    ]
    table(out, ("Skill", "A", "B", "Change in levels (95% interval)"), rows, numbers=False, note=wording.HORIZON)
    for name in comparison.skills:
        for letter, side in sides.items():
            for note in wording.warnings(side.skills[name]):
                say(out, f"{name} in {letter}: {note}", "yellow")
    left_out = {
        "Left out, as only A has them": comparison.only_in_a,
        "Left out, as only B has them": comparison.only_in_b,
        "Known failures, which fail no gate": comparison.known_failures,
    }
    for note, names in left_out.items():
        if names:
            say(out, f"{note}: {some_of(names)}.", "yellow")
    print_differences(out, comparison.differences)
