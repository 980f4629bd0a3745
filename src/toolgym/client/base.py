"""Defines the methods of every synchronous client. A subclass supplies only the way that a request travels."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Self

from toolgym.core.curriculum import Split
from toolgym.core.protocol import MCPAction, State, StepResult
from toolgym.grading.trajectory import Outcome, Reason

World = str | PathLike[str] | Mapping[str, Any]


class Client(ABC):
    def reset(
        self,
        *,
        task: str | None = None,
        seed: int | None = None,
        world: World | None = None,
        user: str | None = None,
        tools: Sequence[str] | None = None,
        max_steps: int | None = None,
        partial_reward: bool | None = None,
        episode_id: str | None = None,
        skill: str | None = None,
        level: int | None = None,
        family: str | None = None,
        split: Split | None = None,
        step_cost: float | None = None,
        question_cost: float | None = None,
    ) -> StepResult:
        """Starts a task, a seed's generated task, or free play in a world, which by default is the bundled one."""
        options = without_none(
            task=task,
            seed=seed,
            world=world,
            user=user,
            tools=tools,
            max_steps=max_steps,
            partial_reward=partial_reward,
            episode_id=episode_id,
            skill=skill,
            level=level,
            family=family,
            split=split,
            step_cost=step_cost,
            question_cost=question_cost,
        )
        return self._result("reset", options)

    def step(self, action: MCPAction | Mapping[str, Any]) -> StepResult:
        return self._result("step", action)

    def call(self, tool_name: str, arguments: Mapping[str, Any] | str | None = None) -> StepResult:
        """Calls a tool. A failed call doesn't raise: `success` is false, and `tool_result` holds the error."""
        return self._result("step", MCPAction("ToolCallAction", tool_name, arguments))

    def say(self, text: str) -> StepResult:
        """Replies to the user. The result is `done`, or its `observation.prompt` is the user's next message."""
        return self._result("say", {"text": text})

    def finish(
        self, text: str = "", *, outcome: Outcome | None = None, reason: Reason | None = None, answer: object = None
    ) -> StepResult:
        """Ends the episode and grades it, even if the user has more to say."""
        return self._result("finish", finish_request(text, outcome, reason, answer))

    def state(self) -> State:
        state: State = self._request("state", None)
        return state

    def actor(self, user: str) -> "Actor":
        """Returns an object that calls tools in the same episode as another user."""
        return Actor(self, self._request("user", {"user": user}))

    def export(self, name: str, *, user: str | None = None) -> str:
        """Returns a part of the state in its domain's file format, such as a calendar as .ics."""
        return str(self._request("export", {"name": name, "user": user}))

    @abstractmethod
    def fork(self) -> Self:
        """Returns an independent copy of the episode as it stands."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _request(self, kind: str, data: Any) -> Any: ...

    def _result(self, kind: str, data: Any) -> StepResult:
        result: StepResult = self._request(kind, data)
        return result


class Actor:
    def __init__(self, client: Client, user: str) -> None:
        self._client, self.user = client, user

    def call(self, tool_name: str, arguments: Mapping[str, Any] | str | None = None) -> StepResult:
        return self._client.step(MCPAction("ToolCallAction", tool_name, arguments, {"user": self.user}))


def without_none(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def finish_request(text: str, outcome: Outcome | None, reason: Reason | None, answer: object) -> dict[str, object]:
    """Builds the request that ends an episode. A reason implies a refusal, and an answer may be a number or a list."""
    listed = ", ".join(map(str, answer)) if isinstance(answer, list | tuple | set) else answer
    return without_none(
        text=text,
        outcome=outcome or (reason and "impossible"),
        reason=reason,
        answer=None if listed is None else str(listed),
    )
