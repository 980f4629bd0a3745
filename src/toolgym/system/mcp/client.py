"""Talks to a server through the official MCP SDK, 1.30 or 2.x. Import this lazily: the SDK takes about a second."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from mcp import ClientSession, types
from mcp.shared import exceptions
from msgspec import convert, json

from toolgym.errors import clip
from toolgym.system.mcp.messages import CallResult, ListedTool, RpcError, ServerFault, ToolPage
from toolgym.system.mcp.transports import GOODBYE_SECONDS, Http, Stdio, fault_of, for_sdk
from toolgym.system.threads import in_daemon_thread

_MOST_PAGES = 1_000
_ABOUT = types.Implementation(name="toolgym", version=version("toolgym"))
_BLANK = {"capabilities": {}, "serverInfo": {"name": "", "version": ""}, "content": []}
_BLANK_2026 = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_REVISIONS = {"protocolVersion": "2025-11-25", "supportedVersions": ["2026-07-28"]}
_UNSUPPORTED = {"code": types.METHOD_NOT_FOUND, "message": "This client doesn't support that."}
_SdkError: Any = getattr(exceptions, "MCPError", None) or vars(exceptions)["McpError"]
_ConnectionLost: Any = getattr(exceptions, "ConnectionClosedError", ())

# The SDK logs a traceback, with the server's unmasked words, for faults that we report in one line.
logging.getLogger("mcp.client.streamable_http").addFilter(lambda record: record.threadName != __name__)


class Client:
    """Runs one SDK session on a thread of its own, and lets synchronous code call it."""

    def __init__(self, transport: Http | Stdio, timeout: float, timeout_advice: str) -> None:
        self._timeout_advice = timeout_advice
        self._timeout, self._remote, self._sends_headers = timeout, isinstance(transport, Http), False
        self._loop: Future[Any] = Future()
        self._running: Future[Any] = in_daemon_thread(lambda: asyncio.run(self._serve(transport)))
        wait([self._loop, self._running], None, FIRST_COMPLETED)

    def greet(self) -> str:
        """Agrees on a revision of MCP, and returns the server's instructions for a model."""
        # Only 2026-07-28 has Mcp-Param headers. Over stdio the handshake comes first, so that stored runs replay.
        order = ("discover", "initialize") if self._remote else ("initialize", "discover")
        refusals = {}
        for greeting in (name for name in order if hasattr(ClientSession, name)):  # 1.30 cannot discover
            try:
                about, _ = self._ask(greeting, getattr(ClientSession, greeting), dict)
            except RpcError as error:
                refusals[greeting] = error.message
                continue
            if self._remote and greeting == "discover":
                self._sends_headers = True
                self.list_tools()  # the SDK learns from the list which arguments go into headers
            return str(about.get("instructions") or "")
        raise ServerFault(f"refused to start a session: {clip(refusals['initialize'])}")

    def list_tools(self) -> list[ListedTool]:
        """Returns the tools of every page, except any that the SDK drops for declaring an invalid header."""
        cursors: set[str | None] = set()
        tools, params = [], types.PaginatedRequestParams()
        while params.cursor not in cursors and len(cursors) < _MOST_PAGES:
            cursors.add(params.cursor)
            try:
                page, kept = self._ask("tools/list", partial(ClientSession.list_tools, params=params), ToolPage)
            except RpcError as error:
                raise ServerFault(f"refused tools/list: {clip(error.message)}") from None
            names = {tool.name for tool in kept.tools}
            tools += [tool for tool in page.tools if tool.name in names]
            if not page.nextCursor:
                return tools
            params = types.PaginatedRequestParams(cursor=page.nextCursor)
        raise ServerFault("lists its tools without end")

    def call(self, name: str, arguments: dict[str, Any]) -> CallResult:
        """Calls a tool. The SDK's `call_tool` would also hold the result to the tool's output schema."""
        request = types.CallToolRequest(params=types.CallToolRequestParams(name=name, arguments=arguments))
        send = partial(ClientSession.send_request, request=request, result_type=types.Result)
        result: CallResult = self._ask("tools/call", send, CallResult, name)[0]
        if result.resultType not in (None, "complete"):
            raise ServerFault(f"answered {name} with '{clip(result.resultType)}', which toolgym doesn't support")
        return result

    def close(self) -> None:
        """Ends the session, and any call that waits on it. Any thread may call this."""
        with suppress(RuntimeError, TimeoutError):  # the loop has ended, or never began
            self._loop.result(0).call_soon_threadsafe(self._relaying.cancel)
        wait([self._running], GOODBYE_SECONDS)

    def _ask(self, method: str, send: Callable[[Any], Any], shape: type, tool: str = "") -> tuple[Any, Any]:
        """Returns the server's own result as `shape`, and the SDK's. Raises RpcError or ServerFault."""
        if self._running.done():
            raise fault_of(self._running.exception(), method)
        self._method = method
        try:
            answer = asyncio.run_coroutine_threadsafe(send(self._session), self._loop.result())
            if wait([answer, self._running], self._timeout, FIRST_COMPLETED).done:
                return json.decode(answer.result(0).meta["original"], type=shape), answer.result()
        except Exception as error:
            if method == "discover":  # an older server may fail it in any way
                raise RpcError(0, "") from None
            refusal = error.error if isinstance(error, _SdkError) and not isinstance(error, _ConnectionLost) else None
            if refusal and not (self._remote and refusal.code == types.PARSE_ERROR):  # the SDK's, for a garbled event
                raise RpcError(refusal.code, refusal.message, refusal.data) from None
            self.close()
            cause = self._running.exception() if self._running.done() else None
            raise fault_of(cause or error, method) from None
        asked = tool or method
        raise ServerFault(f"did not answer {asked} within {self._timeout:g} s. {self._timeout_advice}")

    async def _serve(self, transport: Http | Stdio) -> None:
        threading.current_thread().name = __name__
        relay, received = anyio.create_memory_object_stream[Any](1)
        async with (
            relay,
            received,
            transport.open() as (incoming, outgoing),
            ClientSession(received, outgoing, client_info=_ABOUT) as self._session,
        ):
            with anyio.CancelScope() as self._relaying:
                self._loop.set_result(asyncio.get_running_loop())
                async for item in incoming:
                    if isinstance(item, Exception):
                        raise item
                    message = getattr(item.message, "root", item.message)  # 1.30 wraps it
                    if isinstance(message, types.JSONRPCResponse):
                        message.result = self._stand_in(message.result)
                    if isinstance(message, types.JSONRPCRequest):  # the SDK refuses with -32600, and MCP says -32601
                        answer = {"result": {}} if message.method == "ping" else {"error": _UNSUPPORTED}
                        await outgoing.send(for_sdk({"jsonrpc": "2.0", "id": message.id, **answer}))
                    else:
                        await relay.send(item)

    def _stand_in(self, result: dict[str, Any]) -> dict[str, Any]:
        """Builds a well-formed result for the SDK, which carries the server's own as text.

        The SDK's models refuse a sloppy result and reorder its fields, and an agent must get it as it was sent.
        """
        tools = [
            {"name": tool.name, "inputSchema": ((self._sends_headers and tool.inputSchema) or {}) | {"type": "object"}}
            for tool in (convert(result, ToolPage).tools if self._method == "tools/list" else [])
        ]
        revisions = {key: result.get(key) for key in _REVISIONS} if self._remote else _REVISIONS
        return _BLANK | _BLANK_2026 | revisions | {"tools": tools, "_meta": {"original": json.encode(result).decode()}}
