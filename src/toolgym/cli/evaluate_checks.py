"""Checks that the options of `toolgym eval` make sense together, so that none is silently ignored."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from toolgym.agents.scripted import SCRIPTED
from toolgym.core.task import Task
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import RunConfig


def as_config_fields(given: dict[str, Any], stored: RunConfig | None = None) -> dict[str, Any]:
    """Takes --tools to choose among the server's tools, if there is one. The server itself needs all of ours."""
    if not (given.get("mcp_server") or (stored and stored.mcp_server)):
        return given
    return {"server_tools" if name == "tools" else name: value for name, value in given.items()}


def check_options(config: RunConfig) -> None:
    if config.mcp_server is not None:
        _check_server(config, config.mcp_server)
    if config.base_url and not (config.model or config.agent or config.command):
        raise ToolgymError("--base-url needs a model. Add --model openai:NAME.")
    if config.settings and not (config.model or config.seats):
        raise ToolgymError("--setting is for a model. Add --model PROVIDER:NAME, or leave it out.")
    if config.intercept_google and not (config.command or config.mcp_server):
        raise ToolgymError("--intercept-google is for a program. Add --command or --mcp-server, or leave it out.")
    if config.record_model is not None and not config.command:
        raise ToolgymError("--record-model is for a program. Add --command, or leave it out.")
    if config.user_base_url and not config.user_model:
        raise ToolgymError("--user-base-url needs a model. Add --user-model PROVIDER:NAME, or leave it out.")


def _check_server(config: RunConfig, command: str) -> None:
    if not command.strip():
        raise ToolgymError("--mcp-server is empty. Give the command that starts your server.")
    if config.command:
        raise ToolgymError("A --command brings its own tools. Leave out --mcp-server, and start the server from it.")
    if not (config.model or ":" in (config.agent or "")):
        raise ToolgymError("--mcp-server needs an agent to use its tools. Add --model or --agent module:function.")
    for option, is_on in (("--guard", config.guard), ("--example", config.example)):
        if is_on:
            raise ToolgymError(f"{option} knows only toolgym's own tools, which --mcp-server replaces. Leave it out.")


def idle_options(config: RunConfig, given: Collection[str], tasks: Sequence[Task]) -> Iterator[str]:
    """Names each option that can do nothing in this run. It is no error, as scripts written for release 1 give them."""
    why: dict[str, str] = {}
    if not (config.model or config.model_seats):
        for_a_model = ("base_url", "temperature", "max_reply_tokens", "settings")
        why |= dict.fromkeys(for_a_model, "it is for a --model")
        if config.command and not config.record_model:
            why["max_tokens"] = "toolgym sees a program's tokens only with --record-model"
        elif config.agent in SCRIPTED:
            why["max_tokens"] = "a scripted agent uses no tokens"
    if not config.models:
        why["retries"] = "it is for the models that toolgym itself calls"
    if not config.judge:
        why["judge_base_url"] = "there is no --judge"
    if config.agent in SCRIPTED:
        why |= dict.fromkeys(("system_prompt", "descriptions", "example"), "a scripted agent reads nothing")
    if not any(task.is_conversation or task.clarification for task in tasks):
        why["user_model"] = "the user has no answers in these tasks"
    if not any(len(task.colleagues) + 1 >= number for task in tasks for number in config.seats):
        why["seats"] = "none of these tasks has that seat"
    why |= {field: "it is empty" for field in ("judge", "user_model") if getattr(config, field) == ""}
    for field, reason in why.items():
        if field in given:
            yield f"{option_for(field)} has no effect, because {reason}."


def option_for(field: str) -> str:
    """Returns the option that sets a field of RunConfig."""
    other_names = {
        "routed_only": "rest-only",
        "seats": "seat",
        "families": "family",
        "variants": "variant",
        "skills": "skill",
        "levels": "level",
        "task_ids": "task",
        "settings": "setting",
        "server_tools": "tools",
    }
    return "SUITE" if field == "suite" else f"--{other_names.get(field, field.replace('_', '-'))}"
