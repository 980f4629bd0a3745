"""Lets an adapter whose library hands over one call at a time speak to a ChatEnv."""

from collections.abc import Mapping, Sequence
from typing import Any

from toolgym.client.local import make
from toolgym.core.curriculum import Draw
from toolgym.core.environment import Environment
from toolgym.core.protocol import MCPAction
from toolgym.core.toolbox import toolbox
from toolgym.integrations.chat import ChatEnv, ChatStep
from toolgym.loading.registry import anchored, is_path, load_environment


class Rollout:
    def __init__(self, environment: str, **options: Any) -> None:
        self._client = make(environment)
        self.chat = ChatEnv(self._client, **options)
        self.ending: ChatStep | None = None

    def reset(self, **options: Any) -> str:
        self.ending = None
        return str(self.chat.reset(**options)[0]["content"])

    def tools(self) -> list[dict[str, Any]]:
        """Lists the tools of the current task, which may allow fewer than were chosen."""
        return list(self._client.step(MCPAction("ListToolsAction")).observation.tools_list)

    def call(self, name: str, arguments: Mapping[str, Any] | str | None) -> str:
        [result] = self._step({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
        return result

    def say(self, text: str) -> str | None:
        """Replies to the user. Returns their next message, or None once the episode is over."""
        return next(iter(self._step({"content": text})), None)

    def finish(self, text: str = "") -> ChatStep:
        self.ending = self.ending or self.chat.finish(text)
        return self.ending

    def close(self) -> None:
        self.chat.close()

    def _step(self, message: dict[str, Any]) -> list[str]:
        step = self.chat.step(message)
        self.ending = self.ending or (step if step.done else None)
        return [each["content"] for each in step.messages]


def draw_options(environment: Environment, given: Mapping[str, Any]) -> dict[str, Any]:
    """Picks the options that choose a generated task. Where there are no skills, those keys are the caller's own."""
    names = Draw._fields if environment.suites.curriculum else ()
    return {name: given.get(name) for name in names if name != "seed"}


def source_of(suite: str, environment: Environment) -> str:
    """Returns what `make` needs, in any process, to reach the suite's tasks."""
    return anchored(suite) if is_path(suite) else environment.name


def task_tools(environment: str, tools: Sequence[str] | None) -> list[dict[str, Any]]:
    return [tool.listing() for tool in toolbox(load_environment(environment), tools, in_task=True).values()]
