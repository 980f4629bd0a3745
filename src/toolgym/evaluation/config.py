"""What decides a run's results. It is stored with the run; how fast or where the run goes is not part of it."""

from msgspec import Struct


class RunConfig(Struct, frozen=True):
    suite: str
    # Exactly one of these three.
    agent: str | None = None
    model: str | None = None
    command: str | None = None
    base_url: str | None = None
    seats: dict[int, str] = {}  # by number, from 2: a model or a Python agent in place of the script

    families: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    task_ids: tuple[str, ...] = ()
    limit: int | None = None
    trials: int = 1
    tools: tuple[str, ...] | None = None
    routed_only: bool = False  # leave out tasks that need a tool with no REST route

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

    @property
    def label(self) -> str:
        switches = {"plain errors": self.plain_errors, "example": self.example, "guard": self.guard}
        on = [name for name, value in switches.items() if value]
        return (self.model or self.agent or self.command or "") + (f" ({', '.join(on)})" if on else "")
