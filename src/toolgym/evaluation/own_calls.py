"""Diagnoses an episode in the agent's own calls, where those went through a user's MCP server.

The episode saw only the server's requests, so grading and tracing name those. The agent saw none of them.
"""

import re
from collections.abc import Collection, Iterator, Set
from typing import TypeVar

from msgspec.structs import replace

from toolgym.agents.attempt import LostCall
from toolgym.agents.call_log import CallLog, last_failure
from toolgym.core.episode import Episode
from toolgym.evaluation.diagnosis import BY_ERROR, FAULT, HANDLED, OBSTACLE, REPEATED, SERVER, Diagnosis, earliest_first
from toolgym.evaluation.records import CallError, Cause, Change, PlannedTask, Record
from toolgym.evaluation.tracing import Trace
from toolgym.grading.speech import REPLY
from toolgym.grading.trajectory import Failure, Grade

Numbered = TypeVar("Numbered", Change, Failure)


class OwnCallDiagnosis(Diagnosis):
    def __init__(self, episode: Episode, turn: int, verdict: Grade, log: CallLog, tool_names: Collection[str]) -> None:
        """Diagnoses one turn, counting from 1."""
        assert episode.task is not None
        played = episode.turns[turn - 1]
        super().__init__(episode.environment, episode.task, played.checks, played.ending, verdict)
        self._log, self._tool_names = log, tool_names
        first = log.number_of(played.ending.first_step) or 0
        last = log.number_of(len(played.ending.steps)) if turn < len(episode.turns) else None
        numbered = list(enumerate(log.calls, start=1))[first:last]
        self._calls = {number: call for number, call in numbered if call.user == played.ending.start.user}
        failed_steps = [number for number, step in played.ending.numbered_steps.items() if step.error_type]
        self._step_errors = dict(zip(failed_steps, super().call_errors(), strict=True))
        self._errors = {number: self._error_of(number) for number, call in self._calls.items() if call.error_type}

    def call_errors(self) -> tuple[CallError, ...]:
        return tuple(self._errors.values())

    def causes(self, trace: Trace, planned: PlannedTask, lost_call: LostCall | None = None) -> tuple[Cause, ...]:
        traced = map(self._at_its_call, self._all_causes(trace, planned, lost_call))
        return earliest_first([*self._from_failed_calls(), *traced])

    def _from_errors(self, first_doubtful_write: int) -> Iterator[Cause]:
        return iter(())  # a request that failed matters only if its call did

    def _from_tools(self, suspects: Set[int], planned: PlannedTask) -> Iterator[Cause]:
        return iter(())  # the server chose them

    def _from_failed_calls(self) -> Iterator[Cause]:
        """Blames repeated failures, and errors that the agent never got past."""
        named_by_checks = {self._log.number_of(failure.step) for failure in self._verdict.failures}
        refused: dict[tuple[str, str], int] = {}
        for number, error in self._errors.items():
            call = self._calls[number]
            if call.landed or error.cause in (HANDLED, OBSTACLE):
                continue
            first = refused.setdefault((call.tool, call.arguments), number)
            if first != number and error.cause not in (FAULT, SERVER):
                yield Cause(REPEATED, number, f"{call.tool} was sent again just as it failed at step {first}")
            if error.recovered or number in named_by_checks:
                continue
            if error.cause == SERVER and (request := last_failure(self._log.requests_of(number))):
                what = f"{request.method} {request.path}, which reached no tool and got {request.status}"
                yield Cause(SERVER, number, f"for {call.tool}, the server sent {what}")
            else:
                detail = f"{call.tool} failed with {error.error_type}, and never succeeded afterwards"
                yield Cause(error.cause, number, detail)

    def _at_its_call(self, cause: Cause) -> Cause:
        """Moves a cause from a request to the call that made it."""
        if cause.step is None:
            return cause
        if (number := self._log.number_of(cause.step)) is None:
            return Cause(SERVER, None, f"{self._log.place_of(cause.step)}: {cause.detail}")
        ours, theirs = self._ending.steps[cause.step - 1].tool, self._log.calls[number - 1].tool
        return Cause(cause.name, number, re.sub(rf"\b{re.escape(ours)}\b", lambda _: theirs, cause.detail))

    def _error_of(self, number: int) -> CallError:
        call, requests = self._calls[number], self._log.requests_of(number)
        assert call.error_type is not None
        if not requests and number in self._log.call_of_step:  # a call to task_finish or ask_user
            return self._step_errors[self._log.call_of_step.index(number) + 1]
        later = {other.tool for at, other in self._calls.items() if at > number and not other.error_type}
        recovered = bool(later - {"task_finish", REPLY}) if call.error_type == "unknown_tool" else call.tool in later
        if (request := last_failure(requests)) is None:
            cause = BY_ERROR.get(call.error_type, call.error_type)
        elif request.step is None:
            cause = SERVER
        else:
            found = self._step_errors[request.step]
            cause = found.cause
            if self._ending.steps[request.step - 1].landed or cause in (HANDLED, OBSTACLE):
                recovered = found.recovered
        return CallError(call.error_type, HANDLED if cause == FAULT and recovered else cause, recovered)


def with_call_log(record: Record, log: CallLog) -> Record:
    """Adds the log, and numbers the changes and the failed checks by its calls, as the causes are."""
    detail, trajectory = record.detail, record.detail.trajectory

    def renumbered(lines: tuple[Numbered, ...]) -> tuple[Numbered, ...]:
        return tuple(replace(line, step=log.number_of(line.step)) for line in lines)

    if verdict := trajectory.grade:
        trajectory = replace(trajectory, grade=replace(verdict, failures=renumbered(verdict.failures)))
    reached = sum(request.step is not None for request in log.requests)
    return Record(
        replace(record.outcome, server_calls=log.server_calls, server_requests=reached),
        replace(detail, trajectory=trajectory, changes=renumbered(detail.changes), call_log=log),
    )
