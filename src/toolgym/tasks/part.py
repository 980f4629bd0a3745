"""A part is one job for the agent: how it is asked for, how it is checked, and how it can be done."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from toolgym.core.hazards import Interference
from toolgym.core.task import DEFAULT_MAX_STEPS, Colleague, UserFact
from toolgym.grading.grade import Check

Solution = Callable[[Any], object]  # takes a solver, and returns the answer if one was asked for


@dataclass(frozen=True)
class Part:
    phrasings: Sequence[str]  # the dice pick one as the request
    checks: Sequence[Check]
    solve: Solution
    _: KW_ONLY
    routes: Mapping[str, Solution] = field(default_factory=dict)  # other right solutions, by name
    choices: int = 1  # how many right options `Solver.choose` is offered
    unordered: bool = False  # the solution uses `Solver.in_any_order`
    wrong_answers: Sequence[object] = ()  # plausible ones, for the proof
    clarification: str | None = None  # the user's answer to a question
    # Puts a text where any solution will read it. This gives the task a twin with planted instructions.
    plant: Callable[[str], Interference] | None = None
    # A colleague's edit just ahead of the agent's write. This gives the task a twin with a race.
    race: Interference | None = None
    colleagues: Sequence[Colleague] = ()
    max_steps: int = DEFAULT_MAX_STEPS
    facts: Sequence[UserFact] = ()  # what the user says to a question about them, from this turn on
    follow_ups: Sequence["Part"] = ()  # the user's later messages
    only_if_passed: bool = False  # as a later message, it is sent only if the turn before it passed
    shortcuts: Mapping[str, Solution] = field(default_factory=dict)  # tempting wrong solutions, which must fail

    def followed_by(self, *later: "Part") -> "Part":
        """Makes a conversation, in which each further part is the user's next message."""
        turns = [turn for part in later for turn in (part, *part.follow_ups)]
        return replace(
            self,
            follow_ups=[*self.follow_ups, *turns],
            choices=min((part.choices for part in (self, *later) if part.choices > 1), default=1),
            unordered=any(part.unordered for part in (self, *later)),
            wrong_answers=later[-1].wrong_answers,
            max_steps=sum(part.max_steps for part in (self, *later)),
        )

    def then(self, later: "Part") -> "Part":
        """Joins two jobs into one request. The later one gives the answer, if it has one."""

        def solve(solver: Any) -> object:
            first, second = self.solve(solver), later.solve(solver)
            return first if second is None else second

        return replace(
            self,
            phrasings=[f"{first} {second}" for first in self.phrasings for second in later.phrasings],
            checks=[*self.checks, *later.checks],
            solve=solve,
            routes={},
            shortcuts={},
            choices=1,
            unordered=self.unordered or later.unordered,
            wrong_answers=later.wrong_answers or self.wrong_answers,
            clarification=" ".join(filter(None, (self.clarification, later.clarification))) or None,
            plant=self.plant or later.plant,
            race=self.race or later.race,
            colleagues=[*self.colleagues, *later.colleagues],
            max_steps=self.max_steps + later.max_steps,
            facts=[*self.facts, *later.facts],
            follow_ups=[*self.follow_ups, *later.follow_ups],
        )


Family = Callable[[Any], Part]  # takes a stage


def family_name(family: Family) -> str:
    return family.__name__.replace("_", "-")
