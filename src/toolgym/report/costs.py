"""Puts dollars, tokens and latency into words, for the terminal and the page."""

from toolgym.evaluation.compare import Side
from toolgym.evaluation.estimate import BYTES_A_TOKEN, GUESSED_CALLS, Estimate
from toolgym.evaluation.spending import Latency, Timing
from toolgym.evaluation.summary import Summary
from toolgym.report.wording import counted


def dollars(amount: float) -> str:
    """Writes an amount of money. Only nothing at all is written as zero."""
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{max(seconds * 1000, 1):.0f} ms"


def unknown_cost(priced_usd: float) -> str:
    return f"unknown (at least {dollars(priced_usd)})" if priced_usd else "unknown"


def findings(summary: Summary) -> dict[str, str]:
    """Gives what there is to say under each of the headings Cost, Tokens and Latency."""
    found = {"Cost": _cost(summary), "Tokens": _tokens(summary), "Latency": _latency(summary.latency)}
    return {heading: text for heading, text in found.items() if text}


def side_by_side(a: Side, b: Side) -> list[tuple[str, str, str]]:
    def column(side: Side) -> dict[str, str]:
        each, replies, episodes = side.spending.episode_usd, side.latency.reply_seconds, side.latency.episode_seconds
        return {
            "Cost": unknown_cost(side.spending.priced_usd) if side.cost_usd is None else dollars(side.cost_usd),
            "Cost of an episode": "unknown" if each is None else dollars(each),
            "Median reply": duration(replies.median) if replies else "unknown",
            "Median episode": duration(episodes.median) if episodes else "unknown",
        }

    first, second = column(a), column(b)
    return [(name, first[name], second[name]) for name in first]


def forecast(estimate: Estimate, *, has_other_models: bool) -> str:
    opening = f"Estimated cost of {counted(estimate.episodes, 'episode')}: about {dollars(estimate.usd)}"
    if estimate.uncached_usd is None:
        return f"{opening}, from the mean of the {estimate.played:,} played so far."
    basis = f"a guess of {GUESSED_CALLS} calls a task"
    if estimate.solutions:
        basis = f"the calls of {counted(estimate.solutions, 'reference solution')}"
    return (
        f"{opening} with prompt caching, or {dollars(estimate.uncached_usd)} without. That is the list price of "
        f"{basis}, at {BYTES_A_TOKEN} bytes a token. A model that thinks or makes more calls costs more"
        f"{', and the other models are extra' if has_other_models else ''}."
    )


def _cost(summary: Summary) -> str:
    spending = summary.spending
    if spending.cost_usd is None:
        return f"{unknown_cost(spending.priced_usd)}, because {spending.unknown_because}."
    if not spending.model_calls:
        return "$0.00, as no model was used."
    each = "" if spending.episode_usd is None else f", {dollars(spending.episode_usd)} an episode"
    sentences = [f"{dollars(spending.cost_usd)} at list prices{each}."]
    if len(spending.by_model) > 1:
        shares = (f"{model} {dollars(cost)}" for model, cost in spending.by_model.items() if cost is not None)
        sentences.append(f"By model: {', '.join(shares)}.")
    if spending.discarded_usd:
        sentences.append(f"The total includes {dollars(spending.discarded_usd)} for interrupted or retried episodes.")
    if "time" in summary.stops:
        sentences.append("Requests that the time limit cut off are not counted.")
    return " ".join(sentences)


def _tokens(summary: Summary) -> str:
    spending = summary.spending
    if not summary.input_tokens:
        return "unknown." if spending.uncounted_calls else ""
    cached = _among(
        {"read from the cache": spending.cache_read_tokens, "written to the cache": spending.cache_write_tokens}
    )
    reasoning = _among({"of reasoning": spending.reasoning_tokens})
    at_least = "at least " if spending.uncounted_calls or spending.silent_episodes else ""
    others = "were not the agent's, but a judge's, a user model's or a test of the server's"
    aside = f" {spending.aside_tokens:,} of them {others}." if spending.aside_tokens else ""
    return f"{at_least}{summary.input_tokens:,} in{cached}, {summary.output_tokens:,} out{reasoning}.{aside}"


def _among(counts: dict[str, int | None]) -> str:
    parts = [f"{count:,} {kind}" for kind, count in counts.items() if count]
    return f" ({', '.join(parts)})" if parts else ""


def _latency(latency: Latency) -> str:
    timings = {"a reply": latency.reply_seconds, "an episode": latency.episode_seconds}
    parts = [_spread(timing, noun) for noun, timing in timings.items() if timing]
    return f"{'; '.join(parts)}." if parts else "unknown."


def _spread(timing: Timing, noun: str) -> str:
    return f"median {duration(timing.median)} {noun}, 95% within {duration(timing.p95)}"
