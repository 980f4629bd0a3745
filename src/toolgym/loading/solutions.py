"""Reads a task file's `solution`: calls, which may use the results of earlier ones, and replies to the user."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import json

from toolgym.core.document import Document
from toolgym.core.environment import Environment
from toolgym.core.schema import Schema, typed
from toolgym.core.seat import Seat, failed
from toolgym.core.task import Script
from toolgym.core.toolbox import toolbox
from toolgym.errors import ToolgymError
from toolgym.grading.speech import REPLY
from toolgym.grading.trajectory import Call
from toolgym.grading.values import part_of
from toolgym.loading.checks import require_tool

_REFERENCE = re.compile(r"\$\{(\d{1,9})((?:\.[\w@-]+)*)\}")


def read_solution(environment: Environment, turns: Sequence[Document]) -> Script:
    """Reads each turn's list of steps. They are numbered through all the turns."""
    calls: list[list[Call]] = []
    for listed in turns:
        before = sum(map(len, calls))
        calls.append([_call(environment, listed.at(index), before + index) for index in range(len(listed.data or ()))])

    def solve(seat: Seat) -> None:
        results: list[Any] = []
        for number, turn in enumerate(calls, start=1):
            for call in turn:
                arguments = _filled(call.arguments, results)
                results.append(seat.say(arguments["text"]) if call.tool == REPLY else seat.call(call.tool, arguments))
            if number < len(calls) and not (turn and turn[-1].tool in (REPLY, "task_finish", "ask_user")):
                seat.say("Done.")

    return solve


def _call(environment: Environment, place: Document, earlier: int) -> Call:
    [(name, arguments)] = place.data.items()
    if name == "say" and not isinstance(arguments, dict):  # a tool of that name would take keys
        return Call(REPLY, {"text": place.at(name).parse(str)})
    require_tool(environment, name, place)
    if any(not 0 < int(number) <= earlier for number, _ in _REFERENCE.findall(json.encode(arguments).decode())):
        raise place.error("${N...} must name an earlier step, counting from 1")
    return Call(name, typed(arguments or {}, _schema_of(environment, name)))


def _schema_of(environment: Environment, name: str) -> Schema:
    try:
        return toolbox(environment, None, in_task=True)[name].full_schema
    except ToolgymError:
        return {}  # the schema's own fault, which is reported where tools are listed or checked


def _filled(value: Any, results: list[Any]) -> Any:
    """Replaces `${2.items.0.id}` with that part of step 2's result."""
    if isinstance(value, dict):
        return {key: _filled(item, results) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, results) for item in value]
    if not (isinstance(value, str) and (match := _REFERENCE.fullmatch(value))):
        return value
    result = results[int(match[1]) - 1]
    try:
        return part_of(result, match[2].split(".")[1:])
    except LookupError:
        cause = f" That call failed: {result['message']}" if failed(result) else ""
        raise ToolgymError(f"The solution's {value} is not in the result of step {match[1]}.{cause}") from None
