"""the longest that a session waits while another makes the heaviest requests that the server allows"""

import asyncio
import multiprocessing
import time
from datetime import timedelta

import uvloop

import toolgym
from benchmarks.scale import MONDAY, event
from benchmarks.servers import OURS, serving
from benchmarks.socket_client import Socket, action
from benchmarks.timing import milli

TASK = "reschedule-1-id"
SIZES = (20_000, 100_000)  # many years of a busy calendar, and about the most that fits in a frame


def crowded_series():
    env = toolgym.make("calendar")
    env.reset(task=TASK)
    everyone = env.call("directory_search").observation.tool_result["items"]
    return {
        "calendarId": "primary",
        "start": {"dateTime": "2026-01-13T01:00:00", "timeZone": "UTC"},
        "end": {"dateTime": "2026-01-13T01:30:00", "timeZone": "UTC"},
        "recurrence": ["RRULE:FREQ=DAILY;BYHOUR=1,2,3,4"],
        "attendees": [{"email": entry["email"]} for entry in everyone],
    }


def requests(size):
    events = [event(MONDAY + timedelta(hours=number), location="Room 12, second floor") for number in range(size)]
    lines = (f"BEGIN:VEVENT\nUID:{n}\nSUMMARY:Meeting\nDTSTART:20270301T090000Z\nEND:VEVENT\n" for n in range(size))
    ana, primary = {"email": "ana@example.com"}, {"calendarId": "primary"}
    now = {"now": "2027-02-22T08:00:00Z"}
    text = f"BEGIN:VCALENDAR\n{''.join(lines)}END:VCALENDAR\n"
    return {
        "a first task": ("reset", {"task": TASK}),
        "a series four times a day for everyone and every room": ("step", action("events_insert", crowded_series())),
        "grading it": ("finish", {}),
        f"a world with an .ics of {size:,} events": ("reset", {"world": now | {"users": [ana | {"ics": text}]}}),
        f"a world of {size:,} events": ("reset", {"world": now | {"users": [ana | {"events": events}]}}),
        "listing 2,500 of them": ("step", action("events_list", primary | {"maxResults": 2_500})),
        "searching them for a word that none has": ("step", action("events_list", primary | {"q": "nowhere"})),
        "exporting them": ("export", {"name": "primary"}),
        "clearing them": ("step", action("calendars_clear", primary)),
        "dropping that world": ("reset", {}),
    }


def heavy_client(url, pipe, size):
    """In a process of its own, so that its own JSON work isn't taken for the server's."""

    async def send_each():
        socket = await Socket.open(url)
        for label, request in requests(size).items():
            pipe.send(label)
            pipe.recv()
            reply = await socket.ask(*request)
            assert isinstance(reply, str) or reply["observation"]["success"], reply
        pipe.send(None)

    uvloop.run(send_each())


async def longest_waits(url, pipe):
    socket, label = await Socket.open(url), await asyncio.to_thread(pipe.recv)
    await socket.call("colors_get", {})
    waits = {}
    while label:
        pipe.send("go")
        while not pipe.poll():
            began = time.perf_counter()
            await socket.call("colors_get", {})
            waits[label] = max(waits.get(label, 0), time.perf_counter() - began)
            await asyncio.sleep(0.002)
        label = pipe.recv()
    return waits


def run():
    for size in SIZES:
        with serving(OURS) as server:
            ours, theirs = multiprocessing.Pipe()
            multiprocessing.Process(target=heavy_client, args=(server.url, theirs, size), daemon=True).start()
            theirs.close()
            for label, seconds in uvloop.run(longest_waits(server.url, ours)).items():
                yield label, milli(seconds)
