"""Holds an episode's state as it changes: runs tools on it, moves its clock, and lets the task's hazards strike."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import replace

from msgspec import Raw, json

from toolgym.core.environment import Environment, InMemory, PerEpisode
from toolgym.core.hazards import Fault, FaultCounter, Interference, has_race
from toolgym.core.race import Timeline, can_wait
from toolgym.core.task import Task
from toolgym.core.tool import Context, Tool
from toolgym.core.toolbox import toolbox
from toolgym.errors import EnvironmentFailure, ToolError
from toolgym.grading.grade import Check
from toolgym.grading.trajectory import Start

logger = logging.getLogger(__name__)

# These two bound the state that one episode can build up.
MAX_WRITES = 20_000
MAX_WRITTEN_BYTES = 32 << 20


class LiveState:
    def __init__(self, environment: Environment, start: Start, task: Task | None) -> None:
        self.state, self.now = start.state, start.now
        self.start = self.turn_start = start  # what the episode, and its current turn, are graded from
        self.writes = self.bytes_written = 0
        self.crash: str | None = None  # the environment broke, so the episode says nothing about the agent
        self._environment, self._is_first_turn, self._ids_issued = environment, True, 0
        # Twins share a seed, so that they differ in their one factor and not in their ids.
        self._seed = (task.twin_of or task.id) if task else ""
        self._hazards, self._has_colleagues = (task.hazards, bool(task.colleagues)) if task else ((), False)
        self._faults = FaultCounter([hazard for hazard in self._hazards if isinstance(hazard, Fault)])
        self._race_is_due = has_race(self._hazards)
        self._raced: Timeline | None = None

    def fork(self) -> "LiveState":
        fork = copy.copy(self)
        fork._faults = copy.copy(self._faults)
        return fork

    def call(self, tool: Tool, user: str, arguments: object, size: int, checks: Sequence[Check] | None) -> Raw:
        """Runs a caller's tool. With the current turn's `checks`, the call is exposed to the task's hazards."""
        if tool.writes and (self.writes >= MAX_WRITES or self.bytes_written + size > MAX_WRITTEN_BYTES):
            limits = f"An episode may make {MAX_WRITES:,} writes, of {MAX_WRITTEN_BYTES >> 20} MB in all."
            raise ToolError(403, "quotaExceeded", limits, "Start a new episode.")
        exposed = checks is not None and bool(self._hazards)
        if exposed:
            self._faults.before_call(tool.name, tool.writes)
            if tool.writes and self._race_is_due:
                self._meet_race(tool, arguments, checks or ())
        result = self._run(tool, user, arguments)
        if tool.writes:
            self.writes += 1
            self.bytes_written += size
            if exposed:
                self._faults.after_write(tool.name)
        return result

    def begin_turn(self) -> None:
        """Grades from the state as it now stands."""
        lifecycle = self._environment.lifecycle
        if isinstance(lifecycle, PerEpisode) and lifecycle.snapshot is None:
            raise EnvironmentFailure(f"The environment '{self._environment.name}' cannot hold a conversation.")
        self._is_first_turn, self._raced = False, None
        self.grade_from(replace(self.turn_start, state=self._snapshot()))

    def grade_from(self, start: Start) -> None:
        """Moves the point that the current turn is graded from."""
        self.turn_start = start
        if self._is_first_turn:
            self.start = start

    def interfere(self, when: str) -> None:
        """Makes other people's calls. They come before the agent's writes, so grading starts after them."""
        for hazard in self._hazards:
            if isinstance(hazard, Interference) and hazard.when == when:
                for call in hazard.calls:
                    try:
                        tool = toolbox(self._environment, None, in_task=False)[call.tool]
                        self._run(tool, hazard.user, tool.parse(json.encode(call.arguments)))
                    except ToolError as error:
                        self.crash = f"The task's own call to {call.tool} as {hazard.user} failed: {error}"
                self.grade_from(replace(self.turn_start, state=self._snapshot()))

    def crashed(self, name: str, error: Exception) -> ToolError:
        """Notes that a tool's own code broke, and returns what its caller is told."""
        logger.error("The tool %s crashed", name, exc_info=error)
        self.crash = f"The tool {name} crashed: {error!r}"
        return ToolError(500, "backendError", "The tool met an internal error.", "Nothing was changed.")

    def _snapshot(self) -> object:
        lifecycle = self._environment.lifecycle
        snapshot = lifecycle.snapshot if isinstance(lifecycle, PerEpisode) else None
        return snapshot(self.state) if snapshot else self.state

    def _run(self, tool: Tool, user: str, arguments: object) -> Raw:
        on_copy = tool.writes and not isinstance(self._environment.lifecycle, PerEpisode)
        state = self._environment.app.copy(self.state) if on_copy else self.state
        context = Context(state, user, self.now, self._seed, self._ids_issued)
        try:
            result = tool.run(context, arguments)
            encoded = result if type(result) is Raw else Raw(json.encode(result))
        except (ToolError, EnvironmentFailure):
            raise
        except Exception as error:
            raise self.crashed(tool.name, error) from error
        # The clock moves a second a call, so that modification times are ordered. A tool may move it further.
        self.state, self._ids_issued, self.now = context.state, context.ids_issued, context.now + 1
        return encoded

    def _meet_race(self, tool: Tool, arguments: object, checks: Sequence[Check]) -> None:
        # Only a state in memory can try a write out, and colleagues' moves would reach only one timeline.
        may_wait = isinstance(self._environment.lifecycle, InMemory) and not self._has_colleagues
        quiet = Timeline(self.turn_start, self.state)
        if may_wait and self._try(quiet, tool, arguments) is None:
            return
        if self._raced is None:
            self.interfere("before_write")
            self._raced = Timeline(self.turn_start, self.state)
        if may_wait:
            unraced, raced = (self._try(timeline, tool, arguments) for timeline in (quiet, self._raced))
            if unraced and raced and can_wait(self._environment.app, checks, unraced, raced):
                self.grade_from(quiet.start)
                self.state, self._raced = quiet.state, raced
                return
        self.grade_from(self._raced.start)
        self.state, self._race_is_due = self._raced.state, False

    def _try(self, timeline: Timeline, tool: Tool, arguments: object) -> Timeline | None:
        """Returns the timeline as the agent's write would leave it, or None if the write would fail."""
        trial = copy.copy(self)
        trial.state = timeline.state
        try:
            trial._run(tool, self.start.user, arguments)
        except ToolError:
            return None
        return Timeline(timeline.start, trial.state)
