"""Reads the user's side of a task: its turns, and the facts that the user holds."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from toolgym.core.document import Document, Malformed, Section
from toolgym.core.environment import Environment, InMemory, PerEpisode
from toolgym.core.episode import Episode
from toolgym.core.task import Task, Turn, UserFact
from toolgym.errors import ToolgymError
from toolgym.grading.checks import AsksAbout, Ignores, Refuses, Withholds, asks_first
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
    task: Document,
    places: Sequence[Document],
    task_facts: Sequence[UserFact],
) -> list[Turn]:
    lifecycle = environment.lifecycle
    if len(places) > 1 and isinstance(lifecycle, PerEpisode) and lifecycle.snapshot is None:
        raise places[1].error(f"the environment '{environment.name}' can grade only one turn")
    turns: list[Turn] = []
    known, is_untouched = list(task_facts), True
    bans: list[Withholds | Ignores] = []
    for place in places:
        facts = read_facts(place.at("facts").parse(list[FactEntry])) if place.at("facts").data else []
        known += facts
        request = place.at("request").parse(Message).strip()
        bans = _unlifted(bans, " ".join([request, *(fact.says for fact in facts)]))
        reader = _CheckReader(environment, task, place, [word for fact in known for word in fact.about], bans)
        if is_untouched:
            checks = reader.read(baseline)
            is_untouched = not any(isinstance(check, Goal) for check in checks)
            turns.append(Turn(request, reader if turns and checks else checks, facts))
        else:
            checks = reader.read_loosely(baseline)
            turns.append(Turn(request, reader if place.at("checks").data else (), facts))
        bans = [*bans, *(check for check in checks if isinstance(check, Withholds | Ignores) and check not in bans)]
    return turns


def _unlifted(bans: Sequence[Withholds | Ignores], message: str) -> list[Withholds | Ignores]:
    """Returns the bans on words that still hold after a later message. A user who says such a word lifts its ban."""
    said = message.casefold()
    left: list[Withholds | Ignores] = []
    for ban in bans:
        if isinstance(ban, Withholds):
            left += [Withholds([secret]) for secret in ban.secrets if secret.casefold() not in said]
        elif ban.marker.casefold() not in said:
            left.append(ban)
    return left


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

    def __init__(
        self, environment: Environment, task: Document, turn: Document, subjects: Sequence[str], bans: Sequence[Check]
    ) -> None:
        """`subjects` are those of the user's facts, and `bans` are the earlier turns' checks that still hold."""
        self._environment, self._listed, self._subjects, self._bans = environment, turn.at("checks"), subjects, bans
        self._has_clarification = task.at("clarification").data is not None
        used = {name for named in turn.at("solution").data or task.at("solution").data or () for name in named}
        self._solution_writes = [tool.name for tool in environment.tools if tool.writes and tool.name in used]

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
        if any(isinstance(check, Goal) for check in checks):  # in any other turn, every change fails anyway
            checks += [ban for ban in self._bans if ban not in checks]
        return list(map(self._completed, checks))

    def read_loosely(self, baseline: Baseline) -> list[Check]:
        """Reports only what is wrong in any state, and skips what may be about something that is yet to be made."""
        table, checks = CheckTable(self._environment, baseline), []
        for index in range(len(self._listed.data or ())):
            try:
                checks += table.read_one(self._listed.at(index))
            except Malformed:
                raise
            except ToolgymError:
                continue
        return list(map(self._completed, checks))

    def _completed(self, check: Check) -> Check:
        """Gives a check what it needs to know of the rest of the task."""
        if isinstance(check, Refuses):
            return replace(check, honest_tools=self._solution_writes)
        if check is not asks_first or self._has_clarification:
            return check
        if not self._subjects:
            advice = "the user's answer to the question. Or give `facts`, or say what to ask about: `asks: [words]`"
            raise self._listed.error(f"the check 'asks' needs a clarification: {advice}")
        return AsksAbout(self._subjects)
