"""Serves tools as a REST API in Google's style, at the route that each declares."""

import asyncio
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response

from toolgym.core.environment import Environment, Facade
from toolgym.core.episode import MAX_ARGUMENT_BYTES
from toolgym.core.schema import Schema, typed
from toolgym.core.seat import CallArguments, PlainError, failed
from toolgym.core.tool import Tool
from toolgym.errors import ToolError, clip, invalid
from toolgym.server.batch import MAX_BATCH_BYTES, Part, batch_response, read_batch
from toolgym.server.guard import bearer_of, has_bearer
from toolgym.server.hosted import AgentEndpoint
from toolgym.server.oauth import grant_token
from toolgym.server.partial_response import parse_fields, select
from toolgym.server.rest_request import RestRequest, as_google_reads, read_request
from toolgym.system.http import BadJson, TooLarge, read_object, respond

_STANDARD_PARAMETERS = frozenset({"alt", "fields", "key", "oauth_token", "prettyPrint", "quotaUser", "userIp"})
_CONDITIONS = {"if-match": "ifMatch", "if-none-match": "ifNoneMatch"}
_REFUSALS = (ToolError, BadJson, TooLarge)
_LARGE_BODY_BYTES = 64 << 10
_MOST_BATCH_REPLY_BYTES = 32 << 20


class RestApi:
    """Here a path that begins with a slash is one of Google's own, and any other is relative to a REST URL."""

    def __init__(self, environment: Environment) -> None:
        self._domains, apis = environment.serving.error_domains, environment.serving.google_apis
        self._batch_limits = {f"/batch/{api.path}": api.batch_limit for api in apis}
        if apis:
            self._batch_limits["/batch"] = min(self._batch_limits.values())
        self._prefixes = {name: f"/{api.path}/" for api in apis for name in api.tools}
        self._roots = tuple(f"/{api.path}/" for api in apis)
        self._facades = [
            (_pattern(facade.route.replace(" ", f" /{api.path}/", 1)), facade) for api in apis for facade in api.facades
        ]
        routed = [(tool.route, tool) for tool in environment.tools if tool.route]
        routed += [
            (route.replace(" ", f" {self._prefixes[tool.name]}", 1), tool)
            for route, tool in routed
            if tool.name in self._prefixes
        ]
        # Routes with fewer placeholders first, so that a literal segment wins.
        routed.sort(key=lambda pair: pair[0].count("{"))
        self._routes = [(_pattern(route), tool) for route, tool in routed]

    async def answer(self, request: Request, endpoint: AgentEndpoint, path: str) -> Response:
        """Answers a request for `path` under the endpoint's REST URL."""
        if path == "token" and self._prefixes:
            return await grant_token(request, lambda token: endpoint if endpoint.has_token(token) else None)
        try:
            if f"/{path}" in self._batch_limits:
                return await self._answer_batch(await self._read_batch(request, f"/{path}"), endpoint)
            if not has_bearer(request.headers, endpoint.token):
                raise _bad_credentials()
            if path == "say" and request.method == "POST":
                return await _say(await read_object(request, MAX_ARGUMENT_BYTES), endpoint)
            return await self._call(await read_request(request, self._resolved(path)), endpoint)
        except _REFUSALS as error:
            return self._refusal(error)

    async def answer_at_root(
        self, request: Request, path: str, find_endpoint: Callable[[str], AgentEndpoint | None]
    ) -> Response:
        """Answers a request for one of Google's own paths, at the endpoint that its token names."""
        try:
            parts = await self._read_batch(request, path) if path in self._batch_limits else []
            if not (parts or path.startswith(self._roots)):
                served = ", ".join(self._roots)
                raise ToolError(404, "notFound", f"toolgym does not serve this path. It serves {served}.")
            # Java's client signs the parts of a batch, and may leave the batch itself unsigned.
            if (endpoint := find_endpoint(bearer_of((parts[0].request if parts else request).headers))) is None:
                raise _bad_credentials()
            if parts:
                return await self._answer_batch(parts, endpoint)
            return await self._call(await read_request(request, path), endpoint)
        except _REFUSALS as error:
            return self._refusal(error)

    async def _read_batch(self, request: Request, path: str) -> list[Part]:
        batch = await read_request(request, path, MAX_BATCH_BYTES)
        if batch.method != "POST":
            raise ToolError(400, "badRequest", "Send a batch with POST.")
        return await asyncio.to_thread(read_batch, batch, self._batch_limits[path])

    async def _answer_batch(self, parts: list[Part], endpoint: AgentEndpoint) -> Response:
        """Makes each part's call in turn. One that fails doesn't stop the others."""
        answers, size = [], 0
        for part in parts:
            try:
                if not has_bearer(part.request.headers, endpoint.token):
                    raise _bad_credentials()
                if size > _MOST_BATCH_REPLY_BYTES:
                    problem = f"The replies to this batch already take {_MOST_BATCH_REPLY_BYTES >> 20} MB."
                    raise ToolError(400, "responseTooLarge", f"{problem} This call was not made.")
                path = self._resolved(part.request.path.removeprefix(endpoint.rest_path))
                response = await self._call(replace(part.request, path=path, batched=True).plain(), endpoint)
            except _REFUSALS as error:
                response = self._refusal(error)
            answers.append((part, response))
            size += len(response.body)
            await asyncio.sleep(0)  # other sessions go on meanwhile
        return batch_response(answers)

    def _resolved(self, path: str) -> str:
        """Some clients take a REST URL for Google's root, and so add the API's own path to it."""
        return f"/{path}" if f"/{path}".startswith(self._roots) else path

    async def _call(self, request: RestRequest, endpoint: AgentEndpoint) -> Response:
        async def answer() -> Response:
            try:
                return await self._call_tool(request, endpoint)
            except _REFUSALS as error:
                return self._refusal(error)

        return await (endpoint.watcher(request, answer) if endpoint.watcher else answer())

    async def _call_tool(self, request: RestRequest, endpoint: AgentEndpoint) -> Response:
        if request.method == "POST" and request.path.startswith("tools/"):
            name, text = unquote(request.path.removeprefix("tools/")), request.body.decode(errors="replace")
            result = await _use(endpoint, name, text)
            return self._failure_response(result) or respond(result)

        standard = {name: value for name, value in request.query if name in _STANDARD_PARAMETERS}
        if standard.get("alt", "json") != "json":
            raise invalid("alt", "only json is served.", reason="invalidParameter")
        selection = parse_fields(standard["fields"]) if standard.get("fields") else None
        line = f"{request.method} {request.path}"
        for pattern, facade in self._facades:
            if match := pattern.fullmatch(line):
                parameters = _parameters(facade, request.query, _from_path(match))
                result = await _use(endpoint, facade.tool, facade.arguments(parameters))
                return self._failure_response(result) or respond(select(facade.reply(parameters, result), selection))

        tool, from_path = self._match(line)
        if len(request.body) < _LARGE_BODY_BYTES:
            arguments = self._arguments(request, tool) | from_path
        else:
            arguments = await asyncio.to_thread(self._arguments, request, tool) | from_path

        result = await _use(endpoint, tool.name, arguments)
        if failure := self._failure_response(result):
            return failure
        if result in ({}, {"notModified": True}):
            return Response(status_code=304 if result else 204)
        etag = result.get("etag") if isinstance(result, dict) else None
        return respond(select(result, selection), headers={"ETag": etag} if etag else None)

    def _arguments(self, request: RestRequest, tool: Tool) -> dict[str, Any]:
        body = request.json_object()
        if tool.name in self._prefixes:
            body = as_google_reads(body, tool.full_schema)
        conditions = {
            name: request.headers[header]
            for header, name in _CONDITIONS.items()
            if header in request.headers and name in tool.arguments.model_fields
        }
        return body | _from_query(request.query, tool) | conditions

    def _match(self, line: str) -> tuple[Tool, dict[str, str]]:
        for pattern, tool in self._routes:
            if match := pattern.fullmatch(line):
                return tool, _from_path(match)
        raise ToolError(404, "notFound", "Not Found", "No method has this path. Any tool is at POST tools/{name}.")

    def _failure_response(self, result: Any) -> Response | None:
        if isinstance(result, PlainError):
            return respond({"error": {"code": result.status, "message": str(result)}}, result.status)
        return self._error(result) if failed(result) else None

    def _refusal(self, error: Exception) -> Response:
        if not isinstance(error, ToolError):
            status, reason = (400, "parseError") if isinstance(error, BadJson) else (413, "requestTooLarge")
            error = ToolError(status, reason, str(error), error_type="validation_error")
        return self._error(error.payload(""))

    def _error(self, payload: dict[str, Any]) -> Response:
        """Wraps an error in Google's envelope, whose `details` carry our whole payload."""
        status, reason, message = payload["http_status"], payload["reason"], payload["message"]
        entry = {"domain": self._domains.get(reason, "global"), "reason": reason, "message": message}
        return respond({"error": {"code": status, "message": message, "errors": [entry], "details": [payload]}}, status)


async def _say(body: dict[str, Any], endpoint: AgentEndpoint) -> Response:
    if not isinstance(text := body.get("text"), str):
        raise invalid("text", "give the reply to the user as a string.")
    return respond({"reply": await endpoint.use(lambda seat: seat.say(text))})


async def _use(endpoint: AgentEndpoint, name: str, arguments: CallArguments) -> Any:
    return await endpoint.use(lambda seat: seat.call(name, arguments), (name, arguments))


def _pattern(route: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route))


def _from_path(match: re.Match[str]) -> dict[str, str]:
    return {name: unquote(value) for name, value in match.groupdict().items()}


def _parameters(facade: Facade, query: Iterable[tuple[str, str]], from_path: dict[str, str]) -> object:
    """Reads a facade's parameters. The values of one that is repeated are joined by commas."""
    given: dict[str, list[str]] = {}
    for name, text in query:
        if name not in _STANDARD_PARAMETERS:
            given.setdefault(name, []).append(text)
    try:
        return facade.parameters.model_validate({name: ",".join(texts) for name, texts in given.items()} | from_path)
    except ValidationError as error:
        fault = error.errors()[0]
        problem = "toolgym does not serve this parameter" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise invalid(clip(str(fault["loc"][0])), f"{problem}.") from None


def _bad_credentials() -> ToolError:
    return ToolError(401, "authError", "Invalid Credentials", "Send the session's token as a bearer token.")


def _from_query(query: Iterable[tuple[str, str]], tool: Tool) -> dict[str, Any]:
    properties, fields = tool.full_schema["properties"], tool.arguments.model_fields
    arguments: dict[str, Any] = {}
    for name, text in query:
        if name in _STANDARD_PARAMETERS:
            continue
        # Deprecated flags are left out of the schema, but a client may still send them.
        hidden_flag = name in fields and name not in properties and text in ("true", "false")
        schema: Schema = {"type": "boolean"} if hidden_flag else properties.get(name, {})
        if schema.get("type") == "array":
            arguments.setdefault(name, []).append(typed(text, schema["items"]))
        else:
            arguments[name] = typed(text, schema)
    return arguments
