"""Keeps keys out of what is stored and printed."""

import os
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_CREDENTIAL_NAME = re.compile(r"auth|(?<!idempotency-)key|token|secret|password", re.IGNORECASE)
_SHORTEST_SECRET = 8  # shorter values are placeholders, and would match ordinary words
_IN_URL = re.compile(r"(?<=[/=])(?:(?<=://)[^/@\s]+(?=@)|(?:(?<=key=)|(?<=token=))[^&\s'\"]+)", re.IGNORECASE)
_IN_COMMAND = re.compile(
    r"""((?:--[\w-]{0,40}(?:key|token|secret|password)[ =]|\b\w{0,40}(?:key|token|secret|password)=|Bearer )['"]?)"""
    r"""(?!\$)[^\s'"&]{8,}""",
    re.IGNORECASE,
)
# Each match of that holds one of these, which are far quicker to look for in a long conversation.
_SIGNS_OF_COMMAND = ("--", "key=", "token=", "secret=", "password=", "bearer ")
# OpenAI, Anthropic and OpenRouter; Google; AWS; Hugging Face, Groq, GitHub and xAI.
_PROVIDERS_KEY = re.compile(
    r"(?:\b|(?<=\\[nt]))(?:sk-(?=[\w-]{0,80}\d)[\w-]{20,}|AIza[\w-]{35}|AKIA[A-Z\d]{16}|(?:hf_|gsk_|gh[ops]_|xai-)[^\W_]{30,})"
)
_RANDOM = re.compile(r"(?=[\w.+/=~-]{0,80}\d)[A-Za-z\d][\w.+/=~-]{10,}[\w=]")
_ORDINARY = re.compile(r"[A-Za-z][a-z_ ]{,18}|[\d\W]+")
TOKEN_VARIABLE = "TOOLGYM_OPERATOR_TOKEN"
HIDDEN = "[hidden]"


def redacted(text: str, secrets: Iterable[str] = ()) -> str:
    """Hides `secrets`, the values of secret-looking variables, and credentials in URLs, options and headers."""
    if len(text) < _SHORTEST_SECRET:
        return text
    for value in (*secrets, *_secret_variables()):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, HIDDEN)
    return _IN_COMMAND.sub(rf"\1{HIDDEN}", _IN_URL.sub(HIDDEN, text))


def known_keys(configured: Iterable[str] = ()) -> set[str]:
    """Lists the values of secret-looking variables, and those `configured`, but for plain words and numbers."""
    keys = (*configured, *_secret_variables())
    return {key for key in keys if len(key) >= _SHORTEST_SECRET and not _ORDINARY.fullmatch(key)}


def credentials_in(text: str) -> list[str]:
    """Lists the credentials in a text's URLs, options and headers."""
    in_urls = [credential.rpartition(":")[2] for credential in _IN_URL.findall(text)]
    lowered = text.lower()
    if not any(sign in lowered for sign in _SIGNS_OF_COMMAND):
        return in_urls
    return in_urls + [found[0].removeprefix(found[1]) for found in _IN_COMMAND.finditer(text)]


def credentials_sent(headers: Iterable[tuple[str, str]], query: str) -> list[str]:
    """Lists the credentials in a request's headers and query, without a scheme such as Bearer."""
    pairs = [*headers, *parse_qsl(query), *(pair.partition("=")[::2] for pair in query.split("&"))]
    return [value.strip().rpartition(" ")[2] for name, value in pairs if _CREDENTIAL_NAME.search(name)]


def apparent_keys(text: str) -> set[str]:
    """Lists what has the shape of a provider's key, or looks random and stands where a credential would."""
    placed = (_RANDOM.match(credential) for credential in credentials_in(text))
    return {*_PROVIDERS_KEY.findall(text), *(found[0] for found in placed if found)}


def _secret_variables() -> list[str]:
    return [os.environ.get(name, "").strip() for name in filter(_SECRET_NAME.search, os.environ)]
