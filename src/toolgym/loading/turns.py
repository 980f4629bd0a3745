"""Reads the user's side of a task: its turns, and the facts that the user holds."""

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Annotated

from pydantic import Field

from toolgym.core.document import Document, Malformed, Section
from toolgym.core.environment import Environment, InMemory, PerEpisode
from toolgym.core.episode import Episode
from toolgym.core.task import Task, Turn, UserFact
from toolgym.errors import ToolgymError
from toolgym.grading.checks import AsksAbout, asks_first
from toolgym.grading.goals import Baseline, Goal
from toolgym.grading.grade import Check
from toolgym.grading.trajectory import Finish
from toolgym.loading.checks import CheckTable, Subjects
from toolgym.loading.declarations import CallEntry, CheckEntry

MOST_TURNS = 100

Message = Annotated[str, Field(pattern=r"\S")]


class FactEntry(Section):
    about: Subjects = Field(description="Words or phrases. The user gives the fact to a question that has one of them.")
    says: Message = Field(description="What the user then says.")


class TurnEntry(Section):
    request: Message = Field(description="The user's words.")
    checks: list[CheckEntry] | None = Field(
        default=None, description="What this turn must do. Nothing else may change."
    )
    facts: list[FactEntry] = Field(default=[], description="What the user knows from this turn on.")
    solution: list[CallEntry] | None = Field(default=None, description="Calls that pass this turn.")


def read_facts(entries: Sequence[FactEntry]) -> list[UserFact]:
    return [UserFact(entry.about, entry.says.strip()) for entry in entries]


def read_turns(
    environment: Environment,
    baseline: Baseline,
    places: Sequence[Document],
    task_facts: Sequence[UserFact],
    asked: bool,
) -> list[Turn]:
    """Reads each turn. `asked` says whether the task has a clarification, which answers any question."""
    lifecycle = environment.lifecycle
    if len(places) > 1 and isinstance(lifecycle, PerEpisode) and lifecycle.snapshot is None:
        raise places[1].error(f"the environment '{environment.name}' can grade only one turn")
    turns: list[Turn] = []
    known, is_untouched = list(task_facts), True
    for place in places:
        facts = read_facts(place.at("facts").parse(list[FactEntry])) if place.at("facts").data else []
        known += facts
        reader = _CheckReader(environment, place.at("checks"), [word for fact in known for word in fact.about], asked)
        request = place.at("request").parse(Message).strip()
        if is_untouched:
            checks = reader.read(baseline)
            is_untouched = not any(isinstance(check, Goal) for check in checks)
            turns.append(Turn(request, reader if turns and checks else checks, facts))
        else:
            reader.refuse_if_malformed(baseline)
            turns.append(Turn(request, reader if place.at("checks").data else (), facts))
    return turns


def rehearse(environment: Environment, task: Task) -> None:
    """Plays the solution, and reads each later turn's checks against what it left, so that a mistake shows at load.

    Only a state in memory is played so lightly. Elsewhere, and where the solution itself fails, the proof reports it.
    """
    is_lazy = any(callable(turn.checks) for turn in task.follow_ups)
    if not (is_lazy and task.solution and isinstance(environment.lifecycle, InMemory)):
        return
    with closing(Episode(environment, task)) as episode:
        with suppress(ToolgymError):
            task.solution(episode.seat())
        episode.finish(Finish())
    for before, played, turn in zip(episode.turns, episode.turns[1:], task.follow_ups, strict=False):
        if not before.grade.passed:
            return
        if isinstance(turn.checks, _CheckReader):
            turn.checks.read(played.ending.baseline)


class _CheckReader:
    """Reads one turn's checks against the state in which that turn begins."""

    def __init__(self, environment: Environment, listed: Document, subjects: Sequence[str], asked: bool) -> None:
        self._environment, self._listed, self._subjects, self._asked = environment, listed, subjects, asked

    def __call__(self, baseline: Baseline) -> list[Check]:
        """Reads them in mid-episode, where the agent's earlier choice may happen to be what this turn asks for."""
        try:
            return self.read(baseline, may_hold=True)
        except ToolgymError:
            raise
        except Exception as error:  # an app's own parser, in a state that its author never tried
            raise self._listed.error(f"reading these checks raised {error!r}") from error

    def read(self, baseline: Baseline, *, may_hold: bool = False) -> list[Check]:
        table = CheckTable(self._environment, baseline)
        checks = table.read(self._listed, may_hold=may_hold) if self._listed.data else []
        return [self._question() if check is asks_first else check for check in checks]

    def refuse_if_malformed(self, baseline: Baseline) -> None:
        """Reports what is wrong in any state. The rest may be about something that an earlier turn will make."""
        table = CheckTable(self._environment, baseline)
        for index in range(len(self._listed.data or ())):
            try:
                checks = table.read_one(self._listed.at(index))
            except Malformed:
                raise
            except ToolgymError:
                continue
            if asks_first in checks:
                self._question()

    def _question(self) -> Check:
        if self._asked:
            return asks_first
        if not self._subjects:
            advice = "the user's answer to the question. Or give `facts`, or say what to ask about: `asks: [words]`"
            raise self._listed.error(f"the check 'asks' needs a clarification: {advice}")
        return AsksAbout(self._subjects)
