"""Leads a program that has Google's address built in to its episode, by variables and made-up credentials alone."""

import logging
import os
import re
import shutil
import ssl
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi
import socks  # type: ignore[import-untyped]
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    pkcs12,
)
from msgspec import json

from toolgym.errors import ToolgymError
from toolgym.server.google_routes import GoogleRoutes
from toolgym.server.proxy import google_proxy
from toolgym.server.sessions import Sessions
from toolgym.system.scratch import Scratch

logger = logging.getLogger(__name__)

_TOKEN_HOSTS = ("oauth2.googleapis.com", "accounts.google.com", "www.googleapis.com")
_TOKEN_URL = "https://oauth2.googleapis.com/token"
_TRUST_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "HTTPLIB2_CA_CERTS", "NODE_EXTRA_CA_CERTS")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
# Where Google's clients, and the MCP server @cocal/google-calendar-mcp, would otherwise find real credentials.
_USUAL_NAMES = {
    "GOOGLE_APPLICATION_CREDENTIALS": "TOOLGYM_GOOGLE_SERVICE_ACCOUNT_FILE",
    "GOOGLE_OAUTH_CREDENTIALS": "TOOLGYM_GOOGLE_CLIENT_FILE",
    "GOOGLE_CALENDAR_MCP_TOKEN_PATH": "TOOLGYM_GOOGLE_TOKEN_FILE",
}
_LOOPBACK = ("127.0.0.1", "localhost")
_IGNORED = "If it ignores HTTPS_PROXY, it reaches the real Google, with whatever credentials it finds."


@dataclass
class Interception:
    _google: GoogleRoutes
    _folder: Path
    _variables: Mapping[str, str]
    _private_key: str
    episodes_ended: int = 0
    expects_requests: bool = True

    @contextmanager
    def episode(self, token: str) -> Iterator[dict[str, str]]:
        """Yields the variables for one episode's program. Its files are its own, since programs rewrite them."""
        with TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder:
            paths = {}
            for name, content in _credentials(token, self._private_key).items():
                path = Path(folder, f"{name}.json")
                path.write_bytes(json.encode(content))
                paths[f"TOOLGYM_GOOGLE_{name.upper()}_FILE"] = str(path)
            paths |= {name: paths[ours] for name, ours in _USUAL_NAMES.items()}
            try:
                yield {**self._variables, **paths}
            finally:
                self.episodes_ended += 1
                if self.episodes_ended == 1 and self.expects_requests and not self._google.was_reached:
                    # Early, while the run can be stopped.
                    logger.warning("No request from the program has arrived at the proxy so far. %s", _IGNORED)


@contextmanager
def intercepting_google(sessions: Sessions) -> Iterator[Interception]:
    if not (apis := sessions.environment.serving.google_apis):
        name = sessions.environment.name
        raise ToolgymError(f"The environment '{name}' serves none of Google's APIs. Leave out --intercept-google.")
    hosts = sorted({*_TOKEN_HOSTS, *(api.host for api in apis)})
    bypassed = _bypassed_hosts(hosts)
    authority, tls = trustme.CA(organization_name="toolgym"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*hosts).configure_cert(tls)
    key = rsa.generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    google = GoogleRoutes(sessions)
    with closing(Scratch()) as scratch, google_proxy(google, hosts, tls) as port:
        variables = _variables(scratch.path, port, bypassed, authority.cert_pem.bytes())
        interception = Interception(google, scratch.path, variables, key.decode())
        try:
            yield interception
        finally:
            if interception.episodes_ended > 1 and not google.was_reached:
                logger.warning("No request from the program arrived at the proxy in the whole run. %s", _IGNORED)


def _bypassed_hosts(intercepted: list[str]) -> list[str]:
    """Lists what the program reaches directly: loopback, and the user's own NO_PROXY."""
    own = f"{os.environ.get('NO_PROXY', '')},{os.environ.get('no_proxy', '')}".replace(",", " ").split()
    for entry in own:
        # Clients read an entry in different ways, and this is the widest.
        ending = entry.lower().partition(":")[0].lstrip("*.")
        if covered := [host for host in intercepted if entry == "*" or (ending and host.endswith(ending))]:
            problem = f"NO_PROXY holds '{entry}', which would send calls to the real {covered[-1]}."
            raise ToolgymError(f"{problem} For --intercept-google, name only the other hosts that your program needs.")
    return list(dict.fromkeys([*own, *_LOOPBACK]))


def _variables(folder: Path, port: int, bypassed: list[str], authority: bytes) -> dict[str, str]:
    bundle, java_store, modules = folder / "authorities.pem", folder / "authorities.p12", folder / "python"
    # Most of these variables replace the trusted authorities, and the program may also have to reach its model.
    authorities = [authority, *_trusted_authorities()]
    bundle.write_bytes(b"\n".join(authorities))
    java_store.write_bytes(_java_store(authorities))
    java_options = {
        "https.proxyHost": "127.0.0.1",
        "https.proxyPort": port,
        "http.nonProxyHosts": "|".join(f"{name}|*.{name}" for name in (host.lstrip("*.") for host in bypassed)),
        "javax.net.ssl.trustStore": java_store,
        "javax.net.ssl.trustStorePassword": "toolgym",
    }
    # Without this one module, httplib2, and so Google's Python client, silently ignores every proxy.
    modules.mkdir()
    shutil.copy(socks.__file__, modules)
    return {
        **dict.fromkeys(("HTTPS_PROXY", "https_proxy"), f"http://127.0.0.1:{port}"),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(bypassed)),
        **dict.fromkeys(_TRUST_VARIABLES, str(bundle)),
        "NODE_USE_ENV_PROXY": "1",
        "PYTHONPATH": _extended("PYTHONPATH", os.pathsep, str(modules)),
        "JAVA_TOOL_OPTIONS": _extended(
            "JAVA_TOOL_OPTIONS", " ", *(f'"-D{name}={value}"' for name, value in java_options.items())
        ),
    }


def _trusted_authorities() -> list[bytes]:
    names = [certifi.where(), ssl.get_default_verify_paths().cafile, *map(os.environ.get, _TRUST_VARIABLES)]
    files = [Path(name) for name in dict.fromkeys(names) if name and Path(name).is_file()]
    return list(dict.fromkeys(found for file in files for found in _CERTIFICATE.findall(file.read_bytes())))


def _java_store(authorities: list[bytes]) -> bytes:
    entries = []
    for number, authority in enumerate(authorities):
        # A few old authorities break the standard, and the library warns of those or refuses them.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            entries.append(pkcs12.PKCS12Certificate(x509.load_pem_x509_certificate(authority), b"%d" % number))
    return pkcs12.serialize_java_truststore(entries, BestAvailableEncryption(b"toolgym"))


def _extended(variable: str, separator: str, *values: str) -> str:
    return separator.join(filter(None, (os.environ.get(variable), *values)))


def _credentials(token: str, private_key: str) -> dict[str, object]:
    client = {"client_id": "toolgym.apps.googleusercontent.com", "client_secret": "made-up"}
    project = {"project_id": "toolgym", "token_uri": _TOKEN_URL}
    sign_in = {"auth_uri": "https://accounts.google.com/o/oauth2/auth", "redirect_uris": ["http://localhost"]}
    # Python's client reads `token` and `expiry`. Node's reads `access_token`, and retries a 401 only without an expiry.
    tokens = dict.fromkeys(("token", "access_token", "refresh_token"), token) | {"expiry": "2999-01-01T00:00:00Z"}
    account = {"client_email": f"{token}@toolgym.iam.gserviceaccount.com", "client_id": "1", "private_key_id": "1"}
    return {
        "client": {"installed": client | project | sign_in},
        "token": {"type": "authorized_user", "token_type": "Bearer", **client, **project, **tokens},
        "service_account": {"type": "service_account", "private_key": private_key, **account, **project},
    }
