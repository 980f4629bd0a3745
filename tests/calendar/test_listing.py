import pytest

from tests.calendar.test_writes import WORKING
from tests.support.office import BEN, TEAM, Office, all_day, at, guests, world_with
from toolgym.envs.calendar.tools import events_read


@pytest.mark.parametrize(
    ("bounds", "count"),
    [
        ({"timeMin": "2027-03-01T10:59:59.999Z"}, 1),
        ({"timeMin": "2027-03-01T11:00:00Z"}, 0),
        ({"timeMax": "2027-03-01T10:00:00.999Z"}, 0),
        ({"timeMax": "2027-03-01T05:00:01-05:00"}, 1),
        ({"timeMin": "0001-01-01T00:00:00+14:00", "timeMax": "9999-12-31T23:59:59-12:00"}, 1),
    ],
)
def test_a_list_selects_what_ends_after_min_and_starts_before_max(office, bounds, count):
    office.ana.add()
    assert len(office.ana.listed(**bounds)) == count


def test_time_min_is_inclusive_for_instances_and_must_precede_time_max(office):
    series, end = office.ana.weekly(), "2027-03-01T10:00:00Z"
    assert (len(office.ana.instances(series, timeMin=end)), len(office.ana.starts(timeMin=end))) == (4, 3)
    assert office.ana.fails("events_list", calendarId="primary", timeMin=end, timeMax=end) == (400, "timeRangeEmpty")


@pytest.mark.parametrize("bound", ["2027-03-01", "2027-03-01T10:00:00"])
def test_bounds_need_an_offset(office, bound):
    error = office.ana.error("events_list", calendarId="primary", timeMin=bound, timeZone="UTC")
    assert (error["http_status"], error["error_type"]) == (400, "format_error")


def test_all_day_events_match_in_the_calendars_zone_or_the_asked_one(office):
    office.ben.add(**all_day("2027-03-01", "2027-03-02"))
    assert [len(office.ben.listed(timeMin="2027-03-02T02:00:00Z", **zone)) for zone in ({}, {"timeZone": "UTC"})] == [
        1,
        0,
    ]


def test_a_list_has_parents_and_exceptions_unless_expanded(office):
    series = office.ana.weekly()
    odd = office.ana.patch(office.ana.instances(series)[1], summary="Odd")
    assert [item["id"] for item in office.ana.listed()] == [series["id"], odd["id"]]
    assert [item["summary"] for item in office.ana.listed(singleEvents=True, orderBy="startTime")] == [
        "Review",
        "Odd",
        "Review",
        "Review",
    ]
    assert office.ana.fails("events_list", calendarId="primary", orderBy="startTime")[0] == 400


def test_cancelled_events_are_listed_on_request_but_cancelled_instances_always(office):
    single, series = office.ana.add(), office.ana.weekly()
    second = office.ana.instances(series)[1]
    for event in (single, second):
        office.ana.delete(event)
    _, stub = office.ana.listed()
    assert (stub["id"], stub.keys()) == (
        second["id"],
        {"kind", "etag", "id", "status", "recurringEventId", "originalStartTime"},
    )
    assert len(office.ana.listed(showDeleted=True)) == len(office.ana.listed(updatedMin="2027-02-22T00:00:00Z")) == 3
    assert office.ana.fails("events_list", calendarId="primary", updatedMin="2026-01-01T00:00:00Z") == (
        410,
        "updatedMinTooLongAgo",
    )


def test_declined_invitations_are_still_listed(office):
    office.ben.answer(office.ana.add(attendees=guests(BEN)), "declined")
    assert len(office.ben.listed()) == 1


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("budget", 1),
        ("budg", 0),
        ("CAFE numbers", 1),
        ("ode", 1),
        (BEN, 1),
        ("ruiz", 2),
        ("lisbon", 1),
        ('"review budget"', 0),
        ("会議", 1),
        ("budget nowhere", 0),
    ],
)
def test_search_matches_whole_words_in_every_documented_field(office, query, count):
    office.ana.add(
        summary="Budget review", description="Bring numbers 予算会議", location="Café", attendees=guests(BEN)
    )
    office.ana.add(**WORKING, summary="Elsewhere")
    assert len(office.ana.listed(q=query)) == count


def test_filters_by_type_uid_and_property(office):
    event = office.ana.add(extendedProperties={"private": {"a": "1"}, "shared": {"b": "2=3"}})
    office.ana.add(**WORKING)
    for query in (
        {"eventTypes": ["default"]},
        {"iCalUID": event["iCalUID"]},
        {"privateExtendedProperty": ["a=1"]},
        {"sharedExtendedProperty": ["b=2=3"]},
    ):
        assert office.ana.listed(**query) == [event]


def test_pages_have_googles_default_and_greatest_sizes():
    ana = Office(
        world_with(ana={"acl": [{"user": f"u{number}@example.com", "role": "reader"} for number in range(300)]})
    ).ana
    ana.add(**at(zone="UTC"), recurrence=["RRULE:FREQ=DAILY;COUNT=3000"])
    assert [len(ana.listed(singleEvents=True, **size)) for size in ({}, {"maxResults": 9999})] == [250, 2500]
    assert [len(ana.acl_list(calendarId="primary", **size)["items"]) for size in ({}, {"maxResults": 9999})] == [
        100,
        250,
    ]


def test_a_sync_token_comes_on_the_last_page_and_its_delta_has_deletions(office):
    kept, deleted = office.ana.add(), office.ana.add(**at("12:00", "13:00"))
    first = office.ana.events_list(calendarId="primary", maxResults=1)
    office.ana.patch(kept, summary="Changed while paging")
    last = office.ana.events_list(calendarId="primary", maxResults=1, pageToken=first["nextPageToken"])
    assert ("nextSyncToken" in first, "nextPageToken" in last) == (False, False)
    office.ana.delete(deleted)
    delta = office.ana.listed(syncToken=last["nextSyncToken"])
    assert [(item["id"], item["status"]) for item in delta] == [(kept["id"], "confirmed"), (deleted["id"], "cancelled")]


def test_a_sync_token_expires_with_age_or_a_change_of_sharing(office, monkeypatch):
    monkeypatch.setattr(events_read, "SYNC_DEPTH", 2)
    token, gone = office.ana.events_list(calendarId="primary")["nextSyncToken"], (410, "fullSyncRequired")
    assert office.ana.fails("events_list", calendarId=TEAM, syncToken=token) == gone
    for _ in range(3):
        office.ana.add()
    assert office.ana.fails("events_list", calendarId="primary", syncToken=token) == gone
    token = office.ana.events_list(calendarId="primary")["nextSyncToken"]
    office.ana.share("reader")
    assert office.ana.fails("events_list", calendarId="primary", syncToken=token) == gone


@pytest.mark.parametrize(
    "other",
    [
        *({name: "2027-02-22T00:00:00Z"} for name in ("timeMin", "timeMax", "updatedMin")),
        *({name: ["a=b"]} for name in ("privateExtendedProperty", "sharedExtendedProperty")),
        *[{"iCalUID": "u"}, {"orderBy": "updated"}, {"q": "x"}, {"showDeleted": False}],
    ],
)
def test_a_sync_token_goes_with_no_filter(office, other):
    token = office.ana.events_list(calendarId="primary")["nextSyncToken"]
    assert office.ana.fails("events_list", calendarId="primary", syncToken=token, **other)[0] == 400


def test_ordering_by_update_gives_no_sync_token(office):
    first, second = office.ana.add(), office.ana.add(**at("12:00", "13:00"))
    office.ana.patch(first, summary="Later")
    page = office.ana.events_list(calendarId="primary", orderBy="updated")
    assert ([item["id"] for item in page["items"]], "nextSyncToken" in page) == ([second["id"], first["id"]], False)


def test_a_forged_or_borrowed_page_token_is_refused(office):
    office.ana.weekly()
    query = {"calendarId": "primary", "singleEvents": True, "maxResults": 1}
    token = office.ana.events_list(**query)["nextPageToken"]
    for attempt in ({"pageToken": token[:-2] + "AA"}, {"pageToken": "é!"}, {"pageToken": token, "q": "review"}):
        assert office.ana.fails("events_list", **query, **attempt) == (400, "invalid")
