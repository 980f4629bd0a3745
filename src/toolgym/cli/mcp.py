"""`toolgym mcp`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from toolgym.cli.common import EnvironmentName, Tools, names, recording, verdict
from toolgym.core.text import inert


def mcp(
    environment: EnvironmentName = "calendar",
    task: Annotated[str | None, typer.Option(metavar="ID", help="Default: free play.")] = None,
    seed: Annotated[int | None, typer.Option(help="The training task with this seed.")] = None,
    world: Annotated[Path | None, typer.Option(metavar="FILE", help="Free play in this world.")] = None,
    tools: Tools = None,
    record: Annotated[Path | None, typer.Option(metavar="PATH", help="Add the episode to this run.")] = None,
) -> None:
    """Serve one episode over MCP on standard input and output. It is graded when it ends or the host hangs up."""
    import asyncio

    from toolgym.core.registry import load_catalog
    from toolgym.core.session import ResetOptions, Session
    from toolgym.core.trajectory import Finish
    from toolgym.server.standard_mcp import build_server, serve_stdio

    catalog = load_catalog(environment)
    writing_tools = {tool.name for tool in catalog.environment.tools if tool.writes}
    with recording(record, environment, catalog) as recorder:
        session = Session(catalog, local=True, on_grade=recorder)
        session.reset(ResetOptions(task, seed, world, tools=list(names(tools)) or None))
        episode = session.episode
        typer.echo(inert(episode.prompt), err=True)

        async def use(action: Callable[[Any], Any]) -> Any:
            return action(episode.seat())

        async def run() -> None:
            await serve_stdio(await build_server(use, writing_tools))

        # MCP has a host close standard input before it resorts to signals.
        asyncio.run(run())
        episode.finish(Finish())
        if episode.grade:
            typer.echo(verdict(episode.grade), err=True)
