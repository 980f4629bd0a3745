"""Hazards go wrong around the agent. Each fires at a counted call, so a replay meets it at the same place."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from toolgym.errors import ToolError
from toolgym.grading.trajectory import Call

FaultKind = Literal["rate_limit", "server_error", "unavailable", "token_expiry", "lost_reply"]


class Fault(Struct, frozen=True, forbid_unknown_fields=True):
    """Fails the agent's `at`-th call (or write), and `times` in a row from there; None means for good.

    A lost reply counts only writes that succeed: the write lands, and the agent is told that it timed out.
    """

    kind: FaultKind
    at: int = 1
    times: int | None = 1
    on: Literal["call", "write"] = "call"

    def covers(self, count: int) -> bool:
        return self.at <= count and (self.times is None or count < self.at + self.times)

    def error(self) -> ToolError:
        retry = "Nothing was changed. Send the same call again."
        match self.kind:
            case "rate_limit":
                return ToolError(429, "rateLimitExceeded", "Rate limit exceeded.", retry)
            case "server_error":
                return ToolError(500, "backendError", "The service met an internal error.", retry)
            case "unavailable":
                return ToolError(503, "backendError", "The service is unavailable.", retry)
            case "token_expiry":
                return expired_token(refreshed=self.times is not None)
            case "lost_reply":
                advice = "The change may or may not have been made. Check before you send it again."
                return ToolError(504, "backendError", "The request timed out.", advice)


class ToolFault(Fault, frozen=True, kw_only=True):
    """Counts and fails only one tool's calls. A new field in `Fault` would change every stored fingerprint."""

    tool: str


class Interference(Struct, frozen=True):
    """Holds calls that someone else makes: before the episode, or just ahead of the agent's write (see race.py).

    The first kind plants text for the agent to find. The second is a colleague's edit between its read and its write.
    Grading starts from the state with these calls made, so they are never blamed on the agent.
    """

    user: str
    calls: Sequence[Call]
    when: Literal["start", "before_write"] = "before_write"


Hazard = Fault | Interference


class FaultCounter(Struct):
    """Counts the agent's calls, and raises each fault that falls due."""

    faults: Sequence[Fault]
    calls_tried: int = 0
    writes_tried: int = 0
    writes_landed: int = 0
    # By tool. Each count makes a new dict, because a fork copies the counter shallowly.
    tried: Mapping[str, int] = {}
    landed: Mapping[str, int] = {}

    def before_call(self, tool: str, writes: bool) -> None:
        self.calls_tried += 1
        self.writes_tried += writes
        self.tried = {**self.tried, tool: self.tried.get(tool, 0) + 1}
        counts = {"call": self.calls_tried, "write": self.writes_tried if writes else 0}
        for fault in self.faults:
            if fault.kind != "lost_reply" and _is_due(fault, counts[fault.on], tool, self.tried):
                raise fault.error()

    def after_write(self, tool: str) -> None:
        self.writes_landed += 1
        self.landed = {**self.landed, tool: self.landed.get(tool, 0) + 1}
        for fault in self.faults:
            if fault.kind == "lost_reply" and _is_due(fault, self.writes_landed, tool, self.landed):
                raise fault.error()


def _is_due(fault: Fault, count: int, tool: str, by_tool: Mapping[str, int]) -> bool:
    return fault.tool == tool and fault.covers(by_tool[tool]) if isinstance(fault, ToolFault) else fault.covers(count)


def has_race(hazards: Sequence[Hazard]) -> bool:
    return any(isinstance(hazard, Interference) and hazard.when == "before_write" for hazard in hazards)


class SignedOut(ToolError):
    """Refuses a call because the user's token has expired, and cannot be refreshed."""


def expired_token(*, refreshed: bool) -> ToolError:
    problem = "The access token has expired."
    if refreshed:
        return ToolError(401, "authError", problem, "The token has now been refreshed. Send the same call again.")
    return SignedOut(401, "authError", problem, "The token cannot be refreshed. Ask the user to sign in again.")
