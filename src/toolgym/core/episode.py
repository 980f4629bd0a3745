"""One isolated run of an environment: the only place where a call is validated, run, recorded and graded."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import Raw, Struct, json

from toolgym.core.environment import Environment
from toolgym.core.errors import ToolError, ToolgymError, clip
from toolgym.core.grading import Ending, grade
from toolgym.core.hazards import Fault, Interference
from toolgym.core.seat import Seat
from toolgym.core.task import Colleague, Script, Start, Task
from toolgym.core.task_tools import FinishArguments
from toolgym.core.tool import Context, Tool
from toolgym.core.toolbox import TASK_TOOLS, Toolbox, toolbox
from toolgym.core.trajectory import Finish, Grade, Step, Trajectory
from toolgym.core.validation import unreadable_arguments

logger = logging.getLogger(__name__)

MAX_ARGUMENT_BYTES = 1 << 20


class Reply(Struct, frozen=True):
    """What one call gave. The result is JSON already, so no caller can reach records that episodes share."""

    result: Raw
    error: ToolError | None = None


class Episode:
    def __init__(
        self,
        environment: Environment[Any],
        origin: Task | Start,
        *,
        tools: Sequence[str] | None = None,
        max_steps: int | None = None,
        seats: Mapping[str, Script] | None = None,
    ) -> None:
        """`seats` replaces the scripts of the task's colleagues, by user."""
        self.environment = environment
        self.task = task = origin if isinstance(origin, Task) else None
        self.start = origin.start if isinstance(origin, Task) else origin
        self.state = self.start.state
        self.now = self.start.now
        self.max_steps = max_steps or (task.max_steps if task else None)
        self.step_count = 0
        self.steps: list[Step] = []  # kept only in a task: free play has no grade to give and no end
        self.done = False
        self.grade: Grade | None = None
        self._finish: Finish | None = None
        self._ending: Ending | None = None
        self._crash: str | None = None
        self._selection = tools
        self._tools = toolbox(environment, tools, in_task=task is not None)
        self._seats = seats or {}
        self._hazards = task.hazards if task else ()
        # Twins share a seed, so that they differ in their one factor and not in their ids.
        self._seed = (task.twin_of or task.id) if task else ""
        self._ids_issued = self._calls_tried = self._writes_tried = self._writes_landed = 0
        self._interfere("start")

    @property
    def truncated(self) -> bool:
        return self.done and self._finish is None

    def tools_of(self, user: str) -> Toolbox:
        """Only the first seat can finish the task or reach its user."""
        return self._tools if user == self.start.user else toolbox(self.environment, self._selection, in_task=False)

    @property
    def prompt(self) -> str:
        return self.task.prompt if self.task else self.environment.briefing(self.start)

    def seat(self, colleague: Colleague | None = None) -> Seat:
        user = colleague.user if colleague else self.start.user
        return Seat(
            user,
            colleague.prompt if colleague else self.prompt,
            list_tools=lambda: json.decode(self.tools_of(user).listing),
            call=lambda name, arguments=None: json.decode(self.call(user, name, arguments).result),
            is_done=lambda: self.done,
        )

    def list_tools(self, user: str) -> Raw:
        if not self.done and user == self.start.user:
            self._count_step()
        return self.tools_of(user).listing

    def call(self, user: str, name: str, arguments: object) -> Reply:
        """Make a call, which succeeds whole or changes nothing. `arguments` is an object, or JSON text. Never raises."""
        name = clip(name)
        if self.done:
            return _refusal(name, ToolError(409, "episodeOver", "The episode is over.", "Make no further calls."))
        before, tool, text, parsed = self.state, None, b"", None
        first_seat = user == self.start.user
        try:
            text = _as_json(name, arguments)
            tool = self.tools_of(user)[name]
            parsed = tool.parse(text)
            if self.task and tool in TASK_TOOLS:
                reply = Reply(Raw(json.encode(tool.run(Context(self.task, user, self.now), parsed))))
            elif self._hazards and first_seat:
                self._meet_hazards(tool)
                before = self.state
                reply = self._run(tool, user, parsed)
                self._lose_reply(tool)
            else:
                reply = self._run(tool, user, parsed)
        except ToolError as error:
            reply = _refusal(name, error)

        if self.task:
            writes = tool is not None and tool.writes
            landed = writes and self.state is not before and (reply.error is None or reply.error.status == 504)
            error_type = reply.error.error_type if reply.error else None
            self.steps.append(Step(user, name, text.decode(), reply.result, error_type, writes, landed))
            if isinstance(parsed, FinishArguments) and reply.error is None:
                self.step_count += 1
                self.finish(parsed.finish())
                return reply
            if landed and first_seat:
                self._let_colleagues_move(self.task)
        if first_seat:
            self._count_step()
        return reply

    def finish(self, finish: Finish | None) -> None:
        """End the episode and grade it. None means that it was cut off."""
        if self.done:
            return
        self.done, self._finish = True, finish
        if self.task:
            self.grade = Grade(False, error=self._crash) if self._crash else grade(self.task.checks, self.ending())

    def ending(self) -> Ending:
        """Of a finished episode."""
        if self._ending is None:
            self._ending = Ending(self.environment, self.start, self.state, self.steps, self._finish)
        return self._ending

    def trajectory(self) -> Trajectory:
        return Trajectory(tuple(self.steps), self._finish, self.truncated, self.grade)

    def fork(self) -> "Episode":
        """An independent copy. The two can share the state, because a write always runs on a copy of it."""
        twin = copy.copy(self)
        twin.steps = self.steps.copy()
        return twin

    def _run(self, tool: Tool, user: str, arguments: object) -> Reply:
        state = self.environment.copy(self.state) if tool.writes else self.state
        context = Context(state, user, self.now, self._seed, self._ids_issued)
        try:
            result = Raw(json.encode(tool.run(context, arguments)))
        except ToolError:
            raise
        except Exception as error:
            logger.exception("The tool %s crashed", tool.name)
            self._crash = f"The tool {tool.name} crashed: {error!r}"
            raise ToolError(500, "backendError", "The tool met an internal error.", "Nothing was changed.") from error
        # The clock moves a second a call, so that modification times are ordered.
        self.state, self._ids_issued, self.now = context.state, context.ids_issued, self.now + 1
        return Reply(result)

    def _count_step(self) -> None:
        self.step_count += 1
        if self.step_count == self.max_steps:
            self.finish(None)

    def _meet_hazards(self, tool: Tool) -> None:
        self._calls_tried += 1
        self._writes_tried += tool.writes
        if tool.writes and self._writes_tried == 1:
            self._interfere("before_write")
        for fault in self._hazards:
            if isinstance(fault, Fault) and fault.kind != "lost_reply" and (tool.writes or fault.on == "call"):
                if fault.covers(self._calls_tried if fault.on == "call" else self._writes_tried):
                    raise fault.error()

    def _lose_reply(self, tool: Tool) -> None:
        if tool.writes:
            self._writes_landed += 1
            for fault in self._hazards:
                if isinstance(fault, Fault) and fault.kind == "lost_reply" and fault.covers(self._writes_landed):
                    raise fault.error()

    def _interfere(self, when: str) -> None:
        """Runs before the agent's first write, so the state that it leaves is the one to grade from."""
        for hazard in self._hazards:
            if isinstance(hazard, Interference) and hazard.when == when:
                for call in hazard.calls:
                    try:
                        tool = toolbox(self.environment, None, in_task=False)[call.tool]
                        self._run(tool, hazard.user, tool.parse(json.encode(call.arguments)))
                    except ToolError as error:
                        self._crash = f"The task's own call to {call.tool} as {hazard.user} failed: {error}"
                self.start = replace(self.start, state=self.state)

    def _let_colleagues_move(self, task: Task) -> None:
        for colleague in task.colleagues:
            script = self._seats.get(colleague.user, colleague.script)
            try:
                script(self.seat(colleague))
            except Exception as error:
                if not isinstance(error, ToolgymError):
                    logger.exception("The seat of %s crashed", colleague.user)
                self._crash = f"The seat of {colleague.user} failed: {error}"


def _refusal(name: str, error: ToolError) -> Reply:
    return Reply(Raw(json.encode(error.payload(name))), error.with_traceback(None))


def _as_json(name: str, arguments: object) -> bytes:
    try:
        if isinstance(arguments, str):
            text = arguments.encode() if arguments.strip() else b"{}"
        else:
            text = b"{}" if arguments is None else json.encode(arguments)
    except (TypeError, ValueError, RecursionError) as error:
        raise unreadable_arguments(name, clip(str(error))) from None
    if len(text) > MAX_ARGUMENT_BYTES:
        raise unreadable_arguments(name, f"they take {len(text):,} bytes, and the limit is {MAX_ARGUMENT_BYTES:,}")
    return text
