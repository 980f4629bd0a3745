"""Serves a run's episodes to outside programs on loopback, and gives each program the variables for its own."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from toolgym.core.environment import Environment
from toolgym.core.seat import Seat
from toolgym.server.app import create_app, serving
from toolgym.server.sessions import Sessions
from toolgym.system.secrets import TOKEN_VARIABLE


@dataclass(frozen=True)
class ProgramServer:
    sessions: Sessions
    url: str

    @contextmanager
    def episode(self, seat: Seat) -> Iterator[dict[str, str]]:
        """Serves the seat, and yields all the variables for a program: those that it inherits, and ours."""
        endpoint = self.sessions.open_endpoint(lambda: seat)
        inherited = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        addresses = {f"TOOLGYM_{name.upper()}": value for name, value in endpoint.addresses(self.url).items()}
        try:
            yield inherited | addresses
        finally:
            del self.sessions.endpoints[endpoint.key]


@contextmanager
def program_server(environment: Environment) -> Iterator[ProgramServer]:
    sessions = Sessions(environment)
    # Nobody is told the operator token, so a program can reach nothing but its own endpoint.
    with serving(create_app(sessions, token=secrets.token_urlsafe(24))) as url:
        yield ProgramServer(sessions, url)
