"""An episode is one isolated attempt. It is the only place where a call is validated, run, recorded and graded."""

import copy
import logging
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import UNSET, Raw, Struct, json
from msgspec.structs import asdict

from toolgym.core.conversation import Conversation, PlayedTurn, overall_grade
from toolgym.core.environment import Environment, PerEpisode
from toolgym.core.hazards import SignedOut
from toolgym.core.history import History, extended
from toolgym.core.live_state import LiveState
from toolgym.core.seat import Seat
from toolgym.core.task import Colleague, Script, Task
from toolgym.core.task_tools import ask_user, task_finish
from toolgym.core.tool import Context, Tool
from toolgym.core.toolbox import Toolbox, toolbox
from toolgym.core.validation import unreadable_arguments
from toolgym.errors import EnvironmentFailure, ToolError, ToolgymError, clip
from toolgym.grading.goals import Baseline, requested_edits
from toolgym.grading.grade import NEEDS_JUDGE, Ending, Judge, grade
from toolgym.grading.speech import REPLY
from toolgym.grading.trajectory import Finish, Grade, Start, Step, Trajectory

logger = logging.getLogger(__name__)

MAX_ARGUMENT_BYTES = 1 << 20
MAX_STEP_BYTES = 64 << 20  # on a server: of the calls and results that an episode keeps, whoever made them
BYTES_A_CHARACTER = 8  # what a caller's JSON can take once it is parsed
_MANY_WRITES, _MANY_BYTES, _MANY_STEP_BYTES = 200, 256 << 10, 4 << 20
_HEAVY_LEVEL = 10  # from here on, a listing or a grade covers hundreds of records
_MOST_HISTORY_BYTES = 256 << 20  # on a server
_BYTES_A_FACT = 1_000
_BYTES_A_STEP = 4 << 10  # an empty step takes less, but each is work to grade and to record
_SCRIPTED: Mapping[str, Script] = {}


class Reply(Struct, frozen=True, gc=False):
    """Holds what one call gave. The result is JSON already, so no caller can reach records that episodes share."""

    result: Raw
    error: ToolError | None = None


class Episode:
    def __init__(
        self,
        environment: Environment,
        origin: Task | Start,
        *,
        tools: Sequence[str] | None = None,
        max_steps: int | None = None,
        seats: Mapping[str, Script] | None = None,
        on_grade: Callable[["Episode"], None] | None = None,
        judge: Judge | None = None,
        traced: bool = False,
        served: bool = False,
        words: bool = False,
    ) -> None:
        """Starts the episode. `seats` replaces the scripts of the task's colleagues, by user.

        A `served` episode is a remote caller's, so what it keeps is bounded by size. With `words`, the agent has
        neither task_finish nor ask_user, and simply replies.
        """
        self.environment = environment
        self.task = task = origin if isinstance(origin, Task) else None
        start = origin.start if isinstance(origin, Task) else origin
        self.live, self._user, self._first_state = LiveState(environment, start, task), start.user, start.state
        self.max_steps = max_steps or (task.max_steps if task else None)
        self.step_count = 0
        self.steps: list[Step] = []  # kept only in a task: free play has no grade to give and no end
        self._step_bytes = 0  # roughly, the memory that those take
        self.history: History | None = () if traced or on_grade else None  # of the current turn, for diagnosis
        self.words, self._conversation = words, Conversation(task, words=words) if task else None
        self.done = False
        self.grade: Grade | None = None
        self._finish: Finish | None = None
        self._ending: Ending | None = None
        self._release: Callable[[], object] | None = None
        self._last_view: dict[str, Any] | None = None
        if task and task.tools is not None:
            tools = [name for name in toolbox(environment, tools, in_task=False) if name in task.tools]
        self.selection = None if tools is None else tuple(tools)
        self._tools = toolbox(environment, tools, in_task=task is not None and not words)
        self._seats = _SCRIPTED if seats is None else seats
        self._on_grade, self._judge = on_grade, judge
        self._served, self._colleagues_moving = served, False
        self._signed_out: tuple[str, ...] = ()
        if isinstance(environment.lifecycle, PerEpisode):
            self._open(environment.lifecycle)
        self.live.interfere("start")

    @property
    def start(self) -> Start:
        return self.live.start

    @property
    def state(self) -> Any:
        return self.live.state

    @property
    def now(self) -> int:
        return self.live.now

    @property
    def crash(self) -> str | None:
        return self.live.crash

    @property
    def truncated(self) -> bool:
        return self.done and self._finish is None

    @property
    def turns(self) -> Sequence[PlayedTurn]:
        """Holds the turns that have ended, each with its own checks and grade."""
        return self._conversation.played if self._conversation else ()

    @property
    def needless_questions(self) -> int:
        return self._conversation.needless_questions if self._conversation else 0

    def is_heavy(self) -> bool:
        """Says whether the state began large, or has been made so."""
        if self.task and self.task.level and self.task.level >= _HEAVY_LEVEL:
            return True
        is_much_written = self.live.writes > _MANY_WRITES or self.live.bytes_written > _MANY_BYTES
        return is_much_written or self._step_bytes > _MANY_STEP_BYTES or self.environment.serving.is_large(self.state)

    def size(self) -> int:
        """Estimates the bytes that the episode has added to its start."""
        size_of = self.environment.serving.size_of
        written = size_of(self.state) - size_of(self._first_state) + BYTES_A_CHARACTER * self.live.bytes_written
        facts = sum(turn.ending.facts_held for turn in self.turns)
        said = len(self._finish.text) + len(self._finish.answer or "") if self._finish else 0
        return self._step_bytes + written + _BYTES_A_FACT * facts + BYTES_A_CHARACTER * said

    def tools_of(self, user: str) -> Toolbox:
        """Returns the tools on offer to a user. Only the first seat can finish the task or reach its user."""
        return self._tools if user == self._user else toolbox(self.environment, self.selection, in_task=False)

    @property
    def prompt(self) -> str:
        if self.task is None:
            return self.environment.briefing(self.start)
        return self.task.prompt_for_words if self.words else self.task.prompt

    def seat(self, colleague: Colleague | None = None) -> Seat:
        user = colleague.user if colleague else self._user
        seat = Seat(
            user,
            colleague.prompt if colleague else self.prompt,
            list_tools=lambda: json.decode(self.tools_of(user).listing),
            call=lambda name, arguments: json.decode(self.call(user, name, arguments).result),
            is_done=lambda: self.done,
            is_signed_out=lambda: user in self._signed_out,
        )
        request = self._conversation.request if self._conversation else ""
        return seat if colleague else replace(seat, say=lambda text: self.say(Finish(text)), request=request)

    def call(self, user: str, name: str, arguments: object, *, counted: bool = True, exposed: bool = True) -> Reply:
        """Makes a call, which succeeds whole or changes nothing, and never raises.

        `arguments` is an object, or JSON text. The requests of an agent's own tools are not `counted` as its steps,
        and those that it didn't cause are not `exposed` to the task's hazards.
        """
        name = clip(name)
        if self.done:
            return self._refusal(name, ToolError(409, "episodeOver", "The episode is over.", "Make no further calls."))
        if self._step_bytes > MAX_STEP_BYTES and self._served and not self._colleagues_moving:
            self.finish(None)
            limit = f"On a server, an episode's calls and results may take {MAX_STEP_BYTES >> 20} MB in all."
            return self._refusal(name, ToolError(403, "quotaExceeded", limit, "The episode is over."))
        writes_before, first_seat = self.live.writes, user == self._user
        tool, text, parsed, said, broken = None, b"", None, None, False
        try:
            text = _as_json(name, arguments)
            tool = self.tools_of(user)[name]
            parsed = tool.parse(text)
            if tool is task_finish or tool is ask_user:
                said = tool.run(Context(None, user, self.now), parsed)
            else:
                checks = self._conversation.checks if self._conversation and exposed and first_seat else None
                reply = Reply(self.live.call(tool, user, parsed, len(text), checks))
        except ToolError as error:
            reply = self._refusal(name, error)
            if isinstance(error, SignedOut) and user not in self._signed_out:
                self._signed_out += (user,)
        except EnvironmentFailure as error:
            self.live.crash, broken = str(error), True
            failure = ToolError(500, "backendError", "The environment failed.", "The episode is over.")
            reply = self._refusal(name, failure)
        except Exception as error:  # a model's validators are its author's code too
            reply = self._refusal(name, self.live.crashed(name, error))
        if isinstance(said, Finish):
            return Reply(self._speak(name, text, said))

        landed = self.live.writes != writes_before
        if self.task:
            error_type = reply.error.error_type if reply.error else None
            self._keep(Step(user, name, text.decode(), reply.result, error_type, bool(tool and tool.writes), landed))
            if self.history is not None and (landed or self._may_have_half_landed(tool, parsed)):
                self.history = self._longer(self.history)
            if landed and first_seat:
                self._let_colleagues_move(self.task)
        if first_seat and counted:
            self.count_step()
        if broken:
            self.finish(None)
        return reply

    def count_step(self) -> None:
        """Counts one of the agent's calls, and cuts the episode off at its limit."""
        self.step_count += 1
        if self.step_count == self.max_steps:
            self.finish(None)

    def say(self, said: Finish) -> str | None:
        """Replies to the user. Returns their next message, or None where that was the end of the episode."""
        if self.done or not (self._conversation and self._conversation.hears_replies):
            self.finish(said)
            return None
        given = {name: value for name, value in asdict(said).items() if value not in (None, UNSET)}
        message: str | None = json.decode(self._speak(REPLY, json.encode(given), said))["reply"]
        return None if self.done else message

    def unread_request(self, reply: str) -> str | None:
        """Returns the current turn's request, if only a judge could tell what this reply to it says."""
        if self.done or not (self.words and self._conversation):
            return None
        verdict = grade(self._conversation.checks, replace(self._turn_ending(Finish(reply)), judge=None))
        return self._conversation.request if verdict.error == NEEDS_JUDGE else None

    def repeat(self, user: str, name: str, arguments: object) -> Raw:
        """Takes a stored step again, which may be a call or a reply, and returns its result."""
        if name != REPLY:
            return self.call(user, name, arguments).result
        return Raw(json.encode({"reply": self.say(json.decode(_as_json(name, arguments), type=Finish))}))

    def finish(self, finish: Finish | None) -> None:
        """Ends the episode and grades it. None means that it was cut off."""
        if self.done:
            return
        self.done, self._finish = True, finish
        if self.task and self._conversation:
            ending = self._turn_ending(finish)
            self._ending = None if self.turns else ending
            self._conversation.break_off(ending, self.history or (), self.crash)
            self.grade = Grade(False, error=self.crash) if self.crash else overall_grade(self.task, self.turns)
        if self._release:
            try:
                self._last_view = self.view()
            except EnvironmentFailure:
                self._last_view = {}
            finally:
                self.close()
        if self.task and self._on_grade:
            self._on_grade(self)

    def close(self) -> None:
        """Frees the folder or process that the episode runs on, if it has one. Finishing does this too."""
        if self._release:
            self.done = True
            self._release()

    def view(self) -> dict[str, Any]:
        if self._last_view is not None:
            return self._last_view
        if self.crash or (self.grade and self.grade.error):
            return {}
        if self.task is None:
            return self.environment.app.view(self.start, self.state)
        # The agent may be reading the view, so it learns the goals only once the grade is fixed.
        graded = [turn for turn in self.turns if self.grade and not turn.grade.error]
        edits = next(filter(None, (requested_edits(turn.checks, turn.ending.baseline) for turn in graded[::-1])), [])
        return self.environment.app.task_view(self.start, self.state, self.task.request, edits)

    def ending(self) -> Ending:
        """Returns the whole episode as checks look at one turn. Call it only once the episode is over."""
        if self._ending is None:
            app, request = self.environment.app, self.task.request if self.task else ""
            self._ending = Ending(app, self.start, self.state, self.steps, self._finish, self._judge, request)
        return self._ending

    def trajectory(self) -> Trajectory:
        return Trajectory(tuple(self.steps), self._finish, self.truncated, self.grade)

    def fork(self) -> "Episode":
        """Returns an independent copy. The two can share the state, because a write always runs on a copy of it.

        Where the state isn't in memory, the copy only borrows it, and is fit for grading and nothing else.
        """
        fork = copy.copy(self)
        fork.steps, fork._release = self.steps.copy(), None
        fork._conversation, fork.live = copy.copy(self._conversation), self.live.fork()
        return fork

    def _keep(self, step: Step) -> None:
        self.steps.append(step)
        self._step_bytes += _BYTES_A_STEP + len(step.arguments) + len(step.result)

    def _speak(self, name: str, arguments: bytes, said: Finish) -> Raw:
        """Lets the user answer, keeps the exchange as a step, and returns its result."""
        conversation, as_it_stands = self._conversation, partial(self._turn_ending, said)
        assert conversation is not None
        if name == ask_user.name:
            message, ends_turn = conversation.answer_question(said.text, as_it_stands)
        else:
            message, ends_turn = conversation.answer_reply(said, as_it_stands)
        fields: dict[str, object] = {"reply": message}
        if name == task_finish.name:
            fields = {"finished": True} if message is None else {"finished": False, **fields}
        result = Raw(json.encode(fields))
        self._keep(Step(self._user, name, arguments.decode(), result, None, False, False))
        if message is None:
            self.step_count += 1
            self.finish(said)
            return result
        if ends_turn:
            self._next_turn(conversation, said)
        self.count_step()
        return result

    def _turn_ending(self, finish: Finish | None) -> Ending:
        """Returns what the current turn's checks look at."""
        conversation = self._conversation
        assert conversation is not None
        earlier = tuple(turn.ending for turn in conversation.played)
        return Ending(
            self.environment.app,
            self.live.turn_start,
            self.state,
            self.steps.copy(),
            finish,
            self._judge,
            conversation.request,
            first_step=len(earlier[-1].steps) if earlier else 0,
            earlier_requests=[ending.request for ending in earlier],
            has_next_turn=not conversation.is_last_turn,
            reads_words=conversation.hears_replies,
            only_words=self.words,
        )

    def _next_turn(self, conversation: Conversation, said: Finish) -> None:
        conversation.end_turn(self._turn_ending(said), self.history or (), self.crash)
        try:
            self.live.begin_turn()
        except EnvironmentFailure as error:
            self._break_down(error)
            return
        self.history = None if self.history is None else ()
        conversation.begin_turn(Baseline(self.live.turn_start.state, self._user, self.environment.app.records))

    def _break_down(self, error: EnvironmentFailure) -> None:
        self.live.crash = str(error)
        self.finish(None)

    def _may_have_half_landed(self, tool: Tool | None, arguments: object) -> bool:
        """Says whether a failed write ran on the state itself. What it left must not be laid to the next write."""
        ran = tool is not None and tool.writes and arguments is not None and not self.crash
        return ran and isinstance(self.environment.lifecycle, PerEpisode)

    def _open(self, lifecycle: PerEpisode) -> None:
        try:
            self.live.state = lifecycle.open(self.start)
        except EnvironmentFailure as error:
            self._break_down(error)
        else:
            # A finalizer, so that an episode that is dropped, or under way when Python exits, leaves nothing either.
            self._release = weakref.finalize(self, lifecycle.close, self.state)
            if lifecycle.baseline:
                self.live.grade_from(replace(self.start, state=lifecycle.baseline(self.state)))

    def _longer(self, history: History) -> History | None:
        # Each snapshot may hold its own copy of all that has been written.
        if self._served and len(history) * BYTES_A_CHARACTER * self.live.bytes_written > _MOST_HISTORY_BYTES:
            return None
        return extended(history, self.environment, len(self.steps), self.live.turn_start, self.state)

    def _refusal(self, name: str, error: ToolError) -> Reply:
        payload = error.payload(name) | self.environment.serving.error_keys(error)
        return Reply(Raw(json.encode(payload)), error.with_traceback(None))

    def _let_colleagues_move(self, task: Task) -> None:
        self._colleagues_moving = True
        for colleague in task.colleagues:
            script = self._seats.get(colleague.user, colleague.script)
            try:
                script(self.seat(colleague))
            except Exception as error:
                if not isinstance(error, ToolgymError):
                    logger.exception("The seat of %s crashed", colleague.user)
                self.live.crash = f"The seat of {colleague.user} failed: {error}"
        self._colleagues_moving = False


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
