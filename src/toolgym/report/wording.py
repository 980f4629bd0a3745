"""Numbers as words, shared by the terminal and the page."""

from collections.abc import Callable

from toolgym.evaluation.statistics import Interval
from toolgym.evaluation.summary import Summary


def percent(share: float) -> str:
    """Never rounds to all or nothing unless it is."""
    return f"{100 * min(max(share, 0.001), 0.999):.1f}%".replace(".0%", "%") if 0 < share < 1 else f"{share:.0%}"


def points(difference: float) -> str:
    return f"{100 * difference:+.0f}"


def span(interval: Interval, spell: Callable[[float], str] = percent) -> str:
    return f"{spell(interval[0])} to {spell(interval[1])}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def headline(summary: Summary) -> str:
    sentences = [
        f"Success: {percent(summary.success_rate)}, {summary.passed:,} of {summary.episodes:,} episodes "
        f"(95% interval {span(summary.interval)}).",
        *caveats(summary),
    ]
    return " ".join(sentences)


def caveats(summary: Summary) -> list[str]:
    cut_off = {limit: count for limit, count in summary.stops.items() if limit not in ("finished", "error")}
    notes = {
        f"{summary.errors:,} ended in a provider or harness error, and count as failures; --resume retries them.": summary.errors,
        f"{summary.missing:,} have not been run yet, and count as failures; --resume runs them.": summary.missing,
        f"Cut off by a limit: {', '.join(f'{count:,} by {limit}' for limit, count in cut_off.items())}.": cut_off,
        f"{summary.left_out:,} tasks were left out, because they need tools that this agent couldn't reach.": summary.left_out,
    }
    return [note for note, applies in notes.items() if applies]
