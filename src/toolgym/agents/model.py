"""Runs the plain agent loop around a language model: it asks, runs the model's calls, and asks again."""

import json
from time import monotonic
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from toolgym.agents.attempt import AgentError, Attempt, CutOff, Limit, LostCall, Message, Timer, ToolRequest, as_text
from toolgym.agents.endpoint import Endpoint, Reply
from toolgym.agents.failures import Action
from toolgym.agents.truncation import InputSize
from toolgym.agents.usage import Usage
from toolgym.core.toolbox import questions_last
from toolgym.errors import clip

SYSTEM_PROMPT = "You carry out the user's request with the tools provided. Change nothing that you weren't asked to."
_NEXT_TURN = (
    "Something has changed. Look again, and do what your user would want. Reply without a call when you are done."
)
_MOST_CALLS_A_TURN = 20  # for a seat after the first, which the episode's step limit doesn't count
_LIMITS: dict[Action | None, Limit] = {Action.OUT_OF_CONTEXT: "context", Action.OUT_OF_TOKENS: "tokens"}


class ModelAgent:
    def __init__(
        self, spec: str, base_url: str | None, system_prompt: str, settings: dict[str, Any], retries: int
    ) -> None:
        self._endpoint, self._system_prompt = Endpoint(spec, base_url, settings, retries), system_prompt

    def __call__(self, attempt: Attempt) -> str:
        conversation = self.conversation(attempt)
        while not attempt.seat.is_done():
            if (message := attempt.seat.say(conversation.take_turn())) is not None:
                conversation.hear(message)
        return ""

    def conversation(self, attempt: Attempt) -> "Conversation":
        return Conversation(self._endpoint, attempt, self._system_prompt)

    def answer(self, question: str, seconds: float, usage: Usage) -> str:
        """Returns one reply, for which the model has no tools."""
        history: list[ModelMessage] = [ModelRequest([UserPromptPart(question)])]
        timer, size = Timer(monotonic() + seconds), InputSize([question])
        try:
            reply = self._endpoint.ask(timer, history, ModelRequestParameters(), usage, size)
            _raise_failure(reply)
            return _text_of(reply.response)
        except CutOff as cut:
            raise AgentError(f"{self._endpoint.spec} ran out of {cut.limit}.") from None


class Conversation:
    def __init__(self, endpoint: Endpoint, attempt: Attempt, system_prompt: str) -> None:
        self._endpoint, self._attempt, seat = endpoint, attempt, attempt.seat
        # Strict mode would hide the malformed arguments that are being measured.
        tools = [
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["input_schema"],
                strict=False,
            )
            for tool in seat.list_tools()
        ]
        self._parameters = ModelRequestParameters(function_tools=tools)
        instructions = [SystemPromptPart(system_prompt)] if system_prompt else []
        self._history: list[ModelMessage] = [ModelRequest([*instructions, UserPromptPart(seat.prompt)])]
        self._size = InputSize([system_prompt, seat.prompt, seat.list_tools()])
        attempt.messages += [*(Message("system", part.content) for part in instructions), Message("user", seat.prompt)]

    def take_turn(self, most_calls: int | None = None) -> str:
        """Runs the model's calls until it replies without one, or the episode ends."""
        attempt, calls_made = self._attempt, 0
        while most_calls is None or calls_made < most_calls:
            text, calls = self._next_reply()
            if not calls:
                return text
            results = self._results_of(calls)
            pairs = list(zip(calls, results, strict=True))
            attempt.messages += [Message("tool", result, call_id=call.tool_call_id) for call, result in pairs]
            returns = [ToolReturnPart(call.tool_name, result, call.tool_call_id) for call, result in pairs]
            self._history.append(ModelRequest(returns))
            self._size.add([*(call.args for call in calls), *results])
            calls_made += len(calls)
            if attempt.seat.is_done():
                break
        return ""

    def _results_of(self, calls: list[ToolCallPart]) -> list[str]:
        results = [""] * len(calls)
        for index in questions_last([call.tool_name for call in calls]):
            results[index] = as_text(self._attempt.seat.call(calls[index].tool_name, calls[index].args))
        return results

    def hear(self, message: str) -> None:
        self._history.append(ModelRequest([UserPromptPart(message)]))
        self._size.add([message])
        self._attempt.messages.append(Message("user", message))

    def react(self, _: Any) -> None:
        """Takes a turn for a seat after the first."""
        if len(self._history) > 1:
            self._history.append(ModelRequest([UserPromptPart(_NEXT_TURN)]))
        self.take_turn(_MOST_CALLS_A_TURN)

    def _next_reply(self) -> tuple[str, list[ToolCallPart]]:
        attempt, usage = self._attempt, self._attempt.usage
        if attempt.is_at_token_limit:
            raise CutOff("tokens")
        reply = self._endpoint.ask(attempt.timer, self._history, self._parameters, usage, self._size)
        response = reply.response
        _make_encodable(response)
        text = _text_of(response)
        calls = [part for part in response.parts if isinstance(part, ToolCallPart)]
        requests = (ToolRequest(call.tool_call_id, clip(call.tool_name), as_text(call.args or {})) for call in calls)
        if response.parts or reply.failure is None:
            self._history.append(response)
            attempt.messages.append(Message("assistant", text, tuple(requests)))
        _raise_failure(reply)
        if reply.failure is Action.UNREADABLE_CALL:
            attempt.lost_call = LostCall("unreadable_call", reply.message)
        elif reply.failure is Action.CALL_IN_REASONING:
            attempt.lost_call = LostCall("call_written_as_text", reply.message)
        return text, calls


def _raise_failure(reply: Reply) -> None:
    if reply.failure in _LIMITS:
        raise CutOff(_LIMITS[reply.failure])
    if reply.failure is Action.ERROR:
        raise AgentError(reply.message)
    if reply.failure is Action.ERROR_OR_STOP_RUN:
        raise AgentError(f"The provider rejected the request: {reply.message}")


def _text_of(response: ModelResponse) -> str:
    return as_text("\n".join(part.content for part in response.parts if isinstance(part, TextPart)))


def _make_encodable(response: ModelResponse) -> None:
    """Replaces halves of surrogate pairs, which JSON can carry but which could be neither sent back nor stored."""
    for part in response.parts:
        if isinstance(part, TextPart | ThinkingPart):
            part.content = as_text(part.content)
        elif isinstance(part, ToolCallPart):
            part.tool_name, part.tool_call_id = as_text(part.tool_name), as_text(part.tool_call_id)
            if isinstance(part.args, str):
                part.args = as_text(part.args)
            elif part.args:
                part.args = json.loads(as_text(json.dumps(part.args, ensure_ascii=False)))
