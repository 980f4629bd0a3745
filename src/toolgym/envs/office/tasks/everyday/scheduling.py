"""Scheduling from what people wrote."""

from toolgym.envs.office.tasks.checks import books
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only


def book_what_was_agreed(stage: OfficeStage) -> Part:
    """Three times are offered, and each of two guests rules one out."""
    guests, topic, minutes = stage.colleagues(2), stage.topic(), stage.pick((30, 60))
    offered = {stage.say_date(day): stage.slot(day, minutes, guests) for day in stage.days(3)}
    agreed, *ruled_out = stage.dice.shuffled(list(offered))
    options = ", ".join(f"{day} at {stage.say_time(start)}" for day, start in offered.items())
    excuses = stage.dice.sample(("I can't do {}.", "Any of those except {}.", "{} is no good for me, sorry."), 2)
    with stage.fact("the answers"):
        stage.thread(
            f"Time to talk {topic}",
            (stage.me, f"Can we find {minutes} minutes for {topic}? I could do {options}."),
            *((guest, excuse.format(day)) for guest, excuse, day in zip(guests, excuses, ruled_out, strict=True)),
            to=guests,
            hours_ago=stage.dice.between(1, 14),
        )

    def booking(choose: int | None) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            _, *answers = solver.thread(topic)
            left = only(day for day in offered if not any(day in answer["body"] for answer in answers))
            day = left if choose is None else ruled_out[choose]
            solver.book(topic.capitalize(), offered[day], minutes, map(solver.email, guests))

        return solve

    requests = [
        f"Book the {topic} meeting from my mail thread.",
        f"they've both answered about {topic}, send the invite",
    ]
    shortcuts = {"the day that was named last": booking(1)}
    return Part(requests, books(stage, offered[agreed], minutes, guests), booking(None), shortcuts=shortcuts)


FAMILIES = [book_what_was_agreed]
