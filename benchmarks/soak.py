"""1,000 sessions and 1,000,000 steps, with dropped connections and retries"""

import asyncio
import random
import time
from collections import Counter
from itertools import count

import uvloop

from benchmarks import workload
from benchmarks.servers import OURS, serving
from benchmarks.socket_client import Socket, action

DROP_CHANCE = 0.01


class Client:
    """Checks, at the end of each episode, that the server holds just what this client did."""

    def __init__(self, url, number, tally):
        self.url, self.name, self.tally = url, f"client-{number}", tally
        self.dice, self.request_ids = random.Random(number), count()

    async def run(self, episodes):
        self.socket = await Socket.open(self.url)
        self.session_id = (await self.socket.ask("keep"))["session_id"]
        for _ in range(episodes):
            await self.ask("reset", {})
            self.created = []
            await workload.episode(self.call)
            assert (await self.ask("state"))["step_count"] == workload.STEPS_AN_EPISODE, "a step was lost or repeated"
            query = {"calendarId": "primary", "showDeleted": True, "updatedMin": "2026-01-12T13:00:00Z"}
            seen = (await self.ask("step", action("events_list", query)))["observation"]["tool_result"]["items"]
            assert sorted(event["id"] for event in seen) == sorted(self.created), "the state is not this client's"
        self.socket.send({"type": "end"})

    async def call(self, tool, arguments):
        if tool == "events_insert":
            arguments |= {"description": self.name}
        seen = (await self.ask("step", action(tool, arguments)))["observation"]
        result = seen["tool_result"]
        assert seen["success"], seen
        authors = {event.get("description", "") for event in result.get("items", [result])}
        assert {name for name in authors if name.startswith("client-")} <= {self.name}, "another client's write shows"
        if tool == "events_insert":
            self.created.append(result["id"])
        self.tally["steps"] += 1
        return result

    async def ask(self, kind, data=None):
        request_id = next(self.request_ids)
        if self.dice.random() < DROP_CHANCE:
            if self.dice.random() < 0.8:  # sent, and perhaps applied, with its reply lost
                self.socket.send({"type": kind, **({} if data is None else {"data": data}), "request_id": request_id})
            self.socket.close()
            self.socket = await Socket.open(self.url, f"?session_id={self.session_id}")
            self.tally["drops"] += 1
        return await self.socket.ask(kind, data, request_id=request_id)


async def soak(server, sessions, steps):
    """Gives the counts, and the server's memory as each tenth of the steps is reached."""
    tally, memory, episodes = Counter(), [], steps // sessions // workload.STEPS_AN_EPISODE
    async with asyncio.timeout(1_800):
        clients = asyncio.gather(*(Client(server.url, number, tally).run(episodes) for number in range(sessions)))
        while not clients.done():
            await asyncio.wait([clients], timeout=0.2)
            memory += [server.memory()] * (10 * tally["steps"] // steps - len(memory))
        await clients
    return tally, memory


def run():
    with serving(OURS) as server:
        began = time.perf_counter()
        tally, memory = uvloop.run(soak(server, 1_000, 1_000_000))
    yield (
        "steps, each applied once and in its own session",
        f"{tally['steps']:,} in {time.perf_counter() - began:.0f} s",
    )
    yield "connections dropped", f"{tally['drops']:,}"
    yield "server memory at each tenth of the way, MB", " ".join(f"{size / 1e6:.0f}" for size in memory)
