"""Decides whose failure it is when a request to a model goes wrong. docs/models.md shows the same table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from pydantic_ai import exceptions as library
from pydantic_ai.messages import ModelResponse


class Action(Enum):
    # The provider's failures. They never count against the model.
    STOP_RUN = auto()
    RETRY = auto()  # and then as ERROR
    ERROR = auto()
    ERROR_OR_STOP_RUN = auto()  # it stops the run if every episode would meet it
    # The model's own. The episode ends, and is graded.
    OUT_OF_CONTEXT = auto()
    OUT_OF_TOKENS = auto()
    UNREADABLE_CALL = auto()
    CALL_IN_REASONING = auto()


@dataclass(frozen=True)
class Result:
    """Holds what a request came back with, in the same terms for every provider."""

    has_answered: bool  # an earlier request of this run got a reply
    is_retry: bool  # or no retry is allowed
    error: library.ModelAPIError | None = None
    status: int = 0  # of an error, even one that came inside a 200
    said: str = ""  # the provider's own words
    code: str = ""  # its name for the error, or its reason for ending the reply
    reply: ModelResponse | None = None

    def mentions(self, *phrases: str) -> bool:
        return any(phrase in f"{self.code} {self.said}".lower() for phrase in phrases)

    def ended(self, *reasons: str) -> bool:
        return self.reply is not None and (self.reply.finish_reason in reasons or self.code.lower() in reasons)

    @property
    def has_call(self) -> bool:
        return bool(self.reply and self.reply.tool_calls)

    @property
    def is_empty(self) -> bool:
        return self.reply is not None and not (self.has_call or (self.reply.text or "").strip())

    @property
    def is_cut_short(self) -> bool:
        """Says whether a reply that reached a limit lacks all words, or ends in what may be half a call."""
        return self.is_empty or bool(self.reply and self.reply.parts[-1].part_kind == "tool-call")


class Rule(NamedTuple):
    name: str
    applies: Callable[[Result], bool]
    action: Action
    message: str = "The provider failed: {said}"


# Local servers have no error code for this in common.
_OVERFLOW = ("context length", "context size", "context window", "prompt is too long", "maximum model length")
_UNREADABLE_CALL = (
    "malformed_function_call",  # Gemini, also through gateways
    "unexpected_tool_call",  # Gemini
    "malformed_tool_use",  # Bedrock
    "tool_use_failed",  # Groq
    "error parsing tool call",  # Ollama, with status 500
)
_BROKEN_OFF = (
    "error",  # OpenRouter, vLLM and Mistral, and the library's name for the like from Gemini and Bedrock
    "abort",  # vLLM and SGLang
    "aborted",  # DeepSeek
    "insufficient_system_resource",  # DeepSeek
    "other",  # Gemini
)
_PASSING = (
    library.ModelUnavailableError,
    library.ModelServerError,
    library.ModelConnectionError,
    library.ModelEmptyResponseError,
    library.ModelInvalidResponseError,
)
_CALL_MARKUP = re.compile(r"<tool_call>|<function=|<invoke name=|\[TOOL_CALLS\]|tool.calls?.begin|\"arguments\"\s*:")

# The first rule that applies decides. A reply to which none applies is the model's own choice.
RULES = (
    Rule(
        "No credit",
        lambda r: r.status == 402 or isinstance(r.error, library.ModelQuotaExceededError),
        Action.STOP_RUN,
        "{url} says that the account's quota is used up ({said}). Raise it.",
    ),
    Rule(
        "Wrong key",
        lambda r: r.status == 401 or (r.status != 403 and isinstance(r.error, library.ModelAuthenticationError)),
        Action.STOP_RUN,
        "{url} refused the API key ({said}). Check {key}.",
    ),
    Rule(
        "No access",  # later on, a 403 is a guardrail that blocks one request
        lambda r: r.status == 403 and not r.has_answered,
        Action.STOP_RUN,
        "{url} denied access ({said}). Check that the key in {key} may use the model.",
    ),
    Rule(
        "No such model",
        lambda r: r.status in (404, 405) and not r.has_answered,
        Action.STOP_RUN,
        "{url} has no model '{spec}', or no such route ({said}). "
        "Check --model, and that --base-url ends as the server expects, often in /v1.",
    ),
    Rule(
        "No connection",
        lambda r: isinstance(r.error, library.ModelConnectionError) and not (r.status or r.has_answered) and r.is_retry,
        Action.STOP_RUN,
        "Cannot reach {url}. Start the server, or correct --base-url.",
    ),
    Rule("Rate limit", lambda r: r.status == 429 or isinstance(r.error, library.ModelRateLimitError), Action.RETRY),
    Rule(
        "Unreadable call",
        lambda r: r.mentions(*_UNREADABLE_CALL) and not r.has_call,
        Action.UNREADABLE_CALL,
        "the provider could not read the model's tool call: {said}",
    ),
    Rule(
        "Context overflow",
        lambda r: (
            isinstance(r.error, library.ModelContextWindowExceededError)
            or r.mentions(*_OVERFLOW)
            or (r.ended("model_context_window_exceeded") and r.is_cut_short)
        ),
        Action.OUT_OF_CONTEXT,
        "{said}",
    ),
    Rule("Reply limit", lambda r: r.ended("length") and r.is_cut_short, Action.OUT_OF_TOKENS),
    Rule(
        "Content filter",
        lambda r: r.ended("content_filter") and r.is_empty,
        Action.ERROR,
        "The provider's content filter withheld the reply.",
    ),
    Rule(
        "Reply broken off",
        lambda r: r.ended(*_BROKEN_OFF) and r.code != "tool_use_failed",
        Action.RETRY,
        "The provider broke off its reply: {said}",
    ),
    Rule(
        "Call inside reasoning",
        lambda r: r.is_empty and bool(r.reply and _CALL_MARKUP.search(r.reply.thinking or "")),
        Action.CALL_IN_REASONING,
        "its last reply has a tool call inside its reasoning, which the provider didn't return as a call",
    ),
    Rule(
        "Rejected request",
        lambda r: r.status in (400, 413, 422) or isinstance(r.error, library.ModelFeatureUnsupportedError),
        Action.ERROR_OR_STOP_RUN,
        "{said}",
    ),
    Rule(
        "Passing fault",  # a bare ModelAPIError is a success whose body is cut short, or is a proxy's page
        lambda r: (
            r.status in (408, 409)
            or r.status >= 500
            or (not r.status and (isinstance(r.error, _PASSING) or type(r.error) is library.ModelAPIError))
        ),
        Action.RETRY,
    ),
    Rule("Any other error", lambda r: r.error is not None, Action.ERROR),
)


def rule_for(result: Result) -> Rule | None:
    return next((rule for rule in RULES if rule.applies(result)), None)


def result_of(outcome: ModelResponse | library.ModelAPIError, *, has_answered: bool, is_retry: bool) -> Result:
    if isinstance(outcome, ModelResponse):
        details = outcome.provider_details or {}
        reason = str(details.get("finish_reason") or outcome.finish_reason)
        if outcome.provider_name == "groq" and reason == "error":
            reason = "tool_use_failed"  # the library makes a reply of that error, with the call if it can be read
        beside = details.get("unmapped", {}).get("choice", {})
        fields = _error_fields(beside) if beside.get("error") else {}
        said = _words_of(fields) or f"finish reason {reason}"
        return Result(has_answered, is_retry, None, _status_in(fields.get("code")), said, reason, outcome)
    fields = _error_fields(outcome.body)
    code = str(fields.get("code") or outcome.provider_error_code or "")
    status = getattr(outcome, "status_code", 0) or _status_in(code)
    said = _words_of(fields) or (str(outcome.body) if status and outcome.body else outcome.message)
    return Result(has_answered, is_retry, outcome, status, f"{status}: {said}" if status else said, code)


def result_of_status(status: int, body: object, *, has_answered: bool) -> Result:
    """Does the same for a request that a user's program made, whose own client did any retrying."""
    return result_of(library.ModelHTTPError(status, "", body), has_answered=has_answered, is_retry=True)


def _status_in(code: object) -> int:
    return int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 0


def _error_fields(body: object) -> dict[str, object]:
    """Finds the error in a body. Providers nest it or not, and some give only a sentence."""
    if not isinstance(body, dict):
        return {}
    error = body.get("error") or body.get("Error") or body
    return error if isinstance(error, dict) else {"message": error}


def _words_of(fields: dict[str, object]) -> str:
    message = fields.get("message") or fields.get("Message") or fields.get("detail") or ""
    metadata = fields.get("metadata")
    upstream = metadata.get("raw", "") if isinstance(metadata, dict) else ""  # OpenRouter's own message says little
    return f"{message} {upstream}".strip()
