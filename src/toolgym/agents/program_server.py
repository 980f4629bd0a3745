"""Serves a run's episodes to outside programs on loopback, and gives each program the variables for its own."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from toolgym.core.environment import Environment
from toolgym.core.seat import Seat
from toolgym.server.app import create_app, serving
from toolgym.server.hosted import Watcher
from toolgym.server.sessions import Sessions
from toolgym.system.secrets import TOKEN_VARIABLE

if TYPE_CHECKING:
    from toolgym.agents.interception import Interception


@dataclass(frozen=True)
class ProgramServer:
    sessions: Sessions
    url: str
    interception: "Interception | None"

    @contextmanager
    def episode(self, seat: Seat, watcher: Watcher | None = None) -> Iterator[dict[str, str]]:
        """Serves the seat, and yields all the variables for a program: those that it inherits, and ours."""
        endpoint = self.sessions.open_endpoint(lambda: seat)
        endpoint.watcher = watcher
        inherited = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        addresses = {f"TOOLGYM_{name.upper()}": value for name, value in endpoint.addresses(self.url).items()}
        with ExitStack() as stack:
            stack.callback(self.sessions.close_endpoint, endpoint)
            for_google = stack.enter_context(self.interception.episode(endpoint.token)) if self.interception else {}
            yield inherited | addresses | for_google


def start_variables(task_id: str, user: str, now: float) -> dict[str, str]:
    moment = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"TOOLGYM_TASK": task_id, "TOOLGYM_USER": user, "TOOLGYM_NOW": moment}


@contextmanager
def program_server(environment: Environment, *, intercept_google: bool = False) -> Iterator[ProgramServer]:
    sessions, interception = Sessions(environment), None
    with ExitStack() as stack:
        if intercept_google:
            from toolgym.agents.interception import intercepting_google  # loads cryptography

            interception = stack.enter_context(intercepting_google(sessions))
        # Nobody is told the operator token, so a program can reach nothing but its own endpoint.
        url = stack.enter_context(serving(create_app(sessions, token=secrets.token_urlsafe(24))))
        yield ProgramServer(sessions, url, interception)
