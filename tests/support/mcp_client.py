"""The official MCP client, 1.30 or 2.x. As a script, it makes the calls on standard input and prints the results."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


def http_streams(url):
    return streamable_http_client(url)


def stdio_streams(command):
    return stdio_client(
        StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ)), sys.__stderr__
    )


async def talk(streams, calls):
    async with streams as (read, write, *_), ClientSession(read, write) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        results = [await session.call_tool(name, arguments) for name, arguments in calls]
    return [[item.model_dump(by_alias=True, mode="json") for item in items] for items in (tools, results)]


if __name__ == "__main__":
    target = http_streams(sys.argv[1]) if sys.argv[1].startswith("http") else stdio_streams(sys.argv[1:])
    print(json.dumps(asyncio.run(talk(target, json.load(sys.stdin)))[1]))
