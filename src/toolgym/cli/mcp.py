"""Defines `toolgym mcp`."""

import atexit
import os
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from toolgym.cli.common import EnvironmentName, Tools, names, recording, verdict
from toolgym.system.terminal import escape_controls
from toolgym.system.threads import in_daemon_thread


def mcp(
    environment: EnvironmentName = "calendar",
    task: Annotated[str | None, typer.Option(metavar="ID", help="Default: free play.")] = None,
    seed: Annotated[int | None, typer.Option(help="The generated task with this seed.")] = None,
    world: Annotated[Path | None, typer.Option(metavar="FILE", help="Free play in this world.")] = None,
    tools: Tools = None,
    record: Annotated[Path | None, typer.Option(metavar="PATH", help="Add the episode to this run.")] = None,
    briefing_tool: Annotated[
        bool, typer.Option(help="List a tool that gives the task and the date, for hosts that ignore instructions.")
    ] = True,
) -> None:
    """Serve one episode over MCP on standard input and output. It is graded when it ends or the host hangs up."""
    import asyncio

    from toolgym.core.session import ResetOptions, Session
    from toolgym.grading.trajectory import Finish
    from toolgym.loading.files import read_document
    from toolgym.loading.registry import load_environment
    from toolgym.server.standard_mcp import build_server, serve_stdio

    loaded = load_environment(environment)
    writing_tools = {tool.name for tool in loaded.tools if tool.writes}
    with recording(record, environment, loaded) as recorder:
        session = Session(loaded, local=True, on_grade=recorder)
        session.reset(ResetOptions(task, seed, world and read_document(world), tools=list(names(tools)) or None))
        episode = session.episode
        if recorder:  # a host that hangs up may wait only two seconds for the exit
            with redirect_stdout(sys.stderr):
                recorder.prepare_for(episode)
        typer.echo(escape_controls(episode.prompt), err=True)

        calling = threading.Lock()

        async def use(action: Callable[[Any], Any], _: object) -> Any:
            with calling, redirect_stdout(sys.stderr):  # a user's own tool may print
                return action(episode.seat())

        async def run() -> None:
            await serve_stdio(await build_server(use, writing_tools, briefing_tool=briefing_tool))

        # In a daemon thread, because the SDK's wait for standard input cannot be interrupted by a signal.
        served = in_daemon_thread(lambda: asyncio.run(run()))
        with suppress(KeyboardInterrupt, SystemExit):
            served.result()
        with calling:
            episode.finish(Finish())
        if episode.grade:
            typer.echo(verdict(episode.grade), err=True)
    if not served.done():
        atexit._run_exitfuncs()  # which the next line would skip, leaving what episodes share, such as a browser
        os._exit(0)  # that wait holds the lock on standard input, which Python would want in order to exit
