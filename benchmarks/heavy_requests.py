"""The heaviest requests that a server allows. Each function builds a large state, and then uses it in every way.

A request is a label, a frame's type or an HTTP path, and its data.
"""

from datetime import date, timedelta
from random import Random

from benchmarks.calendar_gym import seed_of
from benchmarks.hostile import DAILY, EVERYONE, OUTSIDERS, QUARTER, TIMES, on
from benchmarks.scale import MONDAY, event
from benchmarks.socket_client import action

ANA = {"email": "ana@example.com"}


def world(*users, **more):
    return {"world": {"now": "2027-02-22T08:00:00Z", "users": list(users), **more}}


def call(label, tool, **arguments):
    return label, "step", action(tool, {"calendarId": "primary"} | arguments)


def days(count):
    """In no order, so that sorting them is real work."""
    dice = Random(0)
    return (date(2027, 1, 1) + timedelta(dice.randrange(9_000)) for _ in range(count))


def every_use():
    yield call("listing", "events_list", maxResults=2_500, singleEvents=True)
    yield call("searching", "events_list", q="nowhere")
    yield call("ordering", "events_list", orderBy="updated")
    yield "the directory", "step", action("directory_search", {})
    yield "exporting", "export", {"name": "primary"}
    yield call("clearing", "calendars_clear")
    yield "viewing", "view", {}
    yield "dropping", "reset", {}
    for number in range(8):  # the last worlds are cached
        yield "dropping", "reset", world({"email": f"u{number}@example.com"})


def loaded(*users, **more):
    yield "loading", "reset", world(*users, **more)
    yield from every_use()


def bundled_company():
    for number in range(1, 7):
        yield "a first task", "reset", {"task": f"reschedule-{number}-id"}
    crowded = TIMES | {"recurrence": ["RRULE:FREQ=DAILY;BYHOUR=1,2,3,4"], "attendees": EVERYONE}
    for heavy in (
        call("a page of 2,500", "events_list", maxResults=2_500, singleEvents=True),
        ("free/busy", "step", action("freebusy_query", QUARTER | {"items": [{"id": e["email"]} for e in EVERYONE]})),
        call("2,000 guests", "events_insert", **TIMES, attendees=OUTSIDERS + EVERYONE, sendUpdates="all"),
        call("a series for everyone and every room", "events_insert", **crowded),
        call("clearing", "calendars_clear"),
    ):
        yield "a reset", "reset", {"task": "reschedule-1-id"}
        yield heavy
        yield "grading", "finish", {}


def most_writes():
    for number in range(7_000):
        yield call("writing", "events_insert", **on(date(2026, 2, 1) + timedelta(number)), attendees=EVERYONE[:25])
    yield from every_use()


def most_text():
    for number in range(110):
        yield call("writing", "events_insert", **TIMES, description=f"{number:03} café " * 26_000)
    yield from every_use()


def most_to_grade():
    yield "a reset", "reset", {"task": "reschedule-1-id", "max_steps": 1_000}
    for number in range(100):
        series = on(date(2020, 1, 1), summary=str(number), recurrence=DAILY["recurrence"])
        yield call("writing", "events_insert", **series)
    yield "grading", "finish", {}
    yield "viewing", "view", {}
    yield "dropping", "reset", {}


def largest_frame():
    events = [event(MONDAY + timedelta(hours=number), location="Room 12, second floor") for number in range(145_000)]
    yield "loading over HTTP", "/reset", world(ANA | {"events": events[1:]})
    yield "clearing over HTTP", "/step", action("calendars_clear", {"calendarId": "primary"})
    yield "ending", "/mcp", {"jsonrpc": "2.0", "method": "openenv/session/close", "params": {"session_id": "default"}}
    yield from loaded(ANA | {"events": events})


def most_events():
    return loaded(ANA | {"events": [{"start": f"{day}"} for day in days(299_000)]})


def largest_ics():
    events = (f"BEGIN:VEVENT\nUID:{n}\nDTSTART:{day:%Y%m%d}\nEND:VEVENT\n" for n, day in enumerate(days(295_000)))
    return loaded(ANA | {"ics": f"BEGIN:VCALENDAR\n{''.join(events)}END:VCALENDAR\n"})


def most_series():
    rule = "RRULE:FREQ=YEARLY;COUNT=2"
    return loaded(ANA | {"events": [{"start": f"{day}", "recurrence": rule} for day in days(29_900)]})


def most_users():
    return loaded(ANA, *({"email": f"u{number * 7_919 % 100_003}@example.com"} for number in range(99_000)))


def most_copies():
    users = [{"email": f"u{number}@example.com"} for number in range(1_999)]
    events = [event(MONDAY + timedelta(hours=number), attendees="all@example.com") for number in range(145)]
    everyone = {"email": "all@example.com", "members": [user["email"] for user in users]}
    return loaded(ANA | {"events": events}, *users, groups=everyone)


def seeded(sql):
    yield "seeding", "/api/seed-database", {"database_id": "heavy", "sql_content": sql}
    yield "querying", "/api/sql-runner", {"query": "SELECT event_id, summary, start_datetime FROM events"}
    for tool, calendar in (("list_events", "launch"), ("clear_calendar", "primary"), ("delete_calendar", "launch")):
        yield tool, "/step", action(tool, {"calendarId": f"ana-{calendar}"})
        yield "querying", "/api/sql-runner", {"query": "SELECT count(*) FROM events"}
    for number in range(9):  # the last seeds are cached
        yield "dropping", "/reset", {"sql_content": f"{seed_of(0)[0]}-- {number}"}


def largest_seed():
    return seeded(seed_of(15_000_000)[0])


def most_rows():
    return seeded(
        f"{seed_of(0)[0]} WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 99000) "
        "INSERT INTO events (event_id, calendar_id, user_id, start_datetime, end_datetime) "
        "SELECT 'e' || n, 'ana-primary', 'ana', '2026-02-01 09:00', '2026-02-01 10:00' FROM numbers;"
    )


def one_world_after_another():
    for number in range(4):
        yield "loading", "reset", world(ANA | {"events": [{"start": f"{day}"} for day in days(299_000 - number)]})


CASES = {
    "the bundled company": ("calendar", bundled_company),
    "182,000 records written": ("calendar", most_writes),
    "30 MB of text written": ("calendar", most_text),
    "100 daily series to grade": ("calendar", most_to_grade),
    "a world of 16 MB": ("calendar", largest_frame),
    "a world of 299,000 events": ("calendar", most_events),
    "an .ics of 295,000 events": ("calendar", largest_ics),
    "a world of 29,900 series": ("calendar", most_series),
    "a world of 99,000 users": ("calendar", most_users),
    "a world of 290,000 guests' copies": ("calendar", most_copies),
    "four worlds of 299,000 events in turn": ("calendar", one_world_after_another),
    "a Calendar Gym seed of 15 MB": ("calendar-gym", largest_seed),
    "a Calendar Gym seed of 99,000 rows": ("calendar-gym", most_rows),
}
