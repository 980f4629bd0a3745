"""A task keeps a starting state, a request, its checks and its solution together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from msgspec import json

from toolgym.core.curriculum import Curriculum, Draw
from toolgym.core.hazards import Hazard
from toolgym.core.seat import Seat
from toolgym.errors import ToolgymError, unknown
from toolgym.grading.goals import Baseline, Goal
from toolgym.grading.grade import Check
from toolgym.grading.trajectory import Start

Script = Callable[[Seat], object]

DEFAULT_MAX_STEPS = 50
HOW_TO_FINISH = (
    "When you are finished, call task_finish. Use it too to give an answer, or to say why the request cannot be done."
)
_HOW_TO_GO_ON = "If the user writes again, the result holds their message. Deal with that in the same way."


@dataclass(frozen=True)
class Colleague:
    """Holds a further seat, which takes a turn after each write by the first seat."""

    user: str
    prompt: str
    script: Script


@dataclass(frozen=True)
class UserFact:
    """Holds something that the user knows, and says only to a question that has one of these words in it."""

    about: Sequence[str]
    says: str


@dataclass(frozen=True)
class Turn:
    """Holds a later message of the user's. It is graded from the state in which it begins."""

    request: str
    # A function can name what an earlier turn made, since it is called only when this turn begins.
    checks: Sequence[Check] | Callable[[Baseline], Sequence[Check]] = ()
    facts: Sequence[UserFact] = ()  # known from this turn on
    only_if_passed: bool = False  # it answers what the turn before should have said, and makes no sense without that


@dataclass(frozen=True)
class Task:
    id: str
    family: str
    start: Start
    request: str
    checks: Sequence[Check]
    solution: Script | None = None  # one way to pass, never a requirement
    briefing: str = ""  # what any assistant would be told, such as who the user is and the date
    clarification: str | None = None  # the user's answer to ask_user
    hazards: Sequence[Hazard] = ()
    colleagues: Sequence[Colleague] = ()
    max_steps: int = DEFAULT_MAX_STEPS
    tools: Sequence[str] | None = None  # the only ones that it allows; None is all
    variant: str = ""  # what sets this twin apart, such as "id" or "description"
    twin_of: str | None = None  # the task that this one differs from in that one factor
    # Other right solutions, by name. Their end states are the only ones besides the solution's that may pass.
    alternatives: Mapping[str, Script] = field(default_factory=dict)
    wrong_answers: Sequence[str] = ()  # plausible ones, for proving the grader
    digest: str = ""  # of all that defines it, and of no other task. Without one, its suite's version vouches for it
    follow_ups: Sequence[Turn] = ()  # `request` and `checks` are the first turn's
    facts: Sequence[UserFact] = ()
    converses: bool = False  # the user answers replies even with no facts and no further turns
    shortcuts: Mapping[str, Script] = field(default_factory=dict)  # tempting ways to go wrong, which must fail
    # For each fact that was planted to matter, by name: the start without it. There the solution must act otherwise.
    ablations: Mapping[str, Callable[[], Start]] = field(default_factory=dict)
    skill: str | None = None
    level: int | None = None  # of that skill

    def __post_init__(self) -> None:
        if not (self.checks or any(turn.checks for turn in self.follow_ups)):
            raise ToolgymError(f"Task '{self.id}' has no checks, so anything would pass. Add at least one.")
        for check in self.checks:
            if not (isinstance(check, Goal) or callable(check)):
                raise ToolgymError(f"In the task '{self.id}', {check!r} is not a check. Use one such as changes(...).")

    @property
    def is_conversation(self) -> bool:
        return bool(self.converses or self.follow_ups or self.facts)

    def all_facts(self) -> list[UserFact]:
        return [*self.facts, *(fact for turn in self.follow_ups for fact in turn.facts)]

    def user_words(self) -> list[str]:
        """Returns all that the user may say."""
        requests = [self.request, *(turn.request for turn in self.follow_ups)]
        return [*requests, *(fact.says for fact in self.all_facts()), *filter(None, [self.clarification])]

    @property
    def prompt(self) -> str:
        closing = f"{HOW_TO_FINISH} {_HOW_TO_GO_ON}" if self.is_conversation else HOW_TO_FINISH
        return "\n\n".join(part for part in (self.briefing, self.request, closing) if part)

    @property
    def prompt_for_words(self) -> str:
        """Is the prompt of an agent that has no task_finish, and simply replies."""
        return "\n\n".join(part for part in (self.briefing, self.request) if part)


def content_digest(*content: object) -> str:
    """Hashes plain data, whatever the order of its keys."""
    return blake2b(json.encode(content, order="sorted"), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Suite:
    name: str
    version: str
    tasks: Sequence[Task]
    unplayable: Sequence[str] = ()  # why each further task of its files is not among them


@dataclass(eq=False)
class Suites:
    """Offers an environment's tasks, by suite, by id and by seed. Nothing is built until it is asked for."""

    # A built-in suite's name is the environment's, or that name, a hyphen and a suffix.
    builders: Mapping[str, Callable[[], Suite]] = field(default_factory=dict)
    by_seed: Callable[[int], Task] | None = None
    by_id: Callable[[str], Task] | None = None  # builds one task, where building the suites would be slow
    # These two go together, in place of `by_seed`. `by_draw` is given a draw that the curriculum has settled.
    curriculum: Curriculum | None = None
    by_draw: Callable[[Draw], Task] | None = None
    _suites: dict[str, Suite] = field(default_factory=dict, init=False)
    _tasks: dict[str, Task] = field(default_factory=dict, init=False)  # those built so far

    @property
    def names(self) -> list[str]:
        return list(self.builders)

    def suite(self, name: str) -> Suite:
        if name not in self.builders:
            raise unknown("suite", name, self.names)
        if name not in self._suites:
            self._suites[name] = self.builders[name]()
        return self._suites[name]

    def task(self, task_id: str) -> Task:
        if not (self.by_id or self._tasks):
            self._tasks = {task.id: task for name in self.builders for task in self.suite(name).tasks}
        if task_id in self._tasks:
            return self._tasks[task_id]
        if (draw := Draw.named_by(task_id)) and (self.curriculum or (self.by_seed and draw == Draw(draw.seed))):
            return self.drawn_task(draw)
        if self.by_id:
            return self._tasks.setdefault(task_id, self.by_id(task_id))
        if not self.builders:
            raise ToolgymError("This environment has no tasks.")
        hint = f"`toolgym tasks list {self.suite(self.names[0]).name}` shows them all."
        raise unknown("task", task_id, list(self._tasks), hint)

    def drawn_task(self, draw: Draw) -> Task:
        if self.curriculum and self.by_draw:
            return self.by_draw(self.curriculum.settled(draw))
        if self.by_seed is None:
            raise ToolgymError("This environment has no generated tasks, so it takes no seed.")
        if draw != Draw(draw.seed):
            advice = "Give only a seed. Only the environment 'office' has those."
            raise ToolgymError(f"This environment's seeds have no skill, level, family or test split. {advice}")
        return self.by_seed(draw.seed)

    def is_built(self, task_id: str) -> bool:
        return task_id in self._tasks
