"""A user's own function as the agent: `def agent(seat)`, or `async def`, which may return its last words."""

import importlib
import inspect
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from toolgym.agents.attempt import AgentError, Attempt, CutOff
from toolgym.agents.event_loop import run_async
from toolgym.core.errors import ToolgymError, clip
from toolgym.core.seat import Seat


class PythonAgent:
    def __init__(self, spec: str) -> None:
        module, _, name = spec.rpartition(":")
        if str(Path.cwd()) not in sys.path:
            sys.path.insert(0, str(Path.cwd()))  # as `python -m` would have it
        try:
            self._function: Callable[[Seat], Any] = getattr(importlib.import_module(module), name)
        except Exception as error:
            raise ToolgymError(f"Cannot load the agent '{spec}': {error}. Give it as module:function.") from None
        if not callable(self._function):
            raise ToolgymError(f"The agent '{spec}' is not callable. Name a function that takes one argument.")

    def __call__(self, attempt: Attempt) -> str:
        seat, outcome = attempt.transcribing_seat(), Future[Any]()

        def work() -> None:
            try:
                said = self._function(seat)
                outcome.set_result(run_async(said, attempt.seconds_left()) if inspect.iscoroutine(said) else said)
            except BaseException as error:
                outcome.set_exception(error)

        # A thread cannot be stopped, so one that hangs is left behind; its next call to a tool ends it.
        threading.Thread(target=work, daemon=True).start()
        if not wait([outcome], attempt.seconds_left()).done:
            raise CutOff("time")
        try:
            said = outcome.result()
        except (Exception, SystemExit) as error:
            raise AgentError(f"The agent raised {clip(repr(error), 500)}") from error
        return said if isinstance(said, str) else ""
