"""Counts and prices the model calls of a user's own agent: those recorded from a program, and a function's reports."""

from contextlib import suppress
from math import inf
from typing import Any

from toolgym.agents.attempt import Attempt, CutOff, as_text
from toolgym.agents.prices import list_price, price_by_name
from toolgym.agents.usage import ModelCall
from toolgym.core.seat import ReportUsage
from toolgym.errors import ToolgymError, clip

_MOST_TOKENS = 10**12


def load_prices() -> None:
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()


def recorded(asked: str, url: str, reply: dict[str, Any], usage_format: tuple[str, str], seconds: float) -> ModelCall:
    """Reads the usage in a provider's reply. Without any, the call has no tokens and no cost."""
    from genai_prices.data_snapshot import get_snapshot

    served, (provider, flavor) = as_text(reply.get("model") or asked), usage_format
    model, seconds = clip(as_text(asked) or served or "an unnamed model"), seconds and max(round(seconds, 3), 0.001)
    with suppress(ValueError, TypeError):
        reader = get_snapshot().find_provider(None, provider, None)
        _, usage = reader.extract_usage({"model": served, "usage": reply.get("usage")}, api_flavor=flavor)
        kinds = ("input", "output", "cache_read", "cache_write", "output_reasoning")
        tokens, out, read, written, reasoning = (int(usage.reported_value(f"{kind}_tokens")) for kind in kinds)
        if 0 < tokens <= _MOST_TOKENS and out <= _MOST_TOKENS:  # no request is empty, so a 0 wasn't counted
            cost = reply["usage"].get("cost")  # the provider's own figure, as OpenRouter gives
            if not _is_amount(cost):
                given = reply | reply["usage"]
                context = {name: given[name] for name in ("service_tier", "speed") if given.get(name)}
                # The reply names the model that is behind an alias or a deployment.
                cost = price_by_name(served, url, usage, context) or price_by_name(model, url, usage, context)
            return ModelCall(model, seconds, cost, tokens, out, read, written, reasoning, own=True)
    return ModelCall(model, seconds, own=True)


def usage_reporter(attempt: Attempt) -> ReportUsage:
    def report_usage(
        model: str,
        input_tokens: int,
        output_tokens: int,
        *,
        cache_read_tokens: int = 0,
        cache_write_tokens: int = 0,
        reasoning_tokens: int = 0,
        cost_usd: float | None = None,
        seconds: float | None = None,
    ) -> None:
        tokens = {
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "cache_read_tokens": cache_read_tokens,
            "cache_write_tokens": cache_write_tokens,
            "reasoning_tokens": reasoning_tokens,
        }
        if problem := _problem_with(model, tokens, {"cost_usd": cost_usd, "seconds": seconds}):
            raise ToolgymError(f"report_usage: {problem}")
        cost = _listed(model, tokens) if cost_usd is None else float(cost_usd)
        was_at_limit = attempt.is_at_token_limit
        attempt.usage.add(ModelCall(clip(as_text(model)), float(seconds or 0), cost, **tokens, aside=False, own=True))
        if was_at_limit:  # a model would not have been asked again
            raise CutOff("tokens")

    return report_usage


def _problem_with(model: object, tokens: dict[str, int], amounts: dict[str, float | None]) -> str | None:
    if not (isinstance(model, str) and model.strip()):
        return f"model should be a name such as 'openai:gpt-5', not {clip(repr(model))}."
    for name, count in tokens.items():
        if type(count) is not int or not 0 <= count <= _MOST_TOKENS:
            return f"{name} should be a whole number from 0 to {_MOST_TOKENS:,}, not {clip(repr(count))}."
    for name, amount in amounts.items():
        if amount is not None and not _is_amount(amount):
            return f"{name} should be a float of 0 or more, or None, not {clip(repr(amount))}."
    if tokens["cache_read_tokens"] + tokens["cache_write_tokens"] > tokens["input_tokens"]:
        return "input_tokens should include the cached tokens. Anthropic's count leaves them out, so add them to it."
    if tokens["reasoning_tokens"] > tokens["output_tokens"]:
        return "output_tokens should include the reasoning tokens."
    return None


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < inf


def _listed(model: str, tokens: dict[str, int]) -> float | None:
    from genai_prices import Usage

    if not tokens["input_tokens"]:
        return None
    usage = Usage(**{name.replace("reasoning", "output_reasoning"): count for name, count in tokens.items()})
    return list_price(model, None, usage) if ":" in model else price_by_name(model, None, usage)
