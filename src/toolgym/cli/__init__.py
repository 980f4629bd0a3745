"""Defines the `toolgym` command. Each subcommand imports what it needs when it runs, so that start-up stays quick."""

import errno
import gc
import logging
import os
import signal
import sys
import traceback
from pathlib import Path

import typer

from toolgym.cli import (
    check,
    compare,
    draft,
    evaluate,
    export,
    horizon,
    init,
    mcp,
    play,
    replay,
    report,
    serve,
    tasks,
    world,
)
from toolgym.cli.evaluate_help import GroupedCommand
from toolgym.errors import ToolgymError, clip
from toolgym.system.secrets import redacted
from toolgym.system.terminal import escape_controls

app = typer.Typer(
    help="Evaluate and train tool-using agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("eval", cls=GroupedCommand)(evaluate.evaluate)
app.command(cls=GroupedCommand)(horizon.horizon)
for command in (report.report, compare.compare, replay.replay, export.export, play.play, serve.serve, mcp.mcp):
    app.command()(command)
app.command()(init.init)
app.command()(check.check)
tasks.app.command()(draft.draft)
app.add_typer(tasks.app, name="tasks")
app.add_typer(world.app, name="world")


class _EachCrashOnce(logging.Filter):
    """Drops a traceback that has been shown already, since one broken tool crashes in every episode."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, str]] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.exc_info:
            return True
        crash = (record.getMessage(), "".join(traceback.format_tb(record.exc_info[2])))
        is_new = crash not in self._shown
        self._shown.add(crash)
        return is_new


class _Escaping(logging.Formatter):
    """Spells out escape codes, since a tool's crash may quote an agent."""

    def format(self, record: logging.LogRecord) -> str:
        return escape_controls(super().format(record))


def main() -> None:
    gc.set_threshold(10_000)  # at Python's default, a fifth of start-up is the collector scanning what was just loaded
    logging.basicConfig()
    logging.root.handlers[0].setFormatter(_Escaping())
    logging.root.handlers[0].addFilter(_EachCrashOnce())
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # a terminal that can't show a name shouldn't end the run
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that clean-up runs, as for Ctrl-C
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader, such as `head`, has had enough
        sys.exit(1)
    except Exception as error:
        if (problem := _in_words(error)) is None:
            raise
        print(f"Error: {escape_controls(' '.join(problem.splitlines()))}", file=sys.stderr)
        sys.exit(2)


def _in_words(error: Exception) -> str | None:
    """Words the user's mistakes, and those that any use of a path can meet. The rest are bugs, and keep their trace."""
    match error:
        case ToolgymError():
            return str(error)
        case OSError(filename=path) if path:
            return f"Cannot use {clip(str(path), 500)}: {error.strerror}. Check the path, and its permissions."
        case FileNotFoundError() if not _has_current_folder():
            return "The current folder has been removed. Change to another."
        case OSError(errno=errno.ENOSPC):
            return "The disk is full. Free some space, and try again."
        case RuntimeError() if str(error).startswith("Symlink loop"):  # Path.resolve's, until Python 3.13
            return f"{error}. Check the path."
        case UnicodeEncodeError(encoding="utf-8"):
            text = clip(redacted(error.object).encode(errors="backslashreplace").decode(), 500)
            return f"'{text}' is not valid UTF-8, so it cannot be stored. Rename it, or retype it."
    return None


def _has_current_folder() -> bool:
    try:
        return Path.cwd().exists()
    except FileNotFoundError:
        return False
