"""Makes `toolgym eval` a test in CI: it labels the run, names the failing tasks, writes JUnit and sets the status."""

from collections.abc import Sequence
from pathlib import Path

import typer
from msgspec.structs import replace
from rich.console import Console

from toolgym.cli.common import check_output, output
from toolgym.errors import ToolgymError
from toolgym.evaluation.known_failures import KnownFailures, read_known_failures, sort_known
from toolgym.evaluation.records import RunInfo
from toolgym.evaluation.store import RunReader
from toolgym.evaluation.summary import Summary
from toolgym.report.gate_log import print_failing, print_not_played
from toolgym.report.junit import run_suite, write_junit
from toolgym.report.wording import percent
from toolgym.system.git import current_commit
from toolgym.system.secrets import redacted


class Gate:
    def __init__(
        self, fail_under: float | None = None, known_failures: Path | None = None, junit: Path | None = None
    ) -> None:
        """Reads the list and checks JUnit's path at once, so that a wrong path costs no run."""
        self._fail_under, self._known_failures, self._junit = fail_under, known_failures, junit
        self._listed = read_known_failures(known_failures) if known_failures else {}
        if junit:
            check_output(junit, known_failures, "--junit")

    def name_failures(self, out: Console, summary: Summary) -> None:
        with RunReader(Path(summary.run)) as run:
            print_failing(out, summary.failing, self._known(run, summary), "Failing")
        print_not_played(out, summary.left_out_tasks)

    def write_junit(self, summaries: Sequence[Summary]) -> None:
        if self._junit is None:
            return
        suites = []
        for summary in summaries:
            with RunReader(Path(summary.run)) as run:
                suites.append(run_suite(run, summary.failing, self._known(run, summary)))
        with output(self._junit, source=self._known_failures, option="--junit") as stream:
            write_junit(suites, stream)

    def enforce(self, summaries: Sequence[Summary]) -> None:
        """Exits with 1 if success on the tasks that are not known failures is below the minimum."""
        if self._fail_under is None:
            return
        for summary in summaries:
            with RunReader(Path(summary.run)) as run:
                episodes = sum(task_id not in self._listed for task_id, _ in run.plan())
            if not episodes:
                raise ToolgymError("Every task of the run is a known failure, so --fail-under has nothing to test.")
            lost = sum(task.trials - task.passed for task in summary.failing if task.task_id not in self._listed)
            if (success := (episodes - lost) / episodes) < self._fail_under:
                without = f" Without the known failures it is {percent(success)}." if self._listed else ""
                typer.echo(f"Success is below --fail-under {self._fail_under:g}.{without}", err=True)
                raise typer.Exit(1)

    def _known(self, run: RunReader, summary: Summary) -> KnownFailures:
        return sort_known(self._listed, run, summary.failing)


def with_origin(info: RunInfo, label: str | None) -> RunInfo:
    commit, has_changes = current_commit()
    return replace(info, label=label and redacted(label), commit=commit, uncommitted_changes=has_changes)


def check_same_origin(run: RunReader, label: str | None) -> None:
    """A resumed run keeps the label and the commit that it was begun with."""
    was, now = run.info, with_origin(run.info, label)
    if label and now.label != was.label:
        begun = f"the label {was.label!r}" if was.label else "no label"
        raise ToolgymError(f"{run.path} was begun with {begun}. Leave --label out, or start a new run.")
    if was.commit and now.commit and now.commit != was.commit:
        note = f"{run.path} keeps the commit at which it was begun, {was.commit[:10]}."
        typer.echo(f"{note} This folder is at {now.commit[:10]}.", err=True)
