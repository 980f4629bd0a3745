"""Serves Google's own paths at the server's root. The token alone chooses the episode."""

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from toolgym.core.environment import Environment
from toolgym.server.hosted import AgentEndpoint
from toolgym.server.oauth import TOKEN_PATHS, grant_token
from toolgym.server.rest import RestApi
from toolgym.server.sessions import Sessions


class GoogleRoutes:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions, self._rest = sessions, RestApi(sessions.environment)
        self.was_reached = False  # by a call with an episode's token

    def routes(self) -> list[Route]:
        return [Route(path, self, include_in_schema=False) for path in _paths(self._sessions.environment)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope, receive), scope["raw_path"].decode("latin-1")
        if path in TOKEN_PATHS:
            response = await grant_token(request, self._sessions.find_by_token)
        else:
            response = await self._rest.answer_at_root(request, path, self._find)
        await response(scope, receive, send)

    def _find(self, token: str) -> AgentEndpoint | None:
        endpoint = self._sessions.find_by_token(token)
        self.was_reached |= endpoint is not None
        return endpoint


def _paths(environment: Environment) -> list[str]:
    apis = environment.serving.google_apis
    own = [*(f"/{api.path}/{{path:path}}" for api in apis), *(f"/batch/{api.path}" for api in apis if api.tools)]
    return [*own, "/batch", *TOKEN_PATHS] if apis else []
