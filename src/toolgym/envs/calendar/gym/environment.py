"""Puts Calendar Gym's tools, seeds and routes together as an environment."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from msgspec import DecodeError, json

from toolgym.core.app import App
from toolgym.core.document import Document
from toolgym.core.environment import Environment, InMemory, Serving, Worlds
from toolgym.core.hints import Hints
from toolgym.envs.calendar.briefing import briefing
from toolgym.envs.calendar.gym.sql.seed import load_seed
from toolgym.envs.calendar.gym.state import GymState
from toolgym.envs.calendar.gym.tools import TOOLS
from toolgym.envs.calendar.gym.tools.declare import failed_result
from toolgym.envs.calendar.view.weeks import week_view
from toolgym.grading.goals import Edit
from toolgym.grading.trajectory import Call, Start

VERSION = "1"
_EXAMPLE = Call(
    "create_event",
    {
        "calendarId": "primary",
        "summary": "Team sync",
        "start": {"dateTime": "2025-06-03T14:00:00+02:00", "timeZone": "Europe/Paris"},
        "end": {"dateTime": "2025-06-03T14:30:00+02:00", "timeZone": "Europe/Paris"},
    },
)


class GymApp(App[GymState]):
    """Has no diff, because its tasks are graded by their own SQL."""

    def copy(self, state: GymState) -> GymState:
        return GymState(state.seed, copy(state.world), state.notes, state.now)

    def view(self, start: Start, state: GymState) -> dict[str, Any]:
        return self.task_view(start, state, "", ())

    def task_view(self, start: Start, state: GymState, request: str, edits: Sequence[Edit]) -> dict[str, Any]:
        return week_view(replace(start, state=start.state.world), state.world, request)

    def has_user(self, state: GymState, user: str) -> bool:
        return user in state.world.users


def gym_environment(default_sql: str | None = None) -> Environment:
    """Builds the environment. `default_sql` is the seed of free play, and of a reset that brings none."""
    sql = default_sql or files(__package__).joinpath("sample.sql").read_text()
    default_seed = cache(lambda: load_seed(sql))

    def routes(environment: Environment) -> Sequence[Any]:
        from toolgym.envs.calendar.gym.serving.routes import GymRoutes  # Starlette is slow to import

        return GymRoutes(environment, sql).routes()

    return Environment(
        name="calendar-gym",
        version=VERSION,
        description="The calendar, with Calendar Gym's tool names, SQL seeds, SQL verifiers and routes.",
        apps=[GymApp(name="calendar-gym", tools=TOOLS, hints=Hints(example_call=_EXAMPLE, id_arguments={}))],
        free_play=lambda: default_seed().start(),
        briefing=lambda start: briefing(replace(start, state=start.state.world)),
        lifecycle=InMemory(blocking=True),  # the call that ends a task waits for its verifiers' SQL
        worlds=Worlds(
            load=lambda document: load_seed(seed_text(document), document.name).start(),
            bundle=lambda document: {"sql_content": seed_text(document)},
        ),
        serving=Serving(routes=routes, error_keys=failed_result),
    )


def seed_text(document: Document) -> str:
    """Returns a seed's SQL. The document may be that, or a reply of /api/sample-data, whatever the file was named."""
    data = document.data
    if isinstance(data, str) and data.lstrip().startswith("{"):
        try:
            data = json.decode(data)
        except (DecodeError, RecursionError) as error:
            raise document.error(f"not valid JSON: {error}") from None
    sql = data.get("sql_content") if isinstance(data, dict) else data
    if not isinstance(sql, str):
        raise document.error("a seed is SQL, or an object that has SQL as its sql_content")
    return sql
