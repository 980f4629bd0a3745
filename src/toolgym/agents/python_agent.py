"""Runs a user's own function as the agent: `def agent(seat)`, or `async def`, which may return its last words."""

import asyncio
import importlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from toolgym.agents.attempt import AgentError, Attempt, CutOff
from toolgym.agents.own_usage import usage_reporter
from toolgym.core.seat import Seat
from toolgym.errors import ToolgymError, clip
from toolgym.system.threads import in_daemon_thread


class PythonAgent:
    def __init__(self, spec: str) -> None:
        module, _, name = spec.rpartition(":")
        if str(Path.cwd()) not in sys.path:
            sys.path.insert(0, str(Path.cwd()))  # as `python -m` would have it
        try:
            self._function: Callable[[Seat], Any] = getattr(importlib.import_module(module), name)
        except KeyboardInterrupt:
            raise
        except (ImportError, AttributeError, ValueError) as error:
            raise ToolgymError(f"Cannot load the agent '{spec}': {error}. Give it as module:function.") from None
        except BaseException as error:
            raise ToolgymError(f"Cannot load the agent '{spec}': importing it raised {clip(repr(error))}.") from None
        if not callable(self._function):
            raise ToolgymError(f"The agent '{spec}' is not callable. Name a function that takes one argument.")

    def __call__(self, attempt: Attempt) -> str:
        seat = replace(attempt.transcribing_seat(), report_usage=usage_reporter(attempt))

        def work() -> Any:
            said = self._function(seat)
            # A loop of its own: tool calls block, and would stall every other episode on a shared one.
            return asyncio.run(said) if inspect.iscoroutine(said) else said

        # A thread cannot be stopped, so one that hangs is left behind; its next call to a tool ends it.
        outcome = attempt.wait_for(in_daemon_thread(work))
        if (error := outcome.exception()) is not None:
            if isinstance(error, CutOff):
                raise error
            # It may also come back in a group, or as a cancellation, so the episode says whether a limit was met.
            if seat.is_done():
                raise CutOff("steps")
            attempt.timer.seconds_left()
            raise AgentError(f"The agent raised {clip(repr(error), 500)}") from error
        said = outcome.result()
        return said if isinstance(said, str) else ""
