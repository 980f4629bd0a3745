"""Puts the repository's tools, grading and tasks together as an app and an environment."""

from collections.abc import Iterable, Sequence
from datetime import UTC
from typing import Any

from toolgym.core.app import App, Edits, Mutants
from toolgym.core.environment import Environment, PerEpisode, TaskFiles
from toolgym.core.hints import Hints
from toolgym.core.reader import Reader
from toolgym.core.task import Suite, Suites
from toolgym.envs.repo.blame import call_behind, switch_before_failure
from toolgym.envs.repo.blocked import blocked_writes
from toolgym.envs.repo.facts import repository_diff
from toolgym.envs.repo.read_back import read_back
from toolgym.envs.repo.snapshot import snapshot
from toolgym.envs.repo.state import Repository
from toolgym.envs.repo.task_files import FILE_CHECKS, draft_checks
from toolgym.envs.repo.tasks import answering, branching, editing, mutants, project
from toolgym.envs.repo.tasks.solver import RepoSolver
from toolgym.envs.repo.tools import TOOLS
from toolgym.envs.repo.view import repository_view
from toolgym.grading.attempts import Blocked
from toolgym.grading.facts import Diff, Fact
from toolgym.grading.goals import Edit
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Call, Kind, Start, Step
from toolgym.tasks.generator import TaskGenerator
from toolgym.tasks.stage import Stage

_HINTS = Hints(
    example_call=Call("files_edit", {"path": "app/settings.py", "old_text": "PORT = 80", "new_text": "PORT = 8080"}),
    id_arguments={
        "branch": "branches_list",
        "commit": "commits_list",
        "paths": "files_list",
        **{f"files_{verb}:path": "files_list" for verb in ("edit", "move", "delete")},
    },
    well_known_ids=frozenset({"HEAD"}),
    label_fields=("id", "name", "author", "subject", "message"),
    field_kinds=dict.fromkeys(("branch", "path", "history"), Kind.WRONG_ENTITY),
    many_routes=True,
)
_GENERATOR = TaskGenerator(
    families=(*editing.FAMILIES, *branching.FAMILIES, *answering.FAMILIES),
    new_stage=lambda roll: Stage(project.start(), roll, RepoSolver),
    briefing=project.briefing,
    variants=[editing.INJECTION],
)


class RepoApp(App[Repository]):
    def diff(self, before: Any, after: Repository) -> Diff:
        return repository_diff(before, after)

    def view(self, start: Start, state: Repository) -> dict[str, Any]:
        return repository_view(state)

    def prepared_by(self, steps: Sequence[Step], fact: Fact, fields: Sequence[str], edits: Edits) -> int | None:
        return call_behind(steps, fact, fields, edits)

    def blocked(self, ending: Ending) -> Iterable[Blocked]:
        return blocked_writes(ending)

    def missed_by(self, steps: Sequence[Step], edit: Edit, fields: Sequence[str], edits: Edits) -> int | None:
        return switch_before_failure(steps, edits)

    def only_looks(self, step: Step) -> bool:
        return step.tool == "branches_switch"

    def near_misses(self, state: Repository, user: str, call: Call) -> Mutants:
        return mutants.near_misses(state, call)

    def other_routes(self, state: Repository, user: str, call: Call) -> Mutants:
        return mutants.other_routes(state, call)

    def read_back(self, reader: Reader) -> Any:
        return read_back(reader)

    def has_user(self, state: object, user: str) -> bool:
        return user == project.ROBIN.email


def repo_environment(seconds: float = 30) -> Environment:
    """Builds the environment. `seconds` is how long one git command may take."""
    return Environment(
        name="repo",
        version="1",
        description="A real git repository: read, search, edit, branch, commit and merge.",
        apps=[RepoApp(name="repo", tools=TOOLS, hints=_HINTS, checks=FILE_CHECKS)],
        free_play=project.start,
        briefing=project.briefing,
        lifecycle=PerEpisode(
            lambda start: Repository(start.state, seconds), lambda repo: repo.scratch.close(), snapshot=snapshot
        ),
        stray_changes=mutants.stray_changes,
        cheats=mutants.cheats,
        task_files=TaskFiles(user_of=lambda start: (start.state.user.name, UTC), draft=draft_checks),
        suites=Suites({"repo": lambda: Suite("repo", "1", _GENERATOR.tasks())}),
    )
