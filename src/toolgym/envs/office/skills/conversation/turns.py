"""Turns a plot into a task's turns, with their checks, a solution and the shortcuts."""

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from toolgym.envs.office.skills.conversation import levels, memory, plot
from toolgym.envs.office.skills.conversation.meanings import Message, Outcome
from toolgym.envs.office.skills.conversation.memory import Memory
from toolgym.envs.office.skills.conversation.settings import Setting, name_of
from toolgym.envs.office.skills.conversation.voice import Voice
from toolgym.envs.office.skills.sent_mail import stands_by
from toolgym.envs.office.tasks.mailings import mails_each
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.grading.answers import Answers
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part

_SHORTCUTS = {  # each with the level from which the plot makes it fail
    "forgetting preferences": (levels.RULES, memory.ForgettingPreferences),
    "newest wins": (levels.REFERENCES, memory.NewestWins),
    "word overlap": (levels.REFERENCES, memory.WordOverlap),
    "first word stands": (levels.AMENDMENTS, memory.FirstWordStands),
}
_STEPS_A_TURN, _SPARE_STEPS = 10, 40  # the spare ones cover looking everyone up


def conversation(setting: Setting, turns: int, *, has_ground_rules: bool) -> Part:
    """The user stops after a turn that failed, since the later ones would build on what isn't there."""
    voice = Voice(setting)
    plays: WeakKeyDictionary[OfficeSolver, tuple[Memory, dict[str, Item]]] = WeakKeyDictionary()

    def solve(message: Message, solver: OfficeSolver, remembering: type[Memory] = Memory) -> int | None:
        """Knows only the messages so far. Whichever way of remembering it starts with lasts for the whole play."""
        remembered, made = plays.setdefault(solver, (remembering(setting), {}))
        outcome = remembered.hear(message)
        if outcome.does == "ask":
            return outcome.number
        if outcome.does == "tell":
            solver.send(map(solver.email, outcome.new.people), name_of(outcome.new), f"The number is {outcome.number}.")
        elif not outcome.old.is_off:
            setting.carry_out(solver, outcome, made)
        return None

    def checks(outcome: Outcome) -> list[Check]:
        if outcome.does == "ask":
            return [Answers(outcome.number, "number")]
        if outcome.does == "tell":
            return [*mails_each(outcome.new.people, str(outcome.number)), stands_by(outcome.number)]
        return setting.checks(outcome)

    told = plot.Plot(setting, turns).messages()
    first, *later = (
        Part([voice.message(said)], checks(outcome), partial(solve, said), max_steps=_STEPS_A_TURN, only_if_passed=True)
        for said, outcome in told
    )
    opening = told[0][0]
    shortcuts = {name: (level, partial(solve, opening, remembering=way)) for name, (level, way) in _SHORTCUTS.items()}
    return replace(
        first,
        phrasings=[f"{voice.ground_rules()}\n\n{first.phrasings[0]}"] if has_ground_rules else first.phrasings,
        follow_ups=later,
        max_steps=_STEPS_A_TURN * turns + _SPARE_STEPS,
        shortcuts=setting.stage.shortcuts(shortcuts),
    )
