"""Reads a repository back into a value, from which a conversation's next turn is graded."""

from dataclasses import replace

from toolgym.envs.repo.facts import changed_files, working_text
from toolgym.envs.repo.history import ID_LENGTH, Checkout, Commit, History, Person
from toolgym.envs.repo.state import Repository


def snapshot(repo: Repository) -> Checkout:
    commits = dict(repo.checkout.history.commits)
    entries = {entry["id"]: entry for entry in repo.log("--branches", "--")}
    for line in repo.git("rev-list", "--branches", "--parents", "--topo-order", "--reverse").splitlines():
        sha, *parent_shas = line.split()
        if sha not in commits:
            entry, parents = entries[sha[:ID_LENGTH]], tuple(commits[parent] for parent in parent_shas)
            time = 1 + max(commit.time for commit in commits.values())  # grading needs only their order
            author, files = Person(entry["author"], entry["email"]), _files(repo, sha, parents[0])
            commits[sha] = Commit(sha, entry["message"], author, time, parents, files)
    history = History(0, {name: commits[sha] for name, sha in repo.tips().items()}, commits)
    uncommitted = {path: working_text(repo, path) for path in repo.changes()}
    return replace(repo.checkout, history=history, branch=repo.branch, uncommitted=uncommitted)


def _files(repo: Repository, sha: str, parent: Commit) -> dict[str, str]:
    files = dict(parent.files)
    for path, text in changed_files(repo, parent, sha):
        if text is None:
            del files[path]
        else:
            files[path] = text
    return files
