"""Counts what an episode's models used, request by request."""

from msgspec import Struct


class ModelCall(Struct, frozen=True, omit_defaults=True):
    """Describes one request that a model answered. If the server gave no usage, it has no tokens and no cost."""

    model: str  # as the user named it
    seconds: float  # 0 if it is not known
    cost_usd: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0  # these two are among the input tokens
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0  # among the output tokens
    aside: bool = False  # no seat's turn, but a question to the judge or the user's model, or a test of the server
    own: bool = False  # made by the user's own program or function


class Usage(Struct):
    """Adds up the calls of every seat, and of the judge."""

    input_tokens: int = 0
    output_tokens: int = 0
    model_calls: int = 0
    calls: list[ModelCall] = []  # release 1 kept only the totals

    def add(self, call: ModelCall) -> None:
        self.input_tokens += call.input_tokens
        self.output_tokens += call.output_tokens
        self.model_calls += 1
        self.calls.append(call)

    @property
    def seat_tokens(self) -> int:
        """Counts what `--max-tokens` limits. A test of the server is not the agent's doing."""
        return sum(call.input_tokens + call.output_tokens for call in self.calls if not call.aside)

    @property
    def aside_seconds(self) -> float:
        return sum(call.seconds for call in self.calls if call.aside)

    @property
    def has_own_calls(self) -> bool:
        return any(call.own for call in self.calls)

    @property
    def priced_usd(self) -> float:
        """Sums the calls whose cost is known. That is the whole cost only if there are no `unpriced_calls`."""
        return sum(call.cost_usd or 0.0 for call in self.calls)

    @property
    def unpriced_calls(self) -> int:
        return self.model_calls - sum(call.cost_usd is not None for call in self.calls)
