"""Arguments and output that commands share."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer
from msgspec import json

from toolgym.core.errors import ToolgymError
from toolgym.core.text import inert
from toolgym.core.trajectory import Grade

if TYPE_CHECKING:
    from toolgym.core.registry import Catalog
    from toolgym.evaluation.recorder import Recorder

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value on standard output.")]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A file that `toolgym eval` wrote.")]
SuiteName = Annotated[str, typer.Argument(metavar="[SUITE]", help="A suite's name, or a task file.")]
EnvironmentName = Annotated[str, typer.Argument(metavar="[ENV]", help="An environment's name, or a task file.")]
Families = Annotated[list[str] | None, typer.Option("--family", help="Only these families. Repeat it, or use commas.")]
Variants = Annotated[list[str] | None, typer.Option("--variant", help="Only these twins, such as id,description.")]
Tools = Annotated[
    list[str] | None, typer.Option("--tools", help="Offer only these tools or tool sets, such as common.")
]


def names(values: Sequence[str] | None) -> tuple[str, ...]:
    return tuple(name.strip() for value in values or () for name in value.split(",") if name.strip())


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def verdict(grade: Grade) -> str:
    lines = [f"  {failure.kind}: expected {failure.expected}; found {failure.found}" for failure in grade.failures]
    return inert("\n".join(["PASSED" if grade.passed else f"FAILED {grade.error or ''}".strip(), *lines]))


@contextmanager
def recording(path: Path | None, name: str, catalog: "Catalog") -> Iterator["Recorder | None"]:
    if path is None:
        yield None
        return
    from toolgym.evaluation.recorder import Recorder

    with closing(Recorder(path, name, catalog)) as recorder:
        yield recorder


@contextmanager
def output(path: Path | None, *, source: Path | None = None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Standard output, or a file that appears only once it is whole."""
    if path is None:
        sys.stdout.flush()
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as stream:
            yield stream
        return
    if source is not None and path.resolve() == source.resolve():
        raise ToolgymError(f"That would overwrite {source}. Choose another --out.")
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding=encoding, newline="") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise ToolgymError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from None
    finally:
        if partial.is_file():
            partial.unlink()
