"""Reaches the one endpoint that `--record-model` names."""

from base64 import b64encode
from functools import cached_property
from http.client import HTTPConnection, HTTPSConnection
from ssl import SSLContext
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from toolgym.errors import ToolgymError
from toolgym.server.guard import is_loopback
from toolgym.system.secrets import redacted

# A program's calls to the other provider must not be sent to these, since they carry its key.
_ONLY_DIALECT = {"api.openai.com": "openai", "api.anthropic.com": "anthropic"}


class Upstream:
    def __init__(self, url: str) -> None:
        self.shown = redacted(url)
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
        except ValueError:
            self._host = ""
        if not (self._host and parts.scheme in ("http", "https") and url.isascii() and url.split() == [url]):
            form = "https://api.openai.com/v1 or http://127.0.0.1:8080"
            raise ToolgymError(f"--record-model '{self.shown}' should be an address such as {form}.")
        self._parts = parts
        self.dialects = [_ONLY_DIALECT[self._host]] if self._host in _ONLY_DIALECT else ["openai", "anthropic"]
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # with no credentials
        self.headers = _basic("authorization", parts)
        proxy = None if is_loopback(self._host) or proxy_bypass(self._host) else getproxies().get(parts.scheme)
        self._proxy = urlsplit(proxy if "://" in proxy else f"//{proxy}") if proxy else None
        self.has_answered = False
        self.takes_stream_options = True  # until it shows otherwise

    def target(self, dialect: str, path: str, query: str) -> str:
        """Returns what to ask for, where `path` is what follows /v1 in the provider's own API.

        OpenAI's clients expect their base URL to hold the version, and Anthropic's add it.
        """
        base = self._parts.path.rstrip("/")
        if not base or dialect == "anthropic":
            base = base.removesuffix("/v1") + "/v1"
        query = "&".join(filter(None, (self._parts.query, query)))
        return f"{base}/{path}?{query}" if query else f"{base}/{path}"

    def connection(self) -> HTTPConnection:
        """Returns a connection that opens when it is first used.

        It is the standard library's, since httpx spends two to four times the CPU on each event of a stream.
        """
        proxy = self._proxy
        host, port = (proxy.hostname or "", proxy.port or 80) if proxy else (self._host, self._port)
        is_secure = self._parts.scheme == "https"
        connection = HTTPSConnection(host, port, context=self._tls) if is_secure else HTTPConnection(host, port)
        if proxy:
            connection.set_tunnel(self._host, self._port, _basic("proxy-authorization", proxy))
        return connection

    @cached_property
    def _tls(self) -> SSLContext:
        from httpx2 import create_ssl_context  # so that the same certificates are trusted as for --model

        return create_ssl_context()


def _basic(header: str, url: SplitResult) -> dict[str, str]:
    if url.username is None:
        return {}
    return {header: "Basic " + b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()}
