"""These agents use no model. They show a suite's ceiling and floor, and say nothing about any model."""

from toolgym.agents.attempt import Agent, AgentError, Attempt
from toolgym.core.seat import fall_silent


def reference(attempt: Attempt) -> str:
    """Follows the task's own solution."""
    if attempt.solution is None:
        raise AgentError("This task has no solution for the reference agent to follow.")
    attempt.solution(attempt.transcribing_seat())
    fall_silent(attempt.seat)
    return ""


def noop(attempt: Attempt) -> str:
    """Does nothing."""
    attempt.transcribing_seat()
    return ""


SCRIPTED: dict[str, Agent] = {"reference": reference, "noop": noop}
