"""Describes a repository's start as a value. Commit ids are worked out here, so tasks can name them without git."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from toolgym.envs.repo.pack import digest, pack_files

ID_LENGTH = 10
_HOURS_APART = 7

Files = Mapping[str, str]
FileChanges = Mapping[str, str | None]  # None removes the file


class Link(str):
    """Stands in place of a file's text, for a symbolic link to this path."""


class Person(NamedTuple):
    name: str
    email: str


@dataclass(frozen=True, eq=False)
class Commit:
    sha: str
    message: str
    author: Person
    time: int
    parents: tuple["Commit", ...]
    files: Files

    @property
    def id(self) -> str:
        return self.sha[:ID_LENGTH]

    @cached_property
    def ancestors(self) -> frozenset["Commit"]:
        return frozenset(self.parents).union(*(parent.ancestors for parent in self.parents))

    def changes_since(self, earlier: "Commit") -> dict[str, str | None]:
        paths = sorted({*self.files, *earlier.files})
        return {path: self.files.get(path) for path in paths if self.files.get(path) != earlier.files.get(path)}


@dataclass
class History:
    """Builds a history a commit at a time. The first branch is the default one."""

    time: int
    branches: dict[str, Commit] = field(default_factory=dict)
    commits: dict[str, Commit] = field(default_factory=dict)
    objects: dict[str, tuple[str, bytes]] = field(default_factory=dict)

    @cached_property
    def packed(self) -> dict[str, bytes]:
        """Returns the files of git's pack. Read it only once the history is finished."""
        return pack_files(self.objects)

    def commit(
        self, branch: str, author: Person, message: str, changes: FileChanges, merging: str | None = None
    ) -> Commit:
        parents = tuple(self.branches[name] for name in (branch, merging) if name in self.branches)
        merged = {**(parents[0].files if parents else {}), **changes}
        files = {path: text for path, text in merged.items() if text is not None}
        self.time += _HOURS_APART * 3600
        signature = f"{author.name} <{author.email}> {self.time} +0000"
        lines = [f"tree {self._tree(files)}", *(f"parent {parent.sha}" for parent in parents)]
        lines += [f"author {signature}", f"committer {signature}", "", message, ""]
        sha = self._store("commit", "\n".join(lines).encode())
        self.branches[branch] = self.commits[sha] = Commit(sha, message, author, self.time, parents, files)
        return self.commits[sha]

    def replace(self, branch: str, author: Person, message: str, *edits: tuple[str, str, str]) -> Commit:
        """Commits edits. Each is a path, some text in that file, and what takes its place."""
        return self.commit(branch, author, message, edited(self.branches[branch].files, *edits))

    def _tree(self, files: Files) -> str:
        entries: dict[str, tuple[str, str]] = {}
        folders: dict[str, dict[str, str]] = {}
        for path, text in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = text
            else:
                entries[name] = "120000" if isinstance(text, Link) else "100644", self._store("blob", text.encode())
        # Git sorts a folder as if its name ended in a slash.
        entries |= {f"{name}/": ("40000", self._tree(inside)) for name, inside in folders.items()}
        ordered = sorted(entries.items())
        rows = (f"{mode} {name.rstrip('/')}\0".encode() + bytes.fromhex(sha) for name, (mode, sha) in ordered)
        return self._store("tree", b"".join(rows))

    def _store(self, kind: str, body: bytes) -> str:
        sha = digest(f"{kind} {len(body)}\0".encode() + body).hex()
        self.objects[sha] = kind, body
        return sha


@dataclass(frozen=True)
class Checkout:
    """Holds what an episode's repository is made from."""

    history: History
    user: Person
    branch: str
    protected: frozenset[str] = frozenset()
    uncommitted: FileChanges = field(default_factory=dict)


def edited(files: Files, *edits: tuple[str, str, str]) -> dict[str, str]:
    changed: dict[str, str] = {}
    for path, old, new in edits:
        text = changed.get(path, files[path])
        if old not in text:
            raise ValueError(f"{path} doesn't hold {old!r}")
        changed[path] = text.replace(old, new)
    return changed
