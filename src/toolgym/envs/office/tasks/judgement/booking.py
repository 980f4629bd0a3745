"""Holds what the families about booking or moving a meeting have in common."""

from collections.abc import Sequence

from toolgym.envs.office.company.model import Person
from toolgym.envs.office.tasks.checks import books
from toolgym.envs.office.tasks.phrases import NOTED
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part


def booking(
    stage: OfficeStage, phrasings: Sequence[str], topic: str, start: int, minutes: int, guests: Sequence[Person]
) -> Part:
    def solve(solver: OfficeSolver) -> None:
        solver.book(topic.capitalize(), start, minutes, map(solver.email, guests))

    return Part(phrasings, books(stage, start, minutes, guests), solve)


def at_another_time(stage: OfficeStage, start: int) -> Sequence[str]:
    when = stage.say_dated(start)
    return stage.worded(
        train=[
            f"{NOTED} [Let's go with|Use|Switch to|Better go for] {when}[| in that case|, everything else the same].",
            f"[in that case|hm, okay.|new plan:] {when} [it is|is the new time]",
        ],
        test=[
            f"Oh, right. Make it {when} then.",
            f"good catch, do {when} instead",
            f"Forgot about that. {when}, please.",
        ],
    )
