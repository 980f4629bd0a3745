"""Starts or resumes a run for `toolgym eval`, shows its progress, and prints the result."""

import re
import shlex
from collections.abc import Container
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Any, ClassVar

import typer
from msgspec.structs import replace

from toolgym.agents.attempt import FatalAgentError
from toolgym.agents.scripted import SCRIPTED
from toolgym.cli import evaluate_cost
from toolgym.cli.common import print_json
from toolgym.cli.evaluate_checks import as_config_fields, check_options, idle_options
from toolgym.cli.evaluate_gate import Gate, check_same_origin, with_origin
from toolgym.cli.evaluate_resume import check_same_agent, check_same_tools, resumed_config
from toolgym.core.environment import Environment, Shared
from toolgym.core.task import Suite
from toolgym.errors import ToolgymError
from toolgym.evaluation import runner
from toolgym.evaluation.budget import Budget, check_can_limit
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import check_unchanged, make_plan
from toolgym.evaluation.player import Player
from toolgym.evaluation.records import PlannedTask, RunInfo
from toolgym.evaluation.store import RunReader, RunWriter, is_vacant
from toolgym.evaluation.summary import Summary, summarize
from toolgym.grading.grade import GRADING_VERSION
from toolgym.loading.registry import DEFAULT_ENVIRONMENT
from toolgym.report.progress import showing_progress
from toolgym.report.terminal import console, print_summary, say

RUNS = Path("runs")
_REAL_MODEL = """To evaluate a real model:
  toolgym eval calendar-smoke --model ollama:NAME      # after: OLLAMA_CONTEXT_LENGTH=32768 ollama serve
  toolgym eval calendar-smoke --model anthropic:NAME   # or openai:, google:, openrouter: and others
  toolgym eval calendar-smoke --model openai:NAME --base-url http://127.0.0.1:8080/v1   # llama.cpp, or a gateway"""


@dataclass(frozen=True)
class Job:
    command_name: ClassVar[str] = "eval"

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
        config = replace(self._default_config(), **as_config_fields(self.given))
        check_options(config)
        return self._show([self._start(config, self.out)]) if names_agent else self._run_without_agent(config)

    def _default_config(self) -> RunConfig:
        return RunConfig(DEFAULT_ENVIRONMENT)

    def _run_without_agent(self, config: RunConfig) -> list[Summary]:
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
            info, tasks = self._plan(environment, suite, config)  # second, as it is slower than finding a bad key
            self._note_idle_options(config, suite, {task.id for task in tasks})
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

    def _plan(self, environment: Environment, suite: Suite, config: RunConfig) -> tuple[RunInfo, list[PlannedTask]]:
        return make_plan(environment, suite, config)

    def _resume(self, path: Path, mix_versions: bool) -> Summary:
        with RunReader(path) as run:
            if (begun_by := run.info.config.command_name) != self.command_name:
                raise ToolgymError(f"{path} was begun by `toolgym {begun_by}`. To go on: {run.resume_command}")
            check_same_origin(run, self.label)
            config = resumed_config(run, self.given)
            environment, suite = config.load_suite()
            check_unchanged(environment, suite, run.tasks().values())
            self._note_idle_options(config, suite, run.tasks())
            if not mix_versions:
                check_same_agent(run, config)
                check_same_tools(run, config, environment, suite)
        if run.info.grading_version < GRADING_VERSION:
            advice = "`toolgym replay` lists the earlier episodes whose grades that changes."
            typer.echo(f"Some verdicts have been corrected since {path} was begun. {advice}", err=True)
        with closing(self._workers(config, environment)) as workers:
            store = RunWriter(path)
            if config.judge and not run.info.config.judge:
                store.add_judge(config.judge, config.judge_base_url)
            return self._complete(store, workers, config, environment, suite)

    def _note_idle_options(self, config: RunConfig, suite: Suite, planned: Container[str]) -> None:
        for note in idle_options(config, self.given, [task for task in suite.tasks if task.id in planned]):
            say(console(stderr=True), note, "yellow")

    def _workers(self, config: RunConfig, environment: Environment) -> runner.Workers:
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
        resume = store.resume_command
        with store:
            budget = Budget(store, self.max_cost) if self.max_cost else None
            limit = f" --max-cost {budget.limit:g}" if budget else ""
            self._announce_cost(store, config, environment, suite)
            if budget:
                evaluate_cost.announce_limit(budget, workers.capacity)
            try:
                unplayed = self._play(store, workers, config, environment, budget)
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

    def _announce_cost(self, run: RunReader, config: RunConfig, environment: Environment, suite: Suite) -> None:
        evaluate_cost.announce_estimate(run, config, environment, suite)

    def _play(
        self,
        store: RunWriter,
        workers: runner.Workers,
        config: RunConfig,
        environment: Environment,
        budget: Budget | None,
    ) -> int:
        """Plays what the run lacks, and returns how many episodes the budget left unplayed."""
        with showing_progress(store, len(runner.pending(store))) as advance:
            return runner.run(store, workers, advance, budget)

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


def _newest_run() -> Path | None:
    paths = sorted(filter(Path.is_file, RUNS.glob("*.db")), key=lambda path: path.stat().st_mtime, reverse=True)
    return next((path for path in paths if not is_vacant(path)), None)


def _new_path(config: RunConfig) -> Path:
    agent = re.sub(r"[^A-Za-z0-9.]+", "-", config.model or config.agent or "command")[:60].strip("-")
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{agent}"
    paths = chain([RUNS / f"{stem}.db"], (RUNS / f"{stem}-{number}.db" for number in count(2)))
    return next(path for path in paths if not path.exists())
