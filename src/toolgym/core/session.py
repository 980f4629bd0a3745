"""A session is the operator's succession of episodes. Transports translate to this, and hold no rules of their own."""

import copy
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from toolgym.core.curriculum import Draw, Split
from toolgym.core.document import Document, within_depth
from toolgym.core.environment import Environment, InMemory
from toolgym.core.episode import BYTES_A_CHARACTER, MAX_ARGUMENT_BYTES, Episode
from toolgym.core.protocol import MCPAction, Observation, State, StepResult
from toolgym.core.reward import Payment
from toolgym.core.task import Task
from toolgym.core.toolbox import toolbox
from toolgym.errors import EnvironmentFailure, InvalidRequest, ToolgymError, clip
from toolgym.grading.trajectory import Finish, Start

T = TypeVar("T")
MAX_STEP_LIMIT = 1_000
MAX_EXPORT_BYTES = 16 << 20  # as much as a server takes in
_OWN_BYTES, _GENERATED_TASK_BYTES = 10_000, 400_000  # as measured in the calendar
_LEVEL_BYTES_A_STEP = 4_000  # a task's world and checks grow with its level, and so does its limit on steps


class ResetOptions(Struct, forbid_unknown_fields=True):
    task: str | None = None
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    world: Any = None  # an object, or a Document that a caller in this process has read. A session opens no file
    user: str | None = None
    tools: Annotated[list[str], Meta(max_length=1000)] | None = None
    max_steps: Annotated[int, Meta(ge=1, le=MAX_STEP_LIMIT)] | None = None
    partial_reward: bool | None = None
    episode_id: Annotated[str, Meta(max_length=255)] | None = None
    skill: Annotated[str, Meta(max_length=255)] | None = None
    level: Annotated[int, Meta(ge=-1000, le=1000)] | None = None
    family: Annotated[str, Meta(max_length=255)] | None = None
    split: Split | None = None
    step_cost: Annotated[float, Meta(ge=0, le=1)] | None = None
    question_cost: Annotated[float, Meta(ge=0, le=1)] | None = None


class _Words(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(max_length=MAX_ARGUMENT_BYTES)] = ""


class _Part(Struct, forbid_unknown_fields=True):
    name: str = ""
    user: str | None = None


@dataclass
class _Junction:
    """Marks the step at which an episode was forked. The steps up to there belong to all its branches."""

    steps: int
    branches: set[object]  # a token for each, until it is closed with no step of its own


def read_request(data: object, shape: type[T]) -> T:
    try:
        return msgspec.convert({} if data is None else data, shape)
    except msgspec.ValidationError as error:
        raise InvalidRequest(f"Invalid request: {clip(str(error))}.") from None


class Session:
    """Results hold JSON as `msgspec.Raw`: a server sends it on as it is, and a client in process decodes it."""

    def __init__(
        self, environment: Environment, *, local: bool, on_grade: Callable[[Episode], None] | None = None
    ) -> None:
        """Opens a session. A `local` caller is in this process, so its exports have no limit."""
        self.environment, self._local, self._on_grade = environment, local, on_grade
        self._episode: Episode | None = None
        self._episode_id: str | None = None
        self._payment, self._paid = Payment(), False
        self._branch: tuple[_Junction, object] | None = None
        self._loaded: Task | Start | None = None  # a large world stays cached only while something holds it
        self._start_bytes = 0
        self.resets = 0

    @property
    def episode(self) -> Episode:
        """Returns the current episode. OpenEnv doesn't insist on a reset before a step, so the first is free play."""
        if self._episode is None:
            self._episode = _started(Episode(self.environment, self.environment.free_play()))
        return self._episode

    def may_block(self) -> bool:
        return self.environment.lifecycle.blocking or (self._episode is not None and self._episode.is_heavy())

    def size(self) -> int:
        """Estimates the bytes that the session keeps. What it shares with its forks is counted in each."""
        return _OWN_BYTES + self._start_bytes + (self._episode.size() if self._episode else 0)

    def handle(self, kind: str, data: object) -> Any:
        """Answers any request, by the name that it has on the wire."""
        match kind:
            case "step":
                return self.step(data if isinstance(data, MCPAction) else read_request(data, MCPAction))
            case "reset":
                return self.reset(read_request(data, ResetOptions))
            case "say":
                return self.say(read_request(data, _Words).text)
            case "finish":
                return self.finish(read_request(data, Finish))
            case "state":
                return self.state()
            case "user":
                return self._known_user(read_request(data, _Part).user)
            case "export":
                return self._export(read_request(data, _Part))
            case "view":
                return self.episode.view()
        raise InvalidRequest(f"There is no request '{clip(kind)}'.")

    def reset(self, options: ResetOptions) -> StepResult:
        """Starts a new episode. A reset that is refused leaves the current episode as it was."""
        environment = self.environment
        origin = loaded = self._origin(options)
        if isinstance(origin, Start) and options.user is not None:
            origin = replace(origin, user=self._known_user(options.user, origin))
        toolbox(environment, options.tools, in_task=isinstance(origin, Task))
        self.close()
        self._episode = episode = Episode(
            environment,
            origin,
            tools=options.tools,
            max_steps=options.max_steps,
            on_grade=self._on_grade,
            served=not self._local,
        )
        self._loaded, self._start_bytes = loaded, self._size_of_start(origin, options.world)
        self._episode_id, self._paid = options.episode_id, False
        self._payment = Payment(bool(options.partial_reward), options.step_cost or 0, options.question_cost or 0)
        self._branch = None
        self.resets += 1
        _started(episode)
        # No task id here: an observation may be shown to the agent, and an id tells of the twin's trap.
        return StepResult(Observation(prompt=episode.prompt, metadata={"user": episode.start.user}))

    def step(self, action: MCPAction) -> StepResult:
        """Lists the tools or calls one. `metadata["user"]` acts as another user."""
        episode = self.episode
        user = episode.start.user
        if "user" in action.metadata:
            user = self._known_user(action.metadata["user"])
        if action.action_type == "ListToolsAction":
            # Not a step: MCP hosts list tools when they please, and all transports must meet the limit alike.
            return self._result(episode, Observation(tools_list=episode.tools_of(user).listing))
        reply = episode.call(user, action.tool_name or "", action.arguments)
        error = reply.error
        return self._result(episode, Observation(error is None, reply.result, None, error.message if error else None))

    def say(self, text: str) -> StepResult:
        """Replies to the user. Their next message, if there is one, is the observation's prompt."""
        return self._result(self.episode, Observation(prompt=self.episode.say(Finish(text))))

    def finish(self, finish: Finish) -> StepResult:
        if finish.outcome == "impossible" and finish.reason is None:
            raise InvalidRequest("The outcome 'impossible' needs a reason. Pass reason=.")
        self.episode.finish(finish)
        return self._result(self.episode, Observation())

    def close(self) -> None:
        """Ends the episode. One that was begun is recorded, or a run would hold only those that ended well."""
        if (episode := self._episode) is not None:
            if self._on_grade and self._leaves_steps_unrecorded(episode):
                episode.finish(Finish())
            episode.close()

    def fork(self) -> "Session":
        if not isinstance(self.environment.lifecycle, InMemory):
            raise ToolgymError(f"The environment '{self.environment.name}' cannot fork. Reset a new session instead.")
        fork = copy.copy(self)
        fork._episode = self.episode.fork()
        if self._on_grade:
            if self._branch is None or self._branch[0].steps != len(self.episode.steps):
                self._branch = _Junction(len(self.episode.steps), {(token := object())}), token
            junction = self._branch[0]
            junction.branches.add(token := object())
            fork._branch = junction, token
        return fork

    def state(self) -> State:
        episode = self.episode
        return State(
            episode_id=self._episode_id or f"episode-{self.resets}",
            step_count=episode.step_count,
            environment=episode.environment.name,
            task=episode.task.id if episode.task else None,
            user=episode.start.user,
            now=datetime.fromtimestamp(episode.now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            done=episode.done,
            truncated=episode.truncated,
            grade=_plain(episode.grade),
        )

    def _leaves_steps_unrecorded(self, episode: Episode) -> bool:
        """Says whether closing would drop steps that no other branch of a fork holds, or may yet play on from."""
        if episode.done or not episode.steps:
            return False
        if self._branch is None or self._branch[0].steps != len(episode.steps):
            return True
        junction, token = self._branch
        junction.branches.discard(token)
        return not junction.branches

    def _export(self, part: _Part) -> str:
        worlds, text = self.environment.worlds, io.BytesIO()
        if worlds is None or worlds.export is None:
            raise ToolgymError(f"The environment '{self.environment.name}' has no exports.")
        for line in worlds.export(self.episode.state, self._known_user(part.user), part.name):
            text.write(line.encode())
            if not self._local and text.tell() > MAX_EXPORT_BYTES:
                limit = f"A server exports at most {MAX_EXPORT_BYTES >> 20} MB at once."
                raise ToolgymError(f"{limit} Read it through the tools, or export it in process.")
        return text.getvalue().decode()

    def _known_user(self, user: object, start: Start | None = None) -> str:
        start = start or self.episode.start
        if user is None:
            return start.user
        if not (isinstance(user, str) and self.environment.app.has_user(start.state, user)):
            raise ToolgymError(f"There is no user '{clip(str(user))}' in this world. Name one of its users.")
        return user

    def _origin(self, options: ResetOptions) -> Task | Start:
        environment, world = self.environment, options.world
        choices = options.skill, options.level, options.family
        is_drawn = any(choice is not None for choice in (*choices, options.split))
        if is_drawn and options.task is not None:
            raise ToolgymError("`task` already names the task. Reset without `skill`, `level`, `family` and `split`.")
        if options.task is not None or is_drawn or (options.seed is not None and world is None):
            if world is not None or options.user is not None:
                raise ToolgymError("A task brings its own world and user. Reset without `world` and `user`.")
            if options.task is not None:
                return environment.suites.task(options.task)
            return environment.suites.drawn_task(Draw(options.seed or 0, *choices, options.split or "train"))
        return environment.free_play() if world is None else environment.load_world(_as_document(world))

    def _size_of_start(self, origin: Task | Start, world: object) -> int:
        """Counts nothing for the environment's own world and fixed tasks, which all sessions share."""
        if isinstance(origin, Task):
            grown = _LEVEL_BYTES_A_STEP * origin.max_steps if origin.level else 0
            return 0 if self.environment.suites.is_built(origin.id) else _GENERATED_TASK_BYTES + grown
        if world is None or self._local or isinstance(world, Document):
            return 0
        return self.environment.serving.size_of(origin.state) + BYTES_A_CHARACTER * len(msgspec.json.encode(world))

    def _result(self, episode: Episode, observation: Observation) -> StepResult:
        if not episode.done:
            return StepResult(observation)
        grade = episode.grade
        observation.metadata = {"truncated": episode.truncated, "grade": _plain(grade)}
        if self._paid or grade is None:
            return StepResult(observation, done=True)
        self._paid = True  # only now, because the agent may have finished through its own seat
        return StepResult(observation, self._payment.reward(episode), done=True)


def _as_document(world: object) -> Document:
    if isinstance(world, Document):
        return world
    if isinstance(world, str):
        raise ToolgymError("A server takes the world itself, not a path. Send its content as an object.")
    if not isinstance(world, Mapping):
        raise InvalidRequest("`world` must be a path or an object.")
    return Document(within_depth(world, "The world"), "world")


def _started(episode: Episode) -> Episode:
    if episode.done and episode.crash:
        raise EnvironmentFailure(episode.crash)
    return episode


def _plain(value: object) -> Any:
    """Returns a value just as it would arrive over the wire."""
    return msgspec.json.decode(msgspec.json.encode(value))
