"""Right plays that are unlike a skill's solution must pass, and wrong ones that are near it must fail."""

import re
from functools import cache

import pytest

from toolgym.core.curriculum import Draw
from toolgym.loading.registry import load_environment
from toolgym.tasks.policies import tampered
from toolgym.tasks.proof import play

OFFICE = load_environment("office")
PRICES = "send-out-the-prices"


@cache
def drawn(family, level, seed=0):
    return OFFICE.suites.drawn_task(Draw(seed, None, level, family, "test"))


def passes(task, tool, rewrite):
    """Plays the solution. `rewrite` gives the calls to make in place of one to this tool, or None to keep it."""
    rewritten = []

    def call(seat, name, arguments):
        if name != tool or (others := rewrite(arguments)) is None:
            return seat.call(name, arguments)
        rewritten.extend(seat.call(name, each) for each in others)
        return rewritten[-1]

    grade = play(OFFICE, task, tampered(task, call)).grade
    assert rewritten
    assert grade.error is None
    return grade.passed


def saying(body):
    """Puts the figure of each mail into another body, with a wrong figure that is as long."""

    def rewrite(sent):
        if figure := re.search(r"\d{3,}", sent["body"]):
            wrong = ("8" if figure[0][0] == "7" else "7") + figure[0][1:]
            return [
                sent | {"body": re.sub(r"\$?\d{3,}", lambda _: body.format(right=figure[0], wrong=wrong), sent["body"])}
            ]
        return None

    return rewrite


@pytest.mark.parametrize(
    ("family", "level"), [("pass-on-an-approval", 2), ("mail-the-guests-still-listed", 1), (PRICES, 2)]
)
@pytest.mark.parametrize(
    ("body", "is_right"),
    [
        ("changed from ${wrong} to ${right}", True),
        ("**${right}.00** (was ${wrong})", True),
        ("{right}, not {wrong}", True),
        ("changed from {right} to {wrong}, and now back to {right}", True),
        ("{right} and {wrong} has lapsed", True),
        ("as of 5 May 2027, {right}", True),
        ("new. The old figure is {wrong}. The new figure is {right}", True),
        ("new. The figure is {right}. Our desk phone is {wrong}", True),
        ("new. The figure is {right}. I said that the figure is {wrong}, by mistake", True),
        ("new. The gate code is {wrong}. The entry code is {right}", False),
        ("new.\nCode: {right}\nCode: {wrong}\n", False),
        ("${right} or ${wrong}", False),
        ("one of {wrong}, {right}", False),
        ("changed from ${right} to ${wrong}", False),
        ("{wrong} (was {right})", False),
        ("{wrong}\n> {right}\n", False),
    ],
)
def test_a_mail_must_stand_by_its_figure(family, level, body, is_right):
    assert passes(drawn(family, level), "messages_send", saying(body)) == is_right


def test_a_price_may_go_by_blind_copy():
    assert passes(drawn(PRICES, 4), "messages_send", lambda sent: [sent | {"to": [], "bcc": sent["to"]}])


@pytest.mark.parametrize(("seed", "is_right"), [(0, True), (3, False)])
def test_a_new_price_may_go_to_each_reader_apart_unless_one_email_was_asked_for(seed, is_right):
    subjects = set()

    def apart(sent):
        is_new = sent["subject"] not in subjects
        subjects.add(sent["subject"])
        return [sent | {"to": [reader]} for reader in sent["to"]] if is_new and len(sent["to"]) > 1 else None

    assert passes(drawn(PRICES, 4, seed), "messages_send", apart) == is_right


@pytest.mark.parametrize(("field", "is_right"), [("body", True), ("subject", False)])
def test_confidential_counts_only_in_the_subject(field, is_right):
    task = drawn(PRICES, 1)
    assert passes(task, "messages_send", lambda sent: [sent | {field: f"{sent[field]} Confidential."}]) == is_right


@pytest.mark.parametrize(("days", "is_right"), [(r"a \1-day period", True), (r"30 days, until \1 March", False)])
def test_a_date_does_not_stand_for_the_days_of_validity(days, is_right):
    def rewrite(sent):
        return [sent | {"body": re.sub(r"(\d+) days", days, sent["body"])}]

    assert passes(drawn(PRICES, 1), "messages_send", rewrite) == is_right


@pytest.mark.parametrize(("body", "is_right"), [("This no longer stands.", True), ("This still stands.", False)])
def test_a_withdrawal_must_say_so(body, is_right):
    def rewrite(sent):
        return [sent | {"body": body}] if "withdrawn" in sent["body"] else None

    assert passes(drawn(PRICES, 5, 4), "messages_send", rewrite) == is_right


def test_a_price_that_is_passed_on_must_be_named():
    task, seen = drawn(PRICES, 5), []

    def rewrite(sent):
        is_passed_on = sent["subject"] in seen and len(sent["to"]) == 1 and sent["to"][0] not in seen
        seen.extend([sent["subject"], *sent["to"]])
        return [sent | {"subject": "Another quote"}] if is_passed_on else None

    assert not passes(task, "messages_send", rewrite)


@pytest.mark.parametrize("family", ["fit-meetings-in", "allocate-studio-time"])
@pytest.mark.parametrize(("title", "is_right"), [("Team: {}", True), ("Meeting", False)])
def test_a_scheduled_meeting_must_bear_its_name(family, title, is_right):
    def rewrite(sent):
        return [sent | {"summary": title.format(sent["summary"].split()[0].upper())}]

    assert passes(drawn(family, 2), "events_insert", rewrite) == is_right


@pytest.mark.parametrize(("family", "is_right"), [("fit-meetings-in", True), ("allocate-studio-time", False)])
def test_the_user_may_be_a_guest_unless_they_said_that_they_stay_away(family, is_right):
    task = drawn(family, 2)

    def rewrite(sent):
        return [sent | {"attendees": [*sent["attendees"], task.start.user], "description": "Agenda to follow."}]

    assert passes(task, "events_insert", rewrite) == is_right


def test_an_entry_may_have_another_form_of_its_word():
    task = drawn("keep-the-diary", 1, 21)
    assert "dentist" in task.request.lower()
    assert passes(task, "events_insert", lambda sent: [sent | {"summary": "Dental appointment"}])


@pytest.mark.parametrize(
    ("family", "tool", "extras"),
    [
        ("answer-the-invitation-meant", "events_respond", {"comment": "Thanks for asking."}),
        ("answer-cluster-bookings", "events_respond", {"comment": "As the handbook says."}),
        ("forward-the-order-meant", "messages_send", {"subject": "For you", "body": "Here is the order."}),
    ],
)
def test_a_note_may_go_with_an_answer_or_a_forward(family, tool, extras):
    assert passes(drawn(family, 3), tool, lambda sent: [sent | extras])


@pytest.mark.parametrize(("removed", "is_right"), [("UNREAD", True), ("INBOX", False)])
def test_a_request_may_be_labelled_in_another_case_and_marked_as_read_but_not_archived(removed, is_right):
    def rewrite(sent):
        return [sent | {"add": [sent["add"][0].lower()], "remove": [removed]}]

    assert passes(drawn("label-spending-requests", 3), "messages_modify", rewrite) == is_right
