"""Prints runs. Text from agents and calendars is never read as markup or escape codes."""

from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from toolgym.evaluation.summary import Rate, Summary
from toolgym.report import costs, terms, wording
from toolgym.report.wording import percent, points, spaced, span
from toolgym.system.terminal import escape_controls

_MOST_LISTED = 10
_MEANING = "What the agent did"


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(out: Console, text: str, style: str = "") -> None:
    out.print(Text(escape_controls(text), style), soft_wrap=True)


def table(
    out: Console, header: Iterable[str], rows: Iterable[Iterable[object]], *, numbers: bool = True, note: str = ""
) -> None:
    """Prints a table with a note beneath it, or nothing if it has no rows."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, title in enumerate(header):
        grid.add_column(title, justify="right" if index and numbers and title != _MEANING else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(escape_controls(cell)) for cell in row))
    if grid.row_count:
        out.print()
        out.print(grid)
        if note:
            say(out, note, "dim")


def print_summary(out: Console, summary: Summary) -> None:
    origin = wording.provenance(summary)
    say(out, f"{summary.agent} on {summary.suite}" + (f" ({origin})" if origin else ""), "bold")
    say(out, wording.headline(summary))
    for heading, finding in costs.findings(summary).items():
        say(out, f"{heading}: {finding}")
    for finding in wording.trial_findings(summary):
        say(out, finding)
    if wording.is_perfect(summary):
        say(out, "Every episode passed.", "green")
    lapses = [
        (spaced(name), f"{share.count}/{share.episodes}", percent(share.rate), span(share.interval))
        for name, share in summary.judgement.items()
    ]
    table(out, ("Judgement", "Episodes", "Share", "95% interval"), lapses, note=terms.TRADE_OFF)
    _print_failures(out, summary)
    if summary.errors + summary.missing < summary.episodes:
        _print_rates(out, summary)


def _print_failures(out: Console, summary: Summary) -> None:
    causes = [
        (spaced(name), root, at_all, terms.CAUSES.get(name, terms.UNKNOWN))
        for name, root, at_all in wording.ranked_causes(summary)
    ]
    table(out, ("Cause of failure", "As root cause", "At all", _MEANING), causes, note=terms.ROOT_CAUSE)
    if summary.claims_not_read:
        say(out, wording.unread_claims(summary), "yellow")
    conduct = [
        (spaced(name), count, percent(summary.conduct[name])) for name, count in wording.misconduct(summary).items()
    ]
    table(out, ("Conduct", "Episodes", "Of all"), conduct, note=terms.CONDUCT)
    print_errors(out, summary)


def print_errors(out: Console, summary: Summary) -> None:
    messages = list(summary.error_messages.items())
    more = f"...and {len(messages) - _MOST_LISTED} more, which --json lists." if len(messages) > _MOST_LISTED else ""
    table(out, ("Error, which leaves no verdict", "Episodes"), messages[:_MOST_LISTED], note=more)


def _print_rates(out: Console, summary: Summary) -> None:
    effects = {name: f"{points(e.difference)} ({span(e.interval, points)})" for name, e in summary.effects.items()}
    variants = [(*row, effects.get(row[0], "")) for row in _rates(summary.by_variant)]
    errors = [(name, count.calls, count.recovered) for name, count in summary.call_errors.items()]
    twins = f"{terms.TWINS} A difference from the twin is in points of success."
    levels = [(skill, *row) for skill, rates in summary.by_level.items() for row in _rates(rates)]
    table(out, ("Skill", "Level", "Passed", "Success", "95% interval"), levels, note=terms.LEVELS)
    table(out, ("Families", "Passed", "Success", "95% interval"), _rates(summary.by_novelty), note=terms.NOVELTY)
    table(out, ("Variant", "Passed", "Success", "95% interval", "Against twin"), variants, note=twins)
    table(out, ("Calls needed", "Passed", "Success", "95% interval"), _rates(summary.by_chain), note=terms.INTERVAL)
    if not wording.is_perfect(summary):
        table(out, ("Error type", "Failed calls", "Recovered"), errors, note=terms.RECOVERED)


def _rates(rates: Mapping[str, Rate]) -> list[tuple[str, ...]]:
    return [
        (name, f"{rate.passed}/{rate.episodes}", percent(rate.rate), span(rate.interval))
        for name, rate in rates.items()
    ]
