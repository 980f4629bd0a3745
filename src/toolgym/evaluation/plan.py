"""Chooses a run's tasks, and describes them well enough that the run can be read without the suite."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from importlib.metadata import version

from msgspec import json
from msgspec.structs import replace

from toolgym.core.environment import Environment, Shared, targets_of
from toolgym.core.task import Suite, Task, content_digest
from toolgym.core.toolbox import TASK_TOOL_NAMES, toolbox
from toolgym.errors import ToolgymError, unknown
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.records import Lack, PlannedTask, RunInfo
from toolgym.grading.grade import GRADING_VERSION, RefusalCheck
from toolgym.grading.speech import REPLY
from toolgym.tasks.proof import chain_length, play

_REFUSAL = "(refusal)"  # among what a solution needs. A later turn's checks may be known only by playing it


def select(suite: Suite, families: Sequence[str], variants: Sequence[str], task_ids: Sequence[str]) -> list[Task]:
    tasks = list(suite.tasks)
    filters = (("family", "family", families), ("variant", "variant", variants), ("task", "id", task_ids))
    for noun, attribute, wanted in filters:
        known = list(dict.fromkeys(getattr(task, attribute) for task in suite.tasks))
        for name in wanted:
            if name not in known:
                raise unknown(noun, name, known, f"`toolgym tasks list {suite.name}` shows what the suite has.")
        tasks = [task for task in tasks if not wanted or getattr(task, attribute) in wanted]
    if not tasks:
        raise ToolgymError("No task matches all of those filters. Loosen one.")
    return tasks


def make_plan(environment: Environment, suite: Suite, config: RunConfig) -> tuple[RunInfo, list[PlannedTask]]:
    """Plans the run, without the tasks whose solutions need a tool that isn't offered. Failing those says nothing."""
    planned: list[PlannedTask] = []
    left_out: dict[str, Lack] = {}
    for task in select(suite, config.families, config.variants, config.task_ids):
        if len(planned) == config.limit:
            break
        entry, lack, _ = plan_task(environment, suite.version, config, task)
        if lack:
            left_out[task.id] = lack
        else:
            planned.append(entry)
    for_judge = list(left_out.values()).count("judge")
    if for_judge and not planned:
        raise ToolgymError("These tasks expect a refusal, and only a judge can read its reason. Name one with --judge.")
    if not planned:
        advice = "Offer more tools, or choose other tasks."
        raise ToolgymError(f"All {len(left_out)} tasks need a tool that isn't offered. {advice}")
    info = run_info(environment, suite.version, config, len(left_out))
    if config.mcp_server:
        from toolgym.evaluation.server_setup import own_listing  # imports the MCP SDK

        info = replace(info, tools=own_listing(environment, suite, planned[0], config))
    shown = [tool["name"] for tool in info.tools]
    for name in config.descriptions:
        if name not in shown:
            raise unknown("tool to describe", name, shown)
    info = replace(info, left_out_for_judge=for_judge, left_out_tasks=left_out)
    return replace(info, unplayable=tuple(suite.unplayable)), planned


def plan_task(
    environment: Environment, suite_version: str, config: RunConfig, task: Task
) -> tuple[PlannedTask, Lack | None, list[str]]:
    """Returns the task as the run stores it, what the run lacks to play it, and the tools among that."""
    entry, needed = describe(environment, suite_version, task)
    if config.words:
        entry = replace(entry, prompt=task.prompt_for_words)
    if _expects_refusal(task):  # which a task with no solution shows only in its checks
        needed |= {"task_finish", _REFUSAL}
    if missing := needed - {_REFUSAL} - _reachable_tools(environment, config):
        return entry, "tools", sorted(missing)
    return entry, "judge" if config.words and not config.judge and _REFUSAL in needed else None, []


def _reachable_tools(environment: Environment, config: RunConfig) -> set[str]:
    offered = toolbox(environment, config.tools, in_task=not config.words)
    reachable = {name for name, tool in offered.items() if tool.route or not config.routed_only}
    if config.mcp_server:  # the agent keeps the task's own tools. An environment with no routes is reached by name
        has_routes = any(tool.route for tool in environment.tools)
        reachable = set(offered) - {tool.name for tool in environment.tools if has_routes and not tool.route}
    reachable.update(name for name in environment.serving.covered_by_rest if name in offered)
    if config.words:
        reachable.update(TASK_TOOL_NAMES)  # a reply does their work
        # Not without words: to programs written for release 1, --rest-only means the Calendar API alone.
        served = (facade.tool for api in environment.serving.google_apis for facade in api.facades)
        reachable.update(name for name in served if name in offered)
    return reachable


def _expects_refusal(task: Task) -> bool:
    later = (check for turn in task.follow_ups if not callable(turn.checks) for check in turn.checks)
    return any(isinstance(check, RefusalCheck) for check in (*task.checks, *later))


def run_info(environment: Environment, suite_version: str, config: RunConfig, left_out: int = 0) -> RunInfo:
    offered = toolbox(environment, config.tools, in_task=not config.words)
    tools = [
        tool.listing() | {"description": config.descriptions.get(name, tool.description)}
        for name, tool in offered.items()
    ]
    started = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    versions = environment.version, suite_version, version("toolgym")
    return RunInfo(config, environment.name, *versions, started, tools, left_out, GRADING_VERSION)


def describe(environment: Environment, suite_version: str, task: Task) -> tuple[PlannedTask, set[str]]:
    """Returns the task as a run stores it, and the tools that its solution needs."""
    mark = fingerprint(environment, suite_version, task)
    planned = PlannedTask(task.id, task.family, task.variant, task.twin_of, task.prompt, mark, chain=None)
    families = environment.suites.curriculum.families if environment.suites.curriculum else ()
    held_out = any(family.held_out for family in families if family.name == task.family)
    planned = replace(planned, skill=task.skill, level=task.level, held_out=held_out)
    if task.digest:
        own = content_digest(environment.name, task.digest, task.prompt)
        planned = replace(planned, own_fingerprint=own)
    if task.solution is None or isinstance(environment.lifecycle, Shared):
        return planned, set()
    solved = play(environment, task, task.solution)
    if solved.crash:  # the episode itself will meet the failure, and report it
        return planned, set()
    steps, finish = solved.ending().own_steps, solved.trajectory().finish
    needed = {step.tool for step in steps} - {REPLY}
    if finish is None or (finish.answer is None and finish.outcome != "impossible"):
        needed.discard("task_finish")  # simply stopping would do as well
    if any(isinstance(check, RefusalCheck) for turn in solved.turns for check in turn.checks):
        needed.add(_REFUSAL)
    if environment.app.hints.many_routes:
        return replace(planned, chain=chain_length(solved)), needed
    writes = tuple(sorted({step.tool for step in steps if step.writes}))
    targets = tuple(sorted({target for step in steps for target in targets_of(environment, step)}))
    return replace(planned, chain=chain_length(solved), solution_writes=writes, solution_targets=targets), needed


def check_unchanged(environment: Environment, suite: Suite, planned: Iterable[PlannedTask]) -> None:
    tasks = {task.id: task for task in suite.tasks}
    for entry in planned:
        task = tasks.get(entry.id) or (environment.suites.task(entry.id) if entry.skill else None)
        if task is None or fingerprint(environment, suite.version, task) != entry.fingerprint:
            advice = "Use the same toolgym and task files, or start a new run."
            raise ToolgymError(f"The task {entry.id} is not as it was when the run was planned. {advice}")


def fingerprint(environment: Environment, suite_version: str, task: Task) -> str:
    """Hashes a task. The versions vouch for the world and the checks, which have no text of their own to hash."""
    identity = (environment.name, environment.version, suite_version, task.id, task.prompt, task.hazards)
    return blake2b(json.encode(identity), digest_size=8).hexdigest()
