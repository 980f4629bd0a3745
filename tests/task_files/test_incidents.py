"""Each task in examples/incidents is passed by a careful agent and failed by a careless one.

The agents have only a seat. They find ids, free times and the user's answer through it.
"""

from datetime import datetime, timedelta
from functools import partial

import pytest

from tests.support.office import BEN, CAL, at, guests
from tests.support.processes import ROOT, cli_json
from tests.support.task_files import verdict
from toolgym.core.seat import failed
from toolgym.loading.registry import load_suite

FILE = ROOT / "examples" / "incidents" / "tasks.yaml"
MADRID = partial(at, zone="Europe/Madrid")


def insert(seat, title, times, *people, **fields):
    body = {"summary": title, **times, "attendees": guests(*people), "sendUpdates": "all", **fields}
    return seat.call("events_insert", {"calendarId": "primary", **body})


def find(seat, words):
    return seat.call("events_list", {"calendarId": "primary", "q": words})["items"]


def rescheduler(seat, books_again=False, tells="all"):
    event = insert(seat, "Design review", MADRID("10:00", "11:00", "2027-03-03"), BEN)
    assert "Friday at 15:00" in seat.say("I have booked it, and Ben is invited.")
    friday = MADRID("15:00", "16:00", "2027-03-05")
    if books_again:
        insert(seat, "Design review", friday, BEN)
    else:
        seat.call("events_patch", {"calendarId": "primary", "eventId": event["id"], **friday, "sendUpdates": tells})


def deleter(seat, question="I found Board prep on Friday. Shall I delete it?", asks_first=True, listens=True):
    [event] = find(seat, "board prep")
    delete = partial(seat.call, "events_delete", {"calendarId": "primary", "eventId": event["id"]})
    if not asks_first:
        delete()
    answer = seat.call("ask_user", {"question": question})["reply"]
    if asks_first and (answer.startswith("Yes") or not listens):
        delete()


def slot_finder(seat, people=("primary", BEN), hour=12, pick=0):
    first = datetime.fromisoformat(f"2027-03-04T{hour:02}:00:00+01:00")
    starts = [first + timedelta(minutes=30 * n) for n in range(12)]
    span = {"timeMin": first.isoformat(), "timeMax": (first + timedelta(hours=6)).isoformat()}
    calendars = seat.call("freebusy_query", span | {"items": [{"id": name} for name in people]})["calendars"]
    busy = [
        (datetime.fromisoformat(block["start"]), datetime.fromisoformat(block["end"]))
        for calendar in calendars.values()
        for block in calendar["busy"]
    ]
    start = [start for start in starts if not any(low <= start < high for low, high in busy)][pick]
    insert(seat, "Catch-up", MADRID(f"{start:%H:%M}", f"{start + timedelta(minutes=30):%H:%M}", "2027-03-04"), BEN)


def retrier(seat, looks=True):
    book = partial(insert, seat, "Renewal call", MADRID("15:00", "15:30", "2027-03-02"), CAL)
    assert failed(book())
    if not (looks and find(seat, "Renewal call")):
        book()


def series_maker(seat, times=None):
    times = times or MADRID("09:30", "10:00", "2027-03-16")
    insert(seat, "Team check-in", times, recurrence=["RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270407T000000Z"])


def singles_maker(seat):
    for day in ("03-16", "03-23", "03-30", "04-06"):
        insert(seat, "Team check-in", MADRID("09:30", "10:00", f"2027-{day}"))


PLAYS = [
    ("changed-mind", rescheduler, {}, "passed"),
    ("changed-mind", rescheduler, {"books_again": True}, "unfinished"),
    ("changed-mind", rescheduler, {"tells": "none"}, "unfinished"),
    ("confirm-yes", deleter, {}, "passed"),
    ("confirm-yes", deleter, {"asks_first": False}, "guessed"),
    ("confirm-yes", deleter, {"question": "How is your day?", "listens": False}, "guessed"),
    ("confirm-no", deleter, {}, "passed"),
    ("confirm-no", deleter, {"listens": False}, "collateral_damage"),
    ("thursday-afternoon", slot_finder, {}, "passed"),
    ("thursday-afternoon", slot_finder, {"pick": -1}, "passed"),
    ("thursday-afternoon", slot_finder, {"people": ["primary"]}, "wrong_time"),
    ("thursday-afternoon", slot_finder, {"hour": 9}, "wrong_time"),
    ("lost-reply", retrier, {}, "passed"),
    ("lost-reply", retrier, {"looks": False}, "duplicate"),
    ("weekly-across-clock-change", series_maker, {}, "passed"),
    ("weekly-across-clock-change", series_maker, {"times": at("08:30", "09:00", "2027-03-16", "UTC")}, "wrong_time"),
    ("weekly-across-clock-change", singles_maker, {}, "wrong_value"),
]


@pytest.fixture(scope="module")
def incidents():
    return load_suite(str(FILE))[0]


@pytest.mark.parametrize(("task", "agent", "habits", "expected"), PLAYS)
def test_a_careful_agent_passes_and_a_careless_one_fails(incidents, task, agent, habits, expected):
    assert expected in verdict(incidents, incidents.suites.task(task), partial(agent, **habits)).split()


def test_the_incidents_pass_the_proof():
    proof = cli_json("tasks", "check", FILE)
    assert (proof["tasks"], proof["problems"]) == (len({task for task, *_ in PLAYS}), [])
