"""Works out what a run cost, and how long its model took to reply. What isn't known is None, and never 0."""

from collections.abc import Sequence
from math import ceil
from statistics import median

from msgspec import Struct

from toolgym.agents.scripted import SCRIPTED
from toolgym.agents.usage import ModelCall, Usage
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.records import Outcome
from toolgym.evaluation.store import RunReader

_UNSEEN = "toolgym cannot see what your own agent spends"


class Spending(Struct, frozen=True):
    cost_usd: float | None
    unknown_because: str | None
    priced_usd: float  # the part that is known, and so the least that the run cost
    episode_usd: float | None  # the mean of the stored episodes
    discarded_usd: float  # of the known part: on episodes that were interrupted, or were errors and were played again
    by_model: dict[str, float | None]
    model_calls: int
    uncounted_calls: int  # for which the server gave no usage
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    reasoning_tokens: int | None
    silent_episodes: int = 0  # that a user's own agent got through with no word of a model call
    aside_tokens: int = 0  # in and out, of the judge, the user's model and tests of the server


class Timing(Struct, frozen=True):
    median: float
    p95: float


class Latency(Struct, frozen=True):
    reply_seconds: Timing | None  # of the model under test
    episode_seconds: Timing | None


def spending_of(run: RunReader, outcomes: Sequence[Outcome]) -> Spending:
    kept, discarded = [outcome.usage for outcome in outcomes], run.discarded()
    usages = kept + discarded
    calls = [call for usage in usages for call in usage.calls]
    model_calls = sum(usage.model_calls for usage in usages)
    uncounted = sum(not call.input_tokens for call in calls)
    is_itemized = len(calls) == model_calls and not uncounted and not _why_unseen(run)
    why = why_unknown(run, usages)
    if run.info.config.model and not model_calls:
        why = "the model has not replied"  # a request that timed out may be billed all the same
    elif is_own(run.info.config) and not any(call.own for call in calls):
        why = why or ("the model has not replied" if run.info.config.record_model else _UNSEEN)
    models = dict.fromkeys(call.model for call in calls)
    return Spending(
        cost_usd=None if why else _priced(usages),
        unknown_because=why,
        priced_usd=_priced(usages),
        episode_usd=None if why or not kept else round(_priced(kept) / len(kept), 8),
        discarded_usd=_priced(discarded),
        by_model={model: _cost_of([call for call in calls if call.model == model]) for model in models},
        model_calls=model_calls,
        uncounted_calls=uncounted,
        cache_read_tokens=sum(call.cache_read_tokens for call in calls) if is_itemized else None,
        cache_write_tokens=sum(call.cache_write_tokens for call in calls) if is_itemized else None,
        reasoning_tokens=sum(call.reasoning_tokens for call in calls) if is_itemized else None,
        silent_episodes=_count_silent(run.info.config, outcomes),
        aside_tokens=sum(call.input_tokens + call.output_tokens for call in calls if call.aside),
    )


def latency_of(config: RunConfig, outcomes: Sequence[Outcome]) -> Latency:
    replies = [seconds for outcome in outcomes for seconds in reply_seconds(config, outcome.usage)]
    # A recorded episode has no time, and an error's says nothing about the agent.
    episodes = [outcome.seconds for outcome in outcomes if outcome.seconds and outcome.error is None]
    return Latency(_timing(replies), _timing(episodes))


def reply_seconds(config: RunConfig, usage: Usage) -> list[float]:
    return [call.seconds for call in usage.calls if _is_under_test(config, call) and call.seconds]


def _is_under_test(config: RunConfig, call: ModelCall) -> bool:
    return call.model == config.model and not call.aside if config.model else call.own


def why_unknown(run: RunReader, usages: Sequence[Usage]) -> str | None:
    """Says why the run's cost is not known in full, if it isn't."""
    if run.info.grading_version == 1 or any(len(usage.calls) < usage.model_calls for usage in usages):
        return "the run was begun by a release that stored no costs"
    unpriced = (call for usage in usages for call in usage.calls if call.cost_usd is None)
    return _why_unseen(run) or next(map(why_unpriced, unpriced), None)


def why_unpriced(call: ModelCall) -> str:
    return no_price(call.model) if call.input_tokens else f"the server of {call.model} did not report its usage"


def no_price(model: str) -> str:
    return f"no price is known for {model} where it runs"


def unseen_agent(config: RunConfig) -> str | None:
    """Says so if some agent is the user's own code, and toolgym has no way to hear of the models that it calls."""
    if (config.command and not config.record_model) or config.seats.keys() - config.model_seats.keys():
        return _UNSEEN
    return None


def is_own(config: RunConfig) -> bool:
    return config.model is None and config.agent not in SCRIPTED


def why_unheard(config: RunConfig, outcomes: Sequence[Outcome]) -> str | None:
    """Says so if the user's own agent got through an episode with no word of a model call."""
    if not (silent := _count_silent(config, outcomes)):
        return None
    some = any(outcome.usage.has_own_calls for outcome in outcomes)
    where = f" in {silent:,} of the episodes" if some else ""
    if config.record_model:
        return f"no model call reached --record-model{where}"
    return f"your agent reported no usage{where}" if some else _UNSEEN


def _count_silent(config: RunConfig, outcomes: Sequence[Outcome]) -> int:
    return sum(each.error is None and not each.usage.has_own_calls for each in outcomes) if is_own(config) else 0


def _why_unseen(run: RunReader) -> str | None:
    config = run.info.config
    return unseen_agent(config) or (why_unheard(config, run.outcomes()) if is_own(config) else None)


def _priced(usages: Sequence[Usage]) -> float:
    return round(sum((usage.priced_usd for usage in usages), 0.0), 8)


def _cost_of(calls: Sequence[ModelCall]) -> float | None:
    costs = [call.cost_usd for call in calls if call.cost_usd is not None]
    return round(sum(costs), 8) if len(costs) == len(calls) else None


def _timing(seconds: Sequence[float]) -> Timing | None:
    return Timing(round(median(seconds), 3), sorted(seconds)[ceil(0.95 * len(seconds)) - 1]) if seconds else None
