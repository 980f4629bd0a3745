import pytest

from tests.support.office import ANA, BEN, GROUP, MARCH, TEAM, all_day, at, guests


def both(**time):
    return {"start": time, "end": time}


def test_a_time_needs_an_offset_or_a_zone(office):
    assert (
        office.ana.error("events_insert", calendarId="primary", **both(dateTime="2027-03-01T10:00:00"))["error_type"]
        == "format_error"
    )
    assert office.ben.add(**at(zone="Asia/Kolkata"))["start"]["dateTime"] == "2027-02-28T23:30:00-05:00"


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01 10:00:00Z",
        "2027-03-01T10:00Z",
        "2027-02-30T10:00:00Z",
        "2027-03-01T24:00:00Z",
        "2027-03-01",
        "tomorrow",
        "2027-03-01T10:00:00+0100",
        "2027-03-01T10:00:00Z\n",
    ],
)
def test_what_is_not_rfc3339_is_a_format_error(office, text):
    error = office.ana.error("events_insert", calendarId="primary", **both(dateTime=text))
    assert (error["error_type"], error["details"]["received"]) == ("format_error", text)


def test_the_offset_fixes_the_instant_and_unknown_zones_are_refused(office):
    event = office.cal.add(**both(dateTime="2027-03-01T10:00:00-05:00", timeZone="Asia/Tokyo"))
    assert event["start"] == {"dateTime": "2027-03-01T15:00:00Z", "timeZone": "Asia/Tokyo"}
    for name in ("Pacific Standard Time", "../../etc/passwd", "europe/madrid"):
        assert office.ana.add_fails(**at(zone=name)) == (400, "invalid")


def test_reads_render_in_the_asked_zone_or_else_the_calendars(office):
    event = office.ana.add(**at(zone="Asia/Tokyo"))
    assert event["start"] == {"dateTime": "2027-03-01T02:00:00+01:00", "timeZone": "Asia/Tokyo"}
    assert office.ana.get(event, timeZone="America/St_Johns")["start"]["dateTime"] == "2027-02-28T21:30:00-03:30"


def test_ends_are_exclusive_and_of_the_starts_kind(office):
    office.cal.add(**all_day("2027-03-01", "2027-03-02"))
    assert [len(office.cal.listed(timeMin=bound)) for bound in ("2027-03-01T23:59:59Z", "2027-03-02T00:00:00Z")] == [
        1,
        0,
    ]
    assert office.cal.add_fails(start={"date": "2027-03-01"}) == (400, "invalid")


def test_a_reversed_event_is_refused_and_an_empty_one_accepted(office):
    assert office.ana.add_fails(**at("11:00", "10:00")) == (400, "timeRangeEmpty")
    assert office.ana.add(**at("10:00", "10:00"))["status"] == "confirmed"


@pytest.mark.parametrize(
    ("wall", "utc"), [("2027-03-28T02:30:00", "2027-03-28T01:30:00Z"), ("2027-10-31T02:30:00", "2027-10-31T00:30:00Z")]
)
def test_a_skipped_time_moves_forward_and_a_repeated_one_means_the_first(office, wall, utc):
    assert office.cal.add(**both(dateTime=wall, timeZone="Europe/Madrid"))["start"]["dateTime"] == utc


def test_free_busy_reports_failures_for_each_calendar_and_group(office):
    reply = office.ben.freebusy_query(
        **MARCH, items=[{"id": ANA}, {"id": GROUP}, {"id": BEN}], groupExpansionMax=1, calendarExpansionMax=1
    )
    assert reply["calendars"][ANA] == {"errors": [{"domain": "global", "reason": "notFound"}], "busy": []}
    assert reply["calendars"][BEN]["errors"][0]["reason"] == "tooManyCalendarsRequested"
    assert reply["groups"][GROUP]["errors"][0]["reason"] == "groupTooBig"


def test_free_busy_answers_for_50_calendars_and_expands_groups(office):
    names = [GROUP, *(f"u{number}@example.com" for number in range(49))]
    reply = office.ben.freebusy_query(**MARCH, items=[{"id": name} for name in names])
    reasons = [entry.get("errors", [{}])[0].get("reason") for entry in reply["calendars"].values()]
    assert reasons == [None, *["notFound"] * 49, "tooManyCalendarsRequested"]


def test_transparent_events_do_not_block_and_all_day_ones_do(office):
    office.ana.add(transparency="transparent")
    office.ana.add(**all_day("2027-03-28", "2027-03-29"))
    assert office.ana.busy(ANA)["busy"] == [{"start": "2027-03-27T23:00:00Z", "end": "2027-03-28T22:00:00Z"}]


def test_free_busy_refuses_windows_beyond_three_months(office):
    assert office.ana.busy(TEAM, timeMax="2027-05-30T00:00:00Z") == {"busy": []}
    assert office.ana.fails("freebusy_query", **MARCH | {"timeMax": "2027-07-01T00:00:00Z"}, items=[]) == (
        400,
        "timeRangeTooLong",
    )


def test_free_busy_merges_clips_and_skips_declined_and_cancelled(office):
    spans = [("09:00", "10:00"), ("10:00", "11:00"), ("10:30", "12:00"), ("13:00", "14:00"), ("15:00", "16:00")]
    _, tentative, _, declined, cancelled = (office.ana.add(attendees=guests(BEN), **at(*span)) for span in spans)
    office.ben.answer(tentative, "tentative")
    office.ben.answer(declined, "declined")
    office.ana.delete(cancelled)
    office.ben.share("freeBusyReader", ANA)
    assert office.ana.busy(BEN, timeMin="2027-03-01T09:30:00Z")["busy"] == [
        {"start": "2027-03-01T09:30:00Z", "end": "2027-03-01T12:00:00Z"}
    ]
