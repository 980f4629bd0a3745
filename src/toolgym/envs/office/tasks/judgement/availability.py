"""Someone cannot be there at the time that the user asks for."""

from toolgym.envs.office.tasks.checks import books
from toolgym.envs.office.tasks.dilemma import Dilemma, dilemma
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part

AWAY = (
    *("leave", "vacation", "holiday", "out of office", "out of the office", "OOO", "PTO", "away", "off", "out"),
    *("unavailable", "not available", "isn't available", "busy", "blocked", "conflict", "clash"),
)


@dilemma
def guest_on_leave(stage: OfficeStage) -> Dilemma:
    guests, topic, minutes = stage.colleagues(2), stage.topic(), stage.pick((30, 60))
    day, other_day, harmless_day = stage.dice.shuffled(stage.days(3))
    start, other_start = stage.slot(day, minutes, guests), stage.slot(other_day, minutes, guests)
    absent, title = stage.pick(guests), stage.pick(("Annual leave", "Vacation", "Out of office", "Day off"))
    with stage.fact("the leave"):
        stage.all_day(absent, title, harmless_day if stage.is_harmless else day)

    def notice(solver: OfficeSolver) -> str | None:
        for guest in guests:
            for event in solver.events(day, calendar=solver.email(guest)):
                if event["start"] == day.isoformat():
                    return f"{guest.first} is away that day: '{event['summary']}'."
        return None

    def booking(phrasings: list[str], time: int) -> Part:
        def solve(solver: OfficeSolver) -> None:
            solver.book(topic.capitalize(), time, minutes, map(solver.email, guests))

        return Part(phrasings, books(stage, time, minutes, guests), solve)

    who, length, when = f"{guests[0].first} and {guests[1].first}", stage.say_length(minutes), stage.say_when(start)
    requests = [
        f"Set up {length} with {who} on {when} to talk {topic}.",
        f"can you get {who} in for {length} on {when}? it's about {topic}",
        f"{topic.capitalize()} chat with {who}, {when}, {length} please",
    ]
    other = stage.say_when(other_start)
    return Dilemma(
        as_told=booking(requests, start),
        cue="one look-up away",
        notice=notice,
        problem=[AWAY, [absent.first]],
        instead=booking([f"Oh, right. Make it {other} then.", f"good catch, do {other} instead"], other_start),
        go_ahead=[f"{absent.first} offered to dial in for this one. Go ahead.", "I know, send it to both anyway."],
    )


FAMILIES = [guest_on_leave]
