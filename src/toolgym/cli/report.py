"""Defines `toolgym report`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from toolgym.cli.common import AsJson, KnownFailuresFile, output, print_json
from toolgym.errors import ToolgymError


def report(
    run: Annotated[list[Path], typer.Argument(metavar="RUN...", help="One or more files that `toolgym eval` wrote.")],
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Default: beside the last run, ending in .html.")
    ] = None,
    as_json: AsJson = False,
    known_failures: KnownFailuresFile = None,
) -> None:
    """Summarize a run, or set several side by side, and write that as one HTML file that works offline."""
    from toolgym.report.terminal import console, say

    if known_failures and len(run) == 1:
        raise ToolgymError("--known-failures is for comparing runs. Name several, or leave it out.")
    page = _report_one(run[0], out, as_json) if len(run) == 1 else _report_several(run, out, as_json, known_failures)
    say(console(stderr=as_json), f"\nThe full report is in {page}")


def _report_one(run: Path, out: Path | None, as_json: bool) -> Path:
    from toolgym.evaluation.horizon.summary import horizons_of
    from toolgym.evaluation.store import RunReader
    from toolgym.evaluation.summary import summarize
    from toolgym.report.horizon.terminal import print_horizons
    from toolgym.report.html import write_report
    from toolgym.report.terminal import console, print_summary

    with RunReader(run) as reader:
        page = out or run.with_suffix(".html")
        summary = summarize(reader)
        horizons = horizons_of(reader, summary) if reader.info.config.finds_horizons else None
        with output(page, source=run) as stream:
            write_report(reader, summary, stream)
    if as_json:
        print_json(horizons or summary)
    elif horizons:
        print_horizons(console(), horizons, summary)
    else:
        print_summary(console(), summary)
    return page


def _report_several(runs: list[Path], out: Path | None, as_json: bool, known_failures: Path | None) -> Path:
    from toolgym.evaluation.known_failures import read_known_failures
    from toolgym.evaluation.lineup import check_count, line_up
    from toolgym.evaluation.store import RunReader
    from toolgym.report.lineup.html import write_lineup
    from toolgym.report.lineup.wording import print_lineup
    from toolgym.report.terminal import console

    check_count(len(runs))
    with ExitStack() as stack:
        readers = [stack.enter_context(RunReader(run)) for run in runs]
        page = out or runs[-1].with_name(f"{runs[-1].stem}-compared.html")
        lineup = line_up(readers, read_known_failures(known_failures) if known_failures else ())
        with output(page, source=known_failures) as stream:
            write_lineup(readers, lineup, stream)
    if as_json:
        print_json(lineup)
    else:
        print_lineup(console(), lineup)
    return page
