"""Holds the arguments and output that commands share."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from io import TextIOWrapper
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal, TextIO

import typer
from msgspec import json, to_builtins

from toolgym.errors import ToolgymError
from toolgym.grading.trajectory import Grade
from toolgym.system.terminal import Terminal, escape_controls, escape_in_json

if TYPE_CHECKING:
    from toolgym.core.environment import Environment
    from toolgym.evaluation.recorder import Recorder

Strict = Annotated[
    bool, typer.Option("--strict", help="Fail if a near miss passes though it changed a value that the task gives.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value on standard output.")]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A file that `toolgym eval` wrote.")]
SuiteName = Annotated[str, typer.Argument(metavar="[SUITE]", help="A suite's name, or a path.")]
EnvironmentName = Annotated[str, typer.Argument(metavar="[ENV]", help="An environment's name, or a path.")]
TaskWorld = Annotated[
    Path | None, typer.Option("--world", metavar="FILE", help="The world for a task file that names none.")
]
Families = Annotated[
    list[str] | None, typer.Option("--family", metavar="NAMES", help="Only these families. Repeat it, or use commas.")
]
Seeds = Annotated[
    str | None, typer.Option(metavar="N|A-B", help="The generated tasks of the first N seeds, or of A to B, instead.")
]
Skills = Annotated[list[str] | None, typer.Option("--skill", metavar="NAMES", help="Generated tasks of these skills.")]
Levels = Annotated[str | None, typer.Option("--level", metavar="N|A-B", help="Of the skills. Default: 1.")]
SplitName = Annotated[
    Literal["train", "test"] | None,
    typer.Option("--split", metavar="train|test", help="Of the generated tasks. Default: train."),
]
Variants = Annotated[
    list[str] | None, typer.Option("--variant", metavar="NAMES", help="Only these twins, such as id,description.")
]
Tools = Annotated[
    list[str] | None,
    typer.Option("--tools", metavar="NAMES", help="Offer only these tools or tool sets, such as common."),
]
KnownFailuresFile = Annotated[
    Path | None, typer.Option("--known-failures", metavar="FILE", help="Task ids, one a line, that fail no gate.")
]
JunitFile = Annotated[Path | None, typer.Option("--junit", metavar="FILE", help="Write each task's result as JUnit.")]

_SQLITE_HEADER = b"SQLite format 3\0"
_reserved: list[int] = []


def names(values: Sequence[str] | None) -> tuple[str, ...]:
    return tuple(name.strip() for value in values or () for name in value.split(",") if name.strip())


def print_json(value: object) -> None:
    try:
        text = json.encode(value).decode()
    except UnicodeEncodeError:  # a path that isn't UTF-8, whose stray bytes are then written as \udcXX
        text = dumps(to_builtins(value))
    sys.stdout.flush()
    with open(_reserved[-1] if _reserved else sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.write(escape_in_json(text).encode() + b"\n")


def reserve_stdout() -> None:
    """Keeps standard output for `print_json`. What a user's own code prints goes to standard error, from here on."""
    sys.stdout.flush()
    _reserved.append(os.dup(sys.stdout.fileno()))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


def verdict(grade: Grade) -> str:
    lines = [f"  {failure.kind}: expected {failure.expected}; found {failure.found}" for failure in grade.failures]
    return escape_controls("\n".join(["PASSED" if grade.passed else f"FAILED {grade.error or ''}".strip(), *lines]))


@contextmanager
def recording(path: Path | None, name: str, environment: "Environment") -> Iterator["Recorder | None"]:
    if path is None:
        yield None
        return
    from toolgym.evaluation.recorder import Recorder

    with closing(Recorder(path, name, environment)) as recorder:
        yield recorder


@contextmanager
def output(
    path: Path | None, *, source: Path | None = None, encoding: str = "utf-8", option: str = "--out"
) -> Iterator[TextIO]:
    """Opens standard output, or a file that appears only once it is whole."""
    if path is None:
        sys.stdout.flush()
        with _as_text(open(sys.stdout.fileno(), "wb", closefd=False)) as stream:
            yield stream
        return
    check_output(path, source, option)
    if path.exists() and not path.is_file():  # a terminal or a pipe, which must not be replaced
        with _as_text(path.open("wb")) as stream:
            yield stream
        return
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding=encoding, newline="") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise ToolgymError(f"Cannot write {path}: {error.strerror}. Choose another {option}.") from None
    finally:
        if partial.is_file():
            partial.unlink()


def check_output(path: Path, source: Path | None, option: str) -> None:
    if source is not None and path.resolve() == source.resolve():
        raise ToolgymError(f"That would overwrite {source}. Choose another {option}.")
    if is_database(path):
        raise ToolgymError(f"That would overwrite {path}, which is a run or another database. Choose another {option}.")
    if not path.name or path.is_dir():
        raise ToolgymError(f"{path} is a folder. Give {option} a file's name.")


def _as_text(stream: BinaryIO) -> TextIO:
    return Terminal(stream, "utf-8") if stream.isatty() else TextIOWrapper(stream, "utf-8", newline="")


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return False
