"""Runs the Chromium process that episodes share. Playwright is bound to one thread, so all its work goes there."""

import asyncio
import os
import shutil
import signal
import threading
import weakref
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from toolgym.envs.browser.gate import Gate
from toolgym.errors import EnvironmentFailure, ToolError, clip
from toolgym.system.scratch import Scratch

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright, ProxySettings

T = TypeVar("T")
PATH_VARIABLE = "TOOLGYM_CHROMIUM"
# The headless shell comes first: it has no window to build for each tab, and so takes half the time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_LAUNCH_SECONDS = 60
_GRACE_SECONDS = 5  # for a sign of life, and for leaving when asked to
_FEATURES_OFF = (
    *("AutofillServerCommunication", "OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "MediaRouter", "AimEnabled", "PaintHolding"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),  # idle processes, for each window
    *("RenderDocument", "BackForwardCache"),  # or each page would get a new frame, and the old one would be kept
)
_FLAGS = (
    # Chromium calls home in spite of the first of these. Whatever the others miss meets a gate with no site.
    "--disable-background-networking",
    "--component-updater=url-source=about:blank",
    "--gaia-url=http://off.test",
    f"--disable-features={','.join(_FEATURES_OFF)}",
    # These close the ways around a proxy.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--disable-software-rasterizer",
)


def proxy_at(address: str) -> "ProxySettings":
    return {"server": address, "bypass": "<-loopback>"}  # by default, loopback addresses would go around it


class Chromium:
    """Holds one launch of Chromium. It ends on `close`, or failing that when Python exits."""

    browser: "Browser"
    pid: int

    def __init__(self, seconds: float) -> None:
        if find_spec("playwright") is None:
            raise EnvironmentFailure("The browser environment needs Playwright. Run: pip install 'toolgym[browser]'")
        self._seconds, self._home = seconds, Scratch()
        self._launched: Future[None] = Future()
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, name="toolgym-chromium", daemon=True)
        self._thread.start()
        self.close = weakref.finalize(self, self._stop)
        try:
            if not wait([self._launched], 2 * _LAUNCH_SECONDS).done:
                raise EnvironmentFailure(f"Playwright did not start Chromium in {2 * _LAUNCH_SECONDS} seconds.")
            self._launched.result()
        except BaseException:
            self.close()
            raise

    def answers(self, seconds: float) -> bool:
        try:
            return self._wait_for(self._process_id, seconds) == self.pid
        except (Exception, CancelledError):
            return False

    def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Does the work, from any thread. A failure ends one episode; Chromium is closed only if it stops answering."""
        try:
            return self._wait_for(work, self._seconds)
        except (ToolError, EnvironmentFailure):
            raise
        except TimeoutError:
            failure = f"Chromium gave no answer in {self._seconds:g} seconds."
        except (Exception, CancelledError) as error:
            failure = f"Chromium failed: {_first_line(error)}"
        if not self.answers(min(self._seconds, _GRACE_SECONDS)):
            self.close()
        raise EnvironmentFailure(failure)

    def soon(self, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Starts the work without waiting, so it is safe in a finalizer, which may run on Chromium's own thread."""
        with suppress(EnvironmentFailure, RuntimeError):  # it has stopped, and taken its tabs along
            self._submit(work)

    def _submit(self, work: Callable[[], Coroutine[Any, Any, T]]) -> "Future[T]":
        if not self.close.alive:
            raise EnvironmentFailure("Chromium has stopped.")
        return asyncio.run_coroutine_threadsafe(work(), self._loop)

    def _wait_for(self, work: Callable[[], Coroutine[Any, Any, T]], seconds: float) -> T:
        future = self._submit(work)
        try:
            return future.result(seconds)
        finally:
            future.cancel()

    def _stop(self) -> None:
        with suppress(RuntimeError):  # the loop has ended already
            self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join(3 * _GRACE_SECONDS)
        self._home.close()

    def _run_loop(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve())
        except (Exception, asyncio.CancelledError) as error:
            if not self._launched.done():
                failure = EnvironmentFailure(f"Chromium could not be started: {_first_line(error)}")
                self._launched.set_exception(error if isinstance(error, EnvironmentFailure) else failure)

    async def _serve(self) -> None:
        from playwright.async_api import async_playwright

        # Playwright's tasks report each broken pipe to the loop, and `run` has reported it by then.
        self._loop.set_exception_handler(lambda *_: None)
        gate = Gate(None)
        address = await gate.open()
        try:
            async with async_playwright() as playwright:
                launch = asyncio.create_task(self._launch(playwright, address))
                stop = asyncio.create_task(self._stopping.wait())
                await asyncio.wait((launch, stop), return_when=asyncio.FIRST_COMPLETED)
                launch.cancel()
                await launch
                self._launched.set_result(None)
                await stop
                await self._quit()
        finally:
            gate.close()

    async def _launch(self, playwright: "Playwright", proxy: str) -> None:
        home = str(self._home.path)
        kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ}
        self.browser = await playwright.chromium.launch(
            executable_path=_program(playwright.chromium.executable_path),
            args=_FLAGS,
            proxy=proxy_at(proxy),
            env={**kept, "HOME": home, "TMPDIR": home},
            handle_sigint=False,  # Ctrl-C is for Python, which then cleans up in order
            timeout=_LAUNCH_SECONDS * 1000,
        )
        self._session = await self.browser.new_browser_cdp_session()
        self.pid = await asyncio.wait_for(self._process_id(), _LAUNCH_SECONDS)

    async def _process_id(self) -> int:
        processes = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
        return int(next(process["id"] for process in processes if process["type"] == "browser"))

    async def _quit(self) -> None:
        try:
            await asyncio.wait_for(self.browser.close(), min(self._seconds, _GRACE_SECONDS))
        except TimeoutError:
            # Playwright starts it as the leader of a session. Any other process with that id isn't ours.
            with suppress(OSError, AttributeError):
                if os.getsid(self.pid) == self.pid:
                    os.killpg(self.pid, signal.SIGKILL)


class SharedChromium:
    """Launches Chromium when it is first needed, and again after it has died."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._current: Chromium | None = None

    def get(self) -> Chromium:
        with self._lock:
            if self._current is None or not self._current.answers(self._seconds):
                self.close()
                self._current = Chromium(self._seconds)
            return self._current

    def close(self) -> None:
        if self._current:
            self._current.close()


def _program(playwrights_own: str) -> str:
    if named := os.environ.get(PATH_VARIABLE):
        if found := shutil.which(named):
            return found
        raise EnvironmentFailure(f"{PATH_VARIABLE} is '{clip(named)}', which is no program. Give it Chromium's path.")
    if found := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return found
    if Path(playwrights_own).is_file():
        return playwrights_own
    raise EnvironmentFailure(
        f"The browser environment needs Chromium, which is not on PATH. Install it, or set {PATH_VARIABLE} to its path."
    )


def _first_line(error: BaseException) -> str:
    return clip(str(error).strip().partition("\n")[0] or type(error).__name__)
