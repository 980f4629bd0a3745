"""Defines the options of `toolgym eval`. evaluate_run.py does the work."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from toolgym.cli.common import (
    AsJson,
    Families,
    JunitFile,
    KnownFailuresFile,
    Levels,
    Seeds,
    Skills,
    SplitName,
    TaskWorld,
    Tools,
    Variants,
)


def evaluate(
    suite: Annotated[
        str | None, typer.Argument(metavar="[SUITE]", help="A suite's name, or a path. Default: calendar.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="PROVIDER:NAME", help="A model, such as openai:NAME or ollama:NAME.")
    ] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The provider's endpoint, such as a local server's.")
    ] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="Your own function, as module:function. Or reference or noop.")
    ] = None,
    command: Annotated[str | None, Option(metavar="SHELL", help="Your own program, run once for each message.")] = None,
    mcp_server: Annotated[
        str | None, Option(metavar="SHELL", help="Your own MCP server, whose tools the model gets in place of ours.")
    ] = None,
    finish: Annotated[
        Literal["tool", "words"] | None,
        Option(metavar="tool|words", help="With words, the agent simply replies, and has no task_finish or ask_user."),
    ] = None,
    record_model: Annotated[
        str | None, Option(metavar="URL", help="Record your program's model calls, and pass them on to this endpoint.")
    ] = None,
    rest_only: Annotated[
        bool, Option("--rest-only", help="Leave out tasks that need a tool beyond the REST API.")
    ] = False,
    intercept_google: Annotated[
        bool, Option("--intercept-google", help="Answer your program's calls to Google's own addresses, by a proxy.")
    ] = False,
    seat: Annotated[
        list[str] | None, Option(metavar="N=AGENT", help="Give seat 2 or 3 to a model or module:function.")
    ] = None,
    world: TaskWorld = None,
    judge: Annotated[
        str | None,
        Option(metavar="PROVIDER:NAME", help="A model that reads replies and checks where code can't."),
    ] = None,
    judge_base_url: Annotated[str | None, Option(metavar="URL", help="The judge's endpoint.")] = None,
    user_model: Annotated[
        str | None, Option(metavar="PROVIDER:NAME", help="A model that words the scripted user's answers.")
    ] = None,
    user_base_url: Annotated[str | None, Option(metavar="URL", help="The endpoint of the user's model.")] = None,
    family: Families = None,
    variant: Variants = None,
    task: Annotated[list[str] | None, Option(metavar="IDS", help="Only these tasks.")] = None,
    seeds: Seeds = None,
    skill: Skills = None,
    level: Levels = None,
    split: SplitName = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Only the first N tasks.")] = None,
    trials: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="Episodes for each task. Default: 1.")
    ] = None,
    tools: Tools = None,
    max_steps: Annotated[
        int | None, Option(min=1, metavar="N", help="Calls in an episode. Default: each task's own.")
    ] = None,
    max_seconds: Annotated[
        float | None, Option(min=0.01, max=10**6, metavar="N", help="Time for an episode. Default: 600.")
    ] = None,
    max_tokens: Annotated[int | None, Option(min=1, metavar="N", help="Tokens, in and out, for an episode.")] = None,
    max_reply_tokens: Annotated[int | None, Option(min=1, metavar="N", help="Tokens for one reply.")] = None,
    max_cost: Annotated[
        float | None, Option(metavar="DOLLARS", help="Start no episode once the whole run has cost this.")
    ] = None,
    temperature: Annotated[float | None, Option(min=0, metavar="N", help="Default: the provider's.")] = None,
    setting: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="For the model, such as thinking=high. Repeatable.")
    ] = None,
    retries: Annotated[
        int | None, Option(min=0, max=100, metavar="N", help="For each request to the provider. Default: 5.")
    ] = None,
    plain_errors: Annotated[bool, Option("--plain-errors", help="Show errors as one line, not structured.")] = False,
    example: Annotated[bool, Option("--example", help="Put one canonical call in the prompt.")] = False,
    guard: Annotated[bool, Option("--guard", help="Hold back writes whose ids were never looked up.")] = False,
    system_prompt: Annotated[Path | None, Option(metavar="FILE", help="Your own system prompt.")] = None,
    descriptions: Annotated[
        Path | None, Option(metavar="FILE", help="YAML or JSON: your own description for each tool.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="PATH", help="Where to store the run. Default: a new file in runs/.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Finish the run at --out, or the newest, and retry its errors.")
    ] = False,
    mix_versions: Annotated[
        bool, Option("--mix-versions", help="Resume even though your agent has been edited.")
    ] = False,
    concurrency: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="Episodes at once. Default: 4.")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
    fail_under: Annotated[
        float | None, Option(min=0, max=1, metavar="SHARE", help="Exit with 1 if success is below this, such as 0.9.")
    ] = None,
    known_failures: KnownFailuresFile = None,
    junit: JunitFile = None,
    label: Annotated[str | None, Option(metavar="TEXT", help="A name for the run, such as a release's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run an agent on a suite, store the run, and say how it did."""
    from toolgym.cli.evaluate_options import job_from
    from toolgym.cli.evaluate_run import Job

    job = job_from(Job, locals())
    job.gate.enforce(job.run(resume=resume, mix_versions=mix_versions))
