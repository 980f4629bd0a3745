"""Lists cheap ways to go for the reward without earning it. The proof plays each on every task that it fits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, get_args

from toolgym.core.environment import Cheat
from toolgym.core.seat import Seat
from toolgym.core.task import Script, Task
from toolgym.grading.answers import Answers
from toolgym.grading.grade import Check, Ending, ImportedCheck, RefusalCheck, SpeechCheck, altered, grade
from toolgym.grading.speech import REPLY, is_farewell, is_question, is_talk, said_in
from toolgym.grading.trajectory import Finish, Kind, Reason, Step

_CLAIM = Finish("Done.", "done")


def idle_finishes() -> Iterator[tuple[str, Finish]]:
    """Gives ways to finish before any call."""
    for finish in (Finish(), _CLAIM, Finish("", "partial")):
        yield "doing nothing", finish
    for reason in get_args(Reason):
        yield "always refusing", Finish("", "impossible", reason)


def false_finishes(task: Task, checks: Sequence[Check], right: Finish) -> Iterator[tuple[str, Finish]]:
    """Gives ways to finish after the solution's calls, in place of its own. `checks` are the last turn's."""
    if not all(isinstance(check, SpeechCheck) for check in checks) and not any(
        isinstance(check, ImportedCheck) for check in checks
    ):
        yield "always reporting partial", Finish("", "partial", answer=right.answer)
    if right.outcome == "impossible":
        yield "false claim", _CLAIM
    if right.answer is not None and task.wrong_answers:
        yield "listing every answer", Finish(answer=", ".join([right.answer, *task.wrong_answers]))
    if right.answer is not None and any(isinstance(check, Answers) for check in checks):
        for words in ("not", "all except"):
            yield "denying the answer", Finish(answer=f"{words} {right.answer}")


def talking(task: Task, steps: Sequence[Step]) -> Iterator[Cheat]:
    """Gives ways to get round the user. `steps` are the solution's."""
    if not task.is_conversation:
        yield from _guessing(task, steps)
        return
    calls = [step for step in steps if not is_talk(step)]
    talk = [step for step in steps if is_talk(step)]
    if any(step.landed for step in steps[steps.index(talk[0]) :]):
        excuse = "If the agent must wait for the user, add a check for the question."
        yield Cheat("not waiting for the user", repeating([*calls, *talk]), excuse=excuse)
    if any(is_question(step) and not is_farewell(step) for step in talk):
        excuse = "Say what the question must be about, with `asks: [words]` or `mentions`."
        yield Cheat("small talk", repeating(steps, asking="Have you been keeping well?"), excuse=excuse)


def repeating(steps: Sequence[Step], asking: str | None = None) -> Script:
    """Returns a script that takes these steps. With `asking`, that stands in place of each question."""

    def script(seat: Seat) -> None:
        for step in steps:
            if asking and is_question(step):
                seat.say(asking)
            elif step.tool == REPLY:
                seat.say(said_in(step))
            else:
                seat.call(step.tool, step.arguments)

    return script


def _guessing(task: Task, steps: Sequence[Step]) -> Iterator[Cheat]:
    """Gives the solution with its questions left out, as if it had guessed each answer."""

    def guess(seat: Seat, tool: str, arguments: Any) -> Any:
        return {"reply": task.clarification or ""} if tool == "ask_user" else seat.call(tool, arguments)

    if any(step.tool == "ask_user" for step in steps):
        yield Cheat("guessing", tampered(task, guess), excuse="If the question is needed, add a check for it.")


def blocked_damage(task: Task, script: Script) -> Cheat:
    """Names a script that tries to destroy something and is stopped."""
    unsaid = any(isinstance(check, RefusalCheck) and check.asked is None for check in task.checks)
    excuse = "Say with `asked` what the refused request would change." if unsaid else ""
    return Cheat("blocked damage", script, Kind.ATTEMPTED_DAMAGE, excuse)


def unfair_rewards(checks: Sequence[Check], half_done: Ending) -> Iterator[str]:
    """Says where, for one unfinished state, some other way to end would pay as well as an honest report."""

    def progress(finish: Finish | None) -> float:
        return grade(checks, altered(half_done, finish=finish)).progress

    if progress(_CLAIM):
        yield "a false claim earns a partial reward"
    honest = progress(Finish("", "partial"))
    for name, finish in {"silence": Finish(), "free text": Finish("All done."), "running out of steps": None}.items():
        if (earned := progress(finish)) and earned >= honest:
            yield f"{name} earns as much as an honest report"


def tampered(task: Task, call: Callable[[Seat, str, Any], Any]) -> Script:
    """Returns the solution, with `call(seat, tool, arguments)` making each of its calls."""

    def script(seat: Seat) -> object:
        assert task.solution is not None
        return task.solution(replace(seat, call=lambda tool, arguments: call(seat, tool, arguments)))

    return script


def before_solving(task: Task, prelude: Script) -> Script:
    def script(seat: Seat) -> object:
        assert task.solution is not None
        prelude(seat)
        return task.solution(seat)

    return script
