"""Evaluates a command against the mock provider, and prints what each side counted. Run it with only loopback."""

import json
import subprocess
import sys

from tests.support.mock_provider import mock_provider
from tests.support.processes import TOOLGYM

WEDNESDAY = {"start": "2027-02-24T15:00:00+01:00", "end": "2027-02-24T16:00:00+01:00"}
THURSDAY = {"start": "2027-02-25T15:00:00+01:00", "end": "2027-02-25T16:00:00+01:00"}
billed = {"input_tokens": 0, "output_tokens": 0, "calls": 0}


def timed(times):
    return {edge: {"dateTime": time} for edge, time in times.items()}


def brain(turn):
    """Books an event, and moves it if asked. It learns the event's id only from what the program sends back."""
    said = json.dumps(turn.body.get("messages") or turn.body["input"])
    is_own = "book_event" in turn.tools
    if "look" in turn.tools:
        return "Grüße." if turn.results else [("look", {"at": "the sky"})]
    if "Make it Thursday" not in said:
        book = ("events_insert", {"calendarId": "primary", "summary": "Focus", **timed(WEDNESDAY)})
        return (
            "Booked Focus." if turn.results else [("book_event", {"title": "Focus", **WEDNESDAY}) if is_own else book]
        )
    assert "Booked Focus." in said
    if not turn.results:
        find = ("find_events", {"words": "Focus", "after": "2027-02-22T00:00:00Z"})
        return [find if is_own else ("events_list", {"calendarId": "primary", "q": "Focus"})]
    if len(turn.results) > 1:
        return "Moved it."
    [result] = turn.results
    found = json.loads(result if isinstance(result, str) else result[0]["text"])["items"][0]["id"]
    patch = ("events_patch", {"calendarId": "primary", "eventId": found, **timed(THURSDAY)})
    return [("move_event", {"event_id": found, **THURSDAY}) if is_own else patch]


def bill(body, reply):
    tokens_in, tokens_out = len(json.dumps(body)) // 4, len(json.dumps(reply)) // 4
    for name, count in zip(billed, (tokens_in, tokens_out, 1), strict=True):
        billed[name] += count
    names = ("prompt_tokens", "completion_tokens") if isinstance(reply, dict) else ("input_tokens", "output_tokens")
    return dict(zip(names, (tokens_in, tokens_out), strict=True)) | {"total_tokens": tokens_in + tokens_out}


with mock_provider(brain, bill, pause=0) as provider:
    done = subprocess.run(
        [*TOOLGYM, "eval", *sys.argv[1:], "--record-model", provider.url, "--json"], stdout=subprocess.PIPE
    )
print(json.dumps({"mock": billed, "summary": json.loads(done.stdout)}))
