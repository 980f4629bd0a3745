"""Defines what an agent is given for one episode, and how it can come to an end other than by finishing."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Literal, TypeVar

from msgspec import Struct, json

from toolgym.agents.usage import Usage
from toolgym.core.episode import MAX_ARGUMENT_BYTES
from toolgym.core.seat import CallArguments, Seat
from toolgym.core.task import Script
from toolgym.errors import ToolgymError, clip

Limit = Literal["steps", "time", "tokens", "context"]
T = TypeVar("T")

# An agent that calls after its episode has ended is stopped at whichever of these comes first.
_GRACE_SECONDS = 5
_MOST_LATE_CALLS = 10


class ToolRequest(Struct, frozen=True):
    id: str
    name: str
    arguments: str


class Message(Struct, frozen=True, omit_defaults=True):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolRequest, ...] = ()
    call_id: str | None = None


class OwnTool(Struct, frozen=True):
    """Describes a tool as a user's program offered it to a model."""

    name: str
    description: str
    schema: str  # JSON


class Exchange(Struct, omit_defaults=True):
    """Places one model call in its transcript."""

    call: int  # in the usage's calls
    steps_before: int  # how many the episode had stored when the request arrived
    ids: list[str] = []  # by which a later request may go on from here
    reply: int = 0  # in the transcript's messages
    sent: list[int] | None = None  # the messages in the request, unless they were all those before the reply
    is_cut_short: bool = False


class Transcript(Struct):
    """Holds one conversation between a user's program and a model. A program may have several."""

    tools: list[OwnTool]
    messages: list[Message] = []
    exchanges: list[Exchange] = []

    def as_sent(self, exchange: Exchange) -> list[Message]:
        """Returns just what the model was sent in that call, and then its reply."""
        sent = range(exchange.reply) if exchange.sent is None else exchange.sent
        return [self.messages[place] for place in (*sent, exchange.reply)]


class LostCall(Struct, frozen=True):
    """Explains a model's last reply, which was meant as a call but didn't arrive as one."""

    cause: Literal["unreadable_call", "call_written_as_text"]
    detail: str


class CutOff(BaseException):
    """Stops an agent that ran into a limit. It is no Exception, so that the agent's own catch-all cannot swallow it."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit


class AgentError(ToolgymError):
    """Reports that the provider or the harness failed, so the episode says nothing about the agent."""


class FatalAgentError(ToolgymError):
    """Stops the run, for a failure that every episode would meet, such as a wrong key."""


@dataclass
class Timer:
    deadline: float  # by time.monotonic

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise CutOff("time")
        return left

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stops the clock, for time that is not the agent's."""
        left, self.deadline = self.deadline - time.monotonic(), math.inf
        try:
            yield
        finally:
            self.deadline = time.monotonic() + left


@dataclass
class Attempt:
    seat: Seat
    timer: Timer  # all of an episode's seats share one
    max_tokens: int | None = None
    solution: Script | None = None  # for the reference agent alone
    messages: list[Message] = field(default_factory=list)  # the conversation, as the agent saw it
    usage: Usage = field(default_factory=Usage)
    lost_call: LostCall | None = None
    transcripts: list[Transcript] = field(default_factory=list)  # of a program's own model calls
    heard: tuple[str, ...] = ()  # the user's answers, if a model worded them
    keys: set[str] = field(default_factory=set)  # that those calls carried, to be kept out of the record
    steps_taken: Callable[[], int] = lambda: 0
    task_id: str = ""
    trial: int = 1
    now: int = 0  # the episode's own time at its start, in seconds since the Unix epoch

    @property
    def is_at_token_limit(self) -> bool:
        return self.max_tokens is not None and self.usage.seat_tokens >= self.max_tokens

    def transcribing_seat(self, *, raising: bool = True) -> Seat:
        """Returns a seat that writes the calls down as a conversation, for agents that keep none of their own.

        A call after the end is not written down, and cuts the agent's time short. If `raising`, it raises CutOff.
        """
        if not self.messages:  # in a conversation, an agent may be called several times
            self.messages.append(Message("user", self.seat.prompt))
        late_calls = count(1)

        def call(name: str, arguments: CallArguments) -> Any:
            if self.seat.is_done():
                grace = _GRACE_SECONDS if next(late_calls) < _MOST_LATE_CALLS else 0
                self.timer.deadline = min(self.timer.deadline, time.monotonic() + grace)
                if not raising:
                    return self.seat.call(name, arguments)
                if not grace:
                    time.sleep(1)  # it catches even CutOff, and its thread, left to spin, would slow the whole run
                raise CutOff("steps")  # ends a loop that never looks at is_done
            if raising:
                self.timer.seconds_left()
            result = self.seat.call(name, arguments)
            sent = clip(as_text(arguments or {}), MAX_ARGUMENT_BYTES)
            self.messages += exchange(len(self.messages), name, sent, as_text(result))
            return result

        def say(text: str) -> str | None:
            if self.seat.is_done():
                return None
            self.messages.append(Message("assistant", clip(as_text(text), MAX_ARGUMENT_BYTES)))
            if (message := self.seat.say(text)) is not None:
                self.messages.append(Message("user", message))
            return message

        return replace(self.seat, call=call, say=say)

    def wait_for(self, work: Future[T]) -> Future[T]:
        """Returns `work` once it is done, or raises CutOff. It wakes often, because the deadline may come nearer."""
        while not wait([work], 0.05).done:
            self.timer.seconds_left()
        return work


Agent = Callable[[Attempt], str]  # returns its reply to the user


def exchange(number: int, name: str, arguments: str, result: str) -> list[Message]:
    request = ToolRequest(f"call_{number}", clip(name), arguments)
    return [Message("assistant", calls=(request,)), Message("tool", result, call_id=request.id)]


def as_text(value: object) -> str:
    if isinstance(value, str):
        return str(value).encode(errors="replace").decode()
    try:
        return json.encode(value, enc_hook=repr).decode()
    except (TypeError, ValueError, RecursionError):
        return ascii(value)
