"""Prints what a CI log needs from `eval` and `compare`: which tasks failed and why, each on one line."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rich.console import Console

from toolgym.errors import clip
from toolgym.evaluation.compare import Comparison, Flip, Side
from toolgym.evaluation.differences import Difference
from toolgym.evaluation.failing import FailingTask
from toolgym.evaluation.known_failures import KnownFailures
from toolgym.evaluation.records import Lack
from toolgym.report import costs, terms
from toolgym.report.terminal import say, table
from toolgym.report.wording import counted, for_lack, percent, points, provenance, some_of, spaced, span

MOST_TASKS = 30  # in each list
_LONGEST_DETAIL = 200


def why(task: FailingTask) -> str:
    """Counts a task's root causes, and quotes one."""
    counts = {spaced(name): count for name, count in task.root_causes.items()}
    counts |= {"failed": task.failed - sum(counts.values()), "error": task.errors, "not run": task.missing}
    found = {name: count for name, count in counts.items() if count}
    causes = ", ".join(name if len(found) == 1 else f"{name} ({count})" for name, count in found.items())
    return f"{causes}: {clip(' '.join(task.detail.split()), _LONGEST_DETAIL)}" if task.detail else causes


def tallies(flip: Flip) -> str:
    return f"{flip.passed[0]}/{flip.trials[0]} to {flip.passed[1]}/{flip.trials[1]}"


def print_failing(out: Console, failing: Sequence[FailingTask], known: KnownFailures, title: str) -> None:
    lines = {task.task_id: f"{task.passed}/{task.trials}  {why(task)}" for task in failing}
    _print_tasks(out, title, {name: line for name, line in lines.items() if name not in known.failing})
    notes = {
        "Known failures, which still fail": list(known.failing),
        "Known failures that passed every trial, and can come off the list": known.passing,
        "Listed as known failures, but not among the run's tasks": known.unknown,
    }
    if any(notes.values()):
        out.print()
    for note, task_ids in notes.items():
        if task_ids:
            say(out, f"{note}: {some_of(task_ids)}.", "yellow")


def print_not_played(out: Console, lacks: Mapping[str, Lack]) -> None:
    if lacks:
        out.print()
    for lack in dict.fromkeys(lacks.values()):
        task_ids = [name for name in lacks if lacks[name] == lack]
        say(out, f"Not played, {for_lack(lack)}: {some_of(task_ids)}.", "yellow")


def print_comparison(out: Console, comparison: Comparison) -> None:
    for name, side in (("A", comparison.a), ("B", comparison.b)):
        say(out, f"{name}: {percent(side.success_rate)}  {side.agent}  ({_origin(side)})")
    say(
        out, f"{counted(comparison.tasks, 'task')}: {len(comparison.gained)} better in B, {len(comparison.lost)} worse."
    )
    say(out, comparison.verdict, "bold")
    if comparison.undecided:
        say(out, f"Errors could be hiding a regression. {comparison.undecided}", "bold yellow")
    for note in comparison.notes:
        say(out, note, "yellow")
    for reason, task_ids in left_out(comparison).items():
        say(out, f"Left out {counted(len(task_ids), 'task')} {reason}: {some_of(task_ids)}.", "yellow")
    print_differences(out, comparison.differences)
    table(out, ("", "A", "B"), costs.side_by_side(comparison.a, comparison.b))
    lapses = [
        (spaced(name), percent(e.before), percent(e.after), f"{points(e.difference)} ({span(e.interval, points)})")
        for name, e in comparison.judgement.items()
    ]
    table(out, ("Judgement", "A", "B", "Change (95% interval)"), lapses, note=terms.TRADE_OFF)
    _print_flips(out, comparison)


def left_out(comparison: Comparison) -> dict[str, list[str]]:
    tasks = comparison.left_out
    reasons: dict[str, list[str]] = defaultdict(list)
    for holder, other, task_ids in (("A", "B", tasks.only_in_a), ("B", "A", tasks.only_in_b)):
        for name in task_ids:
            lack = tasks.lacks.get(name)
            reasons[f"that {other} did not play, {for_lack(lack)}" if lack else f"that only {holder} has"].append(name)
    reasons["that changed between the runs"] = tasks.changed
    return {reason: task_ids for reason, task_ids in reasons.items() if task_ids}


def _origin(side: Side) -> str:
    return ", ".join(filter(None, (side.run, provenance(side))))


def print_differences(out: Console, differences: Sequence[Difference]) -> None:
    out.print()
    say(out, "How the setups differ:" if differences else "The runs have the same settings.", "bold")
    for difference in differences:
        say(out, f"  {difference.setting}: {difference.a} in A, {difference.b} in B")


def _print_flips(out: Console, comparison: Comparison) -> None:
    failing = {task.task_id: task for task in comparison.failing}
    lost = {flip.task_id: f"{tallies(flip)}  {why(failing[flip.task_id])}" for flip in comparison.lost}
    flagged = set(comparison.regressed)
    _print_tasks(out, "Regressed in B", {name: line for name, line in lost.items() if name in flagged})
    unflagged = {name: line for name, line in lost.items() if name not in flagged}
    _print_tasks(out, "Worse in B, though each alone could be chance", unflagged)
    _print_tasks(out, "Better in B", {flip.task_id: tallies(flip) for flip in comparison.gained})
    others = [task for name, task in failing.items() if name not in lost]
    print_failing(out, others, comparison.known_failures, "Also failing in B" if lost else "Failing in B")


def _print_tasks(out: Console, title: str, lines: Mapping[str, str]) -> None:
    if not lines:
        return
    shown = list(lines)[:MOST_TASKS]
    width = min(max(map(len, shown)), 40)
    out.print()
    say(out, f"{title} ({counted(len(lines), 'task')}):", "bold")
    for task_id in shown:
        say(out, f"  {task_id:<{width}}  {lines[task_id]}")
    if more := len(lines) - len(shown):
        say(out, f"  ...and {more:,} more, which --json lists.")
