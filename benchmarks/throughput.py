"""calendar steps a second with 16 clients, and a reset, beside a Calendar Gym at CALENDAR_GYM_URL"""

import asyncio
import json
import os
import re
import time
from statistics import median

import httpx2
import uvloop

import toolgym
from benchmarks import workload
from benchmarks.servers import OURS, serving
from benchmarks.serving import calendar_episode
from benchmarks.socket_client import action, open_sockets
from benchmarks.timing import cpu_each, micro

CLIENTS = 16


async def steps_a_second(players, episodes):
    async def client(play):
        for _ in range(episodes):
            await play()

    began = time.perf_counter()
    await asyncio.gather(*map(client, players))
    return len(players) * episodes * workload.STEPS_AN_EPISODE / (time.perf_counter() - began)


async def ours(url):
    players = [lambda socket=socket: calendar_episode(socket) for socket in await open_sockets(url, CLIENTS)]
    return median([await steps_a_second(players, 40) for _ in range(5)])


async def theirs(url):
    """In its own small sample company. Calls that fail count as steps too, which favours it."""
    async with httpx2.AsyncClient(base_url=url, timeout=600, trust_env=False) as http:
        # Its sample has watch channels at outside hosts, which it would call.
        sample = (await http.get("/api/sample-data")).json()["sql_content"]
        seed = re.sub(r"INSERT INTO watch_channels[^;]*;", "", sample)
        assert "webhook_address" not in seed, "its sample data has changed: take the watch channels out another way"
        names = [f"benchmark-{number}" for number in range(CLIENTS)]

        async def reset(name):
            began = time.perf_counter()
            await http.post("/reset", json={"database_id": name, "sql_content": seed})
            return time.perf_counter() - began

        reset_seconds = median([await reset(name) for name in names])
        query = "SELECT static_token, calendar_id FROM users JOIN calendars USING (user_id) WHERE is_primary LIMIT 1"
        found = await http.post("/api/sql-runner", json={"query": query}, headers={"x-database-id": names[0]})
        [user] = found.json()["data"]

        async def play(name):
            async def call(tool, arguments):
                headers = {"x-database-id": name, "x-access-token": user["static_token"]}
                renamed = {"events_insert": "create_event", "events_list": "list_events"}.get(tool, f"{tool[7:]}_event")
                reply = await http.post("/step", json=action(renamed, arguments), headers=headers)
                text = (reply.json()["observation"]["tool_result"] or {}).get("text", "")
                return json.loads(text) if text.startswith("{") else {}

            await reset(name)
            await workload.episode(call, user["calendar_id"])

        rate = await steps_a_second([lambda name=name: play(name) for name in names], 1)
        for name in names:
            await http.request("DELETE", "/api/delete-database", json={"database_id": name})
    return rate, reset_seconds


def run():
    with serving(OURS) as server:
        rate = uvloop.run(ours(server.url))
    reset = cpu_each(toolgym.make("calendar").reset, 2_000)
    yield "toolgym: steps a second over /ws", f"{rate:,.0f}"
    yield "toolgym: a reset in process", micro(reset)
    if url := os.environ.get("CALENDAR_GYM_URL"):
        their_rate, their_reset = uvloop.run(theirs(url))
        yield "Calendar Gym: steps a second", f"{their_rate:,.1f} (1/{rate / their_rate:,.0f})"
        yield "Calendar Gym: a reset over HTTP", f"{micro(their_reset)} ({their_reset / reset:,.0f} x)"
