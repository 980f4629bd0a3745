"""What verifiers see after each kind of write."""

import pytest

from tests.gym.studio import CLIENTS, MINA, NEW_YORK, OMAR, PITCH, PRIMARY, ZOE, hour

WEEKLY = {"summary": "Sync", "recurrence": ["RRULE:FREQ=WEEKLY;COUNT=3"], "attendees": [{"email": OMAR}]}
OCCURRENCES = "SELECT substr(start_datetime, 6, 11) FROM events WHERE summary = 'Sync' ORDER BY 1"


@pytest.mark.parametrize(
    ("sent", "zone", "stored", "instant"),
    [
        ("2026-03-05T10:00:00-05:00", None, "UTC", "15:00"),
        ("2026-03-05T10:00:00-05:00", NEW_YORK, NEW_YORK, "15:00"),
        ("2026-03-05T10:00:00Z", NEW_YORK, NEW_YORK, "10:00"),
        ("2026-03-05T10:00:00+05:30", None, "UTC", "04:30"),
        ("2026-03-05T10:00:00", NEW_YORK, NEW_YORK, "15:00"),
        ("2026-03-05T10:00:00", None, "UTC", "10:00"),
    ],
)
def test_a_row_has_the_digits_typed_and_the_event_has_the_instant(studio, sent, zone, stored, instant):
    event = studio.call("create_event", CLIENTS | hour(sent, zone))
    row = f"SELECT start_datetime, end_datetime, start_timezone FROM events WHERE event_id = '{event['id']}'"
    assert studio.rows(row) == [("2026-03-05 10:00:00.000000", "2026-03-05 11:00:00.000000", stored)]
    assert event["start"]["dateTime"].startswith("2026-03-05T10:00:00")
    in_utc = studio.call("get_event", CLIENTS | {"eventId": event["id"], "timeZone": "UTC"})
    assert in_utc["start"]["dateTime"] == f"2026-03-05T{instant}:00Z"


def test_all_day_events(studio):
    studio.call(
        "create_event", CLIENTS | {"summary": "Fair", "start": {"date": "2026-04-01"}, "end": {"date": "2026-04-02"}}
    )
    query = "SELECT start_datetime, originalStartTime_date, originalStartTime_dateTime FROM events WHERE summary='Fair'"
    assert studio.rows(query) == [("2026-04-01 00:00:00.000000", "2026-04-01", None)]
    leave = {"calendarId": "primary", "eventId": "leave"}
    assert studio.call("get_event", leave, OMAR)["start"]["date"] == "2026-03-09"
    assert studio.call("patch_event", leave | hour(), OMAR)["start"]["date"] is None


def test_a_patch_changes_only_its_own_columns(studio):
    expected = studio.tables()
    studio.call("patch_event", PITCH | {"location": "Loft", "transparency": "opaque"})
    changes = {"location": "Loft", "transparency": "opaque", "sequence": 2, "updated_at": "2026-01-12 09:00:01.000000"}
    expected["events"][0] |= changes
    assert studio.tables() == expected


def test_attendees_join_through_users_and_an_outsider_becomes_one(studio):
    guests = studio.call("get_event", PITCH)["attendees"]
    studio.call("patch_event", PITCH | {"attendees": [*guests[1:], {"email": "kit@client.example", "optional": True}]})
    assert studio.rows(
        "SELECT email, displayName, responseStatus, optional, resource FROM attendees a "
        "LEFT JOIN users u ON u.user_id = a.user_id WHERE event_id = 'pitch' ORDER BY attendees_id"
    ) == [
        ("Omar@studio.example", "Omar", "tentative", 1, 0),
        (None, "The loft", "accepted", 0, 1),
        (None, "A former colleague", "declined", 0, 0),
        ("kit@client.example", None, "needsAction", 1, 0),
    ]
    assert studio.value("SELECT count(*) FROM attendees WHERE user_id = 'u_gone'") == 1
    assert studio.value("SELECT count(*) FROM events WHERE event_id = 'pitch'") == 1


def test_a_move_keeps_the_row_and_its_parts_even_between_a_guests_calendars(studio):
    before = studio.tables()
    for source, target in ((CLIENTS, PRIMARY), (PRIMARY, CLIENTS)):
        studio.call("move_event", PITCH | source | {"destination": target["calendarId"]})
        assert studio.rows("SELECT calendar_id FROM events WHERE event_id = 'pitch'") == [(target["calendarId"],)]
        assert studio.refused("get_event", PITCH | source)[0] == 404
    assert studio.tables() | {"events": None} == before | {"events": None}


@pytest.mark.parametrize(("tool", "arguments"), [("delete_event", PITCH), ("delete_calendar", CLIENTS)])
def test_deleted_rows_are_absent_and_cancelled_ones_are_not(studio, tool, arguments):
    studio.call("patch_event", PITCH | {"status": "cancelled"})
    assert studio.value("SELECT status FROM events WHERE event_id = 'pitch'") == "cancelled"
    studio.call(tool, arguments)
    left = [table for table, rows in studio.tables().items() for row in rows if row.get("event_id") == "pitch"]
    assert left == []
    gone = tool == "delete_calendar"
    for table in ("calendars", "acls", "events"):
        assert bool(studio.rows(f"SELECT 1 FROM {table} WHERE calendar_id = 'Mina-Clients'")) != gone


def test_clearing_counts_and_removes(studio):
    studio.call("create_event", PRIMARY | hour() | WEEKLY)
    assert studio.call("clear_calendar", PRIMARY) == 3
    assert studio.rows("SELECT 1 FROM events WHERE calendar_id = 'mina-primary'") == []


def test_a_series_has_a_row_of_its_own_and_one_for_each_occurrence(studio):
    series = studio.call("create_event", CLIENTS | hour() | WEEKLY)  # with no zone, and across a change of offset
    assert studio.rows(OCCURRENCES) == [(f"03-{day} 10:00",) for day in ("05", "05", "12", "19")]
    joined = "events JOIN recurring_events USING (recurring_event_id) JOIN attendees USING (event_id)"
    assert studio.value(f"SELECT count(*) FROM {joined} WHERE recurrence = original_recurrence AND summary='Sync'") == 4

    _, second, third = studio.call("get_event_instances", CLIENTS | {"eventId": series["recurringEventId"]})["items"]
    studio.call("patch_event", CLIENTS | {"eventId": second["id"]} | hour("2026-03-13T16:00:00Z"))
    studio.call("delete_event", CLIENTS | {"eventId": third["id"]})
    studio.call("move_event", CLIENTS | {"eventId": series["id"], "destination": "mina-primary"})
    assert studio.rows(OCCURRENCES) == [("03-05 10:00",), ("03-05 10:00",), ("03-13 16:00",)]
    assert studio.refused("delete_event", PRIMARY | {"eventId": third["id"]})[0] == 410
    studio.call("delete_event", PRIMARY | {"eventId": series["id"]})
    assert studio.rows(OCCURRENCES) == []

    studio.call("create_event", CLIENTS | hour() | WEEKLY | {"recurrence": ["RRULE:FREQ=DAILY"]})
    assert len(studio.rows(OCCURRENCES)) == 366


def test_a_seeded_series_keeps_its_rows_when_its_rule_is_edited(studio):
    crit = PRIMARY | {"eventId": "crit_1"}
    assert studio.refused("patch_event", crit | {"recurrence": ["weekly"]})[0] == 400
    studio.call("patch_event", crit | {"recurrence": ["RRULE:FREQ=WEEKLY;COUNT=9"]})
    assert studio.rows("SELECT recurrence FROM events WHERE summary = 'Crit'") == [
        ('["RRULE:FREQ=WEEKLY;COUNT=9"]',),
        ('["RRULE:COUNT=2"]',),
    ]


def test_nested_fields_go_to_their_tables(studio):
    body = {
        "eventType": "workingLocation",
        "workingLocationProperties": {"type": "officeLocation", "officeLocation": {"label": "Loft"}},
        "reminders": {"useDefault": False, "overrides": [{"method": "popup", "minutes": 5}]},
        "extendedProperties": {"shared": {"a": "b", "c": "d"}},
        "attachments": [{"fileUrl": "https://files.example/plan"}],
        "supportsAttachments": True,
        "conferenceData": {"createRequest": {"requestId": "q", "conferenceSolutionKey": {"type": "hangoutsMeet"}}},
        "conferenceDataVersion": 1,
    }
    studio.call("create_event", CLIENTS | hour() | body)
    parts = ("working_location_properties", "reminders", "extended_properties", "attachments", "conference_data")
    joins = " ".join(f"JOIN {table} USING (event_id)" for table in parts)
    assert studio.rows(
        f"SELECT eventType, o.label, minutes, properties, file_url, request_id FROM events {joins} "
        "JOIN office_locations o ON o.id = officeLocationId"
    ) == [("workingLocation", "Loft", 5, '{"a": "b", "c": "d"}', "https://files.example/plan", "q")]

    sketch = CLIENTS | {"eventId": "sketch"}
    studio.call("patch_event", sketch | {"focusTimeProperties": {"declineMessage": "Later"}})
    stored = studio.value("SELECT focusTimeProperties FROM events WHERE event_id = 'sketch'")
    assert stored == '{"chatStatus": "available", "declineMessage": "Later"}'
    assert studio.refused("patch_event", sketch | {"eventType": "default"})[0] == 400


def test_one_uid_may_be_imported_into_two_calendars_and_again(studio):
    body = hour() | {"iCalUID": "x@y.example", "organizer": {"email": "kit@client.example"}}
    for calendar, summary in ((CLIENTS, "One"), (PRIMARY, "Two"), (CLIENTS, "Three")):
        studio.call("import_event", calendar | body | {"summary": summary})
    query = "SELECT summary, organizer_email, organizer_self FROM events WHERE iCalUID = 'x@y.example' ORDER BY 1"
    assert studio.rows(query) == [("Three", "kit@client.example", 0), ("Two", "kit@client.example", 0)]
    assert studio.refused("create_event", CLIENTS | hour() | {"iCalUID": "x@y.example"})[0] == 409


def test_the_calendar_list_is_on_the_owners_row(studio):
    row = "SELECT color_id, hidden, selected, deleted, summary_override FROM calendars WHERE calendar_id='Mina-Clients'"
    studio.call("add_calendar_to_list", {"id": "Mina-Clients", "summaryOverride": "Hers", "colorId": "2"}, OMAR)
    assert studio.rows(row) == [(None, 1, 0, 0, None)]
    studio.call("update_calendar_in_list", CLIENTS | {"colorId": "1", "hidden": False})
    studio.call("remove_calendar_from_list", CLIENTS)
    assert studio.rows(row) == [("1", 0, 0, 1, None)]
    studio.call("add_calendar_to_list", {"id": "Mina-Clients"})
    assert studio.rows(row) == [("1", 0, 0, 0, None)]
    assert studio.refused("remove_calendar_from_list", PRIMARY)[0] == 403


def test_sharing_rules_join_through_scopes(studio):
    def rules(calendar_id):
        joined = f"acls JOIN scopes ON scopes.id = scope_id WHERE calendar_id = '{calendar_id}'"
        return sorted(studio.rows(f"SELECT value, role FROM {joined}"))

    new = {"calendarId": studio.call("create_calendar", {"summary": "Ops"})["id"]}
    studio.call("insert_acl_rule", new | {"role": "reader", "scope": {"type": "default", "value": "public"}})
    rule = studio.call("insert_acl_rule", new | {"role": "reader", "scope": {"type": "domain", "value": "new.example"}})
    studio.call("patch_acl_rule", new | {"ruleId": rule["id"], "role": "writer"})
    assert rules(new["calendarId"]) == [
        (MINA, "owner"),
        (MINA, "writer"),
        ("new.example", "writer"),
        ("public", "reader"),
    ]
    assert studio.value(f"SELECT role FROM acls WHERE id = '{rule['id']}'") == "writer"

    studio.call("delete_acl_rule", CLIENTS | {"ruleId": "r3"})  # one of Omar's two
    studio.call("patch_acl_rule", CLIENTS | {"ruleId": "r5", "role": "none"})
    assert rules("Mina-Clients") == [(MINA, "owner"), (ZOE, "none")]
    assert studio.refused("get_event", PITCH, OMAR)[0] == 404


def test_a_watch_gets_a_row(studio):
    hook = {"id": "w", "type": "web_hook", "address": "http://hooks.invalid/x", "params": {"ttl": "60"}}
    studio.call("watch_acl", PRIMARY | hook)
    assert studio.rows("SELECT calendar_id, webhook_address, is_active, params, expires_at FROM watch_channels") == [
        ("mina-primary", hook["address"], "true", '{"ttl": "60"}', "2026-01-12 09:01:01.000000")
    ]
    assert studio.refused("watch_settings", hook)[0] == 400
