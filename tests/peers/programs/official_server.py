"""A one-tool environment on OpenEnv's own server. Prints its port."""

import socket

import uvicorn
from fastmcp import FastMCP
from openenv.core.env_server.http_server import create_app
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation
from openenv.core.env_server.types import Observation, State


class Adder(MCPEnvironment):
    def __init__(self):
        tools = FastMCP("adder")

        @tools.tool
        def add(a: int, b: int) -> int:
            """Add two numbers."""
            return a + b

        super().__init__(tools)

    def reset(self, seed=None, episode_id=None, **_):
        return Observation(metadata={"seed": seed})

    def _step_impl(self, action, **_):
        return Observation()

    @property
    def state(self):
        return State(episode_id="official")


listener = socket.create_server(("127.0.0.1", 0))
app = create_app(Adder, CallToolAction, CallToolObservation)
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
