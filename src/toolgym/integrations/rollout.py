"""Gives the adapters an episode whose results are JSON text, and whose reward keeps until asked for."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from toolgym.client.local import make
from toolgym.core.environment import Environment
from toolgym.core.protocol import MCPAction, StepResult
from toolgym.core.toolbox import toolbox
from toolgym.loading.registry import anchored, is_path, load_environment


class Rollout:
    def __init__(self, environment: str, tools: Sequence[str] | None, partial_reward: bool) -> None:
        self._client = make(environment)
        self._options: dict[str, Any] = {"tools": tools, "partial_reward": partial_reward}
        self.ending: StepResult | None = None

    def reset(self, task: str | None, seed: int | None) -> str:
        self.ending = None
        return self._client.reset(task=task, seed=seed, **self._options).observation.prompt or ""

    def tools(self) -> list[dict[str, Any]]:
        """Lists the tools of the current task, which may allow fewer than were chosen."""
        return list(self._client.step(MCPAction("ListToolsAction")).observation.tools_list)

    def call(self, name: str, arguments: Mapping[str, Any] | str | None) -> tuple[str, bool]:
        """Returns the result, and whether the call succeeded."""
        result = self._client.call(name, arguments)
        self.ending = self.ending or (result if result.done else None)
        text = json.dumps(result.observation.tool_result, ensure_ascii=False, separators=(",", ":"))
        return text, result.observation.success

    def say(self, text: str) -> str | None:
        """Replies to the user. Returns their next message, or None once the episode is over."""
        result = self._client.say(text)
        self.ending = self.ending or (result if result.done else None)
        return result.observation.prompt

    def finish(self, text: str = "") -> StepResult:
        """Ends the episode with these last words, even if the user has more to say."""
        if self.ending is None:
            self.say(text)
        self.ending = self.ending or self._client.finish()
        return self.ending

    def close(self) -> None:
        self._client.close()


def source_of(suite: str, environment: Environment) -> str:
    """Returns what `make` needs, in any process, to reach the suite's tasks."""
    return anchored(suite) if is_path(suite) else environment.name


def task_tools(environment: str, tools: Sequence[str] | None) -> list[dict[str, Any]]:
    return [tool.listing() for tool in toolbox(load_environment(environment), tools, in_task=True).values()]
