"""Assembles the server, and runs it."""

import asyncio
import os
import socket
import threading
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, WebSocketRoute

from toolgym.errors import EnvironmentFailure, InvalidRequest, ToolgymError
from toolgym.server.agent_routes import AgentRoutes
from toolgym.server.catalog_routes import CatalogRoutes
from toolgym.server.default_session import NoEpisode
from toolgym.server.google_routes import GoogleRoutes
from toolgym.server.guard import Guard
from toolgym.server.hosted import NoSuchSession
from toolgym.server.operator_routes import OperatorRoutes
from toolgym.server.relay import Relay
from toolgym.server.sessions import AtCapacity, Sessions
from toolgym.server.shortcut import Shortcut
from toolgym.server.websocket import SocketRoute
from toolgym.system.http import MAX_MESSAGE_BYTES, BadJson, TooLarge, respond
from toolgym.system.pages import render_page

_STATUSES = {
    EnvironmentFailure: 502,
    AtCapacity: 503,
    NoSuchSession: 404,
    NoEpisode: 409,
    TooLarge: 413,
    InvalidRequest: 422,
    BadJson: 422,
}
_SHUTDOWN_SECONDS = 5


def create_app(
    sessions: Sessions,
    *,
    token: str | None = None,
    hosts: Iterable[str] = (),
    public: bool = False,
    workers: Sequence[str] = (),
) -> Starlette:
    """Builds the ASGI application. With a `token`, the operator's routes need it.

    It answers to localhost and to `hosts`. Its processes take requests from one another at the addresses in `workers`.
    """

    async def playground(request: Request) -> Response:
        return HTMLResponse(
            "".join(render_page("toolgym.server", "playground/playground", environment=sessions.environment)),
            headers={"X-Frame-Options": "DENY"} if not public else None,
        )

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(sessions.expire_idle())
        yield
        sweeper.cancel()
        await sessions.end_all()

    own_routes = sessions.environment.serving.routes
    google_routes = GoogleRoutes(sessions).routes()
    routes = [
        *google_routes,
        *(own_routes(sessions.environment) if own_routes else ()),
        WebSocketRoute("/ws", SocketRoute(sessions)),
        WebSocketRoute("/mcp", SocketRoute(sessions, bare_rpc=True)),
        Route("/agent/{path:path}", AgentRoutes(sessions), include_in_schema=False),
        Route("/", playground, include_in_schema=False),
        *OperatorRoutes(sessions, share_default=not public).routes(),
        *CatalogRoutes(sessions.environment).routes(),
    ]
    # A Hugging Face Space is told its own name in SPACE_HOST.
    hosts = [*hosts, *filter(None, os.environ.get("SPACE_HOST", "").split(","))]
    middleware = [Middleware(Guard, token, hosts, google_routes), *([Middleware(Relay, workers)] if workers else ())]
    app = Starlette(routes=routes, middleware=middleware, exception_handlers=ERROR_HANDLERS, lifespan=lifespan)
    app.state.capacity, app.state.idle_seconds = sessions.capacity, sessions.idle_seconds
    return app


async def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return respond({"detail": error.detail}, error.status_code, dict(error.headers or {}))
    status = _STATUSES.get(type(error), 400)
    detail = [{"type": "value_error", "loc": ["body"], "msg": str(error)}] if status == 422 else str(error)
    return respond({"detail": detail}, status, {"Retry-After": "1"} if status == 503 else None)


ERROR_HANDLERS = dict.fromkeys((ToolgymError, HTTPException, ClientDisconnect), _error_response)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=4096
        )
    except OSError as error:
        reason = getattr(error.__context__, "strerror", error.strerror)  # the outer error repeats the address
        raise ToolgymError(f"Cannot listen on {host} port {port}: {reason}. Choose another --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def build_server(app: Starlette, *, behind_proxy: bool = False) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # an agent's URL is its key
        ws=Shortcut,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        ws_ping_interval=None,  # a client that is busy generating misses pings, and tunnels drop them
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        forwarded_allow_ips="*" if behind_proxy else None,
    )
    return uvicorn.Server(config)


@contextmanager
def serving(app: Starlette) -> Iterator[str]:
    """Runs the app in a thread, on a free loopback port, and gives its URL."""
    with listen("127.0.0.1", 0) as listener:
        server = build_server(app)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.005)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(_SHUTDOWN_SECONDS + 1)
