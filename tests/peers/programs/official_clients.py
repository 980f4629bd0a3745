"""Finishes a task with each of OpenEnv's own clients, and prints what they saw."""

import json
import sys

from openenv import GenericEnvClient
from openenv.core import CallToolAction
from openenv.core.mcp_client import MCPToolClient

url, task, calls = sys.argv[1], sys.argv[2], json.load(sys.stdin)
seen = {}

with GenericEnvClient(base_url=url).sync() as client:
    seen["prompt"] = client.reset(task=task).observation["prompt"]
    results = [
        client.step({"action_type": "ToolCallAction", "tool_name": name, "arguments": sent}) for name, sent in calls
    ]
    seen["generic"] = [result.reward for result in results]

with MCPToolClient(base_url=url).sync() as client:
    client.reset(task=task)
    seen["tools"] = len(client.list_tools())
    seen["first_result"] = [client.call_tool(name, **sent) for name, sent in calls[:-1]][0]["kind"]  # noqa: RUF015
    seen["error"] = client.step(CallToolAction(tool_name="events_get", arguments={})).observation.error.error_type.value
    seen["mcp"] = client.step(CallToolAction(tool_name=calls[-1][0], arguments=calls[-1][1])).reward

print(json.dumps(seen))
