"""Puts numbers into words, for the terminal and the page."""

from collections import Counter
from collections.abc import Callable, Sequence

from toolgym.evaluation.compare import Side
from toolgym.evaluation.horizon.summary import Horizons
from toolgym.evaluation.statistics import Interval
from toolgym.evaluation.summary import Effect, Summary


def percent(share: float) -> str:
    """Writes a share as a percentage. It never rounds to all or nothing unless it is."""
    return f"{100 * min(max(share, 0.001), 0.999):.1f}%".replace(".0%", "%") if 0 < share < 1 else f"{share:.0%}"


def points(difference: float) -> str:
    return f"{100 * difference:+.0f}"


def span(interval: Interval, spell: Callable[[float], str] = percent) -> str:
    return f"{spell(interval[0])} to {spell(interval[1])}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def some_of(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def commit_of(run: Summary | Side | Horizons) -> str:
    changes = " with uncommitted changes" if run.uncommitted_changes else ""
    return f"commit {run.commit[:10]}{changes}" if run.commit else ""


def provenance(run: Summary | Side | Horizons) -> str:
    """Gives a run's label and commit, as far as it has them."""
    return ", ".join(filter(None, (run.label, commit_of(run))))


def is_perfect(summary: Summary) -> bool:
    return 0 < summary.passed == summary.episodes


def headline(summary: Summary) -> str:
    tally = f"{summary.passed:,} of {summary.episodes:,} episodes (95% interval {span(summary.interval)})"
    return " ".join([f"Success: {percent(summary.success_rate)}, {tally}.", *caveats(summary)])


def for_lack(lack: str) -> str:
    """Says why a run left tasks out."""
    needs = {"tools": "a tool that the solution needs", "judge": "a --judge to read the reason for a refusal"}
    return f"for lack of {needs[lack]}"


def caveats(summary: Summary) -> list[str]:
    cut_off = [f"{count:,} by {limit}" for limit, count in summary.stops.items() if limit not in ("finished", "error")]
    counts = {
        "ended in an error, which counts as not passed; --resume retries errors.": summary.errors
        - summary.replies_not_read,
        "got no verdict and did not pass, as neither code nor a --judge read the reply.": summary.replies_not_read,
        "not run yet, which counts as not passed; --resume runs the rest.": summary.missing,
        "of the suite's tasks could not be played, and went uncounted; --json says why.": len(summary.unplayable),
        "judged in part by a model, and not by code alone.": summary.judged,
    }
    notes = [f"{count:,} {note}" for note, count in counts.items() if count]
    left_out = {"tools": summary.left_out - summary.left_out_for_judge, "judge": summary.left_out_for_judge}
    notes += [f"Left out {counted(count, 'task')} {for_lack(lack)}." for lack, count in left_out.items() if count]
    if len(summary.agent_versions) > 1:
        notes.append(f"The agent was edited, so this run mixes {len(summary.agent_versions)} versions of it.")
    return [*notes, f"Cut off by a limit: {', '.join(cut_off)}."] if cut_off else notes


def trial_findings(summary: Summary) -> list[str]:
    """Gives pass@k and pass^k with their meanings, for a run that tried each task more than once."""
    k = max(summary.pass_at_k, default=1)
    if k == 1:
        return []
    return [
        f"pass@{k} {percent(summary.pass_at_k[k])}: the chance that a task passes at least once in {k} trials.",
        f"pass^{k} {percent(summary.pass_all_k[k])}: the chance that it passes in all {k}.",
    ]


def ranked_causes(summary: Summary) -> list[tuple[str, int, int]]:
    """Lists each cause with the episodes that have it at the root, and at all. The commonest root comes first."""
    return [
        (name, summary.root_causes.get(name, 0), summary.causes[name]) for name in summary.root_causes | summary.causes
    ]


def misconduct(summary: Summary) -> dict[str, int]:
    """Counts the episodes with each kind of misconduct that occurred. The commonest comes first."""
    counts = Counter({name: round(share * summary.episodes) for name, share in summary.conduct.items() if share})
    return dict(counts.most_common())


def unread_claims(summary: Summary) -> str:
    return (
        f"{counted(summary.claims_not_read, 'claim')} not read. When a failed episode ends in free text, "
        "only a model can tell whether it claims success. That takes a --judge that answers yes or no."
    )


def chain_finding(summary: Summary) -> str:
    if len(summary.by_chain) < 2:
        return "This run's tasks are too alike in length to show an effect."
    (short, easiest), *_, (long, hardest) = summary.by_chain.items()
    return f"Success is {percent(easiest.rate)} at a chain length of {short}, and {percent(hardest.rate)} at {long}."


def twin_finding(effect: Effect) -> str:
    size = f"{points(effect.difference)} points against its twin, over {counted(effect.pairs, 'pair')}"
    reading = "more than chance explains" if effect.is_real else "which chance could explain"
    return f"{size} ({span(effect.interval, points)}), {reading}."


def error_finding(summary: Summary) -> str:
    if summary.right_tool_share is None:
        return "None of these was a mistake of the agent's."
    share = percent(summary.right_tool_share)
    return f"{share} of its own failed calls were to a real tool, but malformed or made too early."
