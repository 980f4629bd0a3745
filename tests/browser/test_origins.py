import http.client
import socketserver
import threading
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from tests.support.processes import chromium, wait_until
from toolgym.envs.browser import gate
from toolgym.envs.browser.chromium import SharedChromium
from toolgym.envs.browser.environment import browser_environment
from toolgym.envs.browser.gate import ORIGIN, Response


@pytest.fixture(scope="module", params=[False, True], ids=["headless shell", "whole"])
def shared(request):
    """Both kinds of Chromium, since each has its own ways to the network."""
    with pytest.MonkeyPatch.context() as patch, closing(SharedChromium(seconds=30)) as running:
        patch.setenv("TOOLGYM_CHROMIUM", chromium(whole=request.param))
        yield running


@pytest.fixture(scope="module")
def browser(shared):
    return browser_environment(shared)


@pytest.fixture
def other():
    """A second server on loopback, which notes any connection or datagram at all."""
    reached = []

    def note(*_):
        reached.append(True)

    with (
        socketserver.TCPServer(("127.0.0.1", 0), note) as tcp,
        socketserver.UDPServer(("127.0.0.1", 0), note) as udp,
    ):
        for server in (tcp, udp):
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        host, udp_host = (f"127.0.0.1:{server.server_address[1]}" for server in (tcp, udp))
        yield SimpleNamespace(host=host, url=f"http://{host}/", udp_host=udp_host)
        tcp.shutdown()
        udp.shutdown()
    assert reached == []


def test_navigating_off_the_site_is_refused(visit, other, tmp_path):
    web = visit()
    for url in (
        *(other.url, f"//{other.host}", f"https://{other.host}", f"{ORIGIN}@{other.host}", f"{ORIGIN}\\@{other.host}"),
        *(tmp_path.as_uri(), "data:text/html,hello", " JavaScript:1", "chrome://version", f"view-source:{ORIGIN}/"),
    ):
        assert web.refused("page_navigate", url=url) == "originNotAllowed", url
    assert web.use("page_navigate", url=f"/\\{other.host}/")["url"].startswith(f"{ORIGIN}/")


def test_links_redirects_forms_and_scripts_cannot_leave(visit, other, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden words")
    targets = {"http": other.url, "https": f"https://{other.host}/", "file": secret.as_uri(), "data": "data:,hidden"}
    links = targets | {"script": "javascript:document.write('hidden')"} | {f"to {to}": f"/{to}" for to in targets}
    page = "".join(f'<a href="{url}">{name}</a>' for name, url in links.items())
    page += f"""<form method="post" action="{other.url}"><button>form</button></form>
        <button onclick="location = '{other.url}'">move</button>
        <button onclick="location = '{secret.as_uri()}'; window.open('{other.url}')">stay</button>"""

    def site(request):
        target = targets.get(request.path[1:])
        return Response(302, headers={"Location": target}) if target else Response(200, page)

    web = visit(site=site)
    for name in (*links, "form", "move"):
        assert web.use("page_snapshot")["url"] == f"{ORIGIN}/"
        assert web.refused("page_click", ref=web.control(name)["ref"]) == "originNotAllowed", name
    assert web.refused("page_navigate", url="/http") == "originNotAllowed"
    web.use("page_snapshot")
    assert web.use("page_click", ref=web.control("stay")["ref"])["url"] == f"{ORIGIN}/"
    assert "hidden" not in web.text


def test_nothing_that_a_page_loads_reaches_another_origin(visit, other):
    page = f"""<link rel="stylesheet" href="{other.url}"><link rel="preconnect" href="{other.url}">
    <img src="{other.url}"><img src="/away"><iframe src="{other.url}"></iframe><script src="{other.url}"></script>
    <script>
      navigator.sendBeacon("{other.url}");
      const call = new RTCPeerConnection({{ iceServers: [{{ urls: "stun:{other.udp_host}" }}] }});
      call.createDataChannel("");
      Promise.allSettled([
        fetch("{other.url}", {{ mode: "no-cors" }}),
        new Promise((done) => (new WebSocket("ws://{other.host}").onclose = done)),
        new Promise((done) => {{
          call.onicecandidate = (event) => event.candidate || done();
          call.setLocalDescription();
          setTimeout(done, 1000);
        }}),
      ]).then(() => document.body.append("all tried"));
    </script>"""
    away = Response(302, headers={"Location": other.url})
    web = visit(site=lambda request: away if request.path == "/away" else Response(200, page))
    wait_until(lambda: web.use("page_snapshot") and "all tried" in web.text)


def test_chromiums_own_requests_are_refused_too(shared, other):
    """They belong to no episode's context, as this page doesn't."""
    chromium = shared.get()

    async def fetch():
        page = await chromium.browser.new_page()
        status = (await page.goto(other.url)).status
        await page.close()
        return status

    assert chromium.run(fetch) == 403
    assert "--disable-background-networking" in " ".join(psutil.Process(chromium.pid).cmdline())


def test_another_program_cannot_use_an_episodes_port(visit, monkeypatch):
    addresses, open_gate = [], gate.Gate.open
    web = visit()

    async def noting(self):
        addresses.append(await open_gate(self))
        return addresses[-1]

    monkeypatch.setattr(gate.Gate, "open", noting)
    web.go("/handbook")
    connection = http.client.HTTPConnection(addresses[0].removeprefix("http://"))
    connection.request("GET", f"{ORIGIN}/handbook")
    assert connection.getresponse().status == 403
