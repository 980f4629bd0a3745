"""Runs a user's own program as the agent, once for each episode. It reaches its tools over MCP or REST."""

from collections.abc import Iterator
from contextlib import contextmanager

from toolgym.agents.attempt import Agent, AgentError, Attempt, CutOff, FatalAgentError, Message
from toolgym.agents.program_server import program_server
from toolgym.core.environment import Environment
from toolgym.errors import clip
from toolgym.system.processes import ShellCommand
from toolgym.system.secrets import redacted
from toolgym.system.threads import in_daemon_thread

_NOT_RUNNABLE = (126, 127)  # the shell's own exit codes


@contextmanager
def command_agent(command: str, environment: Environment, *, intercept_google: bool = False) -> Iterator[Agent]:
    running: set[ShellCommand] = set()

    def agent(attempt: Attempt) -> str:
        seat = attempt.transcribing_seat(raising=False)
        with server.episode(seat) as variables:
            return _run(command, variables | {"TOOLGYM_PROMPT": seat.prompt}, attempt, running)

    with program_server(environment, intercept_google=intercept_google) as server:
        try:
            yield agent
        finally:
            for program in list(running):
                program.stop()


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
        complaint = redacted(program.complaints.text())
        last_line = clip(complaint.rpartition("\n")[2])
        if status in _NOT_RUNNABLE:
            raise FatalAgentError(f"The shell could not run --command: {last_line}. Check its path.")
        attempt.messages.append(Message("system", f"The command exited with status {status}.\n{complaint[-2000:]}"))
        raise AgentError(f"The command exited with status {status}: {last_line or 'it gave no reason'}")
    return program.output.text()
