import pytest

from tests.support.office import ANA, BEN, CAL, GROUP, ROOM, TEAM, Office, answers, guests, world_with


def listed(caller, **arguments):
    return [entry["id"] for entry in caller.calendars_list(**arguments)["items"]]


def test_metadata_is_shared_and_list_entries_are_personal(office):
    office.ana.share("reader", on=TEAM)
    office.ben.calendar_list_insert(id=TEAM, summaryOverride="Theirs", colorId="3")
    office.ana.calendars_patch(calendarId=TEAM, summary="Squad")
    entry = office.ben.calendar_list_get(calendarId=TEAM)
    assert (entry["summary"], entry["summaryOverride"], entry["colorId"], entry["accessRole"]) == (
        "Squad",
        "Theirs",
        "3",
        "reader",
    )
    assert "summaryOverride" not in office.ana.calendar_list_get(calendarId=TEAM)


def test_deleting_a_list_entry_only_unsubscribes(office):
    office.ana.share("reader", on=TEAM)
    office.ben.calendar_list_insert(id=TEAM)
    office.ben.calendar_list_delete(calendarId=TEAM)
    assert (listed(office.ben), office.ben.calendars_get(calendarId=TEAM)["summary"]) == ([BEN], "Team")


def test_creating_subscribes_the_creator_and_sharing_subscribes_nobody(office):
    made = office.ana.calendars_insert(summary="Side project")
    office.ana.share("writer", on=made["id"])
    assert (made["timeZone"], made["dataOwner"]) == ("Europe/Madrid", ANA)
    assert (made["id"] in listed(office.ana), listed(office.ben)) == (True, [BEN])


def test_primary_is_the_callers_own_and_can_be_cleared_but_not_deleted(office):
    assert [caller.calendars_get(calendarId="primary")["id"] for caller in (office.ana, office.ben)] == [ANA, BEN]
    office.ana.weekly(attendees=guests(BEN))
    assert office.ana.fails("calendars_delete", calendarId="primary")[0] == 400
    assert office.ana.fails("calendars_clear", calendarId=TEAM)[0] == 400
    office.ana.calendars_clear(calendarId="primary")
    assert office.ana.listed() == office.ben.listed() == []


def test_ownership_is_transferred_by_administrators_and_only_of_secondary_calendars():
    office = Office(world_with(ben={"admin": True}))
    transfer = {"newDataOwner": CAL, "useAdminAccess": True}
    assert office.ana.fails("calendars_transfer_ownership", calendarId=TEAM, **transfer)[0] == 403
    assert office.ben.fails("calendars_transfer_ownership", calendarId=ANA, **transfer)[0] == 400
    office.ben.calendars_transfer_ownership(calendarId=TEAM, **transfer)
    assert office.cal.calendars_get(calendarId=TEAM)["dataOwner"] == CAL


def test_update_clears_what_patch_keeps(office):
    office.ana.calendars_patch(calendarId=TEAM, description="Ours")
    assert office.ana.calendars_patch(calendarId=TEAM, location="Here")["description"] == "Ours"
    assert "description" not in office.ana.calendars_update(calendarId=TEAM, summary="Team")
    office.ana.calendar_list_patch(calendarId=TEAM, hidden=True)
    assert (listed(office.ana), listed(office.ana, showHidden=True)) == ([ANA], [ANA, TEAM])
    assert "hidden" not in office.ana.calendar_list_update(calendarId=TEAM)


def test_losing_access_shows_as_a_deletion_in_the_lists_sync(office):
    rule = office.ana.share("reader", on=TEAM)
    office.ben.calendar_list_insert(id=TEAM)
    assert listed(office.ben, minAccessRole="writer") == [BEN]
    token = office.ben.calendars_list()["nextSyncToken"]
    acl_token = office.ana.acl_list(calendarId=TEAM)["nextSyncToken"]
    office.ana.acl_delete(calendarId=TEAM, ruleId=rule["id"])
    assert [(entry["id"], entry["deleted"]) for entry in office.ben.calendars_list(syncToken=token)["items"]] == [
        (TEAM, True)
    ]
    assert [rule["role"] for rule in office.ana.acl_list(calendarId=TEAM, syncToken=acl_token)["items"]] == ["none"]


def test_working_hours_belong_to_primary_calendars(office):
    hours = {
        "workingHoursEnabled": True,
        "availableTimes": [{"dayOfWeek": "monday", "periodStart": 540, "periodEnd": 1020}],
    }
    assert office.ana.calendars_patch(calendarId="primary", workingHours=hours)["workingHours"] == hours
    assert office.ana.fails("calendars_patch", calendarId=TEAM, workingHours=hours)[0] == 400


def test_a_room_that_does_not_accept_automatically_leaves_invitations_unanswered():
    office = Office(world_with(rooms=[{"email": ROOM, "name": "Oak", "acl": [{"user": ANA, "role": "owner"}]}]))
    office.ana.calendars_patch(calendarId=ROOM, autoAcceptInvitations=False)
    assert answers(office.ana.get(office.ana.add(attendees=guests(ROOM)))) == {ROOM: "needsAction"}


def test_there_are_twelve_read_only_string_settings(office):
    values = {item["id"]: item["value"] for item in office.ben.settings_list()["items"]}
    assert (len(values), values["defaultEventLength"], values["weekStart"]) == (12, "60", "0")
    assert office.ben.settings_get(setting="timezone")["value"] == "America/New_York"
    assert office.ben.fails("settings_get", setting="colour") == (404, "notFound")


def test_there_are_11_event_and_24_calendar_colours(office):
    colors = office.ana.colors_get()
    assert (len(colors["event"]), len(colors["calendar"])) == (11, 24)
    assert office.ana.add_fails(colorId="12") == (400, "invalid")


def test_rgb_colours_need_their_flag(office):
    assert office.ana.calendar_list_patch(calendarId=TEAM, backgroundColor="#f83a20")["backgroundColor"] != "#f83a20"
    entry = office.ana.calendar_list_patch(calendarId=TEAM, backgroundColor="#f83a20", colorRgbFormat=True)
    assert (entry["backgroundColor"], entry["colorId"]) == ("#f83a20", "3")


def test_labels_replace_colours_at_version_one(office):
    calendar = office.ana.calendars_patch(
        calendarId="primary", labelProperties={"eventLabels": [{"backgroundColor": "#039be5"}]}
    )
    both = {"colorId": "2", "eventLabelId": calendar["labelProperties"]["eventLabels"][0]["id"]}
    assert both.keys() & office.ana.add(**both).keys() == {"colorId"}
    assert both.keys() & office.ana.add(**both, eventLabelVersion=1).keys() == {"eventLabelId"}
    assert office.ana.add_fails(eventLabelId="other", eventLabelVersion=1) == (400, "invalid")


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"query": "ru"}, [ANA]),
        ({"query": "RUÍZ ana"}, [ANA]),
        ({"query": "eng"}, [GROUP]),
        ({"type": "room"}, [ROOM]),
        ({"query": "zoe"}, []),
    ],
)
def test_the_directory_finds_the_organizations_own_by_prefix(office, arguments, found):
    assert [entry["email"] for entry in office.ben.directory_search(**arguments)["items"]] == found


HOOK = {"id": "c-1", "type": "web_hook", "address": "https://hook.example/in"}


@pytest.mark.parametrize(
    "change", [{"id": "x" * 65}, {"type": "email"}, {"address": "http://hook.example"}, {"expiration": "1"}]
)
def test_a_watch_needs_a_short_id_a_web_hook_and_https(office, change):
    assert office.ana.fails("events_watch", calendarId="primary", **HOOK | change)[0] == 400


def test_a_watch_lives_seven_days_and_says_sync_then_exists_until_stopped(office):
    channel = office.ana.events_watch(calendarId="primary", **HOOK, singleEvents=True)
    assert int(channel["expiration"]) // 1000 - office.state.epoch == 7 * 86400
    assert office.ana.fails("events_watch", calendarId="primary", **HOOK) == (400, "channelIdNotUnique")
    office.ben.add(attendees=guests(ANA))
    office.ana.add(TEAM)
    assert office.ana.fails("channels_stop", id="c-1", resourceId="wrong") == (404, "notFound")
    office.ana.channels_stop(**channel)
    office.ana.add()
    assert [(message.state, message.number) for message in office.outbox] == [("sync", 1), ("exists", 2)]


def test_a_watch_is_not_renewed(office):
    office.ana.calendar_list_watch(**HOOK, params={"ttl": "2"})
    for name in "ABC":
        office.ana.calendars_insert(summary=name)
    assert [message.state for message in office.outbox] == ["sync", "exists"]
