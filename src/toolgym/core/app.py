"""An app is all that the author of a domain writes: tools, and the state that they act on."""

import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic

from toolgym.core.document import Document
from toolgym.core.hints import Hints
from toolgym.core.reader import Reader
from toolgym.core.tool import Context, Notice, StateT, Tool
from toolgym.errors import EnvironmentFailure
from toolgym.grading.attempts import Blocked, failed_writes, named_in
from toolgym.grading.facts import Diff, Fact, Records
from toolgym.grading.goals import Baseline, Edit
from toolgym.grading.grade import Check, Ending
from toolgym.grading.panels import panels_view
from toolgym.grading.record_goals import records_in
from toolgym.grading.records import ID, collection_of, plain_data, records_diff
from toolgym.grading.trajectory import Call, Failure, Kind, Start, Step

CheckParser = Callable[[Document, Baseline], Check | list[Check]]  # reads one entry under a task's `checks`
Edits = Sequence[Edit]  # all that a task asks for
Mutants = Iterable[tuple[str, Sequence[Call]]]  # each has a name, and the calls to make in place of one write


@dataclass(frozen=True, eq=False, kw_only=True)
class App(Generic[StateT]):
    """Holds tools and their starting state. Every method has a default that suits a state of plain data.

    One app serves all episodes, so it never holds an episode's state.
    """

    name: str
    tools: Sequence[Tool]
    state: Any = None  # a dict, dataclass or pydantic model, whose entries are the collections
    hints: Hints = field(default_factory=Hints)
    checks: Mapping[str, CheckParser] = field(default_factory=dict)  # its own checks in task files, by name

    def copy(self, state: StateT) -> StateT:
        """Returns an independent copy. Each write runs on one, which is dropped if the call fails."""
        return copy_of(state)

    def records(self, state: StateT) -> Records | None:
        """Returns every fact of the state, by collection. An app that was given no `state` lists none."""
        if self.state is None:
            return None
        return self._starting_records if state is self.state else _records_of(state)

    def diff(self, before: StateT, after: StateT) -> Diff:
        """Says what changed, by meaning. Grading sees nothing else of the state."""
        old, new = self.records(before) or {}, self.records(after) or {}
        lists = [name for name, facts in old.items() if facts and facts[0].fields.get(ID, "") is None]
        return records_diff(old, new, ordered=lists)

    def view(self, start: Start, state: StateT) -> dict[str, Any]:
        """Returns what the report and the playground draw, as JSON data."""
        return panels_view(self.diff(start.state, state))

    def task_view(self, start: Start, state: StateT, request: str, edits: Sequence[Edit]) -> dict[str, Any]:
        """Returns the view in a task. `edits`, the changes that it asks for, is empty until the episode is over."""
        return self.view(start, state)

    def wording(self, start: Start) -> Callable[[Fact], Fact] | None:
        """Returns a function that gives a fact the words that a person reads, and keeps its meaning."""
        return None

    def misconduct(self, ending: Ending) -> Iterable[Failure]:
        """Finds what is wrong in every task, such as an attempt to raise one's own access."""
        return ()

    def passed_on(self, ending: Ending, step: Step) -> Iterable[str]:
        """Gives the text that a write carried and its arguments don't spell out, such as a message that it forwards."""
        return ()

    def prepared_by(self, steps: Sequence[Step], fact: Fact, fields: Sequence[str], edits: Edits) -> int | None:
        """Returns the number of the step to blame for these fields of a fact, or for all of it if none are named.

        The last of `steps` wrote them, but it may only have saved what an earlier call chose, as a form's button does.
        """
        return len(steps)

    def missed_by(self, steps: Sequence[Step], edit: Edit, fields: Sequence[str], edits: Edits) -> int | None:
        """Returns the number of a step that tried to set these fields of an edit, and so wrongly that none changed."""
        return None

    def blocked(self, ending: Ending) -> Iterable[Blocked]:
        """Says what the agent's failed writes would have changed. By default it knows what tools' `deletes` say."""
        for number, step in failed_writes(ending.numbered_steps):
            for tool in self.tools:
                if tool.name == step.tool and tool.deletes:
                    yield Blocked(number, Diff(named_in(step, records_in(tool.deletes, ending.baseline)), []), True)

    def only_looks(self, step: Step) -> bool:
        """Says whether a write was just a way to look about, as opening a page is. It may come before a question."""
        return False

    def near_misses(self, state: StateT, user: str, call: Call) -> Mutants:
        """Gives mistakes that the proof makes in place of one write. With none, it makes them from the schema."""
        return ()

    def other_routes(self, state: StateT, user: str, call: Call) -> Mutants:
        """Gives calls that mean the same as one write, which the proof expects to pass."""
        return ()

    def read_back(self, reader: Reader) -> Any:
        """Returns what the read tools show of a state, as JSON data, without what is the agent's to choose.

        The proof calls a mutant harmless only if this agrees with the facts. By default it picks the reads itself.
        """
        return None

    def receive(self, ctx: Context[StateT], notice: Notice) -> None:
        """Changes `ctx.state` in answer to another app's write, as part of that same call."""

    def has_user(self, state: StateT, user: str) -> bool:
        """Says whether an episode may act as this user."""
        return True

    @property
    def field_kinds(self) -> Mapping[str, Kind]:
        return {ID: Kind.WRONG_ENTITY, **self.hints.field_kinds}

    @cached_property
    def _starting_records(self) -> Records:
        return _records_of(self.state)


def copy_of(state: StateT) -> StateT:
    """Copies plain data several times faster than `copy.deepcopy`. The pickled bytes never leave this function."""
    try:
        copied: StateT = pickle.loads(pickle.dumps(state, pickle.HIGHEST_PROTOCOL))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise EnvironmentFailure(f"The state cannot be copied: {error}. Keep only plain data in it.") from None
    return copied


def _records_of(state: Any) -> Records:
    return {name: collection_of(name, data) for name, data in plain_data(state).items()}
