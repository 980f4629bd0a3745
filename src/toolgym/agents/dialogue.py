"""Carries an agent through a conversation. One that returns its reply is called again for the user's next message."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from toolgym.agents.attempt import Agent, Attempt, Message, as_text
from toolgym.core.episode import MAX_ARGUMENT_BYTES
from toolgym.core.seat import CallArguments, Seat, sent_object
from toolgym.core.toolbox import TASK_TOOL_NAMES
from toolgym.errors import clip
from toolgym.system.secrets import redacted

Voice = Callable[[str, str], str]  # given what the agent said and the user's scripted answer, it words that answer

_SPEAKERS = {"user": "The user", "assistant": "You"}


class Dialogue:
    """Listens in on a seat, so as to know all that the agent and its user have said."""

    def __init__(self, seat: Seat, voice: Voice | None = None) -> None:
        self._inner, self._voice = seat, voice
        self._messages = [{"role": "user", "content": seat.request}]
        self._has_unanswered = False  # task_finish brought a message, and the agent has done nothing since
        self.seat = replace(seat, call=self._call, say=self._say)

    def hold(self, agent: Agent, attempt: Attempt) -> None:
        """Calls the agent until the episode is over."""
        first_prompt = attempt.seat.prompt
        while not self.seat.is_done():
            words = agent(attempt)
            # An agent that stops at task_finish hasn't seen the message in its result, so these words don't answer it.
            if not self._has_unanswered:
                if words and attempt.messages[-1].role != "assistant":
                    attempt.messages.append(Message("assistant", _storable(words)))
                if (message := attempt.seat.say(words)) is not None:
                    attempt.messages.append(Message("user", message))
            self._has_unanswered = False
            *history, latest = self._messages
            prompt = _prompt_so_far(first_prompt, self._messages[1:])
            attempt.seat = replace(attempt.seat, prompt=prompt, request=latest["content"], history=history)

    @property
    def heard(self) -> tuple[str, ...]:
        """Lists the user's answers, in the words that the agent got."""
        return tuple(message["content"] for message in self._messages[1:] if message["role"] == "user")

    def _say(self, text: str) -> str | None:
        self._has_unanswered, text = False, _storable(text)
        message = self._inner.say(text)
        return None if message is None else self._hear(text, message)

    def _call(self, name: str, arguments: CallArguments) -> Any:
        result = self._inner.call(name, arguments)
        self._has_unanswered = False
        if name in TASK_TOOL_NAMES and result.get("reply"):
            sent = sent_object(arguments)
            said = "\n".join(as_text(sent[key]) for key in ("question", "message", "answer") if sent.get(key))
            self._has_unanswered = name == "task_finish"
            return result | {"reply": self._hear(said, result["reply"])}
        return result

    def _hear(self, said: str, scripted: str) -> str:
        message = self._voice(said, scripted) if self._voice else scripted
        self._messages += [{"role": "assistant", "content": said}, {"role": "user", "content": message}]
        return message


def _storable(words: object) -> str:
    return clip(redacted(as_text(words)), MAX_ARGUMENT_BYTES)


def _prompt_so_far(first_prompt: str, later: list[dict[str, str]]) -> str:
    """Returns a prompt from which an agent that keeps nothing between calls can carry on."""
    lines = [f"{_SPEAKERS[message['role']]}: {message['content'] or '(finished)'}" for message in later]
    return "\n\n".join([first_prompt, "The conversation has gone on. Deal with the user's last message.", *lines])
