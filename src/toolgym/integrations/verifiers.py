"""Offers a verifiers taskset. Its id is `toolgym-verifiers`.

The tools run in a process of their own, so the calls travel back in the rollout's state. Episodes are deterministic,
and the reward comes from making those calls again.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from toolgym.core.curriculum import Draw, Split
from toolgym.errors import ToolgymError
from toolgym.integrations import require
from toolgym.integrations.rollout import Rollout, source_of
from toolgym.loading.registry import load_environment, load_suite
from toolgym.tasks.proof import play

require("verifiers", "verifiers")

import verifiers.v1 as vf
from mcp.types import CallToolResult, Tool
from verifiers.v1.envs.single_agent.env import SingleAgentEnv

__all__ = ["ToolgymEnv", "ToolgymTaskset"]

Move = tuple[str, dict[str, Any]] | str  # a call, or a reply that the user answered


def _make(rollout: Rollout, moves: Sequence[Move]) -> Rollout:
    for move in moves:
        if isinstance(move, str):
            rollout.say(move)
        else:
            rollout.call(*move)
    return rollout


class EpisodeData(vf.TaskData):
    environment: str
    tools: list[str] | None = None
    partial_reward: bool = False
    step_cost: float = 0
    question_cost: float = 0
    is_conversation: bool = False

    def begin(self) -> Rollout:
        costs = {"step_cost": self.step_cost, "question_cost": self.question_cost}
        rollout = Rollout(self.environment, self.tools, self.partial_reward, **costs)
        rollout.reset(self.id, None)
        return rollout


class EpisodeState(vf.State):
    calls: list[Move] = []


class EpisodeTools(vf.Toolset[vf.ToolsetConfig, EpisodeState]):
    TOOL_PREFIX = None

    async def setup_task(self, task: EpisodeData) -> None:
        self._rollout, self._moves_made = task.begin(), 0

    def register(self, mcp: Any) -> None:
        lock, synchronized = asyncio.Lock(), self._with_state(self.call_tool)

        async def one_at_a_time(name: str, arguments: dict[str, Any], context: object = None) -> Any:
            async with lock:  # the state is last-write-wins, so parallel calls would lose one another
                return await synchronized(name, arguments)

        mcp.list_tools, mcp.call_tool = self.list_tools, one_at_a_time

    async def list_tools(self) -> list[Tool]:
        return [
            Tool.model_validate({"name": t["name"], "description": t["description"], "inputSchema": t["input_schema"]})
            for t in self._rollout.tools()
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        _make(self._rollout, self.state.calls[self._moves_made :])  # replies, which don't pass through here
        self.state.calls = [*self.state.calls, (name, arguments)]
        self._moves_made = len(self.state.calls)
        text, succeeded = self._rollout.call(name, arguments)
        return CallToolResult.model_validate({"content": [{"type": "text", "text": text}], "isError": not succeeded})


class EpisodeConfig(vf.TaskConfig):
    tools: vf.ToolsetConfig = vf.ToolsetConfig()


class EpisodeTask(vf.Task[EpisodeData, EpisodeState, EpisodeConfig]):
    @classmethod
    def toolsets(cls, config: EpisodeConfig) -> list[Any]:
        return [EpisodeTools(config.tools)]

    async def validate(self, runtime: object) -> bool | None:
        environment = load_environment(self.data.environment)
        task = environment.suites.task(self.data.id)
        grade = play(environment, task, task.solution).grade if task.solution else None
        return grade.passed if grade else None

    @vf.reward
    async def toolgym(self, trace: vf.Trace) -> float:
        result = _make(self.data.begin(), trace.state.calls).finish(trace.last_reply)
        trace.info["toolgym"] = result.observation.metadata
        return float(result.reward)


class ToolgymEnv(SingleAgentEnv):
    """Answers the agent's replies, in tasks whose user has more to say."""

    async def run(self, task: EpisodeTask, agents: Any) -> None:
        if not task.data.is_conversation:
            await super().run(task, agents)
            return
        async with agents.agent.interaction(task) as interaction:
            segment = await interaction.turn()
            while not segment.terminated:
                state = interaction.trace.state
                with closing(_make(task.data.begin(), state.calls)) as rollout:
                    message = rollout.say(segment.last_reply)
                if message is None:
                    break
                state.calls = [*state.calls, segment.last_reply]
                segment = await interaction.turn(message)


class ToolgymConfig(vf.TasksetConfig):
    suite: str = "calendar-smoke"
    """A suite's name, or a task file."""
    seeds: int | None = None
    """This many generated tasks of the suite's environment, in place of the suite."""
    skill: str | None = None
    level: int | None = None
    family: str | None = None
    split: Split = "train"
    """These four choose among the generated tasks."""
    offer: list[str] | None = None
    """Tools or tool sets. Default: all."""
    partial_reward: bool = False
    step_cost: float = 0
    question_cost: float = 0
    task: EpisodeConfig = EpisodeConfig()


class ToolgymTaskset(vf.Taskset[EpisodeTask, ToolgymConfig]):
    def load(self) -> Iterator[EpisodeTask]:
        config = self.config
        environment, suite = load_suite(config.suite)
        if not environment.lifecycle.replayable:
            raise ToolgymError(
                f"The environment '{environment.name}' cannot be replayed exactly, and a reward here comes from "
                "making the calls again. Use `toolgym eval`."
            )
        source = source_of(config.suite, environment)
        options = {"environment": source, "tools": config.offer, "partial_reward": config.partial_reward}
        options |= {"step_cost": config.step_cost, "question_cost": config.question_cost}
        choice = config.skill, config.level, config.family, config.split
        if config.seeds is None and Draw(0, *choice) != Draw(0):
            raise ToolgymError("`skill`, `level`, `family` and `split` choose among generated tasks. Set `seeds` too.")
        draws = (Draw(seed, *choice) for seed in range(config.seeds or 0))
        for task in suite.tasks if config.seeds is None else map(environment.suites.drawn_task, draws):
            own = {"id": task.id, "name": task.id, "prompt": task.prompt, "is_conversation": task.is_conversation}
            yield EpisodeTask(EpisodeData(**own, **options), config.task)


if __name__ == "__main__":
    EpisodeTools.run()
