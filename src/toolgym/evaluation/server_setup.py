"""Sets a user's MCP server up for a run. It is started once beforehand, to learn its tools and see that it works."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import RLock
from typing import Any

from toolgym.agents.own_tools import OwnTools
from toolgym.agents.program_server import program_server
from toolgym.agents.remedies import with_descriptions
from toolgym.core.environment import Environment
from toolgym.core.episode import Episode
from toolgym.core.task import Suite
from toolgym.errors import ToolgymError, clip
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.records import PlannedTask
from toolgym.system.secrets import redacted

logger = logging.getLogger(__name__)

MOST_SECONDS = 120  # for a server to start, and for each of its calls


@contextmanager
def own_tools(environment: Environment, config: RunConfig, *, expects_requests: bool = True) -> Iterator[OwnTools]:
    assert config.mcp_server is not None
    with program_server(environment, intercept_google=config.intercept_google) as programs:
        if programs.interception:
            programs.interception.expects_requests = expects_requests
        seconds = min(MOST_SECONDS, config.max_seconds)
        tools = OwnTools(config.mcp_server, programs, config.server_tools, seconds, plain_errors=config.plain_errors)
        with closing(tools):
            yield tools


def own_listing(environment: Environment, suite: Suite, first: PlannedTask, config: RunConfig) -> list[dict[str, Any]]:
    """Returns the tools as the agent will be shown them."""
    task = next(task for task in suite.tasks if task.id == first.id)
    with (
        closing(Episode(environment, task)) as episode,
        own_tools(environment, config, expects_requests=False) as tools,
        tools.serving(episode, RLock()) as served,
    ):
        if episode.crash:
            raise ToolgymError(episode.crash)
        if served.server and (noise := clip(redacted(served.server.noise()))):
            advice = "Such lines are skipped. Have it log to standard error."
            logger.warning("The MCP server printed %r on standard output, which is for MCP alone. %s", noise, advice)
        return with_descriptions(served.seat(episode.seat()), config.descriptions).list_tools()
