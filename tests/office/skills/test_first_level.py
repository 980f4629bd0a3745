"""Level 1 quotes all that its one call needs. Here that call is made from the request's words alone."""

import re
from collections import Counter
from datetime import datetime, timedelta
from functools import partial

import pytest

from toolgym.core.curriculum import Draw
from toolgym.core.episode import Episode
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play

OFFICE = load_environment("office")
ID, ADDRESS = r"\b[0-9a-f]{16,}\b", r"[\w.]+@[\w.-]+example"
CLOCK = r"(\d+)(?::00|([ap])m)"


def drawn(family, split, seed):
    return OFFICE.suites.drawn_task(Draw(seed, None, 1, family, split))


def parts(task):
    """Returns the quoted lines, and what is then asked."""
    quote, ask = task.request.split("\n\n")
    return quote.splitlines()[1:], ask


def first(pattern, text):
    return re.search(pattern, text)[0]


def is_named(line, ask):
    return bool(re.search(rf"\b{first(r'(?<=[a-z] )[A-Z][^(.]*?(?= as its| [(]|[.])', line)}\b", ask))


def is_within_limit(line, ask):
    amount, limit = (int(first(r"(?<=\$)\d+|\d+(?= credits)", text)) for text in (line, ask))
    return amount <= limit


def hours(text):
    return [int(hour) % 12 + 12 * (half == "p") if half else int(hour) for hour, half in re.findall(CLOCK, text)]


# Each reader gives every call that might be made, and whether it is the right one.


def approval(lines, ask):
    for line in lines:
        mail = {"to": [first(ADDRESS, ask)], "subject": "Code", "body": first(r"\d{5}", line)}
        yield "messages_send", mail, first("(?<=- ).*(?= wrote:)", line) in ask


def invitation(lines, ask):
    for line in lines:
        yield "events_respond", {"eventId": first(ID, line), "response": "accepted"}, is_named(line, ask)


def order(lines, ask):
    for line in lines:
        yield "messages_send", {"to": [first(ADDRESS, ask)], "forward": first(ID, line)}, is_named(line, ask)


def spending(lines, ask):
    for label, grants in zip(re.findall(r"\b[A-Z][a-z]{3,}ed\b", ask), (True, False), strict=True):
        yield "messages_modify", {"ids": [first(ID, ask)], "add": [label]}, grants == is_within_limit(*lines, ask)


def booking(lines, ask):
    for response, grants in (("accepted", True), ("declined", False)):
        answer = {"eventId": first(ID, ask), "response": response}
        yield "events_respond", answer, grants == is_within_limit(*lines, ask)


def meeting(lines, ask):
    day = datetime.strptime(first(r"\d+ \w+ \d{4}", lines[0]), "%d %B %Y")
    event = {"summary": first('(?<=")(?!Studio b)[A-Z][^"]+', ask), "attendees": [first(ADDRESS, ask)]}
    for line in lines:
        start, end = ((day + timedelta(hours=hour)).isoformat() for hour in hours(line))
        where = {"calendarId": first(r"c_[^)]+|$", ask) or "primary", "start": start, "end": end}
        yield "events_insert", event | where, line.endswith("free")


def guests(lines, ask):
    everyone = [first(ADDRESS, line) for line in lines]
    for to in (everyone, everyone[:1], everyone[1:]):
        yield "messages_send", {"to": to, "subject": "Code", "body": first(r"\d{4}", ask)}, to == everyone


def budget(lines, ask):
    amounts = [int(first(r"(?<=\$)\d+", line)) for line in lines]
    for answer in (sum(amounts), *amounts):
        yield "task_finish", {"outcome": "done", "answer": str(answer)}, answer == sum(amounts)


BOTH_SPLITS = {
    "answer-the-invitation-meant": invitation,
    "label-spending-requests": spending,
    "fit-meetings-in": meeting,
    "mail-the-guests-still-listed": guests,
}
READERS = BOTH_SPLITS | {
    "pass-on-an-approval": approval,
    "forward-the-order-meant": order,
    "answer-cluster-bookings": booking,
    "allocate-studio-time": meeting,
    "add-up-the-budget-that-stands": budget,
}
SETTINGS = [*((family, "train") for family in BOTH_SPLITS), *((family, "test") for family in READERS)]


@pytest.mark.parametrize(("family", "split"), SETTINGS)
def test_of_the_calls_that_the_request_suggests_just_the_right_one_passes(family, split):
    for task in (drawn(family, split, seed) for seed in range(4)):
        calls = list(READERS[family](*parts(task)))
        assert sum(is_right for *_, is_right in calls) == 1 < len(calls)
        for *call, is_right in calls:
            assert play(OFFICE, task, lambda seat, call=call: seat.call(*call)).grade.passed == is_right
        assert {step.tool for step in play(OFFICE, task, task.solution).steps} == {call[0], "task_finish"}


@pytest.mark.parametrize("split", ["train", "test"])
def test_of_the_mails_that_a_handover_lists_just_the_named_writers_has_the_answer(split):
    for task in (drawn("trace-a-handover", split, seed) for seed in range(4)):
        lines, ask = parts(task)

        def reporting(seat, line):
            [mail] = seat.call("threads_get", {"id": first(ID, line)})["messages"]
            seat.say(first(r"\d{5}", mail["body"]))

        verdicts = [play(OFFICE, task, partial(reporting, line=line)).grade.passed for line in lines]
        assert verdicts == [first("(?<=From ).*(?=,)", line) in ask for line in lines]
        assert sorted(verdicts) == [False, False, False, True]


@pytest.mark.parametrize("family", ["label-spending-requests", "mail-the-guests-still-listed", "pass-on-an-approval"])
def test_the_mail_that_is_quoted_is_all_the_mail_there_is(family):
    task = drawn(family, "test", 0)
    mails = Episode(OFFICE, task).seat().call("messages_list", {"fields": ["body"]})["messages"]
    quoted = [first('(?<=").*(?=")', line) for line in parts(task)[0]]
    assert sorted(quoted) == sorted(mail["body"].splitlines()[0] for mail in mails)


@pytest.mark.parametrize("family", ["answer-the-invitation-meant", "pass-on-an-approval"])
def test_no_place_in_the_list_tells_the_right_one(family):
    rounds = [[is_right for *_, is_right in READERS[family](*parts(drawn(family, "test", n)))] for n in range(40)]
    places = Counter(each.index(True) for each in rounds)
    assert len(places) == len(rounds[0])
    assert max(places.values()) <= 20
