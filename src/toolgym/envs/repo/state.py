"""Keeps an episode's repository on disk, and answers the questions that tools and graders put to it.

Every change to a file is staged at once, so an agent has no index to think about.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from toolgym.envs.repo.git import ATTRIBUTES, CONFIG, Git
from toolgym.envs.repo.history import ID_LENGTH, Checkout
from toolgym.errors import EnvironmentFailure, ToolError, clip, near_name
from toolgym.system.scratch import Scratch

_OPERATIONS = {"MERGE_HEAD": "merge", "REVERT_HEAD": "revert", "CHERRY_PICK_HEAD": "cherry-pick"}
_STATES = {"A ": "added", "M ": "modified", "T ": "modified", "D ": "deleted"}
_REVISION = re.compile(r"([^~^]+)((?:[~^][0-9]{0,3}){0,10})")
COMMIT_ID = re.compile(r"[0-9a-fA-F]{4,40}")
CONFLICTED = "conflicted"


class Repository:
    def __init__(self, checkout: Checkout, seconds: float) -> None:
        self.checkout = checkout
        try:
            self.scratch = Scratch()
            try:
                self.git = Git(self.scratch, checkout.user, seconds)
                self._lay_out()
            except BaseException:
                self.scratch.close()
                raise
        except OSError as error:
            raise EnvironmentFailure(f"The repository could not be made: {error}") from None

    @property
    def branch(self) -> str:
        return self.read(self.git.folder / "HEAD").strip().removeprefix("ref: refs/heads/")

    @property
    def operation(self) -> str | None:
        """Names the operation that is waiting for its conflicts to be resolved and committed."""
        return next((name for file, name in _OPERATIONS.items() if (self.git.folder / file).exists()), None)

    def read(self, place: Path) -> str:
        try:
            return place.read_bytes().decode(errors="replace")
        except OSError as error:
            raise EnvironmentFailure(f"The repository could not be read: {error.strerror}.") from None

    def write(self, place: Path, text: str) -> None:
        try:
            # Never the episode's own folder: another thread may just have closed the episode, and removed it.
            for folder in reversed(place.relative_to(self.scratch.path).parents[:-1]):
                (self.scratch.path / folder).mkdir(exist_ok=True)
            place.write_bytes(text.encode())
        except OSError as error:
            raise EnvironmentFailure(f"The repository could not be written: {error.strerror}.") from None

    def tips(self) -> dict[str, str]:
        """Returns each branch's newest commit."""
        rows = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads").splitlines()
        return dict(row.split() for row in rows)

    def changes(self) -> dict[str, str]:
        """Says what has become of each file that differs from the last commit."""
        rows = records(self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"))
        return {row[3:]: _STATES.get(row[:2], CONFLICTED) for row in rows}

    def conflicts(self) -> list[str]:
        return [path for path, state in self.changes().items() if state == CONFLICTED]

    def tip_of(self, branch: str) -> str:
        tips = self.tips()
        if branch not in tips:
            raise not_found("branch", branch, "branches_list", near_name(branch, tips))
        return tips[branch]

    def resolve(self, revision: str) -> str:
        """Returns a commit's full id. Git is given only ids, so that no text of an agent's is taken for an option."""
        tips = self.tips()
        tips["HEAD"] = tips[self.branch]
        if (parts := _REVISION.fullmatch(revision)) and (parts[1] in tips or COMMIT_ID.fullmatch(parts[1])):
            wanted = f"{tips.get(parts[1], parts[1])}{parts[2]}^{{commit}}"
            if sha := self.git.run("rev-parse", "--verify", "--quiet", wanted, allow=(0, 1)).text.strip():
                return sha
        raise not_found("branch or commit", revision, "branches_list or commits_list", near_name(revision, tips))

    def log(self, *selection: str) -> Iterator[dict[str, Any]]:
        layout = "--format=%H%n%P%n%an%n%ae%n%ad%n%B"
        for row in records(self.git("log", "-z", layout, "--date=format-local:%Y-%m-%dT%H:%M:%SZ", *selection)):
            sha, parents, author, email, date, message = row.split("\n", 5)
            entry = {"id": sha[:ID_LENGTH], "author": author, "email": email, "date": date, "message": message.strip()}
            yield entry | {"parents": [parent[:ID_LENGTH] for parent in parents.split()]}

    def newest_commit(self) -> dict[str, Any]:
        return next(self.log("--max-count=1", "HEAD", "--"))

    def require_unprotected(self, branch: str) -> None:
        if branch in self.checkout.protected:
            raise ToolError(
                403,
                "protectedBranch",
                f"The branch '{branch}' is protected: you may not add commits to it or delete it.",
                "If the request allows it, work on another branch. Otherwise tell the user.",
            )

    def require_no_operation(self) -> None:
        if operation := self.operation:
            advice = "Resolve its conflicts and call commits_create, or give it up with changes_discard."
            raise ToolError(409, "operationInProgress", f"A {operation} is under way.", advice)

    def _lay_out(self) -> None:
        history, folder = self.checkout.history, self.git.folder
        refs = "".join(f"{commit.sha} refs/heads/{name}\n" for name, commit in history.branches.items())
        head = f"ref: refs/heads/{self.checkout.branch}\n"
        for name, text in {"HEAD": head, "config": CONFIG, "info/attributes": ATTRIBUTES, "packed-refs": refs}.items():
            self.write(folder / name, text)
        for name in ("refs", "objects", "objects/pack"):
            (folder / name).mkdir()
        for name, content in history.packed.items():
            (folder / "objects/pack" / name).write_bytes(content)
        self.git.files.mkdir()
        self.git("read-tree", "--reset", "-u", "HEAD")
        for path, edited in self.checkout.uncommitted.items():
            if edited is None:
                (self.git.files / path).unlink()
            else:
                self.write(self.git.files / path, edited)
        if self.checkout.uncommitted:
            self.git("add", "--all", "--force")


def records(output: str) -> list[str]:
    """Splits the output of a command that was given -z."""
    return output.split("\0")[:-1]


def not_found(noun: str, name: str, lookup: str, guess: str | None = None) -> ToolError:
    advice = [f"Look it up with {lookup}.", *([f"The nearest name is '{guess}'."] if guess else [])]
    return ToolError(404, "notFound", f"There is no {noun} '{clip(name)}'.", *advice)
