"""Tells versions of a user's own agent apart, by a digest of its source files. It runs none of them."""

import ast
import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b, file_digest
from importlib.machinery import PathFinder
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from toolgym.agents.providers import names_model
from toolgym.evaluation.config import RunConfig

# A command names its logs and its output too, so only these and executables count as its code.
_SCRIPTS = {".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".php", ".go", ".java", ".jar"}
_INSTALLED = {"site-packages", "dist-packages"}


def agent_version(config: RunConfig) -> str | None:
    """Returns None where the agents have no files, as for a model."""
    functions = [spec for spec in config.seats.values() if not names_model(spec)]
    files = {*_command_files(config.command or ""), *_command_files(config.mcp_server or "")}
    for spec in (config.agent or "", *functions):
        files |= _module_files(spec.rpartition(":")[0])
    digests = sorted(filter(None, map(_digest, files)))
    return blake2b(b"".join(digests), digest_size=6).hexdigest() if digests else None


def _command_files(command: str) -> Iterator[Path]:
    lexer = shlex.shlex(command, posix=os.name == "posix", punctuation_chars=True)
    lexer.whitespace_split = True
    with suppress(ValueError):  # an open quote, which the shell will report
        for before, word in pairwise(["", *lexer]):
            path = Path(os.path.expandvars(os.path.expanduser(word)))  # noqa: PTH111 (it never raises)
            if before == "-m":
                yield from _imported([word, f"{word}.__main__"], Path.cwd())
            elif ">" not in before and _is_code(path):
                yield path.resolve()
                if path.suffix == ".py":
                    yield from _imported([path.stem], path.resolve().parent)


def _is_code(path: Path) -> bool:
    """Interpreters, which differ between machines, are left out: they are links, or lie outside the current folder."""
    if not _is_file(path):
        return False
    is_own = not path.is_symlink() and path.resolve().is_relative_to(Path.cwd())
    return path.suffix in _SCRIPTS or (is_own and path.suffix in ("", ".exe") and os.access(path, os.X_OK))


def _module_files(module: str) -> set[Path]:
    package = module.partition(".")[0]
    if not package.isidentifier():
        return set()
    spec = PathFinder.find_spec(package, [str(Path.cwd()), *sys.path]) or find_spec(package)
    places = spec.submodule_search_locations or [spec.origin or ""] if spec else []
    return {file for place in places for file in _imported([module], Path(place).parent)}


def _imported(modules: Iterable[str], root: Path) -> set[Path]:
    """Finds the modules' files under `root`, and those that they import from there, even inside a function."""
    waiting = [tuple(module.split(".")) for module in modules]
    own, seen, files = {parts[0] for parts in waiting}, set(), set()
    while waiting:
        parts = waiting.pop()
        if not parts or parts in seen or (root.name in _INSTALLED and parts[0] not in own):
            continue
        seen.add(parts)
        waiting.append(parts[:-1])
        for file in filter(_is_file, (root.joinpath(*parts, "__init__.py"), root / f"{'/'.join(parts)}.py")):
            files.add(file)
            package = parts if file.name == "__init__.py" else parts[:-1]
            with suppress(OSError):
                for level, names in _imports(file.read_bytes()):
                    waiting.append((*package[: len(package) + 1 - level], *names) if level else names)
    return files


@lru_cache(maxsize=4096)
def _imports(source: bytes) -> list[tuple[int, tuple[str, ...]]]:
    """Lists what a file may import: the number of leading dots, and the parts of the name."""
    found = []
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                found += [(0, tuple(alias.name.split("."))) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = node.module.split(".") if node.module else []
                found += [(node.level, (*module, alias.name)) for alias in node.names]
    return found


def _digest(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        if path.suffix in _SCRIPTS:  # a checkout on another machine may have other line endings
            return blake2b(file.read().replace(b"\r\n", b"\n")).digest()
        return file_digest(file, blake2b).digest()
    return None


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a word that is too long to be a name)
