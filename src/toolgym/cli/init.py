"""Defines `toolgym init`."""

import os
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from toolgym.cli.common import AsJson, print_json
from toolgym.errors import ToolgymError
from toolgym.system.terminal import escape_controls

_NAMES = ("environment.py", "tasks.yaml", "test_environment.py")
_SCHEMA = "tasks.schema.json"
_NEXT = """Wrote {names} in {folder}. Next:
  toolgym check {folder}
  toolgym play --env {folder} --task close-printer
  toolgym eval {folder} --model PROVIDER:NAME"""


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="It is made if need be. No file is overwritten.")],
    as_json: AsJson = False,
) -> None:
    """Write a small working environment in Python, with tasks and a test, to make your own."""
    from toolgym.loading.registry import PROGRAM, is_path, load_environment
    from toolgym.loading.schema import schema_text

    for name in (*_NAMES, _SCHEMA):
        if os.path.lexists(folder / name):
            raise ToolgymError(f"{folder / name} exists already, and nothing was written. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _NAMES:
            with (folder / name).open("xb") as file:
                file.write((files("toolgym.cli") / "template" / name).read_bytes())
        with (folder / _SCHEMA).open("x", encoding="utf-8") as schema:
            schema.write(schema_text(load_environment(str(folder / PROGRAM))))
    except OSError as error:
        raise ToolgymError(f"Cannot write in {folder}: {error.strerror}. Choose another folder.") from None
    if as_json:
        print_json({"folder": str(folder), "files": _NAMES, "schema": _SCHEMA})
    else:
        spelt = str(folder) if is_path(str(folder)) else f"./{folder}"  # a built-in name would win over the folder's
        print(escape_controls(_NEXT.format(names=", ".join((*_NAMES, _SCHEMA)), folder=shlex.quote(spelt))))
