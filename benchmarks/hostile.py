"""the first, uncached answer to input that stalls other implementations"""

import time

import toolgym
from benchmarks.timing import milli

TIMES = {
    name: {"dateTime": f"2026-01-12T{hour}:00:00", "timeZone": "Europe/Madrid"}
    for name, hour in (("start", 10), ("end", 11))
}
SERIES = {
    "a rule that never matches": ["RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"],
    "an interval that never matches": ["RRULE:FREQ=DAILY;INTERVAL=7;BYDAY=TU"],
    "a position that never matches": ["RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;BYSETPOS=9"],
    "a rule that its EXRULE cancels": ["RRULE:FREQ=DAILY", "EXRULE:FREQ=DAILY"],
    "INTERVAL=0": ["RRULE:FREQ=DAILY;INTERVAL=0"],
    "every second for ten years": ["RRULE:FREQ=SECONDLY;UNTIL=20360112T000000Z"],
    "the greatest COUNT": ["RRULE:FREQ=DAILY;COUNT=10000"],
}
CALLS = {
    **{label: ("events_insert", TIMES | {"recurrence": lines}) for label, lines in SERIES.items()},
    "an event in the year 1": ("events_insert", {"start": {"date": "0001-01-01"}, "end": {"date": "0001-01-02"}}),
    "a list from the year 1 to 9999": (
        "events_list",
        {"singleEvents": True, "timeMin": "0001-01-01T00:00:00Z", "timeMax": "9999-12-31T00:00:00Z"},
    ),
    "a forged page token": ("events_list", {"pageToken": "A" * 4000}),
    "a 10 MB title": ("events_insert", TIMES | {"summary": "x" * 10_000_000}),
}


def run():
    env = toolgym.make("calendar")
    for tool in ("events_insert", "events_list"):
        env.call(tool, {})  # builds the tool's validator, once for the process
    for label, (tool, arguments) in CALLS.items():
        env.reset()
        began = time.process_time()
        seen = env.call(tool, {"calendarId": "primary", **arguments}).observation
        yield label, f"{milli(time.process_time() - began)}, {'answered' if seen.success else 'refused'}"
