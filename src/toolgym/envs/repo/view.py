"""Shows what changed in a repository, as texts to set side by side."""

from typing import Any

from toolgym.envs.repo.facts import Content, repository_diff, working_text
from toolgym.envs.repo.state import Repository
from toolgym.grading.facts import Diff, Fact
from toolgym.grading.panels import Panel, by_source, view_of_panels


def repository_view(repo: Repository) -> dict[str, Any]:
    diff = repository_diff(repo.checkout, repo)
    panels = [_panel(repo, diff, old, new) for old, new in by_source(diff)]
    if repo.branch != repo.checkout.branch:
        panels.append(Panel("the branch that is checked out", repo.checkout.branch, repo.branch))
    return view_of_panels(panels, f"The repository, on {repo.branch}")


def _panel(repo: Repository, diff: Diff, old: Fact | None, new: Fact | None) -> Panel:
    fact = new or old
    assert fact is not None
    content = fact.fields.get("content")
    if not isinstance(content, Content):
        return Panel(fact.label, _text(old) if old else None, _text(new) if new else None)
    if new is None:
        return _settled(repo, diff, fact, content)
    earlier = old.fields["content"] if old else None
    return Panel(fact.label, earlier.text if isinstance(earlier, Content) else content.base, content.text)


def _settled(repo: Repository, diff: Diff, fact: Fact, was: Content) -> Panel:
    """Shows a change that was uncommitted at the start and is so no longer. It was committed or thrown away."""
    path = str(fact.fields["path"])
    now = Content.of(working_text(repo, path), was.base)
    files = [new.fields for new in diff.added if new.kind == "file"]
    branches = {file["branch"] for file in files if (file["path"], file["content"]) == (path, was)}
    if now == was:
        branches.add(repo.branch)
    if branches:
        names = ", ".join(sorted(f"'{branch}'" for branch in branches))
        return Panel(f"{fact.label}, now committed", "Not committed", f"Committed on {names}")
    return Panel(f"{fact.label}, now gone from the files on '{repo.branch}'", was.text, now.text)


def _text(fact: Fact) -> str:
    if fact.kind != "branch":
        return fact.label
    fields: Any = fact.fields
    return "\n".join([*sorted(fields["history"]), *(f"New: {message}" for message in sorted(fields["messages"]))])
