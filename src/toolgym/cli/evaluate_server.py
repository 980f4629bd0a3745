"""Checks what `toolgym eval --mcp-server` is given."""

from pathlib import Path
from typing import Any

from toolgym.core.environment import Environment
from toolgym.core.task import Suite
from toolgym.errors import ToolgymError
from toolgym.evaluation import runner
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.store import RunReader


def as_config_fields(given: dict[str, Any], stored: RunConfig | None = None) -> dict[str, Any]:
    """Takes --tools to choose among the server's tools, if there is one. The server itself needs all of ours."""
    if not (given.get("mcp_server") or (stored and stored.mcp_server)):
        return given
    return {"server_tools" if name == "tools" else name: value for name, value in given.items()}


def check_options(config: RunConfig) -> None:
    if config.mcp_server is None:
        return
    if not config.mcp_server.strip():
        raise ToolgymError("--mcp-server is empty. Give the command that starts your server.")
    if config.command:
        raise ToolgymError("A --command brings its own tools. Leave out --mcp-server, and start the server from it.")
    if not (config.model or ":" in (config.agent or "")):
        raise ToolgymError("--mcp-server needs an agent to use its tools. Add --model or --agent module:function.")
    for option, is_on in (("--guard", config.guard), ("--example", config.example)):
        if is_on:
            raise ToolgymError(f"{option} knows only toolgym's own tools, which --mcp-server replaces. Leave it out.")


def check_same_tools(path: Path, config: RunConfig, environment: Environment, suite: Suite) -> None:
    """A server that is installed, and so has no files of the user's, shows an update only in its tools."""
    if not config.mcp_server:
        return
    from toolgym.evaluation.server_setup import own_listing

    with RunReader(path) as run:
        stored, first = run.info.tools, next(iter(run.tasks().values()))
        would_mix = 0 < len(runner.pending(run)) < len(run.plan())
    if would_mix and own_listing(environment, suite, first, config) != stored:
        advice = "Start a new run, or add --mix-versions to go on with this one."
        raise ToolgymError(f"The MCP server's tools have changed since {path} was begun. {advice}")
