"""Passes the requests of a user's MCP server on to the episode, and notes which of the agent's calls made each."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from threading import RLock
from typing import Any
from urllib.parse import urlencode

from msgspec import Raw, json, structs
from starlette.responses import Response

from toolgym.agents.call_log import CallLog, Request, last_failure
from toolgym.core.episode import Episode
from toolgym.core.seat import CallArguments, Seat
from toolgym.core.toolbox import unknown_tool
from toolgym.errors import ToolError, clip
from toolgym.grading.trajectory import Step
from toolgym.server.rest_request import RestRequest

MOST_REQUESTS = 5_000  # in an episode
_CREDENTIALS = ("key", "oauth_token", "access_token")
_LONGEST_PATH = 2_000
_QUIET_SECONDS, _MOST_SETTLING_SECONDS = 0.1, 2


class Relay:
    def __init__(self, episode: Episode, lock: RLock) -> None:
        """`lock` is the one that guards the episode."""
        self._episode, self._lock, self._one_request = episode, lock, asyncio.Lock()
        self._user = episode.start.user
        self._tools = {tool.name: tool for tool in episode.environment.tools}
        self._calls: list[Step] = []
        self._requests: list[Request] = []
        self._call_of_step: list[int | None] = []
        self._open_call: int | None = None
        self._last_request_at = 0.0
        self.server_calls = 0

    def seat(self) -> Seat:
        """Returns the server's seat. It has the environment's tools alone, so only the agent speaks to the user."""
        seat = self._episode.seat()
        listing = [tool for tool in seat.list_tools() if tool["name"] in self._tools]
        return replace(seat, list_tools=lambda: listing, call=self._pass_on)

    async def watch(self, request: RestRequest, answer: Callable[[], Awaitable[Response]]) -> Response:
        """Notes a REST request as it was sent and answered, even one that reaches no tool."""
        async with self._one_request:
            before = len(self._requests)
            response = await answer()
            # In a thread, because a colleague's turn may hold the episode's lock for long.
            await asyncio.to_thread(self._describe, before, request, response.status_code)
        return response

    def wait_until_quiet(self) -> None:
        """Lets the server finish what it began as it started, so that none of it is laid to the first call."""
        began = time.monotonic()
        while time.monotonic() - began < _MOST_SETTLING_SECONDS:
            time.sleep(_QUIET_SECONDS)
            if time.monotonic() - self._last_request_at > _QUIET_SECONDS and not self._one_request.locked():
                return

    def was_reached(self) -> bool:
        return bool(self._requests)

    def begin_call(self, name: str, arguments: str) -> None:
        with self._lock:
            self._catch_up()
            self._calls.append(Step(self._user, clip(name), arguments, Raw(b"null"), None, False, False))
            self._open_call = len(self._calls)

    def end_call(self, result: object, error: ToolError | None) -> None:
        """Stores what the agent was told, and counts the call as one step."""
        with self._lock:
            number, self._open_call = self._open_call, None
            if number is None:  # the episode was closed meanwhile
                return
            call, requests = self._calls[number - 1], self._log().requests_of(number)
            steps = [self._episode.steps[request.step - 1] for request in requests if request.step]
            if error := self._as_requests_show(error, last_failure(requests), result):
                result = error.payload(call.tool)
            self._calls[number - 1] = structs.replace(
                call,
                result=Raw(json.encode(result)),
                error_type=error.error_type if error else None,
                writes=any(step.writes for step in steps),
                landed=any(step.landed for step in steps),
            )
            self._episode.count_step()

    def break_off(self, problem: str) -> None:
        """Ends the episode as an error, since a server that fails says nothing about the model."""
        with self._lock:
            if not self._episode.done:
                self._episode.live.crash = problem
                self._episode.finish(None)

    def close(self) -> CallLog:
        """Ends the episode, if the agent hasn't. Time that ran out inside the server is not the agent's failure."""
        with self._lock:
            if self._open_call:
                problem = f"The MCP server had not answered {self._calls[self._open_call - 1].tool} when time ran out."
                self.break_off(problem)
                self.end_call(None, ToolError(504, "backendError", problem))
            self._episode.finish(None)
            return self._log()

    def _log(self) -> CallLog:
        self._catch_up()
        return CallLog(tuple(self._calls), tuple(self._requests), tuple(self._call_of_step), self.server_calls)

    def _pass_on(self, name: str, arguments: CallArguments) -> Any:
        if name not in self._tools:
            return unknown_tool(clip(name), self._tools).payload(clip(name))
        with self._lock:
            self._catch_up()
            # A write between calls is most likely one that the server put off, so it meets what the call would have.
            exposed = self._open_call is not None or (self._tools[name].writes and bool(self._calls))
            step = len(self._episode.steps) + 1
            reply = self._episode.call(self._user, name, arguments, counted=False, exposed=exposed)
            if len(self._episode.steps) >= step:  # or else the episode was over
                self._call_of_step.append(self._open_call)
                self._note("MCP", name, reply.error.status if reply.error else 200, step, exposed)  # see watch
            return json.decode(reply.result)

    def _describe(self, index: int, request: RestRequest, status: int) -> None:
        query = urlencode([pair for pair in request.query if pair[0] not in _CREDENTIALS], safe=":@/,")
        method, path = clip(request.method), clip(f"{request.path}?{query}".removesuffix("?"), _LONGEST_PATH)
        with self._lock:
            if index == len(self._requests):  # it reached no tool
                if self._episode.done:
                    return
                self._catch_up()
                self._note(method, path, status, None)
            sent = {"method": method, "path": path, "status": status, "batched": request.batched}
            self._requests[index] = structs.replace(self._requests[index], **sent)

    def _note(self, method: str, path: str, status: int, step: int | None, exposed: bool = True) -> None:
        call, background = self._open_call or len(self._calls), self._open_call is None
        self._requests.append(Request(method, path, status, step, call, background, exposed))
        self._last_request_at = time.monotonic()
        if len(self._requests) > MOST_REQUESTS:
            self.break_off(f"The MCP server made more than {MOST_REQUESTS:,} requests, which is an episode's limit.")

    def _catch_up(self) -> None:
        """Lists the steps that didn't go through the server: talk with the user, and colleagues' calls."""
        for step in self._episode.steps[len(self._call_of_step) :]:
            self._calls.append(step)
            self._call_of_step.append(len(self._calls))

    def _as_requests_show(self, error: ToolError | None, failure: Request | None, result: object) -> ToolError | None:
        """Takes a call's kind of error from the request that failed, which says more than the server's words do."""
        if failure is None or failure.step is None:
            return error
        step = self._episode.steps[failure.step - 1]
        # Many servers report a failure as an ordinary result. But a read that is refused may be just a check.
        if error is None and not (step.writes or failure.status in (401, 429) or failure.status >= 500):
            return None
        message = error.message if error else result if isinstance(result, str) else json.encode(result).decode()
        return ToolError(failure.status, step.error()["reason"], message, error_type=step.error_type)
