"""Answers as Google's token endpoint does. An episode's one token is both its access token and its refresh token."""

from base64 import urlsafe_b64decode
from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from toolgym.errors import ToolError
from toolgym.server.hosted import AgentEndpoint
from toolgym.server.rest_request import read_request
from toolgym.system.http import BadJson, TooLarge, decode, respond

TOKEN_PATHS = ("/token", "/oauth2/v4/token", "/o/oauth2/token")  # older clients and credentials use the last two
_JWT_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_MAX_BYTES = 64 << 10


async def grant_token(request: Request, find_endpoint: Callable[[str], AgentEndpoint | None]) -> Response:
    try:
        read = await read_request(request, "", _MAX_BYTES)
        fields = read.json_object() if read.body.lstrip().startswith(b"{") else dict(read.form())
    except (ToolError, BadJson, TooLarge) as error:
        return _refusal("invalid_request", str(error))
    if request.method != "POST":
        return _refusal("invalid_request", "Ask for a token with POST.")

    if fields.get("grant_type") == "refresh_token":
        token, subject = fields.get("refresh_token"), None
    elif fields.get("grant_type") == _JWT_GRANT:
        # The account's name is the token, which is proof enough, so any key may sign.
        claims = _claims(str(fields.get("assertion")))
        token, subject = str(claims.get("iss")).partition("@")[0], claims.get("sub")
    else:
        return _refusal("unsupported_grant_type", f"The grant_type must be refresh_token or {_JWT_GRANT}.")

    if (endpoint := find_endpoint(str(token))) is None:
        return _refusal("invalid_grant", "These credentials belong to no episode of toolgym.")
    user, signed_out = await endpoint.use(lambda seat: (seat.user, seat.is_signed_out()))
    if signed_out:
        return _refusal("invalid_grant", "Token has been expired or revoked.")
    if subject and str(subject).lower() != user.lower() and not str(subject).startswith(f"{endpoint.token}@"):
        return _refusal("unauthorized_client", f"This service account can act only as {user}.", 401)
    granted = {"access_token": endpoint.token, "expires_in": 3599, "token_type": "Bearer"}
    return respond(granted, headers={"Cache-Control": "no-store"})


def _claims(assertion: str) -> dict[str, Any]:
    try:
        _, payload, _ = assertion.split(".")
        claims = decode(urlsafe_b64decode(payload + "=="))
    except (ValueError, BadJson):
        return {}
    return claims if isinstance(claims, dict) else {}


def _refusal(code: str, description: str, status: int = 400) -> Response:
    return respond({"error": code, "error_description": description}, status)
