"""Starts or resumes a run for `toolgym horizon`. It differs from `eval`'s in its plan, and in what it shows."""

import shlex
from pathlib import Path

from toolgym.agents.prices import has_price
from toolgym.cli.common import print_json
from toolgym.cli.evaluate_run import Job
from toolgym.core.environment import Environment
from toolgym.core.task import Suite
from toolgym.errors import ToolgymError
from toolgym.evaluation import runner
from toolgym.evaluation.budget import Budget
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.horizon.planner import OnlyPlayable, Planner, first_plan
from toolgym.evaluation.horizon.summary import horizons_of
from toolgym.evaluation.records import PlannedTask, RunInfo
from toolgym.evaluation.store import RunReader, RunWriter
from toolgym.evaluation.summary import Summary
from toolgym.report.horizon.terminal import print_horizons
from toolgym.report.progress import showing_progress
from toolgym.report.terminal import console, say


class HorizonJob(Job):
    command_name = "horizon"

    def _default_config(self) -> RunConfig:
        return RunConfig("office", split="test", episodes=30, max_seconds=3600)

    def _run_without_agent(self, config: RunConfig) -> list[Summary]:
        advice = "Give --model PROVIDER:NAME, --agent module:function or --command."
        raise ToolgymError(f"There is no agent to measure. {advice}")

    def _plan(self, environment: Environment, suite: Suite, config: RunConfig) -> tuple[RunInfo, list[PlannedTask]]:
        return first_plan(environment, suite, config)

    def _announce_cost(self, run: RunReader, config: RunConfig, environment: Environment, suite: Suite) -> None:
        if config.model and has_price(config.model, config.base_url) and not self.max_cost:
            why = "The cost depends on how high the model climbs, as each level is half as much work again."
            say(console(stderr=True), f"{why} --max-cost bounds it.", "yellow")

    def _play(
        self,
        store: RunWriter,
        workers: runner.Workers,
        config: RunConfig,
        environment: Environment,
        budget: Budget | None,
    ) -> int:
        if config.episodes != store.info.config.episodes:
            store.reconfigure(episodes=config.episodes)
        planner = Planner(store, environment, config)
        store.extend(planner.grow([]))  # a run may have stopped between saving an episode and planning the next
        with showing_progress(store, planner.most_left()) as advance:
            unplayed = runner.run(store, OnlyPlayable(workers, planner), advance, budget, planner.grow)
        return unplayed and planner.most_left()

    def _show(self, summaries: list[Summary]) -> list[Summary]:
        [summary] = summaries
        with RunReader(Path(summary.run)) as run:
            horizons = horizons_of(run, summary)
        if self.as_json:
            print_json(horizons)
        else:
            print_horizons(console(), horizons, summary)
            say(console(), f"\nFor the curves, and each episode in full: toolgym report {shlex.quote(summary.run)}\n")
        if stopped := [name for name, horizon in horizons.skills.items() if horizon.ending == "errors"]:
            problem = (
                f"Errors stopped the search in {', '.join(stopped)}, such as: {next(iter(summary.error_messages))}"
            )
            raise ToolgymError(f"{problem.rstrip('.')}. To go on: {run.resume_command}")
        return summaries
