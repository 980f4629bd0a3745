"""The operator's door: a succession of episodes. Transports translate to this, and hold no rules of their own."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from toolgym.core.documents import Document
from toolgym.core.environment import Environment
from toolgym.core.episode import Episode
from toolgym.core.errors import ToolgymError, clip
from toolgym.core.protocol import MCPAction, Observation, State, StepResult
from toolgym.core.task import Start, Task
from toolgym.core.trajectory import Finish

T = TypeVar("T")


class ResetOptions(Struct, forbid_unknown_fields=True):
    task: str | None = None
    seed: int | None = None
    world: Any = None
    user: str | None = None
    tools: list[str] | None = None
    max_steps: Annotated[int, Meta(ge=1)] | None = None
    episode_id: Annotated[str, Meta(max_length=255)] | None = None


class InvalidRequest(ToolgymError):
    """A request of the wrong shape."""


def read_request(data: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise InvalidRequest(f"Invalid {shape.__name__}: {clip(str(error))}.") from None


class Session:
    """Results hold JSON as `msgspec.Raw`: a server sends it on as it is, and a client in process decodes it."""

    def __init__(self, environment: Environment[Any], *, local: bool) -> None:
        """Only a `local` caller may name files."""
        self.environment = environment
        self._local = local
        self._episode: Episode | None = None
        self._episode_id: str | None = None
        self._resets = 0

    @property
    def episode(self) -> Episode:
        """OpenEnv doesn't insist on a reset before a step, so free play is the default."""
        if self._episode is None:
            self._episode = Episode(self.environment, self.environment.free_play())
        return self._episode

    def reset(self, options: ResetOptions) -> StepResult:
        """A reset that is refused leaves the current episode as it was."""
        origin = self._origin(options)
        episode = self._episode = Episode(self.environment, origin, tools=options.tools, max_steps=options.max_steps)
        self._episode_id = options.episode_id
        self._resets += 1
        # No task id here: an observation may be shown to the agent, and an id tells of the twin's trap.
        return StepResult(Observation(prompt=episode.prompt, metadata={"user": episode.start.user}))

    def step(self, action: MCPAction) -> StepResult:
        """`metadata["user"]` acts as someone other than the episode's user."""
        episode = self.episode
        was_done = episode.done
        user = self.known_user(action.metadata.get("user"))
        if action.action_type == "ListToolsAction":
            return self._result(Observation(tools_list=episode.list_tools(user)), was_done)
        reply = episode.call(user, action.tool_name or "", action.arguments)
        error = reply.error
        return self._result(Observation(error is None, reply.result, None, error.message if error else None), was_done)

    def finish(self, finish: Finish) -> StepResult:
        was_done = self.episode.done
        if finish.outcome == "impossible" and finish.reason is None:
            raise InvalidRequest("The outcome 'impossible' needs a reason. Pass reason=.")
        self.episode.finish(finish)
        return self._result(Observation(), was_done)

    def fork(self) -> "Session":
        twin = Session(self.environment, local=self._local)
        twin._episode, twin._episode_id, twin._resets = self.episode.fork(), self._episode_id, self._resets
        return twin

    def state(self) -> State:
        episode = self.episode
        return State(
            episode_id=self._episode_id or f"episode-{self._resets}",
            step_count=episode.step_count,
            environment=self.environment.name,
            task=episode.task.id if episode.task else None,
            user=episode.start.user,
            now=datetime.fromtimestamp(episode.now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            done=episode.done,
            truncated=episode.truncated,
        )

    def export(self, name: str, user: str | None) -> str:
        return self.environment.export(self.episode.state, self.known_user(user), name)

    def known_user(self, user: object) -> str:
        return self.episode.start.user if user is None else self._check_user(self.episode.state, user)

    def _check_user(self, state: object, user: object) -> str:
        if not (isinstance(user, str) and self.environment.has_user(state, user)):
            raise ToolgymError(f"There is no user '{clip(str(user))}' in this world. Name one of its users.")
        return user

    def _origin(self, options: ResetOptions) -> Task | Start:
        environment, world = self.environment, options.world
        if options.task is not None or (options.seed is not None and world is None):
            if world is not None or options.user is not None:
                raise ToolgymError("A task brings its own world and user. Reset without `world` and `user`.")
            if options.task is not None:
                return environment.task(options.task)
            return environment.training_task(options.seed or 0)
        if world is None:
            start = environment.free_play()
        elif isinstance(world, str | Path | Mapping):
            start = environment.load_world(Document.of(world, "world", local=self._local))
        else:
            raise InvalidRequest("`world` must be a path or an object.")
        return start if options.user is None else replace(start, user=self._check_user(start.state, options.user))

    def _result(self, observation: Observation, was_done: bool) -> StepResult:
        episode = self.episode
        if not episode.done:
            return StepResult(observation)
        observation.metadata = {"truncated": episode.truncated, "grade": msgspec.to_builtins(episode.grade)}
        paid = not was_done and episode.grade is not None and episode.grade.passed
        return StepResult(observation, float(paid), done=True)
