"""OpenEnv's own server, with an environment that does nothing (`empty`) or has one trivial MCP tool (`tool`)."""

import socket
import sys

import uvicorn
from fastmcp import FastMCP
from openenv.core.env_server.http_server import create_app
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.mcp_environment import MCPEnvironment
from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation
from openenv.core.env_server.types import Action, Observation, State


class Idle:
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed=None, episode_id=None, **_):
        return Observation(metadata={"seed": seed})

    @property
    def state(self):
        return State(episode_id="official")


class Empty(Idle, Environment):
    def step(self, action, **_):
        return Observation()


class Adder(Idle, MCPEnvironment):
    def __init__(self):
        tools = FastMCP("adder")

        @tools.tool
        def add(a: int, b: int) -> int:
            """Add two numbers."""
            return a + b

        super().__init__(tools)

    def _step_impl(self, action, **_):
        return Observation()


hosted = {"empty": (Empty, Action, Observation), "tool": (Adder, CallToolAction, CallToolObservation)}[sys.argv[1]]
app = create_app(*hosted, max_concurrent_envs=1_000)
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
