"""Says how the setups of two runs differ. It walks RunConfig, so a new setting needs no code here."""

from collections.abc import Iterator
from os.path import commonprefix
from typing import Any

from msgspec import Struct, json, to_builtins

from toolgym.agents.settings import without_secrets
from toolgym.errors import clip
from toolgym.evaluation.store import RunReader

_Path = tuple[str, ...]
_WORDS = {
    "routed_only": "REST only",
    "task_ids": "tasks",
    "seats": "seat",
    "settings": "setting",
    "descriptions": "description of",
    "record_model": "recorded endpoint",
}
_ACRONYMS = ("url", "mcp")
_SHOWN, _LEAD_IN = 120, 30  # characters of a value, and of those before the place where two long ones part


class Difference(Struct, frozen=True):
    setting: str
    a: str
    b: str


def differences(a: RunReader, b: RunReader) -> list[Difference]:
    first, second = _setup(a), _setup(b)
    paths = [path for path in first | second if first.get(path) != second.get(path)]
    return [_worded(path, first.get(path), second.get(path)) for path in paths]


def _setup(run: RunReader) -> dict[_Path, Any]:
    versions = sorted({outcome.agent_version for outcome in run.outcomes() if outcome.agent_version})
    beyond_config = {"digest of the agent's code": versions, "toolgym's version": run.info.toolgym_version}
    return dict(_leaves(to_builtins(run.info.config, str_keys=True) | beyond_config))


def _leaves(value: Any, path: _Path = ()) -> Iterator[tuple[_Path, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, (*path, name))
    elif value not in ([], ()):
        yield path, value


def _worded(path: _Path, before: Any, after: Any) -> Difference:
    field, *keys = path
    texts = [_in_words(without_secrets(value, path)) for value in (before, after)]
    alike = len(commonprefix(texts))  # noqa: RUF071 (these are texts, not paths)
    start = max(0, alike - _LEAD_IN) if max(map(len, texts)) > _SHOWN else 0
    first, second = (clip(f"...{text[start:]}" if start else text, _SHOWN) for text in texts)
    name = _WORDS.get(field) or " ".join(word.upper() if word in _ACRONYMS else word for word in field.split("_"))
    return Difference(f"{name} {'.'.join(keys)}".strip(), first, second)


def _in_words(value: Any) -> str:
    match value:
        case None:
            return "not set"
        case bool():
            return "on" if value else "off"
        case float():
            return f"{value:.12g}"
        case str():
            return value.replace("\n", "\\n") or "empty"
        case list() | tuple():
            return ", ".join(map(_in_words, value))
    return json.encode(value).decode()
