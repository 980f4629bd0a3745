"""Describes a repository by meaning: which of the starting commits each branch holds, and what its files say.

New commits count only through their effect, so a revert and the same edit typed out come to the same facts.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from toolgym.envs.repo.history import Checkout, Commit, FileChanges, History
from toolgym.envs.repo.state import Repository, records
from toolgym.errors import clip
from toolgym.grading.facts import ANYTHING, Diff, Fact, Where
from toolgym.grading.goals import Baseline, Changes, Creates, Goal, Removes, Selector


@dataclass(frozen=True)
class Content:
    """Holds a file's text, or None for a deleted one. A message shows only how it differs from `base`."""

    text: str | None
    base: str | None = field(compare=False)

    @classmethod
    def of(cls, text: str | None, base: str | None) -> "Content":
        """Drops the blank lines at the end of both texts, because they don't count."""
        return cls(*(None if value is None else value.rstrip("\n") for value in (text, base)))

    def __iter__(self) -> Iterator[str]:
        """Gives the lines that differ, so that each can be traced to the call that wrote it."""
        for _, gone, come in self._hunks():
            yield from (*(f"-{line}" for line in gone), *(f"+{line}" for line in come))

    def __str__(self) -> str:
        if self.text is None:
            return "(deleted)"
        return f"({clip('; '.join(_worded(*hunk) for hunk in self._hunks()), 300)})"

    def _hunks(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Gives each stretch that differs: its line's number, the lines that went, and those that came."""
        old, new = ((text or "").splitlines()[:500] for text in (self.base, self.text))
        for verb, low, high, new_low, new_high in SequenceMatcher(None, old, new).get_opcodes():
            if verb != "equal":
                yield low + 1, old[low:high], new[new_low:new_high]


def _worded(number: int, gone: list[str], come: list[str]) -> str:
    old, new = (" ".join(map(repr, lines)) for lines in (gone, come))
    change = f"{old} becomes {new}" if gone and come else f"{old} is removed" if gone else f"{new} is added"
    return f"at line {number}, {change}"


def repository_diff(checkout: Checkout, repo: Repository) -> Diff:
    after = []
    for name, sha in repo.tips().items():
        old = checkout.history.branches.get(name)
        after += (
            [branch_fact(name, [old])] if old and old.sha == sha else _moved_branch(checkout.history, repo, name, sha)
        )
    files = checkout.history.branches.get(repo.branch, checkout.history.branches[checkout.branch]).files
    for path in repo.changes():
        after.append(_uncommitted(path, working_text(repo, path), files.get(path)))
    if operation := repo.operation:
        after.append(Fact("operation", {"operation": operation}, f"an unfinished {operation}", "operation"))
    return Diff.between(starting_facts(checkout), after)


def starting_facts(checkout: Checkout) -> list[Fact]:
    branches = [branch_fact(name, [tip]) for name, tip in checkout.history.branches.items()]
    return [*branches, *_uncommitted_at_start(checkout)]


def working_text(repo: Repository, path: str) -> str | None:
    place = repo.git.files / path
    return repo.read(place) if place.is_file() and place.resolve() == place else None


def changed_files(repo: Repository, base: Commit, sha: str) -> Iterator[tuple[str, str | None]]:
    """Gives each path at which a commit differs from `base`, with its text, or None if it is gone."""
    rows = records(repo.git("diff-tree", "-r", "-z", base.sha, sha, "--"))
    for summary, path in zip(rows[::2], rows[1::2], strict=True):
        *_, blob, state = summary.split()
        yield path, None if state == "D" else repo.git("cat-file", "blob", blob)


def changes_branch(
    name: str, files: FileChanges, *, gains: Commit | None = None, mentions: str | None = None
) -> list[Goal]:
    """Asks that a branch, old or new, hold these changes to its files, committed.

    It `gains` the commit that is merged in, or that a new branch starts at. A new commit's message `mentions` words.
    """
    messages = ANYTHING if files else frozenset[str]()
    if mentions:
        messages = Where(f"mentioning {mentions}", lambda found: any(mentions.lower() in m.lower() for m in found))

    def held(start: Baseline) -> list[Commit]:
        return [commit for commit in (start.state.history.branches.get(name), gains) if commit]

    def branch(start: Baseline) -> Fact:
        fact = branch_fact(name, held(start))
        return replace(fact, fields={**fact.fields, "messages": messages})

    return [
        Changes(_tip_of(name), lambda start: branch(start).fields, or_else=Creates(lambda start: [branch(start)])),
        Creates(
            lambda start: [file_fact(name, path, new, held(start)[0].files.get(path)) for path, new in files.items()]
        ),
    ]


def removes_branch(name: str) -> Removes:
    return Removes(_tip_of(name))


def settles(path: str) -> Removes:
    """Asks that a change that was uncommitted at the start be so no longer."""
    return Removes(lambda start: [fact for fact in _uncommitted_at_start(start.state) if fact.fields["path"] == path])


def _tip_of(name: str) -> Selector:
    return lambda start: [branch_fact(name, [tip])] if (tip := start.state.history.branches.get(name)) else []


def _moved_branch(history: History, repo: Repository, name: str, sha: str) -> list[Fact]:
    """Describes a branch whose tip moved. Its files are compared with the old tip, or with where a new one started."""
    known = {commit.id: commit for commit in history.commits.values()}
    log = list(repo.log(sha, "--"))
    held = [known[entry["id"]] for entry in log if entry["id"] in known]
    base = history.branches.get(name) or max(held, key=lambda commit: commit.time)
    facts = [branch_fact(name, held, (entry["message"] for entry in log if entry["id"] not in known))]
    for path, new in changed_files(repo, base, sha):
        old = base.files.get(path)
        if Content.of(new, old) != Content.of(old, old):
            facts.append(file_fact(name, path, new, old))
    return facts


def branch_fact(name: str, held: Iterable[Commit], messages: Iterable[str] = ()) -> Fact:
    commits = set(held)
    newest = commits.difference(*(commit.ancestors for commit in commits))
    history = frozenset(f"{commit.id} {commit.message.splitlines()[0]}" for commit in newest)
    fields: dict[str, Hashable] = {"branch": name, "history": history, "messages": frozenset(messages)}
    return Fact("branch", fields, f"the branch '{name}'", f"branch {name}")


def file_fact(branch: str, path: str, text: str | None, base: str | None) -> Fact:
    fields = {"branch": branch, "path": path, "content": Content.of(text, base)}
    return Fact("file", fields, f"a committed change to '{path}' on '{branch}'", f"file {branch} {path}")


def _uncommitted(path: str, text: str | None, base: str | None) -> Fact:
    fields = {"path": path, "content": Content.of(text, base)}
    return Fact("uncommitted", fields, f"the uncommitted change to '{path}'", f"uncommitted {path}")


def _uncommitted_at_start(checkout: Checkout) -> list[Fact]:
    files = checkout.history.branches[checkout.branch].files
    return [_uncommitted(path, text, files.get(path)) for path, text in checkout.uncommitted.items()]
