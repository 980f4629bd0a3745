"""What every speed figure is measured on: equal parts insert, get, patch, a day's list and delete."""

STEPS_AN_EPISODE = 20


def calls(number, calendar="primary"):
    """Five calls. Send the first one's event id back in."""
    day, on = f"2026-01-{12 + number % 5}", {"calendarId": calendar}
    times = {"start": {"dateTime": f"{day}T14:00:00Z"}, "end": {"dateTime": f"{day}T15:00:00Z"}}
    event = on | {"eventId": (yield "events_insert", on | {"summary": "Sync", **times})}
    yield "events_get", event
    yield "events_patch", event | {"summary": "Renamed"}
    window = {"timeMin": f"{day}T00:00:00-05:00", "timeMax": f"{day}T23:59:59-05:00"}
    yield "events_list", on | {"singleEvents": True, **window}
    yield "events_delete", event


def play(call, number):
    """`call(tool, arguments)` gives the tool's result. Returns the event."""
    five = calls(number)
    created = call(*next(five))
    call(*five.send(created["id"]))
    for tool, arguments in five:
        call(tool, arguments)
    return created


async def episode(call, calendar="primary"):
    for number in range(STEPS_AN_EPISODE // 5):
        five = calls(number, calendar)
        created = await call(*next(five))
        await call(*five.send(created.get("id", "missing")))
        for tool, arguments in five:
            await call(tool, arguments)
