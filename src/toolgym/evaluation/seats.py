"""Guards an episode's seats against agents that call from several threads, outlive their time or never stop."""

import threading
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any

from toolgym.agents.attempt import AgentError, Attempt, CutOff, FatalAgentError
from toolgym.agents.python_agent import PythonAgent
from toolgym.core.episode import Episode
from toolgym.core.seat import CallArguments, Seat
from toolgym.core.task import Script
from toolgym.errors import ToolgymError

if TYPE_CHECKING:
    from toolgym.agents.model import ModelAgent

_MOST_COLLEAGUE_CALLS = 1_000


class LockedSeat:
    """Makes the episode's first seat safe for an agent that calls from several threads or outlives its time."""

    def __init__(self, episode: Episode, seat: Seat) -> None:
        self._episode, self._inner, self.lock = episode, seat, threading.RLock()
        self.seat = replace(self._inner, call=self._call, say=self._say)
        self.fatal: FatalAgentError | None = None

    def cut_off(self) -> None:
        """Ends the episode, if the agent hasn't."""
        with self.lock:
            self._episode.finish(None)

    def _say(self, text: str) -> str | None:
        with self.lock:
            return self._inner.say(text)

    def _call(self, name: str, arguments: CallArguments) -> Any:
        with self.lock:
            return self._inner.call(name, arguments)


def colleague_script(agent: "PythonAgent | ModelAgent", seat: Seat, lead: Attempt, locked: LockedSeat) -> Script:
    """Returns a script that has an agent play a colleague's seat, on the first seat's clock and bill."""
    attempt = Attempt(_bounded(seat), lead.timer, usage=lead.usage)
    turn = (lambda _: agent(attempt)) if isinstance(agent, PythonAgent) else agent.conversation(attempt).react

    def script(seat: Seat) -> None:
        try:
            turn(seat)
        except FatalAgentError as error:
            locked.fatal = error
        except AgentError as error:
            raise ToolgymError(str(error)) from None
        except CutOff as cut:
            raise ToolgymError(f"it ran out of {cut.limit}") from None

    return script


def _bounded(seat: Seat) -> Seat:
    """Limits a colleague's calls, which are stored but don't count as steps."""
    calls = count(1)

    def call(name: str, arguments: CallArguments) -> Any:
        if next(calls) > _MOST_COLLEAGUE_CALLS:
            raise CutOff("steps")
        return seat.call(name, arguments)

    return replace(seat, call=call)
