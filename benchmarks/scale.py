"""listing one week of the same events in a calendar ten times the size"""

from datetime import datetime, timedelta

import toolgym
from benchmarks.timing import cpu_each, micro

MONDAY = datetime(2027, 3, 1)
WEEK = {
    "calendarId": "primary",
    "singleEvents": True,
    "timeMin": "2027-03-01T00:00:00Z",
    "timeMax": "2027-03-08T00:00:00Z",
}


def event(start, **fields):
    return {
        "summary": "Meeting",
        "start": start.isoformat(),
        "end": (start + timedelta(minutes=30)).isoformat(),
        **fields,
    }


def calendar_of(size):
    """40 events in the week, and the rest over ten years around it. One in twenty of those is a short series."""
    events = [event(MONDAY + timedelta(hours=4 * number)) for number in range(40)]
    for number in range(size - 40):
        distance = timedelta(days=40, minutes=number * 5 * 365 * 1440 // size)
        series = {"recurrence": ["RRULE:FREQ=WEEKLY;COUNT=4"]} if number % 40 < 2 else {}
        events.append(event(MONDAY + (distance if number % 2 else -distance), **series))
    env = toolgym.make("calendar")
    env.reset(world={"now": "2027-02-22T08:00:00Z", "users": [{"email": "ana@example.com", "events": events}]})
    assert len(env.call("events_list", WEEK).observation.tool_result["items"]) == 40
    return env


def run():
    small, large = (
        cpu_each(lambda env=env: env.call("events_list", WEEK), 300)
        for env in [calendar_of(5_000), calendar_of(50_000)]
    )
    yield "5,000 events", micro(small)
    yield "50,000 events", f"{micro(large)} ({large / small:.2f} x)"
