"""Turns the options of `toolgym eval` or `toolgym horizon`, as they were typed, into a job."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import typer

from toolgym.agents.settings import parse_settings
from toolgym.cli.common import names, reserve_stdout
from toolgym.cli.evaluate_gate import Gate
from toolgym.cli.evaluate_run import Job
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import RunConfig
from toolgym.loading.files import read_document, read_text
from toolgym.loading.generated import first_and_last, first_and_last_seed
from toolgym.loading.registry import anchored

Options = Mapping[str, Any]  # by the name of the command's parameter


def job_from(kind: type[Job], parameters: Options) -> Job:
    """Checks the options, and reads the files that they name. One that the command lacks counts as not given."""
    options: Options = defaultdict(lambda: None, parameters)
    _check(options)
    given = _config_fields(options)
    for name, option in (("temperature", "temperature"), ("max_tokens", "max_reply_tokens")):
        if option in given and name in given.get("settings", ()):
            raise ToolgymError(f"--{option.replace('_', '-')} and --setting {name} set the same thing. Give one.")
    if given.get("system_prompt") == "":
        typer.echo(f"{options['system_prompt']} is empty, so the agent gets no system prompt.", err=True)
    if options["as_json"]:
        reserve_stdout()
    return kind(
        given,
        out=options["out"],
        concurrency=options["concurrency"],
        cluster=options["cluster"],
        as_json=options["as_json"],
        max_cost=options["max_cost"],
        label=" ".join((options["label"] or "").split()) or None,
        gate=Gate(options["fail_under"], options["known_failures"], options["junit"]),
    )


def _check(options: Options) -> None:
    agents = {name: options[name] for name in ("model", "agent", "command")}
    if sum(map(bool, agents.values())) > 1:
        raise ToolgymError("--model, --agent and --command each name the agent. Give one of them.")
    for name, value in agents.items():
        if value is not None and not value.strip() and not any(agents.values()):
            raise ToolgymError(f"--{name} is empty. If it comes from a variable, see that the variable is set.")
    if options["mix_versions"] and not options["resume"]:
        raise ToolgymError("--mix-versions is for a run that is resumed. Add --resume, or leave it out.")
    if (max_cost := options["max_cost"]) is not None and not 0 < max_cost < float("inf"):
        raise ToolgymError(f"--max-cost {max_cost:g} is not an amount above 0. Give dollars, such as 2.50.")


def _config_fields(options: Options) -> dict[str, Any]:
    """Returns the fields of RunConfig that the user set. Most have an option of their own name, taken as it is."""
    suite, world, seeds, level = options["suite"], options["world"], options["seeds"], options["level"]
    system_prompt, descriptions = options["system_prompt"], options["descriptions"]
    fields = {name: options[name] for name in RunConfig.__struct_fields__} | {
        "suite": suite and anchored(suite),
        "world": world and str(world.resolve()),
        "routed_only": options["rest_only"],
        "seats": dict(map(_seat, options["seat"] or ())) or None,
        "families": names(options["family"]) or None,
        "variants": names(options["variant"]) or None,
        "task_ids": names(options["task"]) or None,
        "seeds": None if seeds is None else first_and_last_seed(seeds),
        "skills": tuple(dict.fromkeys(names(options["skill"]))) or None,
        "levels": None if level is None else first_and_last(level, "--level"),
        "tools": names(options["tools"]) or None,
        "settings": parse_settings(options["setting"] or ()) or None,
        "system_prompt": system_prompt and read_text(system_prompt).strip(),
        "descriptions": descriptions and read_document(descriptions).parse(dict[str, str]),
    }
    return {name: value for name, value in fields.items() if value is not None and value is not False}


def _seat(text: str) -> tuple[int, str]:
    number, _, spec = text.partition("=")
    if not (number.isdecimal() and int(number) >= 2 and ":" in spec):
        form = "2=openai:NAME or 2=module:function"
        raise ToolgymError(f"--seat '{text}' should look like {form}. Seat 1 is --model's or --agent's.")
    return int(number), spec
