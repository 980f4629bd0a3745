"""Stands in for Google's hosts, as an HTTPS proxy on loopback. It connects to nothing but our own server."""

import asyncio
import logging
import re
import ssl
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Route

from toolgym.server.app import ERROR_HANDLERS, listen, serving
from toolgym.server.google_routes import GoogleRoutes
from toolgym.server.guard import Guard

logger = logging.getLogger(__name__)

_CONNECT = re.compile(rb"CONNECT ([\w.:\[\]-]{1,255}):([0-9]{1,5}) ")
_MOST_WARNINGS = 20
_HUNG_UP = (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError, asyncio.CancelledError)


@contextmanager
def google_proxy(google: GoogleRoutes, hosts: Collection[str], tls: ssl.SSLContext) -> Iterator[int]:
    """Runs the proxy, and gives its port. Behind it are Google's paths, and none of the operator's."""

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        with closing(await asyncio.start_server(tunnels.serve, sock=listener)):
            yield

    routes = [Route("/{path:path}", google)]
    guard = Middleware(Guard, None, hosts, routes)
    app = Starlette(routes=routes, middleware=[guard], exception_handlers=ERROR_HANDLERS, lifespan=lifespan)
    tunnels = _Tunnels(hosts, tls)
    with listen("127.0.0.1", 0) as listener, serving(app) as url:
        tunnels.server_port = int(url.rpartition(":")[2])
        yield listener.getsockname()[1]


class _Tunnels:
    def __init__(self, hosts: Collection[str], tls: ssl.SSLContext) -> None:
        self._hosts, self._tls = hosts, tls
        self._warnings: set[str] = set()
        self.server_port = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(*_HUNG_UP):
            if problem := self._refusal(await reader.readuntil(b"\r\n\r\n")):
                self._warn(problem)
                # Most clients show only the status line of a refused tunnel.
                writer.write(f"HTTP/1.1 403 {problem}\r\nContent-Length: {len(problem)}\r\n\r\n{problem}".encode())
                await writer.drain()
                return
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            try:
                await writer.start_tls(self._tls)
            except ssl.SSLError:
                self._warn("A program did not accept toolgym's certificate for Google. Have it trust $SSL_CERT_FILE.")
                return
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.server_port)
            await asyncio.gather(_pipe(reader, to_server), _pipe(from_server, writer))

    def _refusal(self, head: bytes) -> str | None:
        if not (target := _CONNECT.match(head)):
            return "toolgym's proxy takes only CONNECT, for HTTPS, and forwards nothing."
        host, port = target[1].decode().lower(), target[2].decode()
        if host in self._hosts and port == "443":
            return None
        return f"toolgym's proxy refused {host}:{port}, as it forwards nothing. To reach that host, add it to NO_PROXY."

    def _warn(self, text: str) -> None:
        if text not in self._warnings and len(self._warnings) < _MOST_WARNINGS:
            self._warnings.add(text)
            logger.warning("%s", text)


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError, RuntimeError):  # either end has hung up
        while chunk := await reader.read(1 << 16):
            writer.write(chunk)
            await writer.drain()
