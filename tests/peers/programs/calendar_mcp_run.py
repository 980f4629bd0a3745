"""Runs `toolgym` with the given arguments and a mock model, which knows the tools of google-calendar-mcp.

The model is here so that it and toolgym share a network namespace.
"""

import json
import subprocess
import sys

from tests.support.mock_provider import mock_provider

WEDNESDAY = {"timeMin": "2027-02-24T00:00:00", "timeMax": "2027-02-25T00:00:00"}
WEEK = {"calendarId": "primary", "timeMin": "2027-02-22T00:00:00", "timeMax": "2027-03-01T00:00:00"}


def book_lunch():
    times = {"start": "2027-02-25T14:00:00", "end": "2027-02-25T15:00:00"}
    guests = [{"email": "ben@example.com"}]
    yield "create-event", {"calendarId": "primary", "summary": "Lunch", "attendees": guests, **times}


def move_review():
    found = yield "search-events", WEEK | {"query": "budget"}
    times = {"start": "2027-02-24T12:00:00", "end": "2027-02-24T13:00:00"}
    yield "update-event", {"calendarId": "primary", "eventId": json.loads(found)["events"][0]["id"], **times}


def cancel_the_wrong_event():
    found = yield "search-events", WEEK | {"query": "budget"}
    yield "delete-event", {"calendarId": "primary", "eventId": json.loads(found)["events"][0]["id"]}


def find_dentist():
    found = yield "search-events", WEEK | {"query": "dentist"}
    yield "task_finish", {"outcome": "done", "answer": json.loads(found)["events"][0]["start"]["dateTime"][11:16]}


def count_wednesday():
    found = yield "list-events", WEDNESDAY | {"calendarId": ["primary", "Launch"]}
    yield "task_finish", {"outcome": "done", "answer": str(len(json.loads(found)["events"]))}


PLANS = {
    "Lunch": book_lunch,
    "budget": move_review,
    "hiring": cancel_the_wrong_event,
    "dentist": find_dentist,
    "How many": count_wednesday,
}


def model(turn):
    plan = next(plan for word, plan in PLANS.items() if word in turn.prompt)()
    try:
        return [[plan.send(result) for result in (None, *turn.results)][-1]]
    except StopIteration:
        return "Done."


with mock_provider(model) as provider:
    sys.exit(subprocess.run([sys.executable, "-m", "toolgym", *sys.argv[1:], *provider.flags]).returncode)
