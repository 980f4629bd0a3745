"""Defines `toolgym compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from toolgym.cli.common import AsJson, JunitFile, KnownFailuresFile, output, print_json
from toolgym.errors import ToolgymError


def compare(
    a: Annotated[Path, typer.Argument(help="The run to compare against.")],
    b: Annotated[Path, typer.Argument(help="The run with your change.")],
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit with 1 if B is really worse, overall or on any task.")
    ] = False,
    known_failures: KnownFailuresFile = None,
    junit: JunitFile = None,
    as_json: AsJson = False,
) -> None:
    """Say whether two runs really differ on the tasks that they share, or in their horizons."""
    from toolgym.evaluation.compare import compare as compare_runs
    from toolgym.evaluation.horizon.compare import compare_horizons
    from toolgym.evaluation.known_failures import read_known_failures
    from toolgym.evaluation.store import RunReader
    from toolgym.report.gate_log import print_comparison
    from toolgym.report.horizon.terminal import print_horizon_comparison
    from toolgym.report.junit import comparison_suite, horizons_suite, write_junit
    from toolgym.report.terminal import console

    listed = read_known_failures(known_failures) if known_failures else {}
    with RunReader(a) as first, RunReader(b) as second:
        steps: Any = (compare_runs, print_comparison, comparison_suite)
        if first.info.config.finds_horizons or second.info.config.finds_horizons:
            steps = (compare_horizons, print_horizon_comparison, horizons_suite)
        compared, show, as_suite = steps
        comparison = compared(first, second, listed)
        if as_json:
            print_json(comparison)
        else:
            show(console(), comparison)
        if junit:
            with output(junit, source=known_failures, option="--junit") as stream:
                write_junit([as_suite(first, second, comparison)], stream)
    if fail_on_regression and comparison.regression:
        raise typer.Exit(1)
    if fail_on_regression and comparison.undecided:
        raise ToolgymError(f"The gate cannot pass B. {comparison.undecided}")
