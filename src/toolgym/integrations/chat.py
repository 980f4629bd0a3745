"""Plays episodes in OpenAI's chat messages. Any trainer can call this, and the other adapters rest on it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from toolgym.agents.attempt import as_text
from toolgym.client.base import Client
from toolgym.client.local import make
from toolgym.core.episode import MAX_ARGUMENT_BYTES
from toolgym.core.protocol import MCPAction, StepResult
from toolgym.core.toolbox import function_tool, questions_last
from toolgym.errors import ToolgymError

__all__ = ["ChatEnv", "ChatStep"]

Message = dict[str, Any]


@dataclass(frozen=True)
class ChatStep:
    """Holds what follows an assistant's message."""

    messages: list[Message]  # a tool message for each call, or the user's next message. Append them to the chat
    reward: float = 0.0
    done: bool = False
    info: dict[str, Any] = field(default_factory=dict)  # once it is done: "grade" and "truncated"


class ChatEnv:
    def __init__(self, environment: str | Client = "calendar", **options: Any) -> None:
        """Takes an environment's name or path, or a client. `options`, such as `tools`, go to every reset."""
        self._client = environment if isinstance(environment, Client) else make(environment)
        self._options, self._calls, self._is_started = options, 0, False
        self._ending: StepResult | None = None

    def reset(self, **options: Any) -> list[Message]:
        """Starts a task, with the options of a client's `reset`. Returns the messages that open the chat."""
        prompt = self._client.reset(**self._options | options).observation.prompt
        self._ending, self._calls, self._is_started = None, 0, True
        return [{"role": "user", "content": prompt or ""}]

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Lists the current task's tools, as a chat request takes them."""
        listed = self._client.step(MCPAction("ListToolsAction")).observation.tools_list
        return [function_tool(tool) for tool in listed]

    @property
    def task(self) -> str | None:
        """Is the id of the current task. It can tell of the trap in the task, so keep it from the model."""
        return self._client.state().task

    def step(self, message: Any) -> ChatStep:
        """Runs the calls of an assistant's message. A message with no call is a reply to the user."""
        message = message.model_dump() if hasattr(message, "model_dump") else message
        if not isinstance(message, Mapping) or message.get("role", "assistant") != "assistant":
            raise ToolgymError('`step` takes one assistant message, such as {"role": "assistant", "content": "Done."}.')
        if not self._is_started:
            raise ToolgymError("No episode has begun. Call `reset` first.")
        was_over = self._ending is not None
        if calls := message.get("tool_calls"):
            if not all(isinstance(call, Mapping) for call in calls):
                raise ToolgymError('`tool_calls` takes a list such as [{"function": {"name": ..., "arguments": ...}}].')
            return self._outcome(self._results_of(calls), was_over)
        reply = self._note(self._client.say(_words_in(message.get("content")))).observation.prompt
        return self._outcome([] if reply is None else [{"role": "user", "content": reply}], was_over)

    def finish(self, text: str = "") -> ChatStep:
        """Ends the episode with these last words, unless it is over already."""
        was_over = self._ending is not None
        if not was_over:
            self.step({"content": text})
        if self._ending is None:  # the user had more to say
            self._note(self._client.finish())
        return self._outcome([], was_over)

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _results_of(self, calls: Sequence[Mapping[str, Any]]) -> list[Message]:
        """Makes the calls. One that is malformed is the model's mistake, so it gets an error as its result."""
        functions = [call.get("function") or {} for call in calls]
        names = [as_text(str(function.get("name") or "")) for function in functions]
        results = {}
        for index in questions_last(names):
            observation = self._note(self._client.call(names[index], functions[index].get("arguments"))).observation
            results[index] = json.dumps(observation.tool_result, ensure_ascii=False, separators=(",", ":"))
        messages = []
        for index, call in enumerate(calls):
            self._calls += 1
            call_id = call.get("id") or f"call_{self._calls}"
            messages.append({"role": "tool", "tool_call_id": call_id, "content": results[index]})
        return messages

    def _note(self, result: StepResult) -> StepResult:
        """Keeps the result that ends the episode, since only that one carries the reward."""
        if result.done and self._ending is None:
            self._ending = result
        return result

    def _outcome(self, messages: list[Message], was_over: bool) -> ChatStep:
        if self._ending is None:
            return ChatStep(messages)
        reward = 0.0 if was_over else self._ending.reward  # so that a sum over the steps pays once
        return ChatStep(messages, reward, True, dict(self._ending.observation.metadata))


def _words_in(content: Any) -> str:
    """Returns a message's text, which may come in parts."""
    if isinstance(content, list):
        content = "\n".join(part["text"] for part in content if part.get("type") == "text")
    return as_text(content or "")[:MAX_ARGUMENT_BYTES]
