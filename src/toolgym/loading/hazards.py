"""Reads the trouble that a task file plants: faults, and calls that other people make."""

from contextlib import closing
from dataclasses import replace
from typing import Annotated, Any

from msgspec import json, structs
from pydantic import Field

from toolgym.core.document import Document, Section
from toolgym.core.environment import Environment, PerEpisode
from toolgym.core.episode import Episode
from toolgym.core.hazards import Fault, FaultKind, Hazard, Interference, ToolFault
from toolgym.core.seat import Seat, failed
from toolgym.errors import ToolgymError
from toolgym.grading.trajectory import Call, Start
from toolgym.loading.declarations import CallEntry, require_known
from toolgym.loading.solutions import read_solution


class FaultEntry(Section):
    kind: FaultKind = Field(description="What goes wrong. With `lost_reply`, the write takes effect all the same.")
    tool: str | None = Field(default=None, description="Counts and fails only the calls to this tool.")
    at: int = Field(default=1, ge=1, description="The number of the first call that fails.")
    times: Annotated[int, Field(ge=1)] | None = Field(default=1, description="How many in a row fail. `null` is all.")
    writesOnly: bool = Field(default=False, description="Counts and fails only writes.")


class OthersCalls(Section):
    user: str | None = Field(default=None, description="Who makes the calls. By default it is the task's user.")
    calls: list[CallEntry] = Field(min_length=1, description="The calls, written as in a solution.")


def read_hazards(environment: Environment, start: Start, task: Document) -> tuple[Start, list[Hazard]]:
    """Reads a task's `faults`, `setup` and `races`. Returns its start, which the setup may have changed, with those."""
    listed = {
        key: [task.at(key, n) for n in range(len(task.at(key).data or ()))] for key in ("faults", "setup", "races")
    }
    hazards: list[Hazard] = [_fault(environment, place) for place in listed["faults"]]
    if not (others := [*listed["setup"], *listed["races"]]):
        return start, hazards
    if isinstance(environment.lifecycle, PerEpisode):
        if environment.lifecycle.snapshot is None or environment.app.records(start.state) is None:
            raise others[0].error(f"only the agent can act in the environment '{environment.name}'. Remove this")
        hazards += [
            structs.replace(_others(environment, start, place, None), when="start") for place in listed["setup"]
        ]
        return start, [*hazards, *(_others(environment, start, place, None) for place in listed["races"])]
    # In memory the calls are made now. So a mistake shows at load, and checks can name what the setup made.
    with closing(Episode(environment, start)) as trial:
        for place in listed["setup"]:
            _others(environment, start, place, trial)
        start = replace(start, state=trial.state)
        return start, [*hazards, *(_others(environment, start, place, trial) for place in listed["races"])]


def _fault(environment: Environment, place: Document) -> Fault:
    entry, tools = place.parse(FaultEntry), {tool.name: tool for tool in environment.tools}
    if entry.tool is not None:
        require_known(entry.tool, list(tools), "tool", place.at("tool"))
        if (entry.writesOnly or entry.kind == "lost_reply") and not tools[entry.tool].writes:
            raise place.at("tool").error(f"this fault meets only writes, and {entry.tool} is none")
        return ToolFault(entry.kind, entry.at, entry.times, tool=entry.tool)
    return Fault(entry.kind, entry.at, entry.times, "write" if entry.writesOnly else "call")


def _others(environment: Environment, start: Start, place: Document, trial: Episode | None) -> Interference:
    """Reads someone's calls, and makes them in the trial if there is one. Only their writes are kept."""
    user, writes = place.parse(OthersCalls).user or start.user, {tool.name for tool in environment.tools if tool.writes}
    if not environment.app.has_user(start.state, user):
        raise place.at("user").error(f"the world has no user '{user}'")
    made: list[Call] = []

    def call(tool: str, arguments: Any) -> Any:
        made.append(Call(tool, arguments))
        result = json.decode(trial.call(user, tool, arguments).result) if trial else {}
        if failed(result):
            raise ToolgymError(f"call {len(made)}, to {tool}, fails: {result['message']}")
        return result

    script = read_solution(environment, [place.at("calls")])
    with place.at("calls").blamed():
        script(Seat(user, "", list, call, is_done=bool))
    if writes.isdisjoint(call.tool for call in made):
        raise place.at("calls").error("none of these calls is a write, so they change nothing")
    return Interference(user, [call for call in made if call.tool in writes])
