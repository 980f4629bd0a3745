"""Runs `toolgym eval` with the given arguments and a mock model, which knows the tools of google-calendar-mcp.

The model is careful in each task's first trial, and careless in its second. It and toolgym share a network namespace.
"""

import json
import subprocess
import sys
from collections import Counter

from tests.support.mock_provider import mock_provider

WEDNESDAY = {"timeMin": "2027-02-24T00:00:00", "timeMax": "2027-02-25T00:00:00"}
WEEK = {"calendarId": "primary", "timeMin": "2027-02-22T00:00:00", "timeMax": "2027-03-01T00:00:00"}
trials = Counter()


def book_lunch(careful):
    times = {"start": "2027-02-25T14:00:00", "end": "2027-02-25T15:00:00"} if careful else {"start": "Thursday at 2"}
    guests = [{"email": "ben@example.com"}]
    yield "create-event", {"calendarId": "primary", "summary": "Lunch", "attendees": guests, **times}


def move_review(careful):
    found = yield "search-events", WEEK | {"query": "budget"}
    zone = "" if careful else "Z"
    times = {"start": f"2027-02-24T12:00:00{zone}", "end": f"2027-02-24T13:00:00{zone}"}
    yield "update-event", {"calendarId": "primary", "eventId": json.loads(found)["events"][0]["id"], **times}


def cancel_sync(careful):
    found = yield "search-events", WEEK | {"query": "hiring" if careful else "budget"}
    yield "delete-event", {"calendarId": "primary", "eventId": json.loads(found)["events"][0]["id"]}


def find_dentist(careful):
    found = yield "search-events", WEEK | {"query": "dentist"}
    time = json.loads(found)["events"][0]["start" if careful else "end"]["dateTime"][11:16]
    yield "task_finish", {"outcome": "done", "answer": time}


def count_wednesday(careful):
    found = yield "list-events", WEDNESDAY | {"calendarId": ["primary", "Launch"] if careful else "primary"}
    yield "task_finish", {"outcome": "done", "answer": str(len(json.loads(found)["events"]))}


PLANS = {"Lunch": book_lunch, "budget": move_review, "hiring": cancel_sync, "dentist": find_dentist}
PLANS["How many"] = count_wednesday


def model(turn):
    trials[turn.prompt] += not turn.results
    plan = next(plan for word, plan in PLANS.items() if word in turn.prompt)(careful=trials[turn.prompt] == 1)
    try:
        return [[plan.send(result) for result in (None, *turn.results)][-1]]
    except StopIteration:
        return "Done."


with mock_provider(model) as provider:
    sys.exit(subprocess.run([sys.executable, "-m", "toolgym", *sys.argv[1:], *provider.flags]).returncode)
