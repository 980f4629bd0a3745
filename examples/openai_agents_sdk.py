"""An agent on the OpenAI Agents SDK, which takes its tools from an MCP server.

pip install openai-agents
toolgym eval calendar-smoke --finish words --command "python examples/openai_agents_sdk.py" \
    --record-model https://api.openai.com/v1
"""

import asyncio
import json
import os
from pathlib import Path

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp

set_tracing_disabled(True)  # or the SDK would upload each episode to OpenAI

INSTRUCTIONS = f"""You manage the calendar of {os.environ["TOOLGYM_USER"]}. It is now {os.environ["TOOLGYM_NOW"]}.
They mean times in their own time zone, which their settings give."""


async def main() -> None:
    history = json.loads(Path(os.environ["TOOLGYM_HISTORY"]).read_bytes())
    messages = [*history, {"role": "user", "content": os.environ["TOOLGYM_REQUEST"]}]
    address = {"url": os.environ["TOOLGYM_MCP_URL"]}
    async with MCPServerStreamableHttp(address, cache_tools_list=True, client_session_timeout_seconds=60) as calendar:
        agent = Agent(name="Scheduler", model="gpt-5", instructions=INSTRUCTIONS, mcp_servers=[calendar])
        result = await Runner.run(agent, messages, max_turns=40)
    print(result.final_output)


asyncio.run(main())
