"""Proves an environment: portable schemas, isolation, determinism, and graders that tell right from nothing.

Run as a module, it plays each task's solution and prints what happened, for comparison with another process.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing

from msgspec import Struct, json

from toolgym.core.environment import Environment, Shared
from toolgym.core.episode import Episode
from toolgym.core.schema import Schema
from toolgym.core.task import Task
from toolgym.errors import ToolgymError, clip
from toolgym.grading.trajectory import Finish
from toolgym.grading.values import shared_length
from toolgym.loading.registry import anchored, is_path, load_environment, load_suite
from toolgym.tasks.proof import play, prove_all

_KEYWORDS = {"type", "properties", "required", "items", "enum", "description"}
_FIELD_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_CONTEXT = 30

Trace = list[tuple[str, str]]  # what an episode showed: each thing's name, and its text


class Finding(Struct):
    name: str
    problems: list[str] = []
    skipped: str | None = None  # why


class Audit(Struct):
    environment: str
    tools: int
    tasks: int
    untried_tools: list[str]  # no solution calls them, so nothing is known of how they behave
    checks: list[Finding]
    doubts: list[str] = []

    @property
    def problems(self) -> list[str]:
        return [f"{finding.name}: {problem}" for finding in self.checks for problem in finding.problems]


def audit(name: str, *, strict: bool = False) -> Audit:
    environment, tasks = _load(name)
    schemas = Finding("schemas", list(_schema_problems(environment)))
    isolation, determinism, graders = Finding("isolation"), Finding("determinism"), Finding("graders")
    findings = [schemas, isolation, determinism, graders]
    solved = [task for task in tasks if task.solution]
    traces: list[Trace] = []
    if reason := _reason_not_to_play(environment, schemas):
        isolation.skipped = determinism.skipped = graders.skipped = reason
        return Audit(environment.name, len(environment.tools), len(tasks), [], findings)

    if not solved:
        isolation.skipped = determinism.skipped = "no task has a solution to play"
    elif not environment.lifecycle.replayable:
        determinism.skipped = "the environment declares that it cannot be replayed exactly"
    # Both processes play the same episodes in the same order, so that a leak between episodes is the same in both.
    for task in solved:
        trace, disturbed = _beside_another(environment, task)
        traces.append(trace)
        isolation.problems += disturbed
    elsewhere = traces if determinism.skipped else _in_another_process(name)
    for task, first, other in zip(solved, traces, elsewhere, strict=True):
        if difference := _difference(first, other):
            advice = "Use no clock or chance of your own"
            determinism.problems.append(f"{task.id}: {difference} in another process. {advice}")
        again = _trace(environment, task)
        exact = environment.lifecycle.replayable and not difference
        if difference := _difference(first, again) if exact else _difference(first[-1:], again[-1:]):
            isolation.problems.append(f"{task.id}: {difference} in a later episode. Keep nothing outside the state")

    graders.problems += [] if tasks else ["there are no tasks. Add one"]
    proofs = prove_all(environment, tasks, strict=strict)
    for task, proof in zip(tasks, proofs, strict=True):
        unsolved = [] if task.solution else ["it has no solution, so nothing shows that it can be passed"]
        problems = dict.fromkeys(proof.problems + unsolved)
        graders.problems += [f"{task.id}: {problem}" for problem in problems]
    called = {tool for proof in proofs for tool in proof.tools}
    untried = [tool.name for tool in environment.tools if tool.listed and tool.name not in called]
    doubts = [f"{proof.task_id}: {doubt}" for proof in proofs for doubt in proof.doubts]
    return Audit(environment.name, len(environment.tools), len(tasks), untried, findings, doubts)


def _load(name: str) -> tuple[Environment, Sequence[Task]]:
    if is_path(name):
        environment = load_environment(name)
        suites = environment.suites
        return environment, [task for suite in suites.names[:1] for task in suites.suite(suite).tasks]
    environment, suite = load_suite(name)
    return environment, suite.tasks


def _reason_not_to_play(environment: Environment, schemas: Finding) -> str | None:
    if isinstance(environment.lifecycle, Shared):
        return "its episodes share one outside system, which playing them would change"
    return "the schemas must be mended first" if schemas.problems else None


def _schema_problems(environment: Environment) -> Iterator[str]:
    for tool in environment.tools:
        if not tool.description:
            yield f"{tool.name}: it has no description, which is all that tells a model what it does. Write one"
        try:
            yield from (f"{tool.name}: {problem}" for problem in _unportable(tool.input_schema))
        except ToolgymError as error:
            yield f"{tool.name}: {error}"


def _unportable(schema: Schema) -> Iterator[str]:
    yield from (f"providers reject the keyword '{keyword}'. Remove it" for keyword in sorted(schema.keys() - _KEYWORDS))
    for name, part in schema.get("properties", {}).items():
        if not _FIELD_NAME.fullmatch(name):
            yield f"providers reject the argument name '{name}'. Use 1 to 64 of A-Z, a-z, 0-9, _, . and -"
        yield from _unportable(part)
    if "items" in schema:
        yield from _unportable(schema["items"])


def _beside_another(environment: Environment, task: Task) -> tuple[Trace, list[str]]:
    """Plays the solution while a second episode stands open, in which nothing may change."""
    with closing(Episode(environment, task)) as bystander:
        trace = _trace(environment, task)
        bystander.finish(Finish())
        if bystander.grade is None or bystander.grade.error:
            return trace, []  # the graders' proof reports it
        diff = bystander.ending().diff
    changed = [fact.label for fact in (*diff.added, *diff.removed)]
    return trace, [f"{task.id}: {label} changed in an episode that made no call" for label in changed[:1]]


def _trace(environment: Environment, task: Task) -> Trace:
    """Plays the solution, and returns all that it showed. The last item is the verdict."""
    assert task.solution is not None
    try:
        episode = play(environment, task, task.solution)
    except Exception as error:
        return [("the solution", f"raised {error!r}")]
    trace = [("the prompt", episode.prompt)]
    for number, step in enumerate(episode.steps, start=1):
        trace.append((f"step {number}, the result of {step.tool}", bytes(step.result).decode()))
    verdict = "a pass" if episode.grade and episode.grade.passed else "a failure"
    return [*trace, ("the end state", json.encode(episode.view()).decode()), ("the verdict", verdict)]


def _difference(first: Trace, second: Trace) -> str | None:
    for (what, then), (_, now) in zip(first, second, strict=False):
        if then != now:
            begin = max(0, shared_length(then, now) - _CONTEXT)
            lead = "..." if begin else ""
            then, now = (lead + clip(text[begin:], 3 * _CONTEXT) for text in (then, now))
            return f"{what} was {then}, but {now}"
    return None


def _in_another_process(name: str) -> list[Trace]:
    """Plays every solution in a process with another hash seed, which reorders sets."""
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    command = [sys.executable, "-P", "-m", __name__, anchored(name)]
    variables = os.environ | {"PYTHONHASHSEED": seed}
    done = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ToolgymError(f"{name} loads here, but not in a second process: {clip(said, 500)}")
    return json.decode(done.stdout, type=list[Trace])


def _print_traces(name: str) -> None:
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as out:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the environment's own code may print
        environment, tasks = _load(name)
        out.write(json.encode([_trace(environment, task) for task in tasks if task.solution]))


if __name__ == "__main__":
    _print_traces(sys.argv[1])
