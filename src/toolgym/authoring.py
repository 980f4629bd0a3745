"""Offers all that an `environment.py` needs. `toolgym init FOLDER` writes one to start from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from toolgym.core.app import App
from toolgym.core.document import Document, Section
from toolgym.core.hazards import Interference
from toolgym.core.hints import Hints
from toolgym.core.reader import Reader
from toolgym.core.task import UserFact
from toolgym.core.tool import Arguments, Context, Notice, Tool, tool
from toolgym.errors import ToolError, ToolgymError, invalid
from toolgym.grading.answers import Answers
from toolgym.grading.attempts import Blocked, failed_writes
from toolgym.grading.checks import AsksAbout, Mentions, Refuses, Withholds, asks_first, containing, holds
from toolgym.grading.facts import ANYTHING, Diff, Fact, Where
from toolgym.grading.goals import Baseline, Changes, Creates, FromOld, Removes
from toolgym.grading.grade import Check, Ending
from toolgym.grading.record_goals import changes, creates, may_change, removes
from toolgym.grading.trajectory import Call, Failure, Kind, Start, Step
from toolgym.loading.declarations import Declared
from toolgym.tasks.part import Family, Part
from toolgym.tasks.solver import Impossible, Ref, Says, Solver, StaleWrite, only
from toolgym.tasks.stage import Stage

__all__ = [
    "ANYTHING",
    "Answers",
    "App",
    "Arguments",
    "AsksAbout",
    "Baseline",
    "Blocked",
    "Call",
    "Changes",
    "Check",
    "Context",
    "Creates",
    "Declared",
    "Diff",
    "Document",
    "Ending",
    "Environment",
    "Fact",
    "Failure",
    "FromOld",
    "Hints",
    "Impossible",
    "Interference",
    "Kind",
    "Mentions",
    "Notice",
    "Part",
    "Reader",
    "Ref",
    "Refuses",
    "Removes",
    "Says",
    "Section",
    "Solver",
    "Stage",
    "StaleWrite",
    "Start",
    "Step",
    "Tool",
    "ToolError",
    "ToolgymError",
    "UserFact",
    "Where",
    "Withholds",
    "asks_first",
    "changes",
    "containing",
    "creates",
    "failed_writes",
    "holds",
    "invalid",
    "may_change",
    "only",
    "removes",
    "tool",
]


@dataclass(frozen=True, kw_only=True)
class Environment:
    """Declares an environment. Assign one to the name `environment`.

    For one app, give its `tools` and `state`. For several, or for one with hints or methods of its own, give `apps`.
    """

    tools: Sequence[Tool] = ()
    state: Any = None  # a dict, dataclass or pydantic model of plain data, whose entries are the collections
    briefing: str = ""  # what the agent is told before any request
    checks: Sequence[Callable[[Any], bool]] = ()  # on the end state; a task file names one under `holds`
    user: str = "user"  # unless a task names another
    now: datetime = datetime(2026, 1, 12, 9, tzinfo=UTC)
    apps: Sequence[App[Any]] = ()
    families: Sequence[Family] = ()  # they make the suite's generated tasks, and a task for every seed
    scenarios: int = 3  # how many times each family is rolled for the suite
