"""`toolgym serve`."""

import secrets
import signal
import socket
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from toolgym.cli.common import EnvironmentName, recording
from toolgym.core.errors import ToolgymError
from toolgym.core.secrets import TOKEN_VARIABLE


class Mode(StrEnum):
    SIMULATION = "simulation"
    PRODUCTION = "production"


def serve(
    environment: EnvironmentName = "calendar",
    host: Annotated[str, Option(help="Any but a loopback address needs a token, or --public.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    token: Annotated[str | None, Option(envvar=TOKEN_VARIABLE, help="The operator's routes will need this.")] = None,
    mode: Annotated[
        Mode, Option(envvar="OPENENV_MODE", case_sensitive=False, help="production always needs a token.")
    ] = Mode.SIMULATION,
    public: Annotated[bool, Option("--public", help="A demo that anyone may use, with no token.")] = False,
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="Also answer to this host name.")] = None,
    capacity: Annotated[int, Option(min=1, help="Sessions at once.")] = 10_000,
    idle_seconds: Annotated[float, Option(min=0.1, help="A session unused for this long is ended.")] = 3_600,
    record: Annotated[Path | None, Option(metavar="PATH", help="Store each task's episode in this run.")] = None,
) -> None:
    """Serve an environment over OpenEnv's protocol, MCP and REST."""
    from toolgym.core.registry import load_catalog
    from toolgym.server.app import build_server, create_app, listen
    from toolgym.server.guard import is_loopback
    from toolgym.server.sessions import Sessions

    if public and mode == Mode.PRODUCTION:
        raise ToolgymError("--public opens the operator's routes, which production mode closes. Choose one.")
    if not (token or public or is_loopback(host)):
        raise ToolgymError(
            f"Others could reach {host}. Set {TOKEN_VARIABLE} or --token, or add --public for an open demo."
        )
    if mode == Mode.PRODUCTION and not token:
        token = secrets.token_urlsafe(24)
        typer.echo(f"Operator token: {token}", err=True)
    catalog = load_catalog(environment)
    catalog.environment.free_play()
    hosts = [*(allow_host or ()), *(() if is_loopback(host) else (host, socket.gethostname()))]
    _allow_sockets(capacity)
    with listen(host, port) as listener, recording(record, environment, catalog) as recorder:
        app = create_app(
            Sessions(catalog, capacity, idle_seconds, recorder), token=token or None, hosts=hosts, public=public
        )
        server = build_server(app, behind_proxy=public)
        # uvicorn raises the signal again once it has shut down, and the default handlers would skip our clean-up.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        address = f"[{host}]" if ":" in host else host
        typer.echo(f"Serving {catalog.environment.name} at http://{address}:{listener.getsockname()[1]}", err=True)
        server.run([listener])


def _allow_sockets(count: int) -> None:
    """The usual soft limit of 1,024 open files would refuse sockets long before the capacity is reached."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = count + 1024 if hard == resource.RLIM_INFINITY else min(hard, count + 1024)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
