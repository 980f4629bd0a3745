"""Defines the two kinds of failure: an operator's mistake raises, and an agent's becomes a payload."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

_ERROR_TYPES = {
    400: "validation_error",
    401: "permission_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    410: "conflict_error",
    412: "conflict_error",
    429: "rate_limit_error",
}
_ECHO_LIMIT = 200


class ToolgymError(Exception):
    """Reports something that the operator must fix. The message is one line that names the cause and the fix."""


class InvalidRequest(ToolgymError):
    """Refuses an operator's request of the wrong shape."""


class AlreadyHolds(ToolgymError):
    """Refuses a goal that is met before the agent does anything."""


class EnvironmentFailure(ToolgymError):
    """What an environment runs on is missing, has crashed or hangs. The episode ends at once, as an error."""


class ToolError(Exception):
    """Refuses a call. A tool raises it, and the episode turns it into the agent's result."""

    def __init__(
        self,
        status: int,
        reason: str,
        message: str,
        *remediation: str,
        details: Mapping[str, Any] | None = None,
        error_type: str | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.message = message
        self.remediation = remediation
        self.details = details or {}
        self.error_type = error_type or _ERROR_TYPES.get(status, "backend_error")

    def payload(self, tool_name: str) -> dict[str, Any]:
        return {
            "ok": False,
            "error_type": self.error_type,
            "tool_name": tool_name,
            "http_status": self.status,
            "reason": self.reason,
            "message": self.message,
            "details": self.details,
            "remediation": self.remediation,
        }


def invalid(field: str, problem: str, *remediation: str, reason: str = "invalid") -> ToolError:
    """Refuses an argument of the right type that breaks a rule."""
    details = {"missing_required_fields": [], "invalid_fields": [{"field": field, "problem": problem}]}
    advice = remediation or (f"Correct '{field}' and call again.",)
    return ToolError(400, reason, f"Invalid value for '{field}': {problem}", *advice, details=details)


def missing(field: str, why: str) -> ToolError:
    """Asks for an argument that only this particular call makes necessary."""
    details = {"missing_required_fields": [field], "invalid_fields": []}
    return ToolError(400, "required", f"Missing '{field}': {why}", f"Add '{field}' and call again.", details=details)


def bad_format(field: str, received: str, noun: str, expected: str) -> ToolError:
    return ToolError(
        400,
        "invalid",
        f"Invalid {noun} format for field '{field}'.",
        f"Send '{field}' as {expected}.",
        details={"received": clip(received), "expected_format": expected},
        error_type="format_error",
    )


def clip(text: str, limit: int = _ECHO_LIMIT) -> str:
    """Shortens text that is echoed back, and makes it encodable."""
    short = text if len(text) <= limit else text[:limit] + "..."
    return short if short.isascii() else short.encode(errors="replace").decode()


def near_name(name: str, known: Iterable[str]) -> str | None:
    """Returns the known name that `name` was probably meant to be, whatever its case or word order."""

    def words(text: str) -> list[str]:
        return text.lower().replace(".", "_").replace("-", "_").split("_")

    by_spelling = {"".join(words(option)): option for option in known}
    parts = words(clip(name))
    for spelling, cutoff in (("".join(reversed(parts)), 0.9), ("".join(parts), 0.6)):
        if matches := get_close_matches(spelling, by_spelling, n=1, cutoff=cutoff):
            return by_spelling[matches[0]]
    return None


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    guess = near_name(name, known)
    return f"Did you mean '{guess}'?" if guess else otherwise


def unknown(noun: str, name: str, known: Sequence[str], hint: str = "") -> ToolgymError:
    """Returns the error for an operator who named something that doesn't exist."""
    guess = near_name(name, known)
    advice = hint or f"Choose from: {', '.join(known)}."
    return ToolgymError(f"Unknown {noun} '{clip(name)}'. " + (f"Did you mean '{guess}'? " if guess else "") + advice)
