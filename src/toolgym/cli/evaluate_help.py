"""Lays out the help of `toolgym eval` and `toolgym horizon`, with the options grouped by what they are for."""

from typing import Any

from typer.core import TyperCommand

GROUPS = {
    "The agent (name one)": ("model", "agent", "command"),
    "For a model": ("base_url", "temperature", "setting", "max_reply_tokens", "retries"),
    "For an agent as you ship it": ("finish", "rest_only", "intercept_google", "record_model", "mcp_server"),
    "The tasks": ("suite", "family", "variant", "task", "limit", "trials", "tools", "world"),
    "Generated tasks": ("seeds", "skill", "level", "split", "episodes", "max_level"),
    "Other models in an episode": ("judge", "judge_base_url", "user_model", "user_base_url", "seat"),
    "Limits": ("max_steps", "max_seconds", "max_tokens", "max_cost"),
    "Switches to measure": ("system_prompt", "descriptions", "example", "plain_errors", "guard"),
    "The run": ("out", "label", "resume", "mix_versions", "concurrency", "cluster"),
    "In CI": ("fail_under", "known_failures", "junit", "as_json"),
}
_EXAMPLES = {
    "eval": """toolgym eval calendar-smoke --model anthropic:NAME
toolgym eval tasks.yaml --command "python my_agent.py" --finish words
toolgym eval --resume --out runs/first.db""",
    "horizon": """toolgym horizon --model anthropic:NAME --max-cost 20
toolgym horizon --skill chain --max-level 8 --agent my_agent:run
toolgym horizon --resume --out runs/first.db --episodes 60""",
}


class GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters: dict[str | None, Any] = {parameter.name: parameter for parameter in self.params}
        with formatter.section("Examples"):
            formatter.write("".join(f"  {line}\n" for line in _EXAMPLES[self.name or ""].splitlines()))
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                own = [parameters[name] for name in names if name in parameters]
                formatter.write_dl([(_usage(parameter), parameter.help) for parameter in own])


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar.strip("[]"))
    return f"{parameter.opts[0]} {parameter.metavar or ''}".strip()
