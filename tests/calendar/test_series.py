import pytest

from tests.support.office import all_day, at

MADRID = at(zone="Europe/Madrid")


def days(caller, **arguments):
    return [start[5:10] for start in caller.starts(**arguments)]


def test_a_timed_series_needs_a_zone_and_keeps_its_wall_time_across_dst(office):
    assert office.cal.add_fails(recurrence=["RRULE:FREQ=DAILY"]) == (400, "required")
    office.cal.weekly("COUNT=2", **at(day="2027-03-22", zone="Europe/Madrid"))
    assert office.cal.starts() == ["2027-03-22T09:00:00Z", "2027-03-29T08:00:00Z"]


def test_count_three_makes_three(office):
    office.ana.weekly("COUNT=3")
    assert days(office.ana) == ["03-01", "03-08", "03-15"]


def test_exclusions_win_and_until_is_inclusive(office):
    lines = [
        "RRULE:FREQ=DAILY;UNTIL=20270305T090000Z",
        "EXRULE:FREQ=WEEKLY;BYDAY=WE",
        "RDATE;TZID=Europe/Madrid:20270320T100000,20270321T100000",
        "EXDATE:20270302T090000Z,20270321T090000Z",
    ]
    office.ana.add(**MADRID, recurrence=lines)
    assert days(office.ana) == ["03-01", "03-04", "03-05", "03-20"]


@pytest.mark.parametrize(
    "line",
    [
        "DTSTART:20270301T090000Z",
        "FREQ=DAILY",
        "RRULE:FREQ=DAILY;COUNT=2;UNTIL=20270401T000000Z",
        "RRULE:FREQ=DAILY;INTERVAL=0",
        "RRULE:FREQ=DAILY;COUNT=99999999",
        "RRULE:FREQ=WEEKLY;BYDAY=1MO",
        "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30",
        "RRULE:FREQ=DAILY;INTERVAL=7;BYDAY=TU",
        "RRULE:FREQ=MONTHLY;BYDAY=MO;BYSETPOS=9",
        "RRULE:FREQ=SECONDLY;UNTIL=20370101T000000Z",
        "EXDATE;VALUE=DATE:20270308",
        "RDATE:99990101T000000Z",
    ],
)
def test_lines_that_are_malformed_or_never_match_are_refused(office, line):
    assert office.ana.add_fails(**MADRID, recurrence=[line]) == (400, "invalid")


def test_a_rule_that_an_exrule_cancels_out_is_refused(office):
    assert office.ana.add_fails(**MADRID, recurrence=["RRULE:FREQ=DAILY", "EXRULE:FREQ=DAILY"]) == (400, "invalid")


def test_an_all_day_series_takes_dates_alone(office):
    first = all_day("2027-03-01", "2027-03-02")
    assert office.ana.add_fails(**first, recurrence=["RRULE:FREQ=DAILY", "EXDATE:20270302T000000Z"]) == (400, "invalid")
    office.ana.add(**first, recurrence=["RRULE:FREQ=DAILY;UNTIL=20270303", "EXDATE;VALUE=DATE:20270302"])
    assert days(office.ana) == ["03-01", "03-03"]


def test_an_until_with_a_time_needs_its_z(office):
    assert office.ana.add_fails(**MADRID, recurrence=["RRULE:FREQ=DAILY;UNTIL=20270305T100000"]) == (400, "invalid")


def test_an_off_pattern_start_is_an_extra_instance(office):
    office.ana.weekly("BYDAY=TU;COUNT=5")
    assert len(days(office.ana)) == 6


def test_instances_point_to_their_series_and_writing_one_makes_an_exception(office):
    series = office.ana.weekly()
    second = office.ana.instances(series)[1]
    moved = office.ana.patch(second, **at(day="2027-04-20"))
    assert (moved["iCalUID"], moved["recurringEventId"], "recurrence" in moved) == (
        series["iCalUID"],
        series["id"],
        False,
    )
    assert moved["originalStartTime"] == second["start"]
    assert days(office.ana) == ["03-01", "03-15", "03-22", "04-20"]
    assert office.ana.instances(series, originalStart="2027-03-08T09:00:00Z") == [moved]


def test_instance_ids_hold_the_original_start_and_are_case_sensitive(office):
    timed = office.ana.weekly()
    whole = office.ana.add(**all_day("2027-03-01", "2027-03-02"), recurrence=["RRULE:FREQ=YEARLY"])
    assert [office.ana.instances(series)[0]["id"] for series in (timed, whole)] == [
        f"{timed['id']}_20270301T090000Z",
        f"{whole['id']}_20270301",
    ]
    for suffix in ("20270301t090000z", "20270302T090000Z", "20270301", "00010101T000000Z"):
        assert office.ana.fails("events_get", calendarId="primary", eventId=f"{timed['id']}_{suffix}")[0] == 404


def test_this_and_following_takes_two_calls(office):
    series = office.cal.weekly("COUNT=6")
    office.cal.patch(office.cal.instances(series)[3], summary="Odd")
    office.cal.patch(series, recurrence=["RRULE:FREQ=WEEKLY;UNTIL=20270314T000000Z"])
    office.cal.weekly("COUNT=2", **at("15:00", "16:00", "2027-03-15", "UTC"))
    assert [start[5:13] for start in office.cal.starts()] == ["03-01T09", "03-08T09", "03-15T15", "03-22T15"]


def test_editing_the_parent_rewrites_past_instances_but_not_overrides(office):
    series = office.ana.weekly("COUNT=3", **at(day="2027-01-04", zone="UTC"))
    office.ana.patch(office.ana.instances(series)[1], location="Roof")
    office.ana.patch(series, summary="New", location="Cellar")
    assert [(item["summary"], item["location"]) for item in office.ana.instances(series)] == [
        ("New", "Cellar"),
        ("New", "Roof"),
        ("New", "Cellar"),
    ]


def test_exceptions_do_not_survive_a_change_of_the_series_time(office):
    series = office.ana.weekly()
    office.ana.delete(office.ana.instances(series)[1])
    office.ana.patch(series, **at("12:00", "13:00", zone="Europe/Madrid"))
    assert (len(days(office.ana)), len(office.ana.listed())) == (4, 1)


def test_restoring_a_series_keeps_cancelled_instances_cancelled(office):
    series = office.ana.weekly()
    _, edited, cancelled, _ = office.ana.instances(series)
    office.ana.patch(edited, summary="Odd")
    office.ana.delete(cancelled)
    office.ana.delete(series)
    assert office.ana.listed() == []
    office.ana.patch(series, status="confirmed")
    assert days(office.ana) == ["03-01", "03-08", "03-22"]


def test_hourly_rules_are_refused_and_an_open_listing_stops_after_730_periods(office):
    assert office.ana.add_fails(**MADRID, recurrence=["RRULE:FREQ=HOURLY;COUNT=2"]) == (400, "invalid")
    office.ana.add(**at(zone="UTC"), recurrence=["RRULE:FREQ=DAILY"])
    assert len(days(office.ana, maxResults=2500)) == 730
    assert days(office.ana, timeMin="2150-06-01T00:00:00Z", timeMax="2150-06-03T00:00:00Z") == ["06-01", "06-02"]


def test_a_series_in_a_dst_gap_shifts_that_day_only(office):
    office.ana.add(**at("02:30", "04:00", "2027-03-28", "Europe/Madrid"), recurrence=["RRULE:FREQ=DAILY;COUNT=2"])
    assert office.ana.starts() == ["2027-03-28T03:30:00+02:00", "2027-03-29T02:30:00+02:00"]


@pytest.mark.parametrize("year", ["0001", "9999"])
def test_events_outside_the_supported_years_are_refused(office, year):
    assert (
        "1600 to 2199" in office.ana.error("events_insert", calendarId="primary", **at(day=f"{year}-06-01"))["message"]
    )


@pytest.mark.parametrize("day", ["1600-01-01", "2199-12-31"])
def test_the_first_and_last_supported_days_work(office, day):
    office.ben.add(**at("00:00", "23:59", day, "Pacific/Kiritimati"), recurrence=["RRULE:FREQ=YEARLY"])
    assert office.ben.starts(maxResults=1)
