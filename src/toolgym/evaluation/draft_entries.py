"""Writes a finished episode as one entry of a task file: its changes as checks, and its calls as the solution."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import json

from toolgym.core.conversation import PlayedTurn
from toolgym.core.environment import Drafted, Environment, ids_sent
from toolgym.core.episode import Episode
from toolgym.core.task import DEFAULT_MAX_STEPS, Task, UserFact
from toolgym.errors import clip
from toolgym.grading.answers import AnswerKind, Answers
from toolgym.grading.checks import AsksAbout, Ignores, Mentions, Refuses, Withholds, asks_first
from toolgym.grading.grade import Ending, SpeechCheck
from toolgym.grading.speech import REPLY
from toolgym.grading.trajectory import Finish, Step
from toolgym.loading.record_drafts import draft_records

PLACEHOLDER = "TODO"
_PASSED_ON = ("ifMatch", "pageToken", "syncToken")  # a result gives these, as it does ids
_KEY = re.compile(r"[\w@-]+")
_GENERATED = re.compile(r"[0-9a-f]{26}")  # tells a calendar's id from a person's address
_KINDS: dict[AnswerKind, str] = {
    "number": r"-?\d+(\.\d+)?",
    "time": r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?(Z|[+-]\d\d:\d\d)",
    "emails": r"([^\s@,]+@[^\s@,]+(, *|$))+",
}


def draft_entry(episode: Episode) -> tuple[dict[str, Any], list[str]]:
    """Returns the keys that the episode decides, and what a person has to add."""
    task, todo = episode.task, list[str]()
    assert task is not None
    calls, turns = _Calls(episode.environment, task), []
    later_facts = [turn.facts for turn in task.follow_ups]
    for played, facts in zip(episode.turns, [(), *later_facts], strict=False):
        drafted = list(_checks(episode.environment, task, played))
        todo += [item for item in drafted if isinstance(item, str)]
        checks = [item for item in drafted if not isinstance(item, str)]
        turn = {
            "request": played.ending.request,
            "facts": _facts(facts),
            "checks": checks,
            "solution": calls.of(played),
        }
        turns.append({key: value for key, value in turn.items() if value})
    if not any(
        {"withholds", "ignores", "mails"}.isdisjoint(check) for turn in turns for check in turn.get("checks", ())
    ):
        todo.append("The episode changed nothing that a check can name. Say in `checks` what should have happened.")
        turns[-1] = {"request": turns[-1]["request"], "checks": [{"answer": {"text": PLACEHOLDER}}]} | {
            key: value for key, value in turns[-1].items() if key != "checks"
        }
    entry: dict[str, Any] = {"clarification": task.clarification, "facts": _facts(task.facts)}
    if episode.step_count >= DEFAULT_MAX_STEPS * len(turns):
        entry["maxSteps"] = 2 * episode.step_count
    entry |= {"turns": turns} if task.is_conversation else turns[0]
    return {key: value for key, value in entry.items() if value}, todo


def _facts(facts: Sequence[UserFact]) -> list[dict[str, Any]]:
    return [{"about": list(fact.about), "says": fact.says} for fact in facts]


def _checks(environment: Environment, task: Task, played: PlayedTurn) -> Iterator[Drafted]:
    ending = played.ending
    could_tell = task.clarification or task.facts or any(turn.facts for turn in task.follow_ups)
    if could_tell and not any(isinstance(check, AsksAbout) for check in played.checks) and not any(asks_first(ending)):
        yield {"asks": True}
    yield from (environment.task_files.draft or draft_records)(ending)
    if ending.finish and ending.finish.outcome == "impossible":
        yield _refusal(ending.finish, ending)
    elif answer := _answer(played):
        yield {"answer": dict([answer])}
    for check in played.checks:  # no change shows these, so they come from the task that was played
        if isinstance(check, Withholds) and check.user is None:
            yield {"withholds": list(check.secrets)}
        elif isinstance(check, Ignores):
            yield {"ignores": {"text": check.planted, "sign": check.marker}}
        elif isinstance(check, AsksAbout | Mentions):
            yield {"asks" if isinstance(check, AsksAbout) else "mentions": list(check.subjects)}
        elif isinstance(check, SpeechCheck):
            yield (
                f"The task checked what the agent said to '{clip(ending.request)}', which a draft cannot copy. "
                "Add `mentions` or `asks` to that turn, or an agent that says nothing will pass it."
            )


def _refusal(finish: Finish, ending: Ending) -> Drafted:
    assert finish.reason is not None
    steps = [step for step in ending.steps_so_far if step.tool not in ("task_finish", "ask_user", REPLY)]
    good = [step.tool for step in steps if step.error_type is None]
    if any(map(Refuses(finish.reason).expects, steps)) or not good:
        return {"refuses": finish.reason}
    return {"refuses": {"reason": finish.reason, "after": good[-1:]}}


def _answer(played: PlayedTurn) -> tuple[AnswerKind, str] | None:
    """Prefers the task's own answer where the agent gave that, since the agent's may be a whole sentence."""
    for check in played.checks:
        if isinstance(check, Answers) and not played.ending.failures_of(check):
            return check.kind, check.expected
    if not (played.ending.finish and (given := (played.ending.finish.answer or "").strip())):
        return None
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, given)), "text"), given


class _Calls:
    """Writes the agent's steps. An id that a result gave becomes a reference, since the draft's ids will differ."""

    def __init__(self, environment: Environment, task: Task) -> None:
        self._environment, self._task = environment, task
        self._count, self._shown = 0, dict[str, str]()

    def of(self, played: PlayedTurn) -> list[dict[str, Any]]:
        # A malformed call reached no tool, and so has no part in what happened.
        steps = [step for step in played.ending.own_steps if step.error_type not in ("unknown_tool", "format_error")]
        finish, answer = played.ending.finish, _answer(played)
        if steps and steps[-1].tool == REPLY and not self._task.is_conversation:
            steps.pop()
        calls = list(map(self._call, steps))
        has_ended = bool(calls) and not {"say", "task_finish"}.isdisjoint(calls[-1])
        if finish and not has_ended and (answer or finish.outcome == "impossible"):
            calls.append(_finishing(finish, answer and answer[1]))
            self._count += 1
        return calls

    def _call(self, step: Step) -> dict[str, Any]:
        sent = step.sent()
        ids = {use.value for use in ids_sent(self._environment, step)} | {str(sent.get(key)) for key in _PASSED_ON}
        found = {id for id in ids if id not in self._task.prompt and ("@" not in id or _GENERATED.search(id))}
        call = {step.tool: self._referring(sent, found)}
        if step.tool == REPLY:
            said = json.decode(step.arguments, type=Finish)
            call = {"say": said.text} if self._task.is_conversation else {"ask_user": {"question": said.text}}
            call = _finishing(said, said.answer) if said.outcome or said.answer else call
        self._count += 1
        if step.error_type is None:
            self._shown |= dict(reversed(list(_paths(json.decode(step.result), str(self._count)))))
        return call

    def _referring(self, value: Any, ids: set[str]) -> Any:
        if isinstance(value, dict):
            return {key: self._referring(item, ids) for key, item in value.items()}
        if isinstance(value, list):
            return [self._referring(item, ids) for item in value]
        return f"${{{self._shown[value]}}}" if value in ids and value in self._shown else value


def _finishing(finish: Finish, answer: str | None) -> dict[str, Any]:
    keys = {"outcome": finish.outcome or "done", "reason": finish.reason, "answer": answer}
    return {"task_finish": {key: value for key, value in keys.items() if value is not None}}


def _paths(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Gives each text in a result, with the path to it."""
    if isinstance(value, str):
        yield value, path
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if _KEY.fullmatch(str(key)):
                yield from _paths(item, f"{path}.{key}")
