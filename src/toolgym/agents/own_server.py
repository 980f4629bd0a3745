"""Runs a user's own MCP server over stdio, and offers its tools in a form that every provider accepts."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from typing import Any

from toolgym.core.foreign_schema import portable, portable_name
from toolgym.errors import unknown
from toolgym.system.mcp.client import Client
from toolgym.system.mcp.messages import RpcError, ServerFault
from toolgym.system.mcp.results import rpc_refusal, text_of
from toolgym.system.mcp.transports import Stdio
from toolgym.system.processes import PipedCommand


class OwnServer:
    """Its methods raise ServerFault if the server cannot be used any more."""

    def __init__(self, command: str, variables: Mapping[str, str], seconds: float) -> None:
        try:
            self._program = PipedCommand(command, variables)
        except (OSError, ValueError) as error:
            raise ServerFault(f"could not be started: {error}") from None
        # Hosts pass over lines that aren't MCP, so a server that prints some works where it is shipped.
        self._transport = Stdio(self._program.process, self._program.stop, ignore_noise=True)
        self._client = Client(self._transport, seconds, "")
        self._names: dict[str, str] = {}  # the server's, by those that the agent is shown
        self.instructions = ""
        self.listing: list[dict[str, Any]] = []

    def list_tools(self, taken: Collection[str], selection: Sequence[str] | None) -> None:
        """Fills `instructions` and `listing`. A tool whose name is `taken` gets another."""
        try:
            self.instructions = self._client.greet()
            tools = self._client.list_tools()
        except ServerFault as fault:
            raise self._with_last_words(fault) from None
        if not tools:
            raise self._with_last_words(ServerFault("lists no tools"))
        known = [tool.name for tool in tools]
        for name in selection or ():
            if name not in (*known, *taken):
                raise unknown("tool of the MCP server", name, known)
        for tool in tools:
            if selection is None or tool.name in selection:
                name = _free_name(tool.name, {*taken, *self._names})
                self._names[name] = tool.name
                description = (tool.description or "").strip() or name  # some providers refuse an empty one
                schema = portable(tool.inputSchema or {})
                self.listing.append({"name": name, "description": description, "input_schema": schema})

    def noise(self) -> str:
        """Returns the latest line on standard output that wasn't MCP, if any."""
        return self._transport.noise.decode(errors="replace").strip()

    def offers(self, name: str) -> bool:
        return name in self._names

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        """Returns what the tool said, or raises it as a ToolError."""
        try:
            return text_of(self._client.call(self._names[name], arguments))
        except RpcError as error:
            raise rpc_refusal(error) from None
        except RecursionError:
            raise ServerFault("sent data that nests too deeply") from None
        except ServerFault as fault:
            raise self._with_last_words(fault) from None

    def stop(self) -> None:
        """Kills the server, with all that it started. Any thread may call this."""
        self._program.stop()  # first, to free a client that waits on a full pipe
        self._client.close()

    def _with_last_words(self, fault: ServerFault) -> ServerFault:
        self.stop()
        said, problem = self._transport.last_words().strip(". "), str(fault).strip(". ")
        return ServerFault(problem if said[-100:] in problem else f"{problem}. It printed: {said}")


def _free_name(wanted: str, taken: Collection[str]) -> str:
    others = (f"server{number if number > 1 else ''}_{wanted}" for number in count(1))
    return next(name for name in map(portable_name, chain([wanted], others)) if name not in taken)
