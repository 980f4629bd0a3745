"""Offers an `environment_factory` for TRL's GRPOTrainer."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from keyword import iskeyword
from typing import Any, Literal

from toolgym.client.base import without_none
from toolgym.core.curriculum import Split
from toolgym.errors import ToolgymError
from toolgym.integrations.completion_length import LengthWatch
from toolgym.integrations.levels import LevelSampler
from toolgym.integrations.rollout import Rollout, draw_options, task_tools
from toolgym.loading.registry import load_environment

__all__ = ["environment_factory", "rows"]

_HINTS = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


def rows(
    seeds: Iterable[int],
    *,
    skill: str | None = None,
    level: int | None = None,
    family: str | None = None,
    split: Split | None = None,
) -> list[dict[str, Any]]:
    """Returns rows for `Dataset.from_list`. Each holds its seed, so that all rollouts of a group get the same task."""
    choice = without_none(skill=skill, level=level, family=family, split=split)
    return [{"prompt": [{"role": "user", "content": ""}], "seed": seed, **choice} for seed in seeds]


def environment_factory(
    environment: str = "calendar",
    *,
    tools: Sequence[str] | None = None,
    partial_reward: bool = False,
    step_cost: float = 0,
    question_cost: float = 0,
    max_completion_length: int | None = None,
    sampler: LevelSampler | None = None,
) -> type:
    """Builds a class whose methods are the tools. TRL offers the model every public one but reset and get_reward.

    Give it the trainer's `max_completion_length`, and it warns of tasks that are too long for that. A `sampler`
    chooses the task of each row that holds only a seed, and is told the results.
    """
    loaded = load_environment(environment)
    watch = LengthWatch(loaded, max_completion_length)
    costs = {"step_cost": step_cost, "question_cost": question_cost}
    sampled: dict[int, dict[str, Any]] = {}  # by the row's seed, so that all the rollouts of a group get one task

    class ToolgymEnvironment:
        def __init__(self) -> None:
            self._rollout = Rollout(environment, tools, partial_reward, **costs)
            self._sampled: dict[str, Any] | None = None

        def reset(self, seed: int | None = None, task: str | None = None, **row: object) -> str:
            if seed is None and task is None:
                advice = "Build the dataset with toolgym.integrations.trl.rows."
                raise ToolgymError(f"Each row needs a `seed` or a `task`. {advice}")
            options, self._sampled = draw_options(loaded, row), None
            if sampler and seed is not None and task is None and not any(options.values()):
                if seed not in sampled:
                    sampled[seed] = sampler.draw()
                options = self._sampled = sampled[seed]
            prompt = self._rollout.reset(**{"task": task, "seed": seed, **options})
            watch.check(self._rollout.chat.task, options.get("level"))
            return prompt

        def get_reward(self) -> float:
            ending = self._rollout.finish()
            sampled.clear()  # TRL has reset the whole batch by now, and a row that comes again should draw afresh
            if sampler and self._sampled and not (grade := ending.observation.metadata["grade"])["error"]:
                sampler.record(self._sampled, grade["passed"])
            self._sampled = None
            return ending.reward

    for tool in task_tools(environment, tools):
        names = tool["input_schema"]["properties"]
        unfit = [name for name in names if not name.isidentifier() or iskeyword(name) or name == "self"]
        if unfit or tool["name"].startswith("_") or tool["name"] in vars(ToolgymEnvironment):
            what = f"an argument named '{unfit[0]}'" if unfit else "that name"
            raise ToolgymError(f"TRL cannot offer the tool {tool['name']}, with {what}. Leave it out with `tools`.")
        setattr(ToolgymEnvironment, tool["name"], _method(tool))
    return ToolgymEnvironment


def _method(tool: dict[str, Any]) -> Callable[..., str]:
    """Builds a method whose signature and docstring give TRL the schema. It takes anything, so errors are ours."""
    name, properties = tool["name"], tool["input_schema"]["properties"]
    required = tool["input_schema"].get("required", ())

    def method(self: Any, /, **arguments: Any) -> str:
        return str(self._rollout.call(name, arguments)[0])

    parameter = inspect.Parameter
    hints = {key: _hint(schema) for key, schema in properties.items()}
    declared = [parameter("self", parameter.POSITIONAL_OR_KEYWORD)]
    for key, hint in hints.items():
        default = parameter.empty if key in required else None
        declared.append(parameter(key, parameter.KEYWORD_ONLY, default=default, annotation=hint))
    lines = "".join(f"\n    {key}: {_describe(key, schema)}" for key, schema in properties.items())
    method.__name__ = method.__qualname__ = name
    method.__doc__ = tool["description"] + (f"\n\nArgs:{lines}" if lines else "")
    method.__annotations__ = hints
    method.__dict__["__signature__"] = inspect.Signature(declared)
    return method


def _hint(schema: dict[str, Any]) -> Any:
    if "enum" in schema:
        return Literal[*schema["enum"]]
    if "type" not in schema:  # a bridged server may take any value
        return Any
    return list[_hint(schema["items"])] if schema["type"] == "array" else _HINTS[schema["type"]]  # type: ignore[misc]


def _describe(name: str, schema: dict[str, Any]) -> str:
    """Describes an argument, with an object's keys, because transformers allows no nested types."""
    keys = schema.get("items", schema).get("properties")
    return " ".join(filter(None, (schema.get("description"), keys and f"Keys: {', '.join(keys)}."))) or f"The {name}."
