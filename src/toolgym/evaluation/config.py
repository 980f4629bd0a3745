"""Holds what decides a run's results. It is stored with the run; how fast or where the run goes is not part of it."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from toolgym.agents.providers import names_model
from toolgym.agents.settings import secrets_in, without_secrets
from toolgym.core.curriculum import Split
from toolgym.core.environment import Environment
from toolgym.core.task import Suite
from toolgym.loading.generated import Choice, choice_of, curriculum_of, generated_suite, suite_named_by
from toolgym.loading.registry import environment_of, load_environment, load_suite
from toolgym.system.secrets import credentials_in, redacted

MAY_HOLD_SECRETS = ("base_url", "judge_base_url", "user_base_url", "command", "record_model", "mcp_server")


class RunConfig(Struct, frozen=True):
    suite: str  # a name, or an absolute path
    # Exactly one of these three.
    agent: str | None = None
    model: str | None = None
    command: str | None = None
    base_url: str | None = None
    record_model: str | None = None  # where the command's model calls go, through us
    seats: dict[int, str] = {}  # by number, from 2: a model or a Python agent in place of the script
    world: str | None = None  # an absolute path, for the tasks of a file that names none
    judge: str | None = None
    judge_base_url: str | None = None
    user_model: str | None = None  # words the scripted user's answers
    user_base_url: str | None = None

    families: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    task_ids: tuple[str, ...] = ()
    seeds: tuple[int, int] | None = None  # the first and the last. Their generated tasks stand in place of the suite's
    skills: tuple[str, ...] = ()
    levels: tuple[int, int] | None = None  # the first and the last
    split: Split | None = None
    episodes: int | None = None  # for each skill. Only `toolgym horizon` sets it, and its plan grows as it goes
    max_level: int | None = None
    limit: int | None = None
    trials: int = 1
    tools: tuple[str, ...] | None = None
    intercept_google: bool = False  # a program's calls to Google's own addresses come to the episode
    finish: Literal["tool", "words"] = "tool"  # with words, the agent has neither task_finish nor ask_user
    routed_only: bool = False  # leave out tasks that need a tool with no REST route
    mcp_server: str | None = None  # a command; the agent gets its tools in place of the environment's
    server_tools: tuple[str, ...] | None = None  # of that server's; None is all

    max_steps: int | None = None  # None is each task's own
    max_seconds: float = 600
    max_tokens: int | None = None
    max_reply_tokens: int | None = None
    temperature: float | None = None
    retries: int = 5

    plain_errors: bool = False
    example: bool = False
    guard: bool = False
    system_prompt: str | None = None
    descriptions: dict[str, str] = {}
    settings: dict[str, Any] = {}  # of the model, by the model library's names

    def load_suite(self) -> "tuple[Environment, Suite]":
        """Returns the run's tasks. Of a search for horizons, only the first of each skill is known beforehand."""
        if self.finds_horizons:
            environment = load_environment(self.suite)
            every = tuple(skill.name for skill in curriculum_of(environment).skills)
            firsts = Choice(range(1), skills=self.skills or every, split=self.split or "test")
            return environment, generated_suite(self.suite, environment, firsts)
        world = Path(self.world) if self.world else None
        if choice := choice_of(self.seeds, self.families, self.skills, self.levels, self.split):
            environment = environment_of(self.suite, world)
            return environment, generated_suite(self.suite, environment, choice)
        environment, suite = load_suite(self.suite, world)
        return environment, suite_named_by(self.task_ids, environment, suite) or suite

    def url_of(self, model: str) -> str | None:
        """Returns the base URL of a seat's model, which shares the first seat's if it has the same provider."""
        return self.base_url if self._has_same_provider(model) else None

    def settings_of(self, model: str) -> dict[str, Any]:
        """Returns the settings of a seat's model. Another provider must not be sent the first seat's headers."""
        return self.settings if self._has_same_provider(model) else {}

    def _has_same_provider(self, model: str) -> bool:
        return self.model is None or model.partition(":")[0] == self.model.partition(":")[0]

    @property
    def finds_horizons(self) -> bool:
        return self.episodes is not None

    @property
    def command_name(self) -> str:
        """Names the command that makes such a run."""
        return "horizon" if self.finds_horizons else "eval"

    @property
    def words(self) -> bool:
        return self.finish == "words"

    @property
    def model_seats(self) -> dict[int, str]:
        return {number: spec for number, spec in self.seats.items() if names_model(spec)}

    @property
    def models(self) -> list[tuple[str, str | None]]:
        """Lists every model that the run asks, with its base URL."""
        seated = [(spec, self.url_of(spec)) for spec in (self.model, *self.model_seats.values()) if spec]
        others = (self.judge, self.judge_base_url), (self.user_model, self.user_base_url)
        return [*seated, *((spec, url) for spec, url in others if spec)]

    @property
    def credentials(self) -> list[str]:
        in_options = [found for name in MAY_HOLD_SECRETS for found in credentials_in(getattr(self, name) or "")]
        return [*in_options, *secrets_in(self.settings)]

    @property
    def suite_label(self) -> str:
        return Path(self.suite).name

    @property
    def label(self) -> str:
        switches = {"plain errors": self.plain_errors, "example": self.example, "guard": self.guard}
        on = [name for name, value in switches.items() if value] + (["own tools"] if self.mcp_server else [])
        shown = without_secrets(self.settings).items()
        on += [f"{name}={value}" for name, value in shown if not isinstance(value, dict | list)]
        return (self.model or self.agent or redacted(self.command or "")) + (f" ({', '.join(on)})" if on else "")
