"""Puts a lineup into words, and prints it."""

from collections import defaultdict
from pathlib import Path

from rich.console import Console

from toolgym.evaluation.compare import Side
from toolgym.evaluation.lineup import LETTERS, Lineup, Shift
from toolgym.report.costs import dollars, duration
from toolgym.report.terminal import say, table
from toolgym.report.wording import counted, percent, some_of, span


def title(lineup: Lineup) -> str:
    return f"{len(lineup.runs)} runs on {some_of(lineup.suites, 3)}"


def name(run: Side) -> str:
    return run.label or Path(run.run).stem


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def tone(shift: Shift) -> str:
    """Names the style of a shift's reading."""
    if shift.worse_overall or shift.regressed:
        return "failed"
    if shift.undecided:
        return "error"
    return "passed" if shift.better_overall else "level"


def reading(shift: Shift) -> str:
    if shift.worse_overall:
        return "worse"
    if shift.regressed:
        return f"worse on {counted(len(shift.regressed), 'task')}"
    if shift.undecided:
        return "unclear, for errors"
    return "better" if shift.better_overall else "no clear change"


def headline(lineup: Lineup) -> str:
    first, last, shift = name(lineup.runs[0]), name(lineup.runs[-1]), lineup.overall
    if shift.worse_overall:
        return f"{last} is worse than {first}."
    if shift.regressed:
        return f"{last} is worse than {first} on {counted(len(shift.regressed), 'task')}."
    if shift.undecided:
        return f"Errors could be hiding a regression from {first} to {last}."
    if shift.better_overall:
        return f"{last} is better than {first}."
    return f"Chance could explain any difference between {first} and {last}."


def left_out(lineup: Lineup) -> dict[str, list[str]]:
    reasons = {"that not every run has": lineup.not_in_every_run, "that changed between runs": lineup.changed}
    reasons["on the list of known failures"] = lineup.known_failures
    return {f"Left out {counted(len(names), 'task')} {reason}": names for reason, names in reasons.items() if names}


def unknown_costs(lineup: Lineup) -> list[str]:
    letters = defaultdict(list)
    for letter, run in zip(LETTERS, lineup.runs, strict=False):
        if because := run.spending.unknown_because:
            letters[because].append(letter)
    return [f"The cost of {some_of(runs)} is unknown, because {because}." for because, runs in letters.items()]


def print_lineup(out: Console, lineup: Lineup) -> None:
    say(out, f"{title(lineup)}, which share {counted(lineup.tasks, 'task')}", "bold")
    say(out, headline(lineup))
    for reason, names in left_out(lineup).items():
        say(out, f"{reason}: {some_of(names)}.", "yellow")
    for note in lineup.notes:
        say(out, note, "yellow")
    changes = ["", *(f"{points(step.difference)}, {reading(step)}" for step in lineup.steps)]
    rows = (
        (f"{letter} {name(run)}", percent(run.success_rate), span(run.interval), change, *_per_episode(run))
        for letter, run, change in zip(LETTERS, lineup.runs, changes, strict=False)
    )
    header = ("Run", "Success", "95% interval", "Against the run above", "Cost", "Time")
    table(out, header, rows, note="Cost is the mean of an episode, and time the median.")


def _per_episode(run: Side) -> tuple[str, str]:
    cost, timing = run.spending.episode_usd, run.latency.episode_seconds
    return "unknown" if cost is None else dollars(cost), duration(timing.median) if timing else "unknown"
