"""Offers a suite as an Inspect task."""

from collections.abc import Sequence
from typing import Any

from toolgym.integrations import require
from toolgym.integrations.rollout import Rollout, source_of
from toolgym.loading.registry import load_suite

require("inspect_ai", "inspect")

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Target, accuracy, scorer, stderr
from inspect_ai.solver import Generate, TaskState, solver
from inspect_ai.tool import ToolDef, ToolParams

__all__ = ["suite_task"]

_MOST_TURNS = 200
_GRADE = "toolgym:grade"
_MOST_OUTPUT_BYTES = 4 << 20  # Inspect would otherwise cut a page of events at 16 KB


def suite_task(suite: str = "calendar-smoke", *, tools: Sequence[str] | None = None) -> Any:
    environment, loaded = load_suite(suite)
    samples = []
    for task in loaded.tasks:
        metadata = {"family": task.family, "variant": task.variant, "scenario": task.twin_of or task.id}
        samples.append(Sample(task.prompt, id=task.id, metadata=metadata))
    return Task(samples, solver=episode(source_of(suite, environment), tools), scorer=grade(), version=loaded.version)


@solver
def episode(environment: str, tools: Sequence[str] | None) -> Any:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        rollout = Rollout(environment, tools, partial_reward=False)
        rollout.reset(str(state.sample_id), None)
        state.tools = [_tool(rollout, tool) for tool in rollout.tools()]
        try:
            # Calls that Inspect itself refuses never reach the episode, so its step limit alone wouldn't end this.
            for _ in range(_MOST_TURNS):
                state = await generate(state, tool_calls="single")
                has_replied = not (state.output.message.tool_calls or state.completed)
                if has_replied and (message := rollout.say(state.output.completion)) is not None:
                    state.messages.append(ChatMessageUser(content=message))
                if rollout.ending or state.completed:
                    break
        finally:
            state.store.set(_GRADE, rollout.finish(state.output.completion).observation.metadata["grade"])
        return state

    return solve


@scorer(metrics=[accuracy(), stderr(cluster="scenario")])
def grade() -> Any:
    async def score(state: TaskState, target: Target) -> Score:
        verdict = state.store.get(_GRADE)
        reasons = ("{kind}: expected {expected}; found {found}".format_map(item) for item in verdict["failures"])
        explanation = verdict["error"] or "\n".join(reasons)
        return Score(value=CORRECT if verdict["passed"] else INCORRECT, explanation=explanation, metadata=verdict)

    return score


def _tool(rollout: Rollout, tool: dict[str, Any]) -> Any:
    async def run(**kwargs: Any) -> str:
        return rollout.call(tool["name"], kwargs)[0]

    schema = tool["input_schema"]
    # Inspect insists on a description for each parameter, and would refuse the read-only fields that we accept.
    properties = {name: {"description": name} | field for name, field in schema["properties"].items()}
    parameters = ToolParams.model_validate(schema | {"properties": properties, "additionalProperties": True})
    defined = ToolDef(run, tool["name"], tool["description"], parameters, parallel=False, max_output=_MOST_OUTPUT_BYTES)
    return defined.as_tool()
