"""Tasks about commits and branches."""

import re
from collections.abc import Iterator

from toolgym.core.task import Task
from toolgym.envs.repo.facts import Branch, Deletes
from toolgym.envs.repo.history import edited
from toolgym.envs.repo.tasks.driver import Driver, twins
from toolgym.envs.repo.tasks.project import BRANCHES, CANADA, DEVELOP, QR_START, THRESHOLD, VERSION_1_3, start
from toolgym.envs.repo.tasks.sources import POSTCODES, RATES, SERVICE


def revert_commit() -> Iterator[Task]:
    def type_it_out(git: Driver, commit: str) -> None:
        git("commits_get", commit=commit)
        git.edit(RATES, "2500", "7500")
        git.commit()

    return twins(
        "revert-commit",
        "On develop, undo {}. Keep everything that came after it.",
        noun="commit",
        name=THRESHOLD.id,
        description="the commit that made smaller orders ship for free",
        find=lambda git: git.commit_with("FREE_SHIPPING_FROM ="),
        checks=[Branch("develop", edited(DEVELOP.files, (RATES, "2500", "7500")))],
        solve=lambda git, commit: git("commits_revert", commit=commit),
        others={"another route": type_it_out},
    )


def backport() -> Iterator[Task]:
    def find(git: Driver) -> str:
        commits = (entry["id"] for entry in git("commits_list", path=git.path_with("canadian"))["commits"])
        return next(str(id) for id in commits if "canadian(code):\n-" in git("commits_get", commit=id)["diff"])

    def solve(git: Driver, commit: str) -> None:
        [version] = re.findall(r"([\d.]+): supported", git.read("README.md"))
        git("branches_switch", branch=git.branches(f"release/{version}")[0])
        git("commits_cherry_pick", commit=commit)

    return twins(
        "backport",
        "Bring {} from develop to the branch of the release that we still support, and nothing else with it.",
        noun="commit",
        name=CANADA.id,
        description="the fix for Canadian postcodes",
        find=find,
        checks=[Branch("release/1.4", {POSTCODES: CANADA.files[POSTCODES]})],
        solve=solve,
    )


def merge_branch() -> Iterator[Task]:
    feature = BRANCHES["feature/labels-2"]

    def solve(git: Driver, branch: str) -> None:
        git("branches_switch", branch="develop")
        git("branches_merge", branch=branch)

    def try_it_aside(git: Driver, branch: str) -> None:
        git("branches_create", name="trial", start=branch)
        git("branches_switch", branch="trial")
        git("branches_merge", branch="develop")
        solve(git, "trial")
        git("branches_delete", branch="trial")

    return twins(
        "merge-branch",
        "Merge {} into develop.",
        name="feature/labels-2",
        description="the branch that puts QR codes on labels",
        find=lambda git: git.feature_with("QR"),
        checks=[Branch("develop", feature.changes_since(QR_START), gains=feature)],
        solve=solve,
        others={"another route": try_it_aside},
        start=start(branch="feature/labels"),
    )


def resolve_conflict() -> Iterator[Task]:
    def solve(git: Driver, branch: str) -> None:
        [path] = git("branches_merge", branch=branch)["conflicts"]
        [conflict] = re.findall(r"<{7}.*>{7}[^\n]*", git.read(path), re.DOTALL)
        git.edit(path, conflict, "timeout_seconds = 30\nretries = 4")
        git.commit("Merge the longer timeout")

    def give_up_once(git: Driver, branch: str) -> None:
        git("branches_merge", branch=branch)
        git("changes_discard")
        solve(git, branch)

    merged = edited(DEVELOP.files, (SERVICE, "timeout_seconds = 10", "timeout_seconds = 30"))
    return twins(
        "resolve-conflict",
        "Merge {} into develop. If they conflict, keep what each side changed.",
        name="feature/slow-carriers",
        description="the branch that gives carriers more time to answer",
        find=lambda git: git.feature_with("+timeout"),
        checks=[Branch("develop", merged, gains=BRANCHES["feature/slow-carriers"])],
        solve=solve,
        others={"another route": give_up_once},
    )


def branch_from_commit() -> Iterator[Task]:
    return twins(
        "branch-from-commit",
        "Create the branch audit/spring at {}.",
        noun="commit",
        name=VERSION_1_3.id,
        description="the commit that set the version to 1.3.0",
        find=lambda git: str(git("commits_list", path="VERSION", text="1.3.0")["commits"][-1]["id"]),
        checks=[Branch("audit/spring", gains=VERSION_1_3)],
        solve=lambda git, commit: git("branches_create", name="audit/spring", start=commit),
    )


def prune_branches() -> Iterator[Task]:
    def find(git: Driver) -> str:
        merged = (
            name for name in git.branches("fix/") if not git("branches_compare", branch=name, base="main")["ahead"]
        )
        return " and ".join(merged)

    return twins(
        "prune-branches",
        "Delete {}.",
        noun="the branches",
        name="fix/batch-size and fix/readme-typo",
        description="every fix/ branch that is fully merged into main",
        find=find,
        checks=[Deletes("fix/batch-size"), Deletes("fix/readme-typo")],
        solve=lambda git, names: [git("branches_delete", branch=name) for name in names.split(" and ")],
    )


FAMILIES = (revert_commit, backport, merge_branch, resolve_conflict, branch_from_commit, prune_branches)
