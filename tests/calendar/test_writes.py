import pytest

from tests.support.office import ANA, BEN, CAL, STRANGER, TEAM, all_day, answers, at, guests

INVALID = (400, "invalid")


def address(event):
    return {"calendarId": "primary", "eventId": event["id"]}


def test_update_resets_what_it_omits_and_needs_start_and_end(office):
    event = office.ana.add(location="Roof", attendees=guests(BEN), visibility="private")
    assert {"summary", "location", "attendees", "visibility"}.isdisjoint(
        office.ana.events_update(**address(event), **at())
    )
    assert office.ana.error("events_update", **address(event))["details"]["missing_required_fields"] == ["start", "end"]


def test_patch_keeps_what_it_omits_but_replaces_arrays_whole(office):
    patched = office.ana.patch(office.ana.add(location="Roof", attendees=guests(BEN)), attendees=guests(CAL))
    assert (patched["location"], list(answers(patched))) == ("Roof", [CAL])


def test_get_edit_and_update_changes_only_the_edit(office):
    extras = {
        "conferenceData": {"createRequest": {"requestId": "1"}},
        "conferenceDataVersion": 1,
        "reminders": {"useDefault": False},
    }
    event = office.ana.weekly(attendees=guests(ANA, BEN), **extras)
    updated = office.ana.events_update(**address(event), **event | {"summary": "New"}, conferenceDataVersion=1)
    assert {name for name in event if event[name] != updated[name]} == {"summary", "etag", "updated"}


def test_patch_merges_objects_and_null_clears(office):
    event = office.ana.add(
        location="Roof", extendedProperties={"private": {"a": "1", "b": "2"}}, **at(zone="Asia/Tokyo")
    )
    patched = office.ana.patch(
        event,
        location=None,
        extendedProperties={"private": {"a": None, "c": "3"}},
        end={"dateTime": "2027-03-01T12:00:00"},
    )
    assert ("location" in patched, patched["extendedProperties"]) == (False, {"private": {"b": "2", "c": "3"}})
    assert patched["end"] == {"dateTime": "2027-03-01T04:00:00+01:00", "timeZone": "Asia/Tokyo"}


def test_switching_to_all_day_needs_the_old_key_nulled(office):
    event, days = office.ana.add(), all_day("2027-03-01", "2027-03-02")
    assert office.ana.fails("events_patch", **address(event), **days) == INVALID
    switched = office.ana.patch(event, **{name: {**day, "dateTime": None} for name, day in days.items()})
    assert switched["start"] == {"date": "2027-03-01"}


def test_a_stale_etag_fails_and_a_current_one_is_not_modified(office):
    event = office.ana.add()
    assert office.ana.get(event, ifNoneMatch=event["etag"]) == {"notModified": True}
    office.ana.patch(event, summary="Second", ifMatch=event["etag"])
    assert office.ana.get(event, ifNoneMatch=event["etag"])["summary"] == "Second"
    for tool in ("events_patch", "events_delete"):
        assert office.ana.fails(tool, **address(event), ifMatch=event["etag"]) == (412, "conditionNotMet")


def test_reminder_edits_leave_updated_alone(office):
    event = office.ana.add()
    assert office.ana.patch(event, reminders={"useDefault": False})["updated"] == event["updated"]
    assert office.ana.patch(event, summary="New")["updated"] > event["updated"]


def test_sequence_rises_with_time_changes_and_cannot_be_lowered(office):
    event = office.ana.add()
    assert [office.ana.patch(event, **change)["sequence"] for change in ({"summary": "New"}, at("12:00", "13:00"))] == [
        0,
        1,
    ]
    assert office.ana.fails("events_patch", **address(event), sequence=0) == INVALID


def test_a_deleted_event_stays_cancelled_restorable_and_keeps_its_id(office):
    event = office.ana.add(attendees=guests(BEN))
    assert office.ana.delete(event) == {}
    assert (office.ana.get(event)["status"], office.ana.get(event)["summary"]) == ("cancelled", "Review")
    assert "summary" not in office.ben.get(event)
    assert office.ana.fails("events_delete", **address(event)) == (410, "deleted")
    assert office.ana.add_fails(id=event["id"]) == (409, "duplicate")
    office.ana.patch(event, status="confirmed")
    assert [item["summary"] for item in office.ben.listed()] == ["Review"]


@pytest.mark.parametrize(
    "fields",
    [{"id": "has-hyphen"}, {"id": "abcd"}, {"id": "wxyz1"}, {"id": "a" * 1025}, {"id": "abcde", "iCalUID": "u"}],
)
def test_client_ids_are_base32hex_and_exclude_an_ical_uid(office, fields):
    assert office.ana.add_fails(**fields) == INVALID


def test_client_ids_are_unique_for_each_calendar(office):
    assert [office.ana.add(on, id="abcde")["id"] for on in ("primary", TEAM)] == ["abcde"] * 2


def test_an_invitation_never_overwrites_an_unrelated_event_with_its_id(office):
    own = office.ben.add(id="abcde", summary="Mine")
    office.ana.delete(office.ana.add(id="abcde", attendees=guests(BEN)))
    assert office.ben.get(own) == own


def test_conferences_and_attachments_are_ignored_without_their_flags(office):
    extras = {
        "conferenceData": {"createRequest": {"requestId": "1"}},
        "attachments": [{"fileUrl": "https://example.com/a"}],
    }
    assert extras.keys().isdisjoint(office.ana.add(**extras))
    event = office.ana.add(**extras, conferenceDataVersion=1, supportsAttachments=True)
    assert (event["hangoutLink"][:24], event["attachments"]) == ("https://meet.google.com/", extras["attachments"])
    assert extras.keys() <= office.ana.events_update(**address(event), **at()).keys()
    assert office.ana.add_fails(attachments=extras["attachments"] * 26, supportsAttachments=True) == INVALID


def test_move_changes_the_organizer_and_leaves_a_cancelled_stub(office):
    series = office.ana.weekly(attendees=guests(BEN))
    office.ana.patch(office.ana.instances(series)[1], summary="Odd one")
    moved = office.ana.events_move(**address(series), destination=TEAM)
    assert (moved["id"], moved["organizer"]["email"], office.ben.get(series)["organizer"]["email"]) == (
        series["id"],
        TEAM,
        TEAM,
    )
    assert [item["summary"] for item in office.ana.instances(series, TEAM)] == ["Review", "Odd one", "Review", "Review"]
    assert (office.ana.get(series)["status"], office.ana.starts()) == ("cancelled", [])


def test_a_source_that_is_an_attendee_keeps_its_copy(office):
    event = office.ana.add(attendees=guests(ANA))
    office.ana.events_move(**address(event), destination=TEAM)
    assert office.ana.get(event)["status"] == "confirmed"


def test_instances_special_events_and_guests_copies_do_not_move(office):
    instance = office.ana.instances(office.ana.weekly())[0]
    focus = office.ana.add(eventType="focusTime", focusTimeProperties={})
    invitation = office.ben.add(attendees=guests(ANA))
    refusals = [
        office.ana.fails("events_move", **address(event), destination=TEAM) for event in (instance, focus, invitation)
    ]
    assert refusals == [(400, "cannotChangeOrganizerOfInstance"), INVALID, (403, "forbiddenForNonOrganizer")]


def test_import_makes_a_private_copy_and_invites_nobody(office):
    body = {"calendarId": "primary", "organizer": {"email": STRANGER}, **at()}
    assert office.ana.error("events_import", **body)["details"]["missing_required_fields"] == ["iCalUID"]
    assert office.ana.fails("events_import", **body, iCalUID="u1") == (400, "participantIsNeitherOrganizerNorAttendee")
    event = office.ana.events_import(**body, iCalUID="u1", attendees=guests(ANA, BEN))
    assert (event["organizer"]["email"], event["privateCopy"], office.ben.listed(), office.mail()) == (
        STRANGER,
        True,
        [],
        [],
    )


def test_importing_a_uid_again_replaces_the_import_but_not_a_native_event(office):
    for title in ("First", "Second"):
        office.ana.events_import(calendarId="primary", iCalUID="u1", summary=title, **at())
    assert [item["summary"] for item in office.ana.listed()] == ["Second"]
    assert office.ana.fails("events_import", calendarId="primary", iCalUID=office.ana.add()["iCalUID"], **at()) == (
        409,
        "duplicate",
    )


@pytest.mark.parametrize(
    ("text", "summary", "start", "end"),
    [
        ("Lunch with Sam tomorrow 12:30 for 45 minutes", "Lunch with Sam", "2027-02-23T12:30", "2027-02-23T13:15"),
        ("Review on March 3 3-4:30pm", "Review", "2027-03-03T15:00", "2027-03-03T16:30"),
        ("Call Friday at noon", "Call", "2027-02-26T12:00", "2027-02-26T13:00"),
        ("Party 2027-03-05 from 11pm to 1am", "Party", "2027-03-05T23:00", "2027-03-06T01:00"),
        ("Offsite 2 January", "Offsite", "2028-01-02", "2028-01-03"),
        ("Sync on February 30 at 25:99", "Sync on February 30 at 25:99", "2027-02-22T09:00", "2027-02-22T10:00"),
    ],
)
def test_quick_add_reads_what_it_can_and_leaves_the_rest_in_the_title(office, text, summary, start, end):
    event = office.ana.events_quick_add(calendarId="primary", text=text)
    times = [event[name].get("date") or event[name]["dateTime"][:16] for name in ("start", "end")]
    assert (event["summary"], *times) == (summary, start, end)


def test_quick_add_can_create_a_series(office):
    event = office.ana.events_quick_add(calendarId="primary", text="Yoga every Tuesday and Thursday 7am")
    assert (event["recurrence"], event["start"]["dateTime"]) == (
        ["RRULE:FREQ=WEEKLY;BYDAY=TU,TH"],
        "2027-02-23T07:00:00+01:00",
    )


BIRTHDAY = {
    **all_day("2027-03-01", "2027-03-02"),
    "eventType": "birthday",
    "recurrence": ["RRULE:FREQ=YEARLY"],
    "visibility": "private",
    "transparency": "transparent",
}
WORKING = {
    **all_day("2027-03-01", "2027-03-02"),
    "eventType": "workingLocation",
    "workingLocationProperties": {"type": "customLocation", "customLocation": {"label": "Lisbon hub"}},
    "visibility": "public",
    "transparency": "transparent",
}
AWAY = {**at(), "eventType": "outOfOffice", "outOfOfficeProperties": {}}


def test_event_type_is_immutable_and_gmail_events_cannot_be_created(office):
    assert office.ana.fails("events_patch", **address(office.ana.add()), eventType="focusTime") == INVALID
    assert office.ana.add_fails(eventType="fromGmail") == INVALID


@pytest.mark.parametrize(
    ("valid", "change"),
    [
        *(
            (BIRTHDAY, change)
            for change in (
                {"end": {"date": "2027-03-03"}},
                {"recurrence": []},
                {"visibility": "default"},
                {"transparency": "opaque"},
            )
        ),
        *(
            (WORKING, change)
            for change in ({"end": {"date": "2027-03-03"}}, {"visibility": "default"}, {"transparency": "opaque"})
        ),
        *(
            (AWAY, change)
            for change in (
                all_day("2027-03-01", "2027-03-02"),
                {"transparency": "transparent"},
                {"outOfOfficeProperties": None},
                {"on": TEAM},
            )
        ),
    ],
)
def test_birthdays_and_status_events_keep_to_their_rules(office, valid, change):
    assert office.ana.add(**valid)["eventType"] == valid["eventType"]
    assert office.ana.add_fails(**valid | change)[0] == 400


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("declineNone", ["needsAction", "needsAction"]),
        ("declineOnlyNewConflictingInvitations", ["needsAction", "declined"]),
        ("declineAllConflictingInvitations", ["declined", "declined"]),
    ],
)
def test_status_events_decline_automatically(office, mode, expected):
    earlier = office.ben.add(attendees=guests(ANA))
    office.ana.add(**AWAY | {"outOfOfficeProperties": {"autoDeclineMode": mode, "declineMessage": "Away"}})
    later, clear = office.ben.add(attendees=guests(ANA)), office.ben.add(attendees=guests(ANA), **at("11:00", "12:00"))
    assert [answers(office.ben.get(event))[ANA] for event in (earlier, later, clear)] == [*expected, "needsAction"]


def test_reminders_belong_to_each_user(office):
    office.ana.share("writer", on=TEAM)
    own = {"useDefault": False, "overrides": [{"method": "email", "minutes": 40320}]}
    event = office.ana.add(TEAM, reminders=own)
    assert (office.ana.get(event, TEAM)["reminders"], office.ben.get(event, TEAM)["reminders"]) == (
        own,
        {"useDefault": True},
    )


@pytest.mark.parametrize(
    ("reminders", "reason"),
    [
        (
            {"useDefault": True, "overrides": [{"method": "popup", "minutes": 5}]},
            "cannotUseDefaultRemindersAndSpecifyOverride",
        ),
        ({"overrides": [{"method": "popup", "minutes": 5}] * 6}, "invalid"),
        ({"overrides": [{"method": "sms", "minutes": 5}]}, "invalid"),
        ({"overrides": [{"method": "popup", "minutes": 40321}]}, "invalid"),
    ],
)
def test_reminders_keep_to_their_limits(office, reminders, reason):
    assert office.ana.add_fails(reminders=reminders) == (400, reason)
