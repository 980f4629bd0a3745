"""Starts or resumes a run for `toolgym eval`, shows its progress, and prints the result."""

import re
import shlex
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Any

import typer
from msgspec.structs import replace

from toolgym.agents.attempt import FatalAgentError
from toolgym.agents.scripted import SCRIPTED
from toolgym.agents.settings import resumed_settings
from toolgym.cli import evaluate_cost, evaluate_server
from toolgym.cli.common import print_json
from toolgym.cli.evaluate_gate import Gate, check_same_origin, with_origin
from toolgym.core.environment import Environment, Shared
from toolgym.core.task import Suite
from toolgym.errors import ToolgymError
from toolgym.evaluation import runner
from toolgym.evaluation.agent_version import agent_version
from toolgym.evaluation.budget import Budget, check_can_limit
from toolgym.evaluation.config import MAY_HOLD_SECRETS, RunConfig
from toolgym.evaluation.plan import check_unchanged, make_plan
from toolgym.evaluation.player import Player
from toolgym.evaluation.store import RunReader, RunWriter, is_vacant
from toolgym.evaluation.summary import Summary, summarize
from toolgym.grading.grade import GRADING_VERSION
from toolgym.loading.registry import DEFAULT_ENVIRONMENT
from toolgym.report.progress import showing_progress
from toolgym.report.terminal import console, print_summary, say
from toolgym.system.secrets import HIDDEN, redacted

RUNS = Path("runs")
# On resuming. They decide whether a reply arrives, not what it says.
_MAY_CHANGE = ("base_url", "record_model", "judge_base_url", "user_base_url", "retries")
_REAL_MODEL = """To evaluate a real model:
  toolgym eval calendar-smoke --model ollama:NAME      # after: OLLAMA_CONTEXT_LENGTH=32768 ollama serve
  toolgym eval calendar-smoke --model anthropic:NAME   # or openai:, google:, openrouter: and others
  toolgym eval calendar-smoke --model openai:NAME --base-url http://127.0.0.1:8080/v1   # llama.cpp, or a gateway"""


@dataclass(frozen=True)
class Job:
    given: dict[str, Any]  # the fields of RunConfig that the user set
    out: Path | None
    concurrency: int | None
    cluster: str | None
    as_json: bool
    max_cost: float | None = None
    label: str | None = None
    gate: Gate = field(default_factory=Gate)

    def run(self, *, resume: bool, mix_versions: bool) -> list[Summary]:
        names_agent = bool({"model", "agent", "command"} & self.given.keys())
        if resume and (existing := self.out or _newest_run()) and not is_vacant(existing):
            return self._show([self._resume(existing, mix_versions)])
        if resume and not (self.out and names_agent):
            advice = "Give its path with --out. If it was stopped before its first episode, start it again."
            raise ToolgymError(f"There is no run to resume at {self.out or RUNS}. {advice}")
        config = replace(RunConfig(DEFAULT_ENVIRONMENT), **evaluate_server.as_config_fields(self.given))
        evaluate_server.check_options(config)
        if config.settings and not (config.model or config.seats):
            raise ToolgymError("--setting is for a model. Add --model PROVIDER:NAME, or leave it out.")
        if config.intercept_google and not (config.command or config.mcp_server):
            raise ToolgymError("--intercept-google is for a program. Add --command or --mcp-server, or leave it out.")
        if names_agent:
            return self._show([self._start(config, self.out)])
        if config.base_url:
            raise ToolgymError("--base-url needs a model. Add --model openai:NAME.")

        solved = any(task.solution for task in config.load_suite()[1].tasks)
        notes = console(stderr=self.as_json)
        warning = "No model or agent was given, so these are SCRIPTED agents, which say nothing about any model:"
        say(notes, warning, "bold")
        if solved:
            say(notes, "`reference` follows each task's own solution, and `noop` does nothing.\n")
        else:
            say(notes, "These tasks have no solutions for `reference` to follow. `noop` does nothing.\n")
        agents = SCRIPTED if solved else ["noop"]
        paths = {name: self.out and self.out.with_stem(f"{self.out.stem}-{name}") for name in agents}
        summaries = self._show([self._start(replace(config, agent=name), path) for name, path in paths.items()])
        say(notes, _REAL_MODEL if solved else "To evaluate a real model, add --model PROVIDER:NAME.")
        return summaries

    def _start(self, config: RunConfig, path: Path | None) -> Summary:
        environment, suite = config.load_suite()
        with closing(self._workers(config, environment)) as workers:
            info, tasks = make_plan(environment, suite, config)  # second, as it is slower than finding a bad key
            path = path or _new_path(config)
            store = RunWriter.create(path, with_origin(info, self.label), tasks)
            try:
                return self._complete(store, workers, config, environment, suite)
            except ToolgymError:
                with RunReader(path) as run:
                    worthless = not run.outcomes()
                if worthless:  # it would only stand in the way of the corrected command
                    path.unlink()
                raise

    def _resume(self, path: Path, mix_versions: bool) -> Summary:
        with RunReader(path) as run:
            stored, tasks, graded_by = run.info.config, run.tasks(), run.info.grading_version
            check_same_origin(run, self.label)
        given = evaluate_server.as_config_fields(self.given, stored)
        for name, value in given.items():
            was, as_stored = getattr(stored, name), redacted(value) if isinstance(value, str) else value
            if name not in (*_MAY_CHANGE, "settings") and was not in (value, as_stored):
                advice = "Leave that option out, or start a new run."
                raise ToolgymError(f"{path} was begun with {name} {was!r}, not {value!r}. {advice}")
        settings = resumed_settings(stored.settings, self.given.get("settings", {}), path)
        config = replace(stored, **given | {"settings": settings})
        if graded_by == 1 and config.system_prompt == "":  # release 1 played the earlier episodes with the default
            config = replace(config, system_prompt=None)
        if any(HIDDEN in (getattr(config, name) or "") for name in MAY_HOLD_SECRETS):
            options = "--base-url, --record-model, --command or --mcp-server"
            raise ToolgymError(f"{path} doesn't keep the credentials in its {options}. Give that option again.")
        environment, suite = config.load_suite()
        check_unchanged(environment, suite, tasks.values())
        if not mix_versions:
            _check_same_agent(path, config)
            evaluate_server.check_same_tools(path, config, environment, suite)
        if graded_by < GRADING_VERSION:
            advice = "`toolgym replay` lists the earlier episodes whose grades that changes."
            typer.echo(f"Some verdicts have been corrected since {path} was begun. {advice}", err=True)
        with closing(self._workers(config, environment)) as workers:
            return self._complete(RunWriter(path), workers, config, environment, suite)

    def _workers(self, config: RunConfig, environment: Environment) -> runner.Workers:
        if config.record_model is not None and not config.command:
            raise ToolgymError("--record-model is for a program. Add --command, or leave it out.")
        if self.max_cost:
            check_can_limit(config)
        concurrency = self.concurrency
        if isinstance(environment.lifecycle, Shared):
            typer.echo(f"The episodes of '{environment.name}' share one system, so they run one at a time.", err=True)
            concurrency = 1
        if self.cluster:
            from toolgym.evaluation.cluster import Cluster

            return Cluster(self.cluster, config, concurrency)
        instant = config.agent in SCRIPTED and not environment.lifecycle.blocking
        return runner.Threads(Player(config), concurrency or (32 if instant else 4))

    def _complete(
        self, store: RunWriter, workers: runner.Workers, config: RunConfig, environment: Environment, suite: Suite
    ) -> Summary:
        resume = f"toolgym eval --resume --out {shlex.quote(str(store.path))}"
        with store:
            budget = Budget(store, self.max_cost) if self.max_cost else None
            limit = f" --max-cost {budget.limit:g}" if budget else ""
            evaluate_cost.announce_estimate(store, config, environment, suite)
            if budget:
                evaluate_cost.announce_limit(budget, workers.capacity)
            try:
                with showing_progress(store, len(runner.pending(store))) as advance:
                    unplayed = runner.run(store, workers, advance, budget)
            except KeyboardInterrupt:
                typer.echo(f"Stopped. To go on: {resume}{limit}", err=True)
                raise typer.Exit(130) from None
            except FatalAgentError as error:
                if not store.outcomes():
                    raise
                raise FatalAgentError(f"{error} Then, to go on: {resume}{limit}") from None
            if budget and unplayed:
                evaluate_cost.explain_stop(budget, unplayed, resume)
                self._show([summarize(store)])
                raise typer.Exit(3)
            return summarize(store)

    def _show(self, summaries: list[Summary]) -> list[Summary]:
        if self.as_json:
            print_json(summaries[0] if len(summaries) == 1 else {summary.agent: summary for summary in summaries})
            for summary in summaries:
                self.gate.name_failures(console(stderr=True), summary)
        else:
            out = console()
            for summary in summaries:
                print_summary(out, summary)
                self.gate.name_failures(out, summary)
                say(out, f"\nFor each episode in full: toolgym report {shlex.quote(summary.run)}\n")
        self.gate.write_junit(summaries)
        for summary in summaries:
            if summary.errors == summary.episodes:
                raise ToolgymError(f"Every episode ended in an error. {next(iter(summary.error_messages))}")
        return summaries


def _check_same_agent(path: Path, config: RunConfig) -> None:
    """Errors are played again, so only the other episodes could be mixed with an edited agent's."""
    with RunReader(path) as run:
        kept = [outcome.agent_version for outcome in run.outcomes() if outcome.error is None]
        if len(kept) == len(run.plan()) or (current := agent_version(config)) is None:
            return
    if others := sum(version not in (current, None) for version in kept):
        advice = "Start a new run, or add --mix-versions to go on with this one."
        raise ToolgymError(f"The agent has been edited since it played {others:,} of the episodes in {path}. {advice}")
    if None in kept:
        say(console(stderr=True), f"{path} doesn't say which version of the agent began it. An edit would go unseen.")


def _newest_run() -> Path | None:
    paths = sorted(filter(Path.is_file, RUNS.glob("*.db")), key=lambda path: path.stat().st_mtime, reverse=True)
    return next((path for path in paths if not is_vacant(path)), None)


def _new_path(config: RunConfig) -> Path:
    agent = re.sub(r"[^A-Za-z0-9.]+", "-", config.model or config.agent or "command")[:60].strip("-")
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{agent}"
    paths = chain([RUNS / f"{stem}.db"], (RUNS / f"{stem}-{number}.db" for number in count(2)))
    return next(path for path in paths if not path.exists())
