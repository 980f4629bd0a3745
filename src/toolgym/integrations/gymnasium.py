"""Registers `toolgym/Tasks-v1` on import: a Gymnasium environment whose actions and observations are JSON text."""

import json
import string
from collections.abc import Sequence
from typing import Any

from toolgym.integrations import require
from toolgym.integrations.rollout import Rollout, draw_options
from toolgym.loading.registry import load_environment

require("gymnasium", "gymnasium")

import gymnasium

__all__ = ["TasksEnv"]


class TasksEnv(gymnasium.Env[str, str]):
    """Plays tasks. An action is `{"name": ..., "arguments": {...}}`. Any other text is a reply to the user."""

    def __init__(
        self,
        environment: str = "calendar",
        tools: Sequence[str] | None = None,
        partial_reward: bool = False,
        *,
        step_cost: float = 0,
        question_cost: float = 0,
    ) -> None:
        self._rollout = Rollout(environment, tools, partial_reward, step_cost=step_cost, question_cost=question_cost)
        self._environment = load_environment(environment)
        self.action_space = gymnasium.spaces.Text(1 << 13, min_length=0, charset=string.printable)
        self.observation_space = gymnasium.spaces.Text(1 << 26, charset=string.printable)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Starts the task in `options={"task": id}`. Otherwise the seed, or a random one, generates a task."""
        super().reset(seed=seed)
        task_seed = int(self.np_random.integers(2**62)) if seed is None else seed
        options = options or {}
        drawn = draw_options(self._environment, options)
        prompt = self._rollout.reset(options.get("task"), task_seed, **drawn)
        return json.dumps({"prompt": prompt}), {"tools": self._rollout.tools()}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        rollout, observation = self._rollout, "{}"
        paid_already = rollout.ending is not None
        try:
            call = json.loads(action)
        except (ValueError, RecursionError):
            call = None
        if isinstance(call, dict) and isinstance(call.get("name"), str):
            observation = json.dumps(json.loads(rollout.call(call["name"], call.get("arguments"))[0]))  # in ASCII
        elif (message := rollout.say(action)) is not None:
            observation = json.dumps({"prompt": message})
        if rollout.ending is None:
            return observation, 0.0, False, False, {}
        info = dict(rollout.ending.observation.metadata)
        reward = 0.0 if paid_already else rollout.ending.reward
        return observation, reward, not info["truncated"], info["truncated"], info

    def close(self) -> None:
        self._rollout.close()


gymnasium.register("toolgym/Tasks-v1", f"{__name__}:TasksEnv")
