"""Checks every request's Host and Origin, and keeps the operator's routes behind the operator token."""

import hmac
from collections.abc import Iterable, Sequence
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from toolgym.system.http import OPERATOR, respond

# Everything else is the operator's. An agent's URLs carry their own keys, and POST /mcp checks the token itself.
_OPEN_PATHS = frozenset({"/", "/health", "/metadata", "/schema", "/openapi.json"})


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, hosts: Iterable[str], agent_routes: Sequence[Route]) -> None:
        """The `agent_routes` check an agent's token themselves. They must be the application's first routes."""
        self._agent_routes = agent_routes
        self._app, self._token, self._hosts = app, token, {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        headers, path = Headers(scope=scope), scope["path"]
        scope[OPERATOR] = self._token is None or has_bearer(headers, self._token)
        is_open = path in _OPEN_PATHS or path.startswith("/agent/") or (path == "/mcp" and scope["type"] == "http")
        refusal = self._check_host_and_origin(headers)
        if refusal is None and not (is_open or scope[OPERATOR] or self._is_for_agents(scope)):
            refusal = 401, "This needs the operator token, as the header 'Authorization: Bearer TOKEN'."
        if refusal is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await respond({"detail": refusal[1]}, refusal[0])(scope, receive, send)

    def _is_for_agents(self, scope: Scope) -> bool:
        return any(route.matches(scope)[0] is Match.FULL for route in self._agent_routes)

    def _check_host_and_origin(self, headers: Headers) -> tuple[int, str] | None:
        """Returns a status and a message if a web page may have sent this, directly or by DNS rebinding."""
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
            same_origin = origin is None or urlsplit(origin).netloc.lower() == host.lower()
        except ValueError:
            return 400, "The Host or Origin header is malformed."
        if "@" in host or (name not in self._hosts and not _is_address(name)):
            return 421, "This server doesn't answer to that Host. Start it with --allow-host for that name."
        return None if same_origin else (403, "Requests from other origins are refused.")


def has_bearer(headers: Headers, token: str) -> bool:
    given = bearer_of(headers)
    return bool(given) and hmac.compare_digest(given.encode(), token.encode())


def bearer_of(headers: Headers) -> str:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else ""


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)


def _is_address(name: str) -> bool:
    """Says whether it is an IP address. Those are safe, because DNS rebinding needs a name."""
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
