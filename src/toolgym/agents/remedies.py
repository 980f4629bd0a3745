"""These switches change what an agent is shown. Each wraps a seat, so it works around any agent loop."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import json

from toolgym.core.environment import Environment
from toolgym.core.hints import IdUse, ids_in
from toolgym.core.seat import CallArguments, PlainError, Seat, failed, sent_object
from toolgym.errors import ToolError
from toolgym.grading.trajectory import Call
from toolgym.grading.values import strings_in
from toolgym.loading.registry import DEFAULT_ENVIRONMENT, load_environment

MOST_CANDIDATES = 10
_WORD = re.compile(r"[^\W_]{3,}")


def with_plain_errors(seat: Seat) -> Seat:
    """Reduces each error to its status and message alone, as many real APIs give it."""

    def call(name: str, arguments: CallArguments) -> Any:
        result = seat.call(name, arguments)
        if not failed(result):
            return result
        error = PlainError(f"Error {result['http_status']}: {result['message']}")
        error.status = result["http_status"]
        return error

    return replace(seat, call=call)


def with_descriptions(seat: Seat, descriptions: Mapping[str, str]) -> Seat:
    def list_tools() -> list[dict[str, Any]]:
        tools = seat.list_tools()
        return [tool | {"description": descriptions.get(tool["name"], tool["description"])} for tool in tools]

    return replace(seat, list_tools=list_tools)


def example_text(example: Call) -> str:
    return f"An example of a well-formed call, to {example.tool}: {json.encode(example.arguments).decode()}"


def with_lookup_guard(seat: Seat, environment: "str | Environment" = DEFAULT_ENVIRONMENT) -> Seat:
    """Holds back a write whose ids neither the request nor any result has shown, and returns candidates instead.

    A call that is let through and finds nothing gets candidates too. The guard looks things up through the seat, so it
    sees only what the agent may see, and its lookups count as the agent's steps.
    """
    guard = _Guard(seat, load_environment(environment) if isinstance(environment, str) else environment)
    return replace(seat, call=guard.call, say=guard.say)


class _Guard:
    def __init__(self, seat: Seat, environment: Environment) -> None:
        self._seat, self._environment = seat, environment
        self._writes = {tool.name for tool in environment.tools if tool.writes}
        self._required = {tool["name"]: tool["input_schema"].get("required", ()) for tool in seat.list_tools()}
        self._told = seat.prompt.lower()
        self._shown: set[str] = set()

    def call(self, name: str, arguments: CallArguments) -> Any:
        sent = sent_object(arguments)
        uses = ids_in(self._environment.hints_for(name), name, sent)
        unseen = [use for use in uses if use.value.lower() not in self._shown and use.lookup_tool in self._required]
        invented = [use for use in unseen if use.value.lower() not in self._told]
        if invented and name in self._writes:
            use = self._outermost(invented)
            message = f"Held back: nothing has shown that '{use.value}' is a valid {use.argument}. Nothing was changed."
            return self._with_candidates(ToolError(400, "lookupRequired", message).payload(name), use, sent)
        result = self._seat.call(name, arguments)
        if not failed(result):
            self._remember(result)
            if name in ("ask_user", "task_finish"):
                self._told += json.encode(result).decode().lower()
        elif unseen and result["error_type"] == "not_found_error":
            return self._with_candidates(result, self._outermost(unseen), sent)
        return result

    def say(self, text: str) -> str | None:
        message = self._seat.say(text)
        self._told += f" {(message or '').lower()}"
        return message

    def _outermost(self, uses: list[IdUse]) -> IdUse:
        """Picks the id to look up first. An event, say, can't be looked up before its calendar is known."""
        return min(uses, key=lambda use: len(self._required[use.lookup_tool]))

    def _with_candidates(self, error: dict[str, Any], use: IdUse, sent: Mapping[str, Any]) -> dict[str, Any]:
        found = self._seat.call(use.lookup_tool, {name: sent.get(name) for name in self._required[use.lookup_tool]})
        parts = list(found.values()) if isinstance(found, dict) and not failed(found) else [found]
        items = max((part for part in parts if isinstance(part, list)), key=len, default=[])
        wanted = set(_WORD.findall(f"{self._told} {use.value.lower()}"))
        labels = [self._label(use.lookup_tool, item) for item in items]
        ranked = sorted(labels, key=lambda item: -len(wanted.intersection(_WORD.findall(str(item).lower()))))
        candidates = ranked[:MOST_CANDIDATES]
        self._remember(candidates)
        advice = f"Call again with the {use.argument} of the right candidate, or search with {use.lookup_tool}."
        return error | {"details": {"argument": use.argument, "candidates": candidates}, "remediation": [advice]}

    def _label(self, lookup_tool: str, item: Any) -> Any:
        fields = self._environment.hints_for(lookup_tool).label_fields
        return {name: item[name] for name in fields if name in item} if fields and isinstance(item, dict) else item

    def _remember(self, result: object) -> None:
        self._shown.update(value.lower() for _, value in strings_in(result, numbers=True))
