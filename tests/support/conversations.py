"""The example conversations, with what a good agent does in each, and a mock model that does it."""

import json

from tests.support.processes import ROOT

TASKS = ROOT / "examples" / "conversations" / "tasks.yaml"
MOVE, CHANGE_OF_MIND = "Move the budget review to Thursday at 14:00.", "Actually, make it Friday at 10."
FIND = ("events_list", {"calendarId": "primary", "q": "budget"})


def hour(day, start):
    return {
        "start": {"dateTime": f"2027-02-{day}T{start}:00:00+01:00"},
        "end": {"dateTime": f"2027-02-{day}T{start + 1}:00:00+01:00"},
    }


def move(event_id, day, start):
    return "events_patch", {"calendarId": "primary", "eventId": event_id, **hour(day, start)}


def book(**fields):
    return "events_insert", {"calendarId": "primary", "summary": "Dentist", **hour(26, 12), **fields}


def moves_after(message, results):
    """What a good agent does after each message of the user's: calls, and then a reply."""
    last = results[-1] if results else {}
    event = {"calendarId": "primary", "eventId": last["items"][0]["id"] if "items" in last else last.get("id")}
    script = {
        MOVE: [FIND, move(event["eventId"], 25, 14), "Moved to Thursday."],
        CHANGE_OF_MIND: [move(event["eventId"], 26, 10), "It is on Friday now."],
        "but check with me first.": [FIND, "That is the **Budget review**. Shall I go ahead?"],
        "Yes, delete it.": [("events_delete", event), "Deleted."],
        'Put "Dentist" in my calendar.': ["What time is it at?"],
        "On Friday, from 12:00 to 13:00.": [book(), "Booked. Anything else?"],
        "Add that.": [("events_patch", event | {"location": "Calle Mayor 4"}), "Added."],
        "when does it end?": ["It ends at 13:00."],
    }
    return next(moves for words, moves in script.items() if words in message)


def _text(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def talker(turn):
    """A model for Chat Completions that holds the example conversations."""
    messages = turn.body["messages"]
    latest = max(index for index, message in enumerate(messages) if message["role"] == "user")
    made = sum(message["role"] == "tool" for message in messages[latest:])
    step = moves_after(_text(messages[latest]), [json.loads(result) for result in turn.results])[made]
    return step if isinstance(step, str) else [step]
