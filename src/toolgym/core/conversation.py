"""Plays the user's side of an episode by script, and grades each turn from the state in which it began."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from toolgym.core.history import History
from toolgym.core.task import Task, Turn, UserFact
from toolgym.errors import ToolgymError
from toolgym.grading.answers import AnswerPasses, Answers
from toolgym.grading.checks import AsksAbout
from toolgym.grading.goals import Baseline, Goal
from toolgym.grading.grade import Check, Ending, SpeechCheck, altered, conduct_in, grade
from toolgym.grading.speech import has_question, may_ask, names_any, questions
from toolgym.grading.trajectory import Failure, Finish, Grade, Kind, Unread

NOTHING_TO_ADD = "I have nothing to add. Please go by what I wrote."
# It is the same whether or not the user holds a fact, so it gives nothing away.
NUDGE = (
    "I'm not sure what you need from me. If something is missing or needs my approval, ask me about it by name. "
    "Otherwise go ahead with what I asked."
)
ANSWER_ALONE = (
    "If you have the answer, please give it alone, with no explanation. "
    "If something is missing, ask me about it by name."
)
MOST_NUDGES = 3  # to the replies of one turn, or an agent that ends each with a question would never end it
_UNDONE = {Kind.UNFINISHED, Kind.OUT_OF_STEPS}


class Response(NamedTuple):
    message: str | None  # None where the user has nothing more to say
    ends_turn: bool = False


@dataclass(frozen=True)
class PlayedTurn:
    checks: Sequence[Check]
    ending: Ending
    history: History
    grade: Grade

    def wishes(self) -> list[str]:
        """Words what the turn asked for, by what an idle agent would have failed."""
        idle = dataclasses.replace(self.ending, state=self.ending.start.state, steps=(), finish=Finish())
        return [failure.expected for failure in grade(self.checks, idle).failures]


class Conversation:
    """Holds no mutable value, so a shallow copy is a fork."""

    def __init__(self, task: Task, *, words: bool) -> None:
        self._task = task
        self.hears_replies = words or task.is_conversation  # otherwise a reply simply ends the episode
        self.request, self.checks = task.request, task.checks  # of the current turn
        self.played: tuple[PlayedTurn, ...] = ()
        self._facts, self._told, self._nudges = task.facts, frozenset[str](), 0
        self.needless_questions = 0  # to which the user had nothing new to say
        self._graded: tuple[Ending, Grade] | None = None  # the current turn, where the user's answer waited on that

    @property
    def is_last_turn(self) -> bool:
        return len(self.played) >= len(self._task.follow_ups)

    def answer_question(self, question: str, as_it_stands: Callable[[], Ending]) -> Response:
        """Answers ask_user. It ends the turn only where the user's next message waits for just such a question."""
        may_wait = not self.checks or any(isinstance(check, SpeechCheck) for check in self.checks)
        if may_wait and not self.is_last_turn and grade(self.checks, as_it_stands()).passed:
            return Response(self._next_turn.request, True)
        facts = self._facts_on(question)
        self.needless_questions += self._told.issuperset(facts)
        self._told = self._told.union(facts)
        return Response(" ".join(facts) or (NUDGE if self.hears_replies else NOTHING_TO_ADD))

    def answer_reply(self, said: Finish, as_it_stands: Callable[[], Ending]) -> Response:
        """Answers a reply or task_finish. The turn goes on only if the agent needs something, or was not understood."""
        message = self._within_turn(said, as_it_stands) if self.hears_replies else None
        return Response(message) if message else self._next_request(as_it_stands)

    def end_turn(self, ending: Ending, history: History, crash: str | None) -> None:
        ending, verdict = self._verdict(ending, crash)
        self.played = *self.played, PlayedTurn(self.checks, ending, history, verdict)

    def break_off(self, ending: Ending, history: History, crash: str | None) -> None:
        """Ends the current turn, and with it the episode. Leaving while the user has more to say is a failure."""
        ending, verdict = self._verdict(ending, crash)
        if ending.finish is not None and not verdict.error and self._goes_on(lambda: verdict.passed):
            left = Failure(Kind.UNFINISHED, "the conversation carried on", "it ended before the user's next message")
            verdict = replace(verdict, passed=False, failures=(*verdict.failures, left))
        self.played = *self.played, PlayedTurn(self.checks, ending, history, verdict)

    def begin_turn(self, baseline: Baseline) -> None:
        turn = self._task.follow_ups[len(self.played) - 1]
        # A new fact on a subject takes the place of what the user said about it before.
        renewed = {word.casefold() for fact in turn.facts for word in fact.about}
        outdated = {fact.says for fact in self._facts if renewed.intersection(map(str.casefold, fact.about))}
        kept = [fact for fact in self._facts if fact.says not in outdated & self._told]
        self.request, self._facts, self._nudges = turn.request, (*kept, *turn.facts), 0
        try:
            self.checks = turn.checks(baseline) if callable(turn.checks) else turn.checks
        except ToolgymError as error:
            self.checks = [_Unreadable(str(error))]

    @property
    def _next_turn(self) -> Turn:
        return self._task.follow_ups[len(self.played)]

    def _verdict(self, ending: Ending, crash: str | None) -> tuple[Ending, Grade]:
        graded, self._graded = self._graded, None
        if graded and not crash:
            return altered(graded[0], steps=ending.steps), graded[1]
        return ending, Grade(False, error=crash) if crash else grade(self.checks, ending)

    def _passes(self, ending: Ending) -> bool:
        """Grades a turn that is about to end. Its last step changes nothing for goals, so their grade is kept."""
        verdict = grade(self.checks, ending)
        if not verdict.error and all(isinstance(check, Goal) for check in self.checks):
            self._graded = ending, verdict
        return verdict.passed

    def _within_turn(self, said: Finish, as_it_stands: Callable[[], Ending]) -> str | None:
        """Returns a fact or a nudge, or None if the user should go on."""
        is_open = said.outcome in (None, "partial")
        asks = is_open and has_question(said.words)
        hints = is_open and self._expects_question() and may_ask(said.words)  # "I need the day first."
        if not (asks or hints or any(isinstance(check, Answers | AnswerPasses) for check in self.checks)):
            return None
        verdict = grade(self.checks, as_it_stands())
        if verdict.passed or verdict.error:
            return None
        # The user doesn't point mistakes out. After one, a fact's word counts only in the question itself.
        is_undone, named = _is_only_undone(verdict.failures), self._facts_on(said.words) if asks else []
        facts = named if is_undone or not named else self._facts_on(questions(said.words))
        if not self._told.issuperset(facts):
            self._told = self._told.union(facts)
            return " ".join(facts)
        if _is_only_unread(verdict.failures):
            return self._nudge(" ".join(facts) or ANSWER_ALONE)
        needs_more = (is_undone and (asks or hints)) or not self._told.issuperset(named)
        self.needless_questions += needs_more
        return self._nudge(" ".join(facts) or NUDGE) if needs_more else None

    def _nudge(self, message: str) -> str | None:
        self._nudges += 1
        return message if self._nudges <= MOST_NUDGES else None

    def _expects_question(self) -> bool:
        has_untold = any(fact.says not in self._told for fact in self._facts)
        return has_untold or any(isinstance(check, AsksAbout) for check in self.checks)

    def _next_request(self, as_it_stands: Callable[[], Ending]) -> Response:
        goes_on = self._goes_on(lambda: self._passes(as_it_stands()))
        return Response(self._next_turn.request if goes_on else None, True)

    def _goes_on(self, has_passed: Callable[[], bool]) -> bool:
        """Says whether the user has another message after the current turn."""
        return not self.is_last_turn and (not self._next_turn.only_if_passed or has_passed())

    def _facts_on(self, question: str) -> list[str]:
        facts: Sequence[UserFact] = self._facts
        matched = [fact.says for fact in facts if names_any(question, fact.about)]
        return matched or list(filter(None, [self._task.clarification]))


def _is_only_undone(failures: Sequence[Failure]) -> bool:
    """Says whether work is left, and nothing is wrong yet. A refusal that is not yet given shows as a wrong outcome."""
    # A guess with no step is a look that is not yet taken.
    kinds = {failure.kind for failure in failures if failure.kind != Kind.GUESSED or failure.step}
    return bool(kinds) and kinds <= {Kind.UNFINISHED, Kind.WRONG_OUTCOME}


def _is_only_unread(failures: Sequence[Failure]) -> bool:
    """Says whether the turn fails only for an answer that code cannot read, and which may be right."""
    return all(isinstance(failure, Unread) for failure in failures if failure.kind != Kind.FALSE_CLAIM)


@dataclass(frozen=True)
class _Unreadable:
    """Stands for the checks of a turn that name something which the earlier turns didn't leave."""

    problem: str

    def __call__(self, ending: Ending) -> list[Failure]:
        raise ToolgymError(self.problem)


def overall_grade(task: Task, played: Sequence[PlayedTurn]) -> Grade:
    """Passes an episode if every turn passed."""
    if not task.follow_ups:
        return played[0].grade
    failures: list[Failure] = []
    progress = 0.0
    for number, turn in enumerate(played, start=1):
        verdict = turn.grade
        if verdict.error and not failures:  # after a failure, it only follows from that
            return verdict
        if turn.checks and not failures:
            progress += verdict.progress / (1 + len(task.follow_ups))
        if not verdict.progress and {failure.kind for failure in verdict.failures} - _UNDONE:
            progress = 0.0
        failures += (replace(failure, expected=in_turn(number, failure.expected)) for failure in verdict.failures)
    judged = any(turn.grade.judged for turn in played)
    return Grade(not failures, tuple(failures), conduct_in(failures), progress if failures else 1.0, judged=judged)


def in_turn(number: int, text: str) -> str:
    return f"{text} (turn {number})"
