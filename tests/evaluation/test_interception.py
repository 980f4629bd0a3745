"""The proxy's own rules. Each request here is sent to its loopback port by hand, so none can go anywhere else."""

import http.client
import json
import socket
import ssl
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import certifi
import pytest
import trustme
from cryptography.hazmat.primitives.serialization import pkcs12

from toolgym.agents.program_server import program_server
from toolgym.core.environment import GoogleApi, Serving
from toolgym.core.episode import Episode
from toolgym.errors import ToolgymError
from toolgym.loading.registry import load_environment


@pytest.fixture(autouse=True)
def no_proxy_of_this_machine(monkeypatch):
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)


@contextmanager
def run(calendar=None):
    """Gives a function that opens an episode."""
    calendar = calendar or load_environment("calendar")
    with program_server(calendar, intercept_google=True) as server:
        yield lambda: server.episode(Episode(calendar, calendar.free_play()).seat())


def get(variables, path, host="www.googleapis.com:443", token=None, trusting=None):
    tls = ssl.create_default_context(cafile=trusting or variables["SSL_CERT_FILE"])
    tls.verify_flags |= ssl.VERIFY_X509_STRICT  # as from Python 3.13
    proxy = variables["HTTPS_PROXY"].removeprefix("http://")
    assert proxy.startswith("127.0.0.1:")
    with closing(http.client.HTTPSConnection(proxy, context=tls, timeout=60)) as connection:
        connection.set_tunnel(host)
        connection.request("GET", path, headers={"Authorization": f"Bearer {token or variables['TOOLGYM_TOKEN']}"})
        reply = connection.getresponse()
        return reply.status, json.load(reply)


def test_the_proxy_serves_googles_paths_and_forwards_nothing(caplog):
    with run() as episode, episode() as variables, socket.create_server(("127.0.0.1", 0)) as elsewhere:
        assert get(variables, "/calendar/v3/colors")[1]["kind"] == "calendar#colors"
        for path in ("/drive/v3/files", "/state", "/"):
            status, body = get(variables, path)
            assert (status, "It serves /calendar/v3/" in body["error"]["message"]) == (404, True)
        other = f"127.0.0.1:{elsewhere.getsockname()[1]}"
        for _ in range(2):
            with pytest.raises(OSError, match=f"403 toolgym's proxy refused {other}.*add it to NO_PROXY"):
                get(variables, "/", other)
        with closing(http.client.HTTPConnection(variables["HTTPS_PROXY"].removeprefix("http://"))) as plain:
            plain.request("GET", f"http://{other}/")
            assert plain.getresponse().status == 403
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
        with pytest.raises(ssl.SSLCertVerificationError):
            get(variables, "/", trusting=certifi.where())
        get(variables, "/calendar/v3/colors")
    refused, only_connect, distrusted = caplog.messages
    assert (other in refused, "only CONNECT" in only_connect, "certificate" in distrusted) == (True, True, True)


def test_a_further_api_is_served_from_its_declaration_alone():
    apis = [GoogleApi("calendar/v3", ["events_list"]), GoogleApi("paint/v1", ["colors_get"], "paint.example")]
    with run(replace(load_environment("calendar"), serving=Serving(google_apis=apis))) as episode, episode() as given:
        assert get(given, "/paint/v1/colors", "paint.example:443")[0] == 200
        assert get(given, "/calendar/v3/colors")[0] == 404


def test_a_run_that_no_request_reaches_warns_early_and_at_its_end(caplog):
    with run() as episode:
        for _ in range(3):
            with episode() as variables:
                assert get(variables, "/calendar/v3/colors", token="someone-elses")[0] == 401
            assert len(caplog.messages) == 1
    early, last = caplog.messages
    assert ("so far" in early, "whole run" in last, "the real Google" in last) == (True, True, True)


@pytest.mark.filterwarnings("ignore:Parsed a serial number")
def test_the_users_own_settings_are_kept_and_nothing_is_left_behind(monkeypatch, tmp_path):
    company = trustme.CA()
    (tmp_path / "company.pem").write_bytes(company.private_key_pem.bytes() + company.cert_pem.bytes())
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "company.pem"))
    monkeypatch.setenv("no_proxy", "models.example, generativelanguage.googleapis.com")
    monkeypatch.setenv("PYTHONPATH", "mine")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "real.json")
    with run() as episode:
        with episode() as variables:
            bundle, account = Path(variables["SSL_CERT_FILE"]), Path(variables["GOOGLE_APPLICATION_CREDENTIALS"])
            assert json.loads(account.read_text())["client_email"].startswith(variables["TOOLGYM_TOKEN"])
            assert variables["NO_PROXY"] == "models.example,generativelanguage.googleapis.com,127.0.0.1,localhost"
            assert variables["PYTHONPATH"].startswith("mine")
            assert "|*.models.example|" in variables["JAVA_TOOL_OPTIONS"]
            assert company.cert_pem.bytes().strip() in bundle.read_bytes()
            assert b"PRIVATE KEY" not in bundle.read_bytes()
            ours, usual = (ssl.create_default_context(cafile=file) for file in (bundle, certifi.where()))
            assert set(ours.get_ca_certs(True)) > set(usual.get_ca_certs(True))
            for_java = pkcs12.load_pkcs12(bundle.with_suffix(".p12").read_bytes(), b"toolgym").additional_certs
            assert "toolgym" in for_java[0].certificate.subject.rfc4514_string()
        assert not account.exists()
        assert get(variables, "/calendar/v3/colors")[0] == 401
    assert not bundle.parent.exists()


@pytest.mark.parametrize("entry", ["*", ".googleapis.com", "*.googleapis.com", "WWW.googleapis.com:443", "google.com"])
def test_a_no_proxy_that_would_lead_to_the_real_google_is_refused(monkeypatch, entry):
    monkeypatch.setenv("NO_PROXY", f"localhost,{entry}")
    with pytest.raises(ToolgymError, match="would send calls to the real"), run():
        pass


def test_an_environment_with_none_of_googles_apis_is_refused():
    refusal = pytest.raises(ToolgymError, match="'repo' serves none of Google's APIs")
    with refusal, program_server(load_environment("repo"), intercept_google=True):
        pass
