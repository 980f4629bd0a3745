"""Runs a user's own program as the agent, once for each message. It reaches its tools over MCP or REST."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from toolgym.agents.attempt import Agent, AgentError, Attempt, CutOff, FatalAgentError, Message
from toolgym.agents.model_calls.server import model_recorder
from toolgym.agents.program_server import program_server, start_variables
from toolgym.core.environment import Environment
from toolgym.errors import clip
from toolgym.system.processes import ShellCommand
from toolgym.system.secrets import redacted
from toolgym.system.threads import in_daemon_thread

_NOT_RUNNABLE = (126, 127)  # the shell's own exit codes


@contextmanager
def command_agent(
    command: str, environment: Environment, *, intercept_google: bool = False, record_model: str | None = None
) -> Iterator[Agent]:
    running: set[ShellCommand] = set()

    def agent(attempt: Attempt) -> str:
        seat = attempt.transcribing_seat(raising=False)
        with server.episode(seat) as variables, _task_variables(attempt) as task, recording(attempt) as models:
            return _run(command, variables | task | models, attempt, running)

    with (
        model_recorder(record_model) as recording,
        program_server(environment, intercept_google=intercept_google) as server,
    ):
        try:
            yield agent
        finally:
            for program in list(running):
                program.stop()


@contextmanager
def _task_variables(attempt: Attempt) -> Iterator[dict[str, str]]:
    seat = attempt.seat
    with TemporaryDirectory(prefix="toolgym-", ignore_cleanup_errors=True) as folder:
        history = Path(folder, "history.json")
        history.write_text(json.dumps(list(seat.history)))  # in ASCII, so that a program may read it in any locale
        yield {
            "TOOLGYM_PROMPT": seat.prompt,
            "TOOLGYM_REQUEST": seat.request,
            "TOOLGYM_HISTORY": str(history),
            **start_variables(attempt.task_id, seat.user, attempt.now),
            "TOOLGYM_TRIAL": str(attempt.trial),
        }


def _run(command: str, variables: dict[str, str], attempt: Attempt, running: set[ShellCommand]) -> str:
    try:
        # The request travels in a variable, never in the command line, so it stays text.
        program = ShellCommand(command, variables)
    except (OSError, ValueError) as error:
        raise AgentError(f"The command could not be started: {error}") from error
    running.add(program)
    try:
        status = attempt.wait_for(in_daemon_thread(program.process.wait)).result()
    finally:
        program.stop()
        running.discard(program)
    if status and attempt.seat.is_done():
        raise CutOff("steps")  # a refusal after the end may well be what it failed on
    if status:
        complaint = redacted(program.complaints.text(), tuple(attempt.keys))
        last_line = clip(complaint.rpartition("\n")[2])
        if status in _NOT_RUNNABLE:
            raise FatalAgentError(f"The shell could not run --command: {last_line}. Check its path.")
        attempt.messages.append(Message("system", f"The command exited with status {status}.\n{complaint[-2000:]}"))
        raise AgentError(f"The command exited with status {status}: {last_line or 'it gave no reason'}")
    return program.output.text()
