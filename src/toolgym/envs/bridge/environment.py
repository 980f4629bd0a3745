"""Wraps an MCP server as an app. An episode's state is a workspace, and a start's state is that workspace's records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from toolgym.core.app import App
from toolgym.envs.bridge.files import read_folder, without_implied_folders
from toolgym.envs.bridge.readings import Unreadable, Watch
from toolgym.envs.bridge.tools import BridgedTool
from toolgym.envs.bridge.workspace import Recipe, Workspace
from toolgym.errors import EnvironmentFailure
from toolgym.grading.attempts import Blocked, failed_writes, named_in
from toolgym.grading.facts import Diff, Records
from toolgym.grading.grade import Ending
from toolgym.grading.panels import panels_view
from toolgym.grading.records import record, records_diff
from toolgym.grading.trajectory import Call, Start


@dataclass(frozen=True, eq=False, kw_only=True)
class BridgeApp(App[Workspace]):
    recipe: Recipe
    setup: Sequence[Call]
    watches: Sequence[Watch]

    def open(self, start: Start) -> Workspace:
        workspace = Workspace(self.recipe)
        try:
            workspace.prepare()
            workspace.start()
            workspace.set_up(self.setup)
            workspace.before = self.read(workspace, at_start=True)
        except BaseException:
            workspace.close()
            raise
        return workspace

    def records(self, state: Any) -> Records:
        """Returns a start's state, which is its records already."""
        return dict(state)

    def diff(self, before: Any, after: Workspace) -> Diff:
        return _between(before, self.read(after))

    def view(self, start: Start, state: Workspace) -> dict[str, Any]:
        return panels_view(_between(state.before, state.latest or self.read(state)))

    def blocked(self, ending: Ending) -> Iterator[Blocked]:
        """Takes a tool that the server calls destructive to overwrite every record that the call names."""
        destructive = {tool.name for tool in self.tools if isinstance(tool, BridgedTool) and tool.destructive}
        for number, step in failed_writes(ending.numbered_steps):
            if step.tool in destructive:
                facts = (fact for facts in self.records(ending.start.state).values() for fact in facts)
                yield Blocked(number, Diff(named_in(step, facts), []), deletes=False)

    def read(self, workspace: Workspace, *, at_start: bool = False) -> Records:
        watched = {}
        for watch in self.watches:
            try:
                watched[watch.name] = watch.records(workspace)
            except Unreadable as error:
                if at_start:
                    raise EnvironmentFailure(f"Cannot read '{watch.name}' under `watch`: {error}") from None
                watched[watch.name] = [record(watch.name, f"unreadable: {error}")]
        file = self.recipe.file
        workspace.latest = read_folder(workspace.folder, file.ignore, workspace.masked, file.server.timeout) | watched
        return workspace.latest


def _between(before: Records, after: Records) -> Diff:
    return without_implied_folders(records_diff(before, after), before, after)
