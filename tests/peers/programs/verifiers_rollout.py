"""Loads our taskset through verifiers, drives its toolset, and has verifiers score an idle and a solved rollout."""

import asyncio
import json
import sys
from types import SimpleNamespace

import verifiers.v1 as vf
from verifiers.v1.trace import AgentInfo, TraceTask
from verifiers.v1.utils.loaders import taskset_class

from toolgym.integrations.verifiers import ToolgymConfig


async def score(task, calls):
    [toolset], server = task.toolsets(task.config), SimpleNamespace()
    await toolset.setup_task(task.data)
    toolset.register(server)
    for name, arguments in calls:
        await toolset.call_tool(name, arguments)
    described = TraceTask(type=type(task).__name__, data=task.data)
    trace = vf.Trace(task=described, agent=AgentInfo(config=vf.AgentConfig()), state=toolset.state)
    await task.score(trace)
    return trace.reward, len(await server.list_tools())


async def main():
    tasks = list(taskset_class("toolgym-verifiers")(ToolgymConfig(id="toolgym-verifiers")))
    task = next(task for task in tasks if task.data.id == sys.argv[1])
    print(
        json.dumps(
            [len(tasks), await task.validate(None), await score(task, []), await score(task, json.load(sys.stdin))]
        )
    )


asyncio.run(main())
