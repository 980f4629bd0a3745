"""Works out how `toolgym eval --resume` goes on, and refuses whatever would mix unlike episodes in one run."""

from typing import Any

from msgspec.structs import replace

from toolgym.agents.settings import resumed_settings
from toolgym.cli.evaluate_checks import as_config_fields, check_options, option_for
from toolgym.core.environment import Environment
from toolgym.core.task import Suite
from toolgym.errors import ToolgymError, clip
from toolgym.evaluation import runner
from toolgym.evaluation.agent_version import agent_version
from toolgym.evaluation.config import MAY_HOLD_SECRETS, RunConfig
from toolgym.evaluation.store import RunReader
from toolgym.report.terminal import console, say
from toolgym.system.secrets import HIDDEN, redacted

# They decide whether a reply arrives, not what it says.
_MAY_CHANGE = ("base_url", "record_model", "judge_base_url", "user_base_url", "retries")
_TO_MIX = "Start a new run, or add --mix-versions to go on with this one."


def resumed_config(run: RunReader, given: dict[str, Any]) -> RunConfig:
    """Returns the stored configuration, with those of the given options that may differ from it."""
    stored = run.info.config
    given = as_config_fields(given, stored)
    # A judge may be added. Every verdict so far was code's alone, and would be the same with one.
    may_change = {*_MAY_CHANGE, "settings", "episodes", *([] if stored.judge else ["judge"])}
    for name, value in given.items():
        was, as_stored = getattr(stored, name), redacted(value) if isinstance(value, str) else value
        if name not in may_change and was not in (value, as_stored):
            begun = _as_typed(name, was)
            raise ToolgymError(f"{run.path} was begun {begun}. Leave that option out, or start a new run.")
    settings = resumed_settings(stored.settings, given.get("settings", {}), run.path)
    config = replace(stored, **given | {"settings": settings})
    if run.info.grading_version == 1 and config.system_prompt == "":  # release 1 took that for the default
        config = replace(config, system_prompt=None)
    for name in MAY_HOLD_SECRETS:
        if HIDDEN in (getattr(config, name) or ""):
            problem = f"{run.path} doesn't keep the credentials in its {option_for(name)}."
            raise ToolgymError(f"{problem} Give that option again.")
    check_options(config)
    return config


def _as_typed(field: str, value: object) -> str:
    option = option_for(field)
    if value is True:
        return f"with {option}"
    if value is None or value is False or value in ((), {}):
        return f"without {option}"
    if isinstance(value, tuple):
        return f"with {option} {clip(('-' if field in ('seeds', 'levels') else ',').join(map(str, value)))}"
    return f"with {option} {clip(repr(value))}"


def check_same_agent(run: RunReader, config: RunConfig) -> None:
    """Refuses an edited agent. Errors are played again, so only the other episodes could be mixed with its own."""
    kept = [outcome.agent_version for outcome in run.outcomes() if outcome.error is None]
    is_complete = len(kept) == len(run.plan()) and not config.finds_horizons  # whose plan may yet grow
    if is_complete or (current := agent_version(config)) is None:
        return
    if others := sum(version not in (current, None) for version in kept):
        problem = f"The agent has been edited since it played {others:,} of the episodes in {run.path}."
        raise ToolgymError(f"{problem} {_TO_MIX}")
    if None in kept:
        note = f"{run.path} doesn't say which version of the agent began it. An edit would go unseen."
        say(console(stderr=True), note)


def check_same_tools(run: RunReader, config: RunConfig, environment: Environment, suite: Suite) -> None:
    """Refuses an updated MCP server. One that is installed has no files of the user's, so only its tools show that."""
    pending = len(runner.pending(run))
    if not (config.mcp_server and (pending or config.finds_horizons) and pending < len(run.plan())):
        return
    from toolgym.evaluation.server_setup import own_listing  # imports the MCP SDK

    if own_listing(environment, suite, next(iter(run.tasks().values())), config) != run.info.tools:
        raise ToolgymError(f"The MCP server's tools have changed since {run.path} was begun. {_TO_MIX}")
