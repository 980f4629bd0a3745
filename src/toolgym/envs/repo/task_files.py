"""Shows the repository to task files as three collections, and drafts checks on them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import Field

from toolgym.core.app import CheckParser
from toolgym.core.document import Document
from toolgym.core.environment import Drafted
from toolgym.envs.repo.facts import Content, branch_fact, file_fact, removes_branch, settles, starting_facts
from toolgym.envs.repo.history import Checkout, Commit
from toolgym.errors import AlreadyHolds
from toolgym.grading.facts import ANYTHING, Fact, Where
from toolgym.grading.goals import Baseline, Changes, Creates, MayChange, matches_path
from toolgym.grading.grade import Check, Ending
from toolgym.loading.declarations import Declared, require_known
from toolgym.loading.expectations import Expectation, FileTest, Texts, text_test
from toolgym.loading.record_checks import (
    InCollection,
    RecordChange,
    RecordCreation,
    RecordRemoval,
    field_places,
    record_checks,
)
from toolgym.tasks.leeway import Leeway

_FIELDS = {"files": ["content", "branch"], "uncommitted": ["content"], "branches": ["has", "message"]}
_COLLECTIONS = {"file": "files", "uncommitted": "uncommitted", "branch": "branches"}


class _CommittedFile(FileTest):
    branch: str | None = Field(default=None, description="The branch. By default it is the current one at the start.")


def _file(place: Document, baseline: Baseline) -> list[Check]:
    entry, checkout = place.parse(_CommittedFile), baseline.state
    branch = entry.branch or checkout.branch
    if entry.copyOf is None:
        return _committed(checkout, branch, entry.path, None if entry.absent else entry, place)
    files = checkout.history.branches.get(branch, checkout.history.branches[checkout.branch]).files
    require_known(entry.copyOf, list(files), "file", place.at("copyOf"))
    return _committed(checkout, branch, entry.path, Expectation(equals=files[entry.copyOf]), place)


def _committed(checkout: Checkout, branch: str, path: str, test: Expectation | None, place: Document) -> list[Check]:
    """Asks for a committed change to a file, which must then pass the test. With no test, it must be gone."""
    if tip := checkout.history.branches.get(branch):
        if test is None:
            require_known(path, list(tip.files), "file", place)
        elif test.wording() and path in tip.files and test.holds(tip.files[path]):
            raise place.error(
                "this holds at the start already, so it checks nothing. Ask for other content", AlreadyHolds
            )
    fact = file_fact(branch, path, None, None)
    wanted = replace(fact, fields={**fact.fields, "content": _content(test)})
    return [Creates(lambda _: [wanted]), _new_commits_on(checkout, [branch]), _leeway("file", test)]


def _content(test: Expectation | None) -> Where:
    if test is None:
        return Where("(deleted)", lambda found: found.text is None)
    # The facts drop a file's last line end, which a test may well look for.
    return Where(test.wording() or "anything", lambda found: found.text is not None and test.holds(found.text + "\n"))


def _leeway(kind: str, test: Expectation | None) -> Leeway:
    return Leeway(kind, [] if test is None or "equals" in test.model_fields_set else ["content"])


def _new_commits_on(checkout: Checkout, branches: list[str]) -> MayChange:
    """Permits commits on these branches. A merge changes which old commits a branch holds, and is not permitted."""
    tips = {name: tip for name, tip in checkout.history.branches.items() if name in branches}
    held = {(name, branch_fact(name, [tip]).fields["history"]) for name, tip in tips.items()}
    return MayChange((), lambda fact: fact.kind == "branch" and (fact.fields["branch"], fact.fields["history"]) in held)


def _named(entry: InCollection, place: Document, key: str) -> tuple[str, dict[str, Document]]:
    """Returns the record's name, and the fields under `key` and `where`."""
    require_known(entry.collection, list(_FIELDS), "collection", place.at("in"))
    if entry.id is None:
        raise place.at("id").error("this key is required. Give the file's path, or the branch's name")
    where = field_places(place.at("where"), ["branch"] if entry.collection == "files" else [])
    return entry.id, where | field_places(place.at(key), _FIELDS[entry.collection])


def _writes(entry: InCollection, place: Document, key: str, checkout: Checkout) -> list[Check]:
    name, fields = _named(entry, place, key)
    if entry.collection == "branches":
        if key == "to":
            require_known(name, list(checkout.history.branches), "branch", place.at("id"))
        elif name in checkout.history.branches or "has" not in fields:
            raise place.error("name a branch that is not there yet, and say with `has` where it must start")
        return [_branch(checkout, name, fields)]
    test = text_test(fields["content"]) if "content" in fields else Expectation()
    if entry.collection == "files":
        return _committed(checkout, _branch_in(fields, checkout), name, test, place)
    wanted = {"path": name, "content": _content(test)}
    new = Creates(lambda _: [Fact("uncommitted", wanted, f"the uncommitted change to '{name}'", "")])
    old = [fact for fact in starting_facts(checkout) if fact.fields.get("path") == name]
    return [Changes(lambda _: old, wanted, or_else=new), _leeway("uncommitted", test)]


def _branch_in(fields: dict[str, Document], checkout: Checkout) -> str:
    return fields["branch"].parse(str) if "branch" in fields else checkout.branch


def _branch(checkout: Checkout, name: str, fields: dict[str, Document]) -> Check:
    tip = checkout.history.branches.get(name)
    gained = [_commit(checkout, ref, fields["has"]) for ref in fields["has"].parse(Texts)] if "has" in fields else []
    messages = ANYTHING
    if "message" in fields:
        test = text_test(fields["message"]).in_any_case()
        messages = Where(f"one {test.wording()}", lambda found: any(map(test.holds, found)))
    fact = branch_fact(name, [*filter(None, [tip]), *gained])
    wanted = replace(fact, fields={**fact.fields, "messages": messages})
    return Changes(removes_branch(name).facts, wanted.fields, or_else=Creates(lambda _: [wanted]))


def _commit(checkout: Checkout, ref: str, place: Document) -> Commit:
    history = checkout.history
    found = [commit for sha, commit in history.commits.items() if len(ref) >= 4 and sha.startswith(ref.lower())]
    if ref not in history.branches and len(found) != 1:
        require_known(ref, list(history.branches), "branch or commit", place)
    return history.branches.get(ref) or found[0]


def _removes(place: Document, baseline: Baseline) -> list[Check]:
    entry, checkout = place.parse(RecordRemoval), baseline.state
    name, fields = _named(entry, place, "to")
    if entry.collection == "files":
        return _committed(checkout, _branch_in(fields, checkout), name, None, place)
    if entry.collection == "branches":
        require_known(name, list(checkout.history.branches), "branch", place.at("id"))
        return [removes_branch(name)]
    require_known(name, list(checkout.uncommitted), "uncommitted change to", place.at("id"))
    return [settles(name)]


def _may_change(place: Document, baseline: Baseline) -> list[Check]:
    patterns = place.parse(Texts)
    collections = [pattern.partition("/")[0] for pattern in patterns]
    for index, name in enumerate(collections):
        require_known(name, list(_FIELDS), "collection", place.at(index))

    def permits(fact: Fact) -> bool:
        paths = [f"branches/{fact.fields['branch']}"] if "branch" in fact.fields else []
        paths += [f"{_COLLECTIONS[fact.kind]}/{fact.fields['path']}"] if "path" in fact.fields else []
        return any(matches_path(path, patterns) for path in paths)

    branches = list(baseline.state.history.branches) if "files" in collections else []
    return [MayChange((), permits), _new_commits_on(baseline.state, branches)]


FILE_CHECKS: dict[str, CheckParser] = {
    **record_checks(
        lambda place, start: _writes(place.parse(RecordCreation), place, "with", start.state),
        lambda place, start: _writes(place.parse(RecordChange), place, "to", start.state),
        _removes,
        _may_change,
    ),
    "file": Declared(_file, _CommittedFile, "Asks for a committed change to one file."),
}


def draft_checks(ending: Ending) -> Iterator[Drafted]:
    old = {fact.source: fact for fact in ending.diff.removed}
    for fact in ending.diff.added:
        was, fields = old.pop(fact.source, None), dict[str, Any](fact.fields)
        content: Content | None = fields.get("content")
        text = None if content is None or content.text is None else content.text + "\n"
        if fact.kind == "file":
            test = {"absent": True} if text is None else {"equals": text}
            yield {"file": {"path": fields["path"], "branch": fields["branch"], **test}}
        elif fact.kind == "uncommitted" and text is not None:
            yield {"changes": {"in": "uncommitted", "id": fields["path"], "to": {"content": text}}}
        elif fact.kind != "branch":
            yield f"No check asks for {fact.label}. Finish the work in the solution, or permit it with mayChange."
        elif was is None or was.fields["history"] != fields["history"]:
            check, key = ("changes", "to") if was else ("creates", "with")
            has = sorted(commit.split()[0] for commit in fields["history"])
            yield {check: {"in": "branches", "id": fields["branch"], key: {"has": has}}}
    for fact in old.values():
        yield {"removes": {"in": _COLLECTIONS[fact.kind], "id": fact.fields.get("path") or fact.fields["branch"]}}
