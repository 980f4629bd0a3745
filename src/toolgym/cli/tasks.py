"""Defines `toolgym tasks list`, `show`, `check` and `schema`."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toolgym.cli.common import (
    AsJson,
    EnvironmentName,
    Families,
    Levels,
    Seeds,
    Skills,
    SplitName,
    Strict,
    SuiteName,
    TaskWorld,
    Variants,
    names,
    output,
    print_json,
    reserve_stdout,
)
from toolgym.errors import ToolgymError
from toolgym.system.terminal import escape_controls

if TYPE_CHECKING:
    from toolgym.core.curriculum import Split
    from toolgym.core.environment import Environment
    from toolgym.core.task import Task
    from toolgym.loading.generated import Choice

app = typer.Typer(help="See, prove and draft tasks.", no_args_is_help=True)


@app.command("list")
def list_tasks(
    suite: SuiteName = "calendar",
    family: Families = None,
    variant: Variants = None,
    seeds: Seeds = None,
    skill: Skills = None,
    level: Levels = None,
    split: SplitName = None,
    world: TaskWorld = None,
    as_json: AsJson = False,
) -> None:
    """List a suite's tasks."""
    _, tasks = _chosen(suite, world, names(family), names(variant), _choice(seeds, family, skill, level, split))
    if as_json:
        print_json([_listing(task) for task in tasks])
    else:
        for task in tasks:
            print(escape_controls(f"{task.id}\t{' '.join(task.request.split())}"))


@app.command()
def show(
    task_id: Annotated[str, typer.Argument(metavar="ID")],
    suite: Annotated[str | None, typer.Option(help="The suite or task file that has it.")] = None,
    world: TaskWorld = None,
    as_json: AsJson = False,
) -> None:
    """Show a task's request, what its checks want, and its reference solution."""
    from msgspec import json
    from msgspec.structs import replace

    from toolgym.core.conversation import in_turn
    from toolgym.core.environment import Shared
    from toolgym.core.hazards import Interference
    from toolgym.report.terminal import console, say
    from toolgym.tasks.proof import play

    if as_json:
        reserve_stdout()
    environment, task = find_task(task_id, suite, world)
    if isinstance(environment.lifecycle, Shared):
        raise ToolgymError(f"Showing a task plays it, and '{environment.name}' is not isolated. Read the task's file.")
    # A race changes what is expected, but waits for a write that an idle agent never makes.
    hazards = [replace(each, when="start") if isinstance(each, Interference) else each for each in task.hazards]
    untouched = play(environment, dataclasses.replace(task, hazards=hazards), lambda _: None).grade
    wanted = [failure.expected for failure in untouched.failures] if untouched else []
    solved = play(environment, task, task.solution) if task.solution else None
    steps = solved.ending().own_steps if solved else []
    if solved and task.follow_ups:  # a later turn's checks may be about what the earlier turns made
        wanted = [in_turn(number, text) for number, turn in enumerate(solved.turns, 1) for text in turn.wishes()]
    if as_json:
        solution = [{"tool": step.tool, "arguments": step.sent()} for step in steps]
        print_json(_listing(task) | {"expects": wanted, "hazards": task.hazards, "solution": solution})
        return
    out = console()
    say(out, f"{task.id} (family {task.family}, at most {task.max_steps} steps)", "bold")
    sections = {
        "Prompt": [task.prompt],
        "The user's answer to a question": [task.clarification] if task.clarification else [],
        "What the user says if asked": [f"About {', '.join(fact.about)}: {fact.says}" for fact in task.all_facts()],
        "The user's later messages": [f"{number}. {turn.request}" for number, turn in enumerate(task.follow_ups, 2)],
        "Other seats": [colleague.prompt for colleague in task.colleagues],
        "Hazards": [json.encode(hazard).decode() for hazard in task.hazards],
        "Expects, with nothing else changed": wanted,
        "One solution": [f"{number}. {step.tool} {step.arguments}" for number, step in enumerate(steps, start=1)],
    }
    for title, lines in sections.items():
        if lines:
            say(out, f"\n{title}", "bold")
            say(out, "\n".join(lines))


@app.command()
def check(
    suite: SuiteName = "calendar",
    family: Families = None,
    variant: Variants = None,
    seeds: Seeds = None,
    skill: Skills = None,
    level: Levels = None,
    split: SplitName = None,
    world: TaskWorld = None,
    strict: Strict = False,
    as_json: AsJson = False,
) -> None:
    """Prove the graders: right solutions pass, and doing nothing, refusing, hedging and near misses fail."""
    from toolgym.report.terminal import console, say, table
    from toolgym.tasks.proof import prove_all

    if as_json:
        reserve_stdout()
    environment, tasks = _chosen(
        suite, world, names(family), names(variant), _choice(seeds, family, skill, level, split)
    )
    proofs = prove_all(environment, tasks, strict=strict)
    passed = sum((proof.passed for proof in proofs), Counter[str]())
    misses = sum((proof.near_misses for proof in proofs), Counter[str]())
    policies = sum((proof.policies for proof in proofs), Counter[str]())
    problems = [f"{proof.task_id}: {problem}" for proof in proofs for problem in proof.problems]
    doubts = [f"{proof.task_id}: {doubt}" for proof in proofs for doubt in proof.doubts]
    harmless = sum(proof.harmless for proof in proofs)
    facts = sum(proof.facts_that_matter for proof in proofs)
    unsolved = sum(not proof.passed["reference"] and not proof.problems for proof in proofs)
    if as_json:
        counts = {
            "right_solutions_passed": passed,
            "wrong_solutions_failed": misses + policies,
            "near_misses_failed": misses,
            "cheap_policies_failed": policies,
            "harmless_mutants": harmless,
            "facts_that_matter": facts,
        }
        print_json(
            {"tasks": len(proofs), "without_solution": unsolved, **counts, "doubts": doubts, "problems": problems}
        )
    else:
        out = console()
        for header, kinds in (
            (("Right solutions", "Passed"), passed),
            (("Near misses", "Failed"), misses),
            (("Cheap policies", "Failed"), policies),
        ):
            table(out, header, ((name, f"{count:,}") for name, count in kinds.most_common()))
        say(out, f"\n{misses.total():,} near misses failed, and {passed.total():,} right solutions passed.", "bold")
        say(out, f"{policies.total():,} plays of cheap policies, such as doing nothing and refusing, failed too.")
        say(out, f"Altered solutions that read back just as a right one does, and are not counted: {harmless:,}.")
        if facts:
            say(out, f"Planted facts without which the solution acts otherwise: {facts:,}.")
        if unsolved:
            say(out, f"{unsolved:,} tasks have no solution, so nothing shows that they can be passed.")
        if doubts:
            say(out, "Doubts, which may be fine. Look at each:")
        for doubt in doubts:
            say(out, doubt, "yellow")
        for problem in problems:
            say(out, problem, "red")
        say(out, f"{len(proofs):,} tasks checked, {len(problems):,} problems.", "bold")
    if problems:
        raise typer.Exit(1)


@app.command()
def schema(
    environment: EnvironmentName = "calendar",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it here, and not to standard output.")] = None,
) -> None:
    """Print the JSON Schema of this environment's task files, for an editor."""
    from toolgym.loading.registry import load_environment
    from toolgym.loading.schema import schema_text

    with redirect_stdout(sys.stderr):  # a user's own code may print
        text = schema_text(load_environment(environment))
    with output(out) as stream:
        stream.write(text)


def find_task(task_id: str, suite: str | None, world: Path | None = None) -> "tuple[Environment, Task]":
    from toolgym.core.environment import Environment
    from toolgym.loading.registry import DEFAULT_ENVIRONMENT, environment_names, load_environment, load_suite

    name = suite or DEFAULT_ENVIRONMENT
    if name in environment_names():
        environment = load_environment(name, world)
    else:
        environment = Environment.with_suite(*load_suite(name, world))
    try:
        return environment, environment.suites.task(task_id)
    except ToolgymError as error:
        for other in () if suite else environment_names():
            with suppress(ToolgymError):
                load_environment(other).suites.task(task_id)
                break
        else:
            raise ToolgymError(f"{error}{'' if suite else ' For a task of your own, add --suite.'}") from None
    raise ToolgymError(f"The task '{task_id}' is not in '{name}'. Add --suite {other}.")


def _choice(
    seeds: str | None, families: list[str] | None, skills: list[str] | None, levels: str | None, split: "Split | None"
) -> "Choice | None":
    from toolgym.loading.generated import choice_of, first_and_last, first_and_last_seed

    seed_ends = None if seeds is None else first_and_last_seed(seeds)
    level_ends = None if levels is None else first_and_last(levels, "--level")
    return choice_of(seed_ends, names(families), names(skills), level_ends, split)


def _chosen(
    suite: str, world: Path | None, families: Sequence[str], variants: Sequence[str], choice: "Choice | None"
) -> "tuple[Environment, Iterable[Task]]":
    from toolgym.evaluation.plan import select
    from toolgym.loading.generated import generated_tasks
    from toolgym.loading.registry import environment_of, load_suite

    if choice is None:
        environment, loaded = load_suite(suite, world)
        return environment, select(loaded, families, variants, ())
    environment = environment_of(suite, world)
    if variants or not environment.suites.curriculum:
        select(load_suite(suite, world)[1], families, variants, ())  # refuses a name that the suite lacks
    return environment, (
        task
        for task in generated_tasks(environment, choice)
        if (not families or task.family in families) and (not variants or task.variant in variants)
    )


def _listing(task: "Task") -> dict[str, Any]:
    return {
        "id": task.id,
        "family": task.family,
        "variant": task.variant,
        "twin_of": task.twin_of,
        "prompt": task.prompt,
    }
