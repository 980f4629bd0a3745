"""Keeps what one run of a program asked its models, and decides whether the provider spoiled the episode."""

import json
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from toolgym.agents.attempt import AgentError, Attempt, CutOff, Exchange, FatalAgentError, Message, as_text
from toolgym.agents.model_calls.transcripts import Transcriber
from toolgym.agents.model_calls.upstream import Upstream
from toolgym.agents.model_calls.wire import UNREADABLE, Api, Json, Request, events_in
from toolgym.agents.own_usage import recorded
from toolgym.errors import clip
from toolgym.system.secrets import redacted

_NO_CREDIT = ("insufficient_quota", "credit balance is too low")  # which come as a 429 and a 400


@dataclass(eq=False)
class Call:
    """Stands for one request, from its arrival until it is settled."""

    api: Api
    request: Request
    steps_before: int
    began: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Failure:
    status: int  # 0 if the provider gave none
    error: Any  # its body, or else our own words
    is_unreachable: bool = False
    at: float = field(default_factory=time.monotonic)


class CallLog:
    """Takes calls from any thread. Once it is closed, the attempt no longer changes."""

    def __init__(self, attempt: Attempt, upstream: Upstream) -> None:
        self._attempt, self._upstream = attempt, upstream
        self._transcriber = Transcriber(attempt.transcripts)
        self._changed = threading.Condition()
        self._open: set[Call] = set()
        self._failures: dict[bool, Failure] = {}  # the last that stands, of calls with tools and of those without
        self._last_answered = 0.0  # when the latest call to succeed began
        self.was_used = self._is_closed = self._is_out_of_tokens = False

    def note_keys(self, keys: Iterable[str]) -> None:
        with self._changed:
            if not self._is_closed:
                self._attempt.keys.update(keys)

    def begin(self, api: Api, body: Json) -> Call | None:
        """Returns None if the call must not be made. At the limit on tokens, the program is stopped too."""
        request, attempt = Request(str(body.get("model", ""))), self._attempt
        with suppress(*UNREADABLE):  # the provider may understand it all the same
            request = api.read_request(body)
        with self._changed:
            if self._is_closed:
                return None
            self.was_used = True
            if attempt.is_at_token_limit:
                self._is_out_of_tokens, attempt.timer.deadline = True, 0
                return None
            self._open.add(call := Call(api, request, attempt.steps_taken()))
            return call

    def is_open(self, call: Call) -> bool:
        return call in self._open

    def answered(self, call: Call, body: bytes, *, is_stream: bool, is_abandoned: bool = False) -> None:
        """Settles a call that got a status of success. It is abandoned if the program hung up on its stream."""
        seconds = time.monotonic() - call.began
        reply: Json = {}
        message, is_whole = None, False
        with suppress(*UNREADABLE):
            reply, is_whole = call.api.assemble(events_in(body)) if is_stream else (dict(json.loads(body)), True)
            message = call.api.read_reply(reply)
        is_whole |= body.rstrip().endswith(b"[DONE]")  # some servers give no finish reason
        error, failure = reply.get("error"), None
        if error:
            failure = Failure(0, {"error": error})
        elif not (is_abandoned or (is_whole and message)):
            failure = Failure(0, "its reply was cut short, or could not be read")
        # A bare error is as free as a 500. Anything else may have been billed, whether or not it says so.
        is_billed = not error or reply.get("usage") or (message and (message.text or message.calls))
        with self._changed:
            if call in self._open and is_billed:
                self._count(call, reply, message, seconds, is_whole and not error)
            self._settle(call, failure)

    def failed(self, call: Call, failure: Failure) -> None:
        with self._changed:
            self._settle(call, failure)

    def close(self, patience: float, *, is_cut_off: bool) -> None:
        """Waits for the calls under way, since a client may leave before a stream's last event has come."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._open, patience)
            has_replies = self._attempt.usage.has_own_calls
            for call in list(self._open):
                if not is_cut_off:
                    self._count(call, {}, None, 0, is_whole=False)
                if is_cut_off and not has_replies:
                    self._failures.setdefault(True, Failure(0, "it gave no first reply within --max-seconds"))
                elif not is_cut_off and call.request.tools and call.began > self._last_answered:
                    self._failures.setdefault(True, Failure(0, "it had not replied when the program gave up"))
            self._open.clear()

    def raise_ending(self) -> None:
        """Raises if a limit or the provider ended the program's work, whatever the program made of that."""
        if self._is_out_of_tokens:
            raise CutOff("tokens")
        failure = self._failures.get(True) or self._failures.get(False)
        if failure is None:
            return
        from toolgym.agents.failures import Action, result_of_status, rule_for  # takes about a second

        status = 402 if any(words in str(failure.error) for words in _NO_CREDIT) else failure.status
        body = failure.error if isinstance(failure.error, dict) else {"message": failure.error or "it gave no reason"}
        result = result_of_status(status, body, has_answered=self._upstream.has_answered)
        rule = rule_for(result)
        said = clip(redacted(" ".join(as_text(result.said).split()), self._attempt.keys), 400)
        if failure.is_unreachable and not self._upstream.has_answered:
            raise FatalAgentError(f"Cannot reach {self._upstream.shown} ({said}). Start it, or correct --record-model.")
        match rule and rule.action:
            case Action.STOP_RUN:
                advice = "Check the program's key and model, and that --record-model ends as the server expects."
                raise FatalAgentError(f"{self._upstream.shown} refuses the program's model calls ({said}). {advice}")
            case Action.OUT_OF_CONTEXT:
                raise CutOff("context")
            case Action.RETRY | Action.ERROR:
                raise AgentError(f"The provider failed: {said}")
        # Any other request was the program's own mistake, or its model's.

    def _count(self, call: Call, reply: Json, message: Message | None, seconds: float, is_whole: bool) -> None:
        usage, request = self._attempt.usage, call.request
        usage.add(recorded(request.model, self._upstream.address, reply, call.api.usage_format, seconds))
        if message and request.messages:
            ids = [as_text(name) for name in (reply.get("id"), request.conversation) if name]
            exchange = Exchange(len(usage.calls) - 1, call.steps_before, ids, is_cut_short=not is_whole)
            with suppress(*UNREADABLE):
                self._transcriber.add(request, message, exchange)

    def _settle(self, call: Call, failure: Failure | None) -> None:
        if call not in self._open:
            return
        self._open.remove(call)
        self._changed.notify_all()
        has_tools = bool(call.request.tools)
        if failure:
            self._failures[has_tools] = failure
            return
        self._upstream.has_answered, self._last_answered = True, max(self._last_answered, call.began)
        # A retry or a fallback has got past a failure. A call that was already under way has not, nor a side prompt.
        for kind in {has_tools, False}:
            if kind in self._failures and self._failures[kind].at <= call.began:
                del self._failures[kind]
