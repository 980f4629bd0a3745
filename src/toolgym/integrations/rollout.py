"""Lets an adapter whose library hands over one call at a time speak to a ChatEnv."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from toolgym.client.local import make
from toolgym.core.curriculum import Draw
from toolgym.core.environment import Environment
from toolgym.core.protocol import MCPAction, StepResult
from toolgym.core.seat import failed
from toolgym.core.toolbox import toolbox
from toolgym.integrations.chat import ChatEnv
from toolgym.loading.registry import anchored, is_path, load_environment


class Rollout:
    def __init__(self, environment: str, tools: Sequence[str] | None, partial_reward: bool, **costs: float) -> None:
        self._client = make(environment)
        self.chat = ChatEnv(self._client, tools=tools, partial_reward=partial_reward, **costs)

    @property
    def ending(self) -> StepResult | None:
        return self.chat._ending

    def reset(self, task: str | None, seed: int | None, **draw: Any) -> str:
        return str(self.chat.reset(task=task, seed=seed, **draw)[0]["content"])

    def tools(self) -> list[dict[str, Any]]:
        """Lists the tools of the current task, which may allow fewer than were chosen."""
        return list(self._client.step(MCPAction("ListToolsAction")).observation.tools_list)

    def call(self, name: str, arguments: Mapping[str, Any] | str | None) -> tuple[str, bool]:
        """Returns the result, and whether the call succeeded."""
        [result] = self.chat.step({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}).messages
        return result["content"], not failed(json.loads(result["content"]))

    def say(self, text: str) -> str | None:
        """Replies to the user. Returns their next message, or None once the episode is over."""
        return next((message["content"] for message in self.chat.step({"content": text}).messages), None)

    def finish(self, text: str = "") -> StepResult:
        self.chat.finish(text)
        assert self.ending is not None
        return self.ending

    def close(self) -> None:
        self.chat.close()


def draw_options(environment: Environment, given: Mapping[str, Any]) -> dict[str, Any]:
    """Picks the options that choose a generated task. Where there are no skills, those keys are the caller's own."""
    names = Draw._fields if environment.suites.curriculum else ()
    return {name: given.get(name) for name in names if name != "seed"}


def source_of(suite: str, environment: Environment) -> str:
    """Returns what `make` needs, in any process, to reach the suite's tasks."""
    return anchored(suite) if is_path(suite) else environment.name


def task_tools(environment: str, tools: Sequence[str] | None) -> list[dict[str, Any]]:
    return [tool.listing() for tool in toolbox(load_environment(environment), tools, in_task=True).values()]
