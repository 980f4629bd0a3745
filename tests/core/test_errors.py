from datetime import datetime

import pytest

from tests.support.office import TEAM, Office, at, world_with


def test_the_validation_payload(office):
    error = office.ana.error("events_insert", start="2027-03-01T10:00:00Z")
    assert all(isinstance(line, str) for line in error.pop("remediation"))
    assert error == {
        "ok": False,
        "error_type": "validation_error",
        "tool_name": "events_insert",
        "http_status": 400,
        "reason": "invalid",
        "message": "Invalid arguments for tool 'events_insert'.",
        "details": {
            "missing_required_fields": ["calendarId", "end"],
            "invalid_fields": [{"field": "start", "expected_type": "object", "received_type": "string"}],
        },
    }


def test_the_permission_payload_for_a_missing_scope():
    seen = Office(world_with(ana={"scopes": ["calendar.events.readonly"]})).ana.attempt(
        "events_insert", calendarId="primary", **at()
    )
    error = seen.tool_result
    assert (error["error_type"], error["http_status"], error["reason"]) == (
        "permission_error",
        403,
        "insufficientPermissions",
    )
    assert (
        seen.error_message
        == error["message"]
        == "The authenticated user does not have write access to calendar 'primary'."
    )
    assert "https://www.googleapis.com/auth/calendar.events" in error["remediation"][0]


def test_the_permission_payload_for_a_low_role(office):
    office.ana.share("reader", on=TEAM)
    error = office.ben.error("events_insert", calendarId=TEAM, **at())
    assert error["message"] == f"The authenticated user does not have write access to calendar '{TEAM}'."
    assert "'writer'" in error["remediation"][0]


@pytest.mark.parametrize("text", ["02/11/2026 9:30 AM", "2026-02-11T09:30:00"])
def test_the_format_payload(office, text):
    error = office.ana.error("events_insert", calendarId="primary", **at() | {"start": {"dateTime": text}})
    assert (error["error_type"], error["message"]) == (
        "format_error",
        "Invalid datetime format for field 'start.dateTime'.",
    )
    assert error["details"]["received"] == text
    assert error["details"]["expected_format"].startswith("RFC3339")
    assert "2026-01-15T14:00:00Z" in error["details"]["expected_format"]


def test_every_fault_is_reported_at_once_with_near_names(office):
    details = office.ana.error(
        "events_insert", calendar_id="primary", dateTime="x", start={"dateTime": "noon"}, attendees=["a@b.example"]
    )["details"]
    assert details["missing_required_fields"] == ["calendarId", "end"]
    assert [entry["field"] for entry in details["invalid_fields"]] == ["start.dateTime", "attendees[0]"]
    assert [entry["did_you_mean"] for entry in details["unknown_fields"]] == ["calendarId", "start.dateTime"]


@pytest.mark.parametrize(
    ("name", "guess"), [("list_events", "events_list"), ("events.insert", "events_insert"), ("eventsGet", "events_get")]
)
def test_an_unknown_tool_gets_a_near_name(office, name, guess):
    error = office.ana.error(name)
    assert (error["error_type"], error["details"]) == ("unknown_tool", {"did_you_mean": guess})


def test_a_whole_float_is_an_integer_but_a_string_is_not(office):
    assert office.ana.listed(maxResults=5.0) == []
    for value in ("5", 5.5, True):
        assert (
            office.ana.error("events_list", calendarId="primary", maxResults=value)["details"]["invalid_fields"][0][
                "expected_type"
            ]
            == "integer"
        )


CYCLE = {}
CYCLE["summary"] = CYCLE


@pytest.mark.parametrize(
    "arguments",
    [
        '{"calendarId": ',
        "[]",
        "[" * 5000,
        7,
        {"calendarId": object()},
        {"calendarId": "\ud800"},
        CYCLE,
        {"summary": "x" * 10_000_000},
        {"start": datetime(2027, 1, 1)},
    ],
    ids=range(9),
)
def test_nothing_that_an_agent_sends_raises_or_is_echoed_at_length(office, arguments):
    seen = office.env.call("events_insert", arguments).observation
    assert (seen.success, seen.tool_result["error_type"]) == (False, "validation_error")
    assert len(str(seen.tool_result)) < 2_000


def test_arguments_with_very_many_faults_are_refused_without_a_list_of_them(office):
    error = office.ana.error("events_list", calendarId="primary", **{f"key{number}": 1 for number in range(6_000)})
    assert error["details"]["invalid_fields"] == [{"field": "arguments", "problem": "they have 6,000 faults"}]
