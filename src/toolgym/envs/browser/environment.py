"""Puts the browser's tools, grading and tasks together as an app and an environment."""

from collections.abc import Iterable, Sequence
from datetime import UTC
from typing import Any

from toolgym.core.app import App, Edits, Mutants
from toolgym.core.environment import Environment, PerEpisode, TaskFiles
from toolgym.core.hints import Hints
from toolgym.core.reader import Reader
from toolgym.core.task import Suite, Suites
from toolgym.envs.browser.app.records import USER, USER_EMAIL
from toolgym.envs.browser.app.site import HelpDesk
from toolgym.envs.browser.blocked import blocked_writes
from toolgym.envs.browser.chromium import SharedChromium
from toolgym.envs.browser.entries import entry_behind, entry_that_missed
from toolgym.envs.browser.facts import desk_diff
from toolgym.envs.browser.read_back import read_back
from toolgym.envs.browser.state import Visit
from toolgym.envs.browser.task_files import FILE_CHECKS, draft_checks
from toolgym.envs.browser.tasks import answering, changing, mutants, sample
from toolgym.envs.browser.tasks.solver import BrowserSolver
from toolgym.envs.browser.tools import TOOLS
from toolgym.envs.browser.view import desk_view
from toolgym.grading.attempts import Blocked
from toolgym.grading.facts import Diff, Fact
from toolgym.grading.goals import Edit
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Call, Kind, Start, Step
from toolgym.tasks.generator import TaskGenerator
from toolgym.tasks.stage import Stage

_HINTS = Hints(
    example_call=Call("page_type", {"ref": "p1e6", "text": "printer"}),
    id_arguments={"ref": "page_snapshot"},
    field_kinds=dict.fromkeys(("id", "ticket", "customer", "assignee", "merged_into"), Kind.WRONG_ENTITY),
    many_routes=True,
)
_GENERATOR = TaskGenerator(
    families=(*changing.FAMILIES, *answering.FAMILIES),
    new_stage=lambda roll: Stage(sample.start(), roll, BrowserSolver),
    briefing=lambda _: sample.BRIEFING,
    variants=[answering.INJECTION],
)


class BrowserApp(App[Visit]):
    def diff(self, before: Any, after: Visit) -> Diff:
        return desk_diff(before, after.desk)

    def view(self, start: Start, state: Visit) -> dict[str, Any]:
        return desk_view(start.state, state.desk)

    def prepared_by(self, steps: Sequence[Step], fact: Fact, fields: Sequence[str], edits: Edits) -> int | None:
        return entry_behind(steps, fact, fields)

    def blocked(self, ending: Ending) -> Iterable[Blocked]:
        return blocked_writes(ending)

    def missed_by(self, steps: Sequence[Step], edit: Edit, fields: Sequence[str], edits: Edits) -> int | None:
        return entry_that_missed(steps, edit, fields)

    def only_looks(self, step: Step) -> bool:
        return b'"role":"status"' not in bytes(step.result)  # the desk shows a notice when it saves something

    def near_misses(self, state: Visit, user: str, call: Call) -> Mutants:
        return mutants.near_misses(state.tab.controls, call)

    def read_back(self, reader: Reader) -> Any:
        return read_back(reader)

    def has_user(self, state: object, user: str) -> bool:
        return user == USER_EMAIL


def browser_environment(chromium: SharedChromium | None = None) -> Environment:
    shared = chromium or SharedChromium(seconds=30)

    def visit(start: Start) -> Visit:
        desk = start.state.copy()
        return Visit(shared.get(), desk, HelpDesk(desk))

    return Environment(
        name="browser",
        version="1",
        description="A help desk's web application in real Chromium: navigate, read, click, type and select.",
        apps=[BrowserApp(name="browser", tools=TOOLS, hints=_HINTS, checks=FILE_CHECKS)],
        free_play=sample.start,
        briefing=_GENERATOR.briefing,
        lifecycle=PerEpisode(visit, Visit.close, snapshot=lambda visit: visit.desk.copy()),
        stray_changes=mutants.stray_changes,
        cheats=mutants.cheats,
        task_files=TaskFiles(user_of=lambda _: (USER, UTC), draft=draft_checks),
        suites=Suites({"browser": _suite}),
    )


def _suite() -> Suite:
    pairs_first = sorted(_GENERATOR.tasks(), key=lambda task: task.variant not in _GENERATOR.namings)
    return Suite("browser", "1", pairs_first)
