"""Holds what the families about booking or moving a meeting have in common."""

from collections.abc import Sequence

from toolgym.envs.office.company.model import Person
from toolgym.envs.office.tasks.checks import books
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part


def booking(
    stage: OfficeStage, phrasings: Sequence[str], topic: str, start: int, minutes: int, guests: Sequence[Person]
) -> Part:
    def solve(solver: OfficeSolver) -> None:
        solver.book(topic.capitalize(), start, minutes, map(solver.email, guests))

    return Part(phrasings, books(stage, start, minutes, guests), solve)


def at_another_time(stage: OfficeStage, start: int) -> list[str]:
    when = stage.say_dated(start)
    return [f"Oh, right. Make it {when} then.", f"good catch, do {when} instead", f"Forgot about that. {when}, please."]
