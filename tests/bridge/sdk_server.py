"""A server on the official SDK, 1.30 or 2.x. With the argument `http` it serves on loopback, and prints its port."""

import socket
import sys

import uvicorn

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer

server = MCPServer("names", log_level="ERROR")
names = []


@server.tool()
def add(name: str, times: int | None = None) -> str:
    """Add a name."""
    names.extend([name] * (times or 1))
    return "Added."


@server.tool()
def everyone() -> list[str]:
    """List the names."""
    return names


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
