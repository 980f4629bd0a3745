"""Serves the operator's HTTP routes: sessions, and OpenEnv's reset, step, state and JSON-RPC."""

from typing import Any

from msgspec import json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from toolgym.errors import InvalidRequest
from toolgym.server import openenv
from toolgym.server.default_session import DefaultSession, NoEpisode
from toolgym.server.hosted import HostedSession
from toolgym.server.rpc import answer_rpc, is_request, rpc_error
from toolgym.server.sessions import Sessions
from toolgym.system import jsonrpc
from toolgym.system.http import BadJson, decode, is_operator, read_body, read_object, respond

_REMEMBERED_REPLIES = 16


class OperatorRoutes:
    def __init__(self, sessions: Sessions, *, share_default: bool) -> None:
        """Requests that name no session share one if `share_default` is set, which a public server must not do."""
        self._sessions = sessions
        self._default = DefaultSession(sessions) if share_default else None

    def routes(self) -> list[Route]:
        return [
            Route("/sessions", self.create_session, methods=["POST"]),
            Route("/sessions/{session_id}", self.end_session, methods=["DELETE"]),
            Route("/sessions/{session_id}/leave", self.leave_session, methods=["POST"]),
            Route("/reset", self.reset, methods=["POST"]),
            Route("/step", self.step, methods=["POST"]),
            Route("/state", self.state),
            Route("/say", self.say, methods=["POST"]),
            Route("/finish", self.finish, methods=["POST"]),
            Route("/view", self.view),
            Route("/mcp", self.rpc, methods=["POST"]),
        ]

    async def create_session(self, request: Request) -> Response:
        """Starts a session, with reset's arguments. Returns its id, and the agent's URLs and token."""
        options, sessions = await read_object(request), self._sessions
        await sessions.make_room()
        hosted = sessions.create()
        session, slow = hosted.session, openenv.is_slow(hosted.session, "reset", options)
        try:
            first = await hosted.run(lambda: session.handle("reset", options), slow=slow)
            if await request.is_disconnected():
                raise ClientDisconnect  # nobody would ever learn the session's id
        except BaseException:
            await sessions.end(hosted)
            raise
        endpoint = sessions.open_endpoint(lambda: session.episode.seat(), hosted)
        addresses = endpoint.addresses(str(request.base_url).rstrip("/"))
        addresses["host_mcp_url"] = f"{addresses['mcp_url']}?briefing=tool"
        return respond({"session_id": hosted.id, **addresses, "prompt": first.observation.prompt})

    async def end_session(self, request: Request) -> Response:
        """Ends a session, and closes its agent's URLs."""
        await self._sessions.end(self._sessions.get(request.path_params["session_id"]))
        return Response(status_code=204)

    async def leave_session(self, request: Request) -> Response:
        """Lets a session end early, unless it is used again: after ten minutes, or when its place is needed."""
        self._sessions.get(request.path_params["session_id"]).leave()
        return Response(status_code=204)

    async def reset(self, request: Request) -> Response:
        """Starts a new episode in the session."""
        return await self._answer(request, "reset", await read_object(request))

    async def step(self, request: Request) -> Response:
        """Takes an action. A step that is sent again with the same request_id is applied once."""
        return await self._answer(request, "step", await read_object(request))

    async def state(self, request: Request) -> Response:
        """Returns the episode's id, step count and, once it is over, grade."""
        return await self._answer(request, "state", {})

    async def say(self, request: Request) -> Response:
        """Replies to the user. The observation's prompt is their next message, unless the episode is done."""
        return await self._answer(request, "say", await read_object(request))

    async def finish(self, request: Request) -> Response:
        """Ends the episode and grades it."""
        return await self._answer(request, "finish", await read_object(request))

    async def view(self, request: Request) -> Response:
        """Returns the state before and now, as the playground draws it."""
        return await self._answer(request, "view", {})

    async def rpc(self, request: Request) -> Response:
        """Answers OpenEnv's JSON-RPC: sessions, tools/list and tools/call."""
        try:
            message = decode(await read_body(request))
        except BadJson as error:
            return respond(rpc_error(jsonrpc.PARSE_ERROR, str(error)))
        # `openenv validate` posts an empty object with no token, and needs a 200.
        if is_request(message) and not is_operator(request.scope):
            return respond(rpc_error(jsonrpc.UNAUTHORIZED, "This needs the operator token.", message.get("id")), 401)
        return respond(await answer_rpc(self._sessions, message))

    async def _answer(self, request: Request, kind: str, body: dict[str, Any]) -> Response:
        session_id, request_id = body.pop("session_id", None), body.pop("request_id", None)
        if not isinstance(request_id, str | int | None):
            raise InvalidRequest("A request_id is a string or an integer.")
        data = body.get("action", body) if kind == "step" else body
        async with self._sessions.using(self._find_session(request, session_id, kind, data)) as hosted:

            def work() -> bytes:
                reply = openenv.answer(hosted.session, kind, data)
                return json.encode({"metadata": None} | reply if kind in ("reset", "step", "say", "finish") else reply)

            def answer() -> bytes:
                if request_id is None:
                    return work()
                # Clients number their requests afresh in each episode, so an id alone doesn't mark a retry.
                key = hosted.session.resets, kind, hash(json.encode([request_id, data]))
                return hosted.http_replies.once(key, work, keep=_REMEMBERED_REPLIES)

            hosted.note_call(*openenv.call_of(data))
            reply = await hosted.run(answer, slow=openenv.is_slow(hosted.session, kind, data))
        if self._default:
            self._default.note_use(hosted, _port_of(request), was_reset=kind == "reset")
        return Response(reply, media_type="application/json")

    def _find_session(self, request: Request, from_body: object, kind: str, data: Any) -> HostedSession | None:
        if named := from_body or request.query_params.get("session_id") or request.headers.get("x-session-id"):
            return self._sessions.get(named)
        needs_episode = kind != "reset" and not (kind == "step" and openenv.lists_tools(data))
        hosted = self._default.get(_port_of(request), needs_episode=needs_episode) if self._default else None
        # Its reward of 0 would pass for a failure.
        if kind in ("say", "finish") and not (hosted and hosted.session.resets):
            advice = "Start one with POST /reset" if hosted else "Create a session with POST /sessions, and name it"
            raise NoEpisode(f"There is no episode to finish. {advice}.")
        return hosted


def _port_of(request: Request) -> int | None:
    _, port = request.scope.get("server") or (None, None)
    return port
