"""Prices a model's requests from the list that genai-prices was installed with. Nothing is fetched."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from toolgym.agents.usage import ModelCall

if TYPE_CHECKING:
    from genai_prices.types import AbstractUsage
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model
    from pydantic_ai.settings import ModelSettings

# Only their makers can serve these, so a gateway passes the request on to them. Anyone may host any other model.
_CLOSED_MODELS = ("claude", "gemini", "gpt-3", "gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4")
_MAKERS = {"claude": "anthropic", "gemini": "google"}


def caching(model: "Model") -> "ModelSettings":
    """Asks for the tools, the instructions and the conversation to be cached, where that doesn't happen unasked."""
    must_ask = model.system in ("anthropic", "bedrock") or "claude" in model.model_name.lower()
    return {"cache": True} if must_ask and model.profile.get("supports_cache") else {}


def list_price(spec: str, url: str | None, usage: "AbstractUsage", context: Any = None) -> float | None:
    """Returns the dollars for one request to PROVIDER:NAME, or None. Without a `url`, it goes to the provider's own."""
    from genai_prices import calc_price

    provider, _, name = spec.partition(":")
    provider = provider.removesuffix("-chat").removesuffix("-responses")  # these name an API, not a seller
    url = url or os.environ.get(f"{provider.upper()}_BASE_URL")
    sellers: list[dict[str, Any]] = [{"provider_api_url": url}] if url else []
    if not url or any(f"{mark}{family}" in f"/{name.lower()}" for family in _CLOSED_MODELS for mark in "/."):
        sellers.append({"provider_id": provider})
    for seller in sellers:
        with suppress(LookupError, ValueError):  # the second is for counts that contradict each other
            # An entry may lack a price for tokens, which doesn't make them free.
            return float(calc_price(usage, name, price_context=context, **seller).total_price) or None
    return None


def price_by_name(name: str, url: str | None, usage: "AbstractUsage", context: Any = None) -> float | None:
    """Does the same for a model whose provider isn't named. That is its maker, or else whoever is at the `url`."""
    bare = name.rpartition("/")[2]  # a gateway puts the maker in front
    maker = next((maker for family, maker in _MAKERS.items() if family in bare.lower()), "openai")
    if not (url or bare.lower().startswith(_CLOSED_MODELS)):
        return None
    prices = (list_price(f"{maker}:{each}", url, usage, context) for each in dict.fromkeys((name, bare)))
    return next(filter(None, prices), None)


def has_price(spec: str, url: str | None) -> bool:
    from genai_prices import Usage

    return list_price(spec, url, Usage(input_tokens=1, output_tokens=1)) is not None


def metered(spec: str, response: "ModelResponse", seconds: float, *, aside: bool) -> ModelCall:
    usage = response.usage
    return ModelCall(
        spec,
        round(seconds, 3),
        _cost_of(spec, response),
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.output_reasoning_tokens,
        aside,
    )


def _cost_of(spec: str, response: "ModelResponse") -> float | None:
    usage = response.usage
    if usage.cost is not None:  # the provider's own figure, as OpenRouter gives
        return float(usage.cost)
    if not usage.input_tokens:  # no request is empty, so the server didn't count
        return None
    # The reply names the model that is behind an alias or a deployment.
    served = f"{spec.partition(':')[0]}:{response.model_name}"
    prices = (list_price(name, response.provider_url, usage, response.provider_details) for name in (served, spec))
    return next(filter(None, prices), None)
