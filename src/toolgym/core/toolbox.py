"""Holds the tools on offer in an episode. Each selection is built once and shared, so a reset builds nothing."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from msgspec import Raw, json

from toolgym.core.environment import Environment
from toolgym.core.task_tools import ask_user, task_finish
from toolgym.core.tool import Tool
from toolgym.errors import ToolError, near_name, unknown

TASK_TOOLS = (task_finish, ask_user)
TASK_TOOL_NAMES = frozenset(tool.name for tool in TASK_TOOLS)


class Toolbox(dict[str, Tool]):
    def __init__(self, listed: Iterable[Tool], unlisted: Iterable[Tool] = ()) -> None:
        super().__init__((tool.name, tool) for tool in listed)
        self._unlisted = {tool.name: tool for tool in unlisted}

    @cached_property
    def listing(self) -> Raw:
        return Raw(json.encode([tool.listing() for tool in self.values()]))

    def __missing__(self, name: str) -> Tool:
        if name in self._unlisted:
            return self._unlisted[name]
        raise unknown_tool(name, self)


def unknown_tool(name: str, known: Collection[str]) -> ToolError:
    guess = near_name(name, known)
    return ToolError(
        404,
        "notFound",
        f"There is no tool named '{name}'.",
        f"Did you mean '{guess}'?" if guess else f"Use one of: {', '.join(known)}.",
        details={"did_you_mean": guess} if guess else {},
        error_type="unknown_tool",
    )


def function_tool(tool: Mapping[str, Any]) -> dict[str, Any]:
    """Puts a tool's listing into the form that OpenAI's chat format has."""
    function = {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
    return {"type": "function", "function": function}


def questions_last(names: Sequence[str]) -> list[int]:
    """Orders the calls of one reply. A question goes last, since the model wrote the others without its answer."""
    first_question = names.index(ask_user.name) if ask_user.name in names else len(names)
    return sorted(range(len(names)), key=lambda index: index >= first_question and names[index] in TASK_TOOL_NAMES)


def toolbox(environment: Environment, selection: Sequence[str] | None, *, in_task: bool) -> Toolbox:
    """Returns the tools on offer. `selection` holds names of tools and of tool sets; None selects the usual."""
    return _toolbox(environment, None if selection is None else tuple(selection), in_task)


@lru_cache(maxsize=256)
def _toolbox(environment: Environment, selection: tuple[str, ...] | None, in_task: bool) -> Toolbox:
    tools = [tool for tool in environment.tools if tool.listed]
    if selection is not None:
        known = [tool.name for tool in (*tools, *TASK_TOOLS)]
        chosen = [name for entry in selection for name in environment.tool_sets.get(entry, [entry])]
        for name in chosen:
            if name not in known:
                raise unknown("tool", name, [*environment.tool_sets, *known])
        tools = [tool for tool in tools if tool.name in chosen]
    unlisted = [tool for tool in environment.tools if not tool.listed]
    if selection is None and (usual := environment.default_tools) is not None:
        unlisted += [tool for tool in tools if tool.name not in usual]
        tools = [tool for tool in tools if tool.name in usual]
    return Toolbox([*tools, *(TASK_TOOLS if in_task else ())], unlisted)
