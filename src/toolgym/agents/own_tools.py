"""Gives an agent the tools of a user's own MCP server, which is started for each episode and talks to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Lock, RLock
from typing import Any

from msgspec import json

from toolgym.agents.attempt import FatalAgentError, as_text
from toolgym.agents.own_server import OwnServer
from toolgym.agents.program_server import ProgramServer, start_variables
from toolgym.agents.relay import Relay
from toolgym.agents.remedies import with_plain_errors
from toolgym.core.episode import MAX_ARGUMENT_BYTES, Episode
from toolgym.core.seat import CallArguments, PlainError, Seat
from toolgym.core.toolbox import TASK_TOOL_NAMES, unknown_tool
from toolgym.core.validation import unreadable_arguments
from toolgym.errors import ToolError, clip
from toolgym.system.mcp.messages import ServerFault
from toolgym.system.secrets import redacted


class OwnTools:
    """Starts the server of each episode in a run."""

    def __init__(
        self,
        command: str,
        programs: ProgramServer,
        selection: Sequence[str] | None,
        seconds: float,
        *,
        plain_errors: bool,
    ) -> None:
        """A server may take `seconds` to start, and as long for each call."""
        self._seconds = seconds
        self._command, self._programs, self._selection, self._plain_errors = command, programs, selection, plain_errors
        self._running: set[OwnServer] = set()
        self._has_started = False

    @contextmanager
    def serving(self, episode: Episode, lock: RLock) -> Iterator["ServedTools"]:
        """Runs a server for the length of an episode."""
        assert episode.task is not None
        about = start_variables(episode.task.id, episode.start.user, episode.task.start.now)
        relay = Relay(episode, lock)
        seat = with_plain_errors(relay.seat()) if self._plain_errors else relay.seat()
        served = ServedTools(relay, episode)
        with self._programs.episode(seat, watcher=relay.watch) as variables:
            try:
                self._start(served, variables | about)
                yield served
            finally:
                if served.server:
                    served.server.stop()
                    self._running.discard(served.server)

    def close(self) -> None:
        for server in list(self._running):
            server.stop()

    def _start(self, served: "ServedTools", variables: dict[str, str]) -> None:
        try:
            served.server = OwnServer(self._command, variables, self._seconds)
            self._running.add(served.server)
            served.server.list_tools(TASK_TOOL_NAMES, self._selection)
        except ServerFault as fault:
            # It may work next time if it has before, or if it fell over this episode's world, such as an expired token.
            if not (self._has_started or served.relay.was_reached()):
                raise FatalAgentError(_worded(fault)) from None
            served.relay.break_off(_worded(fault))
        else:
            self._has_started = True
            served.relay.wait_until_quiet()


class ServedTools:
    """Holds one episode's server."""

    def __init__(self, relay: Relay, episode: Episode) -> None:
        self.relay, self._one_call = relay, Lock()
        self.server: OwnServer | None = None
        self.task_tools = {
            tool["name"]: tool for tool in episode.seat().list_tools() if tool["name"] in TASK_TOOL_NAMES
        }

    def listing(self) -> list[dict[str, Any]]:
        return [*(self.server.listing if self.server else ()), *self.task_tools.values()]

    def seat(self, seat: Seat) -> Seat:
        """Returns the seat with the server's tools in place of the environment's."""

        def call(name: str, arguments: CallArguments) -> Any:
            with self._one_call:  # or it could not be known which call made a request
                if name in self.task_tools or seat.is_done():
                    return seat.call(name, arguments)
                return self._call_server(name, arguments)

        prompt = "\n\n".join(filter(None, (self.server.instructions if self.server else "", seat.prompt)))
        return replace(seat, prompt=prompt, list_tools=self.listing, call=call)

    def _call_server(self, name: str, arguments: CallArguments) -> Any:
        assert self.server is not None
        sent = as_text(arguments or "").strip() or "{}"
        self.relay.begin_call(name, clip(sent, MAX_ARGUMENT_BYTES))
        try:
            if not self.server.offers(name):
                raise unknown_tool(clip(name), [tool["name"] for tool in self.listing()])
            parsed = _as_object(name, sent)
        except ToolError as error:
            self.relay.end_call(None, error)
            return error.payload(clip(name))
        self.relay.server_calls += 1
        try:
            text = self.server.call(name, parsed)
        except ToolError as error:
            return self._refusal(error.status, error.reason, error.message)
        except ServerFault as fault:
            self.relay.break_off(_worded(fault))
            return self._refusal(500, "backendError", "The server failed, so the episode is over.")
        self.relay.end_call(_as_data(text), None)
        return text

    def _refusal(self, status: int, reason: str, message: str) -> PlainError:
        """Passes on the server's own words, without the advice that our tools would add."""
        self.relay.end_call(None, ToolError(status, reason, message))
        refusal = PlainError(message)
        refusal.status = status
        return refusal


def _as_object(name: str, arguments: str) -> dict[str, Any]:
    try:
        return json.decode(arguments, type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise unreadable_arguments(name, clip(str(error))) from None


def _as_data(text: str) -> object:
    """Returns a result as it is stored: as the object that it spells, if any, so that a report can lay it out."""
    with suppress(ValueError, RecursionError):
        return json.decode(text, type=dict[str, Any] | list[Any])
    return text


def _worded(fault: ServerFault) -> str:
    return redacted(f"The MCP server {fault}".removesuffix(".") + ".")
