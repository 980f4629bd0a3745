"""Holds a run to `--max-cost`, by deciding when another episode may start. None is ever cut short."""

from toolgym.agents.prices import has_price
from toolgym.agents.usage import Usage
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.records import Outcome
from toolgym.evaluation.spending import is_own, no_price, unseen_agent, why_unheard, why_unknown, why_unpriced
from toolgym.evaluation.store import RunReader


def check_can_limit(config: RunConfig) -> None:
    unpriced = (no_price(spec) for spec, url in config.models if not has_price(spec, url))
    if why := unseen_agent(config) or next(unpriced, None):
        raise _refusal(why, config)


class Budget:
    """Counts all that the run has spent, before it was resumed too."""

    def __init__(self, run: RunReader, limit: float) -> None:
        self.limit, self.spent, self._dearest = limit, 0.0, 0.0
        self._why_unknown: str | None = None
        self._config = run.info.config
        self._has_model = bool(self._config.model) or is_own(self._config)
        usages = run.usages()
        if why := why_unknown(run, usages):
            raise _refusal(why, self._config)
        for usage in usages:
            self.charge(usage)

    def charge_episode(self, outcome: Outcome) -> None:
        self.charge(outcome.usage)
        self._why_unknown = self._why_unknown or why_unheard(self._config, [outcome])

    def charge(self, usage: Usage) -> None:
        self.spent += usage.priced_usd
        self._dearest = max(self._dearest, usage.priced_usd)
        if unpriced := [call for call in usage.calls if call.cost_usd is None]:
            self._why_unknown = why_unpriced(unpriced[0])

    def allows_another(self, running: int) -> bool:
        """Sets aside, for each episode under way, the most that any has cost. Until one has, they run singly."""
        if self._why_unknown or (running and self._has_model and not self._dearest):
            return False
        return self.spent + running * self._dearest < self.limit

    def check_still_known(self) -> None:
        if self._why_unknown:
            raise ToolgymError(
                f"Stopped, as --max-cost cannot be kept: {self._why_unknown}. To go on, use --resume without it."
            )


def _refusal(why: str, config: RunConfig) -> ToolgymError:
    bounds = "--episodes, --max-level" if config.finds_horizons else "--limit"
    advice = f"Leave it out, and bound the run with {bounds} and --max-tokens."
    return ToolgymError(f"--max-cost needs to know the cost, but {why}. {advice}")
