"""Gives each run of a program its own address on loopback, and the variables that point model libraries at it."""

import logging
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from socketserver import ThreadingTCPServer

from toolgym.agents.attempt import AgentError, Attempt, CutOff
from toolgym.agents.model_calls.forwarding import Forwarder, Route
from toolgym.agents.model_calls.log import CallLog
from toolgym.agents.model_calls.upstream import Upstream
from toolgym.agents.own_usage import load_prices
from toolgym.system.secrets import credentials_in

logger = logging.getLogger(__name__)

# The first of each is the official clients'. LangChain, LiteLLM and LlamaIndex read the others.
_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
}
_SECONDS_FOR_LAST_EVENTS = 2
_NO_CALL = (
    "No model call has reached --record-model so far. A program that ignores OPENAI_BASE_URL and ANTHROPIC_BASE_URL "
    "goes straight to its provider, and is not recorded."
)


class ModelRecorder(ThreadingTCPServer):
    daemon_threads, request_queue_size = True, socket.SOMAXCONN

    def __init__(self, url: str) -> None:
        self._upstream, self._keys = Upstream(url), credentials_in(url)
        self._routes: dict[str, Route] = {}
        self._is_first = True
        load_prices()  # now, or the first call would wait for them
        super().__init__(("127.0.0.1", 0), lambda *given: Forwarder(self._upstream, self._routes, *given))

    @contextmanager
    def recording(self, attempt: Attempt) -> Iterator[dict[str, str]]:
        """Yields the variables for a program. It raises afterwards if a limit or the provider ended its work."""
        key, route = secrets.token_urlsafe(18), Route(CallLog(attempt, self._upstream))
        route.log.note_keys(self._keys)
        self._routes[key] = route
        base = f"http://127.0.0.1:{self.server_address[1]}/{key}"
        urls = {"openai": f"{base}/openai/v1", "anthropic": f"{base}/anthropic"}
        ending: CutOff | AgentError | None = None
        try:
            yield {name: urls[dialect] for dialect in self._upstream.dialects for name in _VARIABLES[dialect]}
        except (CutOff, AgentError) as error:
            ending = error
        finally:
            del self._routes[key]
            is_cut_off = isinstance(ending, CutOff) and ending.limit == "time"
            route.log.close(0 if is_cut_off else _SECONDS_FOR_LAST_EVENTS, is_cut_off=is_cut_off)
            route.hang_up()
        was_first, self._is_first = self._is_first, False
        if was_first and not (route.log.was_used or ending):  # early, while the run can still be stopped
            logger.warning(_NO_CALL)
        if not attempt.seat.is_done():  # after the end, nothing can spoil the episode
            route.log.raise_ending()
        if ending:
            raise ending


@contextmanager
def model_recorder(url: str | None) -> Iterator[Callable[[Attempt], AbstractContextManager[dict[str, str]]]]:
    """Yields what records one run of a program. Without a `url`, that does nothing."""
    if url is None:
        yield lambda attempt: nullcontext({})
        return
    with ModelRecorder(url) as recorder:
        threading.Thread(target=recorder.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield recorder.recording
        finally:
            recorder.shutdown()
