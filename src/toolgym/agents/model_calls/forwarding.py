"""Carries a program's requests to the provider, and each reply back as it arrives."""

import json
import re
import socket
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPResponse
from selectors import EVENT_READ, DefaultSelector
from typing import Any
from urllib.parse import unquote

from toolgym.agents.model_calls.anthropic import MESSAGES
from toolgym.agents.model_calls.chat import CHAT, asking_for_usage, without_usage
from toolgym.agents.model_calls.framing import BROKEN, MAX_BODY_BYTES, OWN_HEADERS, Arrivals, Handler, decoded
from toolgym.agents.model_calls.log import Call, CallLog, Failure
from toolgym.agents.model_calls.responses import RESPONSES
from toolgym.agents.model_calls.upstream import Upstream
from toolgym.agents.model_calls.wire import UNREADABLE, Json
from toolgym.system.secrets import credentials_sent

_PATH = re.compile(r"/([\w-]+)/(openai|anthropic)/+(?:v1/)?([^?]*)\??(.*)")
_LAST_EVENT = re.compile(rb'\[DONE\]\r?\n|"(?:message_stop|response\.(?:completed|incomplete|failed))"')


@dataclass
class Route:
    """Holds one program's log, and its connections to the provider."""

    log: CallLog
    sockets: set[socket.socket] = field(default_factory=set)

    def hang_up(self) -> None:
        """Ends the requests under way, so that the provider stops working on them."""
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Forwarder(Handler):
    """Serves one connection of a program, over one connection to the provider."""

    def __init__(self, upstream: Upstream, routes: dict[str, Route], *given: Any) -> None:
        self._upstream, self._routes, self._provider = upstream, routes, upstream.connection()
        with closing(self._provider), suppress(OSError):  # a program may be killed at any moment
            super().__init__(*given)

    def _forward(self) -> None:
        found = _PATH.fullmatch(self.path)
        route = found and self._routes.get(found[1])
        if not (found and route) or ".." in unquote(found[3]).split("/"):
            return self.refuse(404, "This URL belongs to no running episode.")
        if (body := self.read_body()) is None:
            return self.refuse(413, f"A request must be well formed, and at most {MAX_BODY_BYTES >> 20} MB.")
        _, dialect, path, query = found.groups()
        route.log.note_keys(credentials_sent(self.headers.items(), query))
        api = next((api for api in (CHAT, RESPONSES, MESSAGES) if api.path == f"/{path.rstrip('/')}"), None)
        call, amended = None, None
        if api and self.command == "POST":
            parsed = _parsed(decoded(body, self.headers["content-encoding"]))
            if (call := route.log.begin(api, parsed)) is None:
                return self.refuse(400, "The episode has ended, or has used up its --max-tokens.")
            if api is CHAT and self._upstream.takes_stream_options and "content-encoding" not in self.headers:
                amended = asking_for_usage(body, parsed)
        return self._exchange(route, call, self._upstream.target(dialect, path, query), body, amended)

    do_POST = do_GET = do_PUT = do_PATCH = do_DELETE = do_HEAD = _forward

    def _exchange(self, route: Route, call: Call | None, target: str, body: bytes, amended: bytes | None) -> None:
        try:
            reply = self._ask(route, target, amended or body, may_compress=not amended)
            if amended and reply.status in (400, 422):  # perhaps for the option that was added
                self._provider.close()
                reply, amended = self._ask(route, target, body, may_compress=True), None
                self._upstream.takes_stream_options &= reply.status >= 400
        except (*BROKEN, ValueError) as error:
            return self._fail(route, call, Failure(0, str(error) or repr(error), is_unreachable=True))
        if 300 <= reply.status < 400 and (elsewhere := reply.getheader("location")):
            # The program would follow it, unrecorded.
            return self._fail(route, call, Failure(0, f"it redirects to {elsewhere}", is_unreachable=True))
        if call is None:
            return self.pass_on(reply)
        if reply.status < 300 and "event-stream" in reply.getheader("content-type", ""):
            return self._pass_stream(route.log, call, reply, withholding=amended is not None)
        try:
            content = reply.read(MAX_BODY_BYTES + 1)
        except BROKEN:
            content = None
        if content is None or reply.length or len(content) > MAX_BODY_BYTES:
            route.log.answered(call, b"", is_stream=False)
            return self._fail(route, None, Failure(0, f"its reply was cut short, or is over {MAX_BODY_BYTES >> 20} MB"))
        text = decoded(content, reply.getheader("content-encoding"))
        if reply.status < 300:
            route.log.answered(call, text, is_stream=text.startswith((b"data:", b"event:")))
        else:
            route.log.failed(call, Failure(reply.status, _parsed(text) or text.decode(errors="replace")))
        self.start_reply(reply, ("Content-Length", str(len(content))))
        self.wfile.write(content)
        return None

    def _ask(self, route: Route, target: str, body: bytes, *, may_compress: bool) -> HTTPResponse:
        provider = self._provider
        if provider.sock and _is_readable(provider.sock):  # it was closed while idle
            provider.close()
        headers = {name.lower(): value for name, value in self.headers.items()} | self._upstream.headers
        headers = {name: value for name, value in headers.items() if name not in OWN_HEADERS and name != "host"}
        # Of what a client may offer, the standard library can read only gzip.
        offers_gzip = may_compress and "gzip" in headers.get("accept-encoding", "")
        headers["accept-encoding"] = "gzip" if offers_gzip else "identity"
        provider.request(self.command, target, body or None, headers)
        route.sockets.add(provider.sock)
        return provider.getresponse()

    def _pass_stream(self, log: CallLog, call: Call, reply: HTTPResponse, *, withholding: bool) -> None:
        """Settles the call before the program has its last event, so that the program's next call comes after it."""
        encoding = reply.getheader("content-encoding")
        arrivals, kept, whole_up_to = Arrivals(reply), bytearray(), 0
        withholding &= not encoding

        def settle(*, is_abandoned: bool = False) -> None:
            if log.is_open(call):
                log.answered(call, decoded(bytes(kept), encoding), is_stream=True, is_abandoned=is_abandoned)

        try:
            self.start_reply(reply, ("Transfer-Encoding", "chunked"))
            for data in arrivals:
                if len(kept) > MAX_BODY_BYTES:
                    break
                kept += data
                events = b""  # those that this completes
                if not encoding and (end := _end_of_events(kept, max(whole_up_to, len(kept) - len(data) - 2))):
                    events, whole_up_to = bytes(kept[whole_up_to:end]), end
                    if _LAST_EVENT.search(events):
                        settle()
                self.send_chunk(without_usage(events) if withholding else data)
            settle()
            if withholding:
                self.send_chunk(without_usage(bytes(kept[whole_up_to:])))
            self.end_chunks(is_whole=arrivals.is_whole)
        except OSError:
            settle(is_abandoned=True)
            raise

    def _fail(self, route: Route, call: Call | None, failure: Failure) -> None:
        if call:
            route.log.failed(call, failure)
        self.refuse(502, f"The endpoint in --record-model failed: {failure.error}")


def _end_of_events(stream: bytearray, start: int) -> int:
    """Finds where the last whole event ends, or returns 0 if none does after `start`."""
    if stream.endswith(b"\n\n"):
        return len(stream)
    gaps = [(stream.rfind(gap, start), len(gap)) for gap in (b"\n\n", b"\n\r\n")]
    return max((place + size for place, size in gaps if place >= 0), default=0)


def _is_readable(connection: socket.socket) -> bool:
    with DefaultSelector() as selector:
        selector.register(connection, EVENT_READ)
        return bool(selector.select(0))


def _parsed(content: bytes) -> Json:
    with suppress(*UNREADABLE):
        return dict(json.loads(content))
    return {}
