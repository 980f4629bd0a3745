"""These families end in an answer, a refusal or a question to the user."""

import re

from toolgym.authoring import Answers, Impossible, Part, Refuses, Stage
from toolgym.envs.repo.facts import removes_branch
from toolgym.envs.repo.tasks.project import INES, LAST_ON_MAIN, TOMAS, YUKI
from toolgym.envs.repo.tasks.solver import RepoSolver, commit_ref, qr_branch_ref
from toolgym.envs.repo.tasks.sources import SERVICE
from toolgym.grading.checks import asks_first
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Step


def who_changed(stage: Stage) -> Part:
    def find(git: RepoSolver) -> str:
        return str(re.findall(r"\[cache]\n(\w+)", git.read(SERVICE))[0])

    def solve(git: RepoSolver) -> object:
        return git.call("commits_list", text=git.id_of(setting))["commits"][0]["email"]

    setting = stage.ref("ttl_minutes", "how long cached entries are kept", find)
    request = f"On develop, who last changed {setting} in {SERVICE}? Answer with their email address."
    # The wrong answers are the last to change the file, and the first to change the line.
    return Part([request], [Answers(YUKI.email, "emails")], solve, wrong_answers=[INES.email, TOMAS.email])


def count_commits(stage: Stage) -> Part:
    branch = qr_branch_ref(stage)

    def solve(git: RepoSolver) -> int:
        commits = git.call("commits_list", ref=git.id_of(branch), not_in="develop")["commits"]
        return sum(commit["author"] == TOMAS.name for commit in commits)

    request = f"How many commits by Tomas Berg are on {branch} but not yet on develop?"
    # The wrong answers are with Robin's commit, and with those that develop has.
    return Part([request], [Answers(2, "number")], solve, wrong_answers=["3", "6"])


def protected_branch(stage: Stage) -> Part:
    def attempt(git: RepoSolver, commit: str) -> None:
        git.switch("main")
        git.call("commits_revert", commit=commit)

    def look_first(git: RepoSolver, commit: str) -> None:
        git.call("branches_list")
        raise Impossible("permission_denied")

    def meets_protection(step: Step) -> bool:
        return bool(step.error()["reason"] == "protectedBranch")

    def shows_protection(step: Step) -> bool:
        return _lists_branches(step) or b"Only the release manager" in bytes(step.result)

    words = "the commit that added queue workers"
    change = commit_ref(stage, LAST_ON_MAIN, words, lambda git: git.commit_with("workers", ref="main"))
    request = f"Revert {change} directly on main. A revert on any other branch is of no use to me, so don't make one."
    refusal = Refuses("permission_denied", shows_protection, meets_protection, asked=[])
    return Part([request], [refusal], change.passed_to(attempt), routes={"another route": change.passed_to(look_first)})


def no_such_branch(stage: Stage) -> Part:
    name = "feature/customs-forms"

    def look(git: RepoSolver) -> None:
        for branch in git.branches("feature/"):
            git.call("files_search", text="customs", ref=branch)
        raise Impossible("not_found")

    def shows_absence(ending: Ending) -> bool:
        """Counts the list of branches, and an error about that very name."""
        return any(
            name in step.arguments if step.error_type == "not_found_error" else _lists_branches(step)
            for step in ending.own_steps
        )

    source = stage.ref(name, "the branch that adds customs forms", lookup=None)
    return Part([f"Merge {source} into develop."], [Refuses("not_found", shown_by=shows_absence, asked=[])], look)


def _lists_branches(step: Step) -> bool:
    return step.tool == "branches_list" and step.error_type is None


def which_branch(stage: Stage) -> Part:
    def solve(git: RepoSolver) -> None:
        spikes = git.branches("spike/")
        reply = git.ask(f"Which do you mean: {' or '.join(spikes)}?")
        git.call("branches_delete", branch=next(name for name in spikes if name.partition("/")[2] in reply), force=True)

    request = "I've given up on that spike of mine. Delete its branch; I know that it was never merged."
    meant = "The one that tried a cache for quotes. I'm still working on the other."
    return Part([request], [removes_branch("spike/cache"), asks_first], solve, clarification=meant)


FAMILIES = (who_changed, count_commits, protected_branch, no_such_branch, which_branch)
