import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.discovery import methods
from tests.support.office import ANA, BEN, CAL, GROUP, MARCH, TEAM, ZOE, Office, answers, at, guests, world_with
from toolgym.envs.calendar.tools import TOOLS, acl

ROLES = ["none", "freeBusyReader", "reader", "writerWithoutPrivateAccess", "writer", "owner"]
VISIBILITIES = ["default", "public", "private", "confidential"]
# For each role, what it sees of and may do to events of each visibility, in the order above.
SEES = {
    "freeBusyReader": "times details times times",
    "reader": "details details times times",
    "writerWithoutPrivateAccess": "details details times times",
    "writer": "details details details details",
    "owner": "details details details details",
}
WRITES = {"writerWithoutPrivateAccess": ["default", "public"], "writer": VISIBILITIES, "owner": VISIBILITIES}


def shared_series(role, visibility):
    office = Office()
    event = office.ana.weekly(on=TEAM, summary="Merger", visibility=visibility)
    office.ana.share(role, on=TEAM)
    return office.ben, event


@pytest.mark.parametrize("visibility", VISIBILITIES)
@pytest.mark.parametrize("tool", ["events_get", "events_list", "events_instances"])
@pytest.mark.parametrize("role", ROLES)
def test_each_role_sees_what_the_sharing_table_says(role, tool, visibility):
    ben, event = shared_series(role, visibility)
    seen = ben.attempt(tool, calendarId=TEAM, **({} if tool == "events_list" else {"eventId": event["id"]}))
    if role == "none":
        assert seen.tool_result["http_status"] == 404
    else:
        shown = seen.tool_result.get("items", [seen.tool_result])[0]
        assert ("details" if "summary" in shown else "times") == SEES[role].split()[VISIBILITIES.index(visibility)]
        assert shown["start"]["dateTime"] == "2027-03-01T10:00:00+01:00"


@pytest.mark.parametrize("visibility", VISIBILITIES)
@pytest.mark.parametrize("verb", ["insert", "import", "patch", "update", "delete", "move"])
@pytest.mark.parametrize("role", ROLES)
def test_each_role_writes_what_the_sharing_table_says(role, verb, visibility):
    ben, event = shared_series(role, visibility)
    arguments = {
        "insert": {**at(), "visibility": visibility},
        "import": {**at(), "visibility": visibility, "iCalUID": "u1"},
        "patch": {"eventId": event["id"], "summary": "New"},
        "update": {"eventId": event["id"], **at()},
        "delete": {"eventId": event["id"]},
        "move": {"eventId": event["id"], "destination": "primary"},
    }
    status = ben.attempt(f"events_{verb}", calendarId=TEAM, **arguments[verb]).tool_result.get("http_status", 200)
    assert status == (404 if role == "none" else 200 if visibility in WRITES.get(role, ()) else 403)


@pytest.mark.parametrize(
    ("tool", "arguments", "least"),
    [
        ("calendars_get", {}, "freeBusyReader"),
        ("events_watch", {"id": "c", "type": "web_hook", "address": "https://hook.example"}, "freeBusyReader"),
        ("events_quick_add", {"text": "Lunch"}, "writerWithoutPrivateAccess"),
        ("acl_list", {}, "writer"),
        ("acl_get", {"ruleId": f"user:{CAL}"}, "writer"),
        ("acl_watch", {"id": "c", "type": "web_hook", "address": "https://hook.example"}, "writer"),
        ("acl_insert", {"role": "reader", "scope": {"type": "default"}}, "owner"),
        ("acl_patch", {"ruleId": f"user:{CAL}", "role": "writer"}, "owner"),
        ("acl_update", {"ruleId": f"user:{CAL}", "scope": {"type": "user", "value": CAL}}, "owner"),
        ("acl_delete", {"ruleId": f"user:{CAL}"}, "owner"),
        ("calendars_patch", {"summary": "New"}, "owner"),
        ("calendars_update", {"summary": "New"}, "owner"),
    ],
)
@pytest.mark.parametrize("role", ROLES)
def test_each_calendar_method_needs_its_role(office, role, tool, arguments, least):
    office.ana.share("reader", CAL, on=TEAM)
    office.ana.share(role, on=TEAM)
    status = office.ben.attempt(tool, calendarId=TEAM, **arguments).tool_result.get("http_status", 200)
    assert status == (404 if role == "none" else 200 if ROLES.index(role) >= ROLES.index(least) else 403)


def test_a_hidden_calendar_looks_missing_and_a_visible_one_names_the_role(office):
    hidden, missing = (office.ben.error("events_list", calendarId=name) for name in (ANA, "nobody@example.com"))
    assert json.dumps(hidden) == json.dumps(missing).replace("nobody@", "ana@")
    office.ana.share("reader")
    assert office.ben.add_fails(ANA) == (403, "requiredAccessLevel")


def test_a_free_busy_reader_always_gets_instances():
    ben, _ = shared_series("freeBusyReader", "default")
    assert ["recurringEventId" in item for item in ben.listed(TEAM)] == [True] * 4


def test_a_masked_event_has_no_summary_at_all(office):
    event = office.ana.add(visibility="private", location="Clinic", attendees=guests(CAL))
    office.ana.share("reader")
    kept = {"kind", "etag", "id", "iCalUID", "status", "htmlLink", "updated", "start", "end", "visibility"}
    assert office.ben.get(event, ANA).keys() == kept


@pytest.mark.parametrize(
    ("kind", "value", "reaches"),
    [
        ("user", BEN, [BEN]),
        ("group", GROUP, [BEN, CAL]),
        ("domain", "other.example", [ZOE]),
        ("default", None, [BEN, CAL, ZOE]),
    ],
)
def test_grants_reach_users_groups_domains_and_everyone(office, kind, value, reaches):
    office.ana.share("reader", value, kind)
    others = (office.ben, office.cal, office.zoe)
    assert [other.email for other in others if other.attempt("events_list", calendarId=ANA).success] == reaches


def test_domain_policy_caps_outsiders():
    office = Office(world_with(domains=[{"name": "example.com", "outsiders": "freeBusyReader"}]))
    office.ana.share("writer", kind="default")
    roles = [caller.events_list(calendarId=ANA)["accessRole"] for caller in (office.ben, office.zoe)]
    assert roles == ["writer", "freeBusyReader"]


def test_a_calendar_holds_at_most_6000_rules():
    rules = [{"user": f"u{number}@example.com", "role": "reader"} for number in range(acl.MAX_RULES - 2)]
    ana = Office(world_with(ana={"acl": rules})).ana
    ana.share("reader")
    assert ana.fails("acl_insert", calendarId="primary", role="reader", scope={"type": "default"}) == (
        403,
        "quotaExceeded",
    )
    assert ana.share("writer")["role"] == "writer"


def test_a_deleted_rule_lists_as_role_none(office):
    office.ana.acl_delete(calendarId="primary", ruleId=office.ana.share("reader")["id"])
    assert [rule["role"] for rule in office.ana.acl_list(calendarId="primary")["items"]] == ["owner"]
    assert [rule["role"] for rule in office.ana.acl_list(calendarId="primary", showDeleted=True)["items"]] == [
        "owner",
        "none",
    ]
    assert office.ben.fails("events_list", calendarId=ANA) == (404, "notFound")


def test_the_highest_role_wins_and_inserting_again_overwrites(office):
    assert office.ana.share("writer", GROUP, "group")["id"] == f"group:{GROUP}"
    assert office.ana.share("freeBusyReader", kind="default")["id"] == "default"
    office.ana.share("freeBusyReader")
    assert office.ben.events_list(calendarId=ANA)["accessRole"] == "writer"
    office.ana.share("reader", GROUP, "group")
    assert office.ben.events_list(calendarId=ANA)["accessRole"] == "reader"
    assert len(office.ana.acl_list(calendarId="primary")["items"]) == 4


def test_search_never_matches_masked_text():
    ben, _ = shared_series("reader", "private")
    assert (len(ben.listed(TEAM)), ben.listed(TEAM, q="merger")) == (1, [])


def test_only_the_data_owner_deletes_a_calendar_and_cannot_leave_it(office):
    office.ana.share("owner", on=TEAM)
    assert office.ben.fails("calendars_delete", calendarId=TEAM)[0] == 403
    assert office.ben.fails("acl_patch", calendarId=TEAM, ruleId=f"user:{ANA}", role="reader")[0] == 403
    assert office.ana.fails("calendar_list_delete", calendarId=TEAM)[0] == 403
    office.ana.calendars_delete(calendarId=TEAM)
    assert [entry["id"] for entry in office.ana.calendars_list()["items"]] == [ANA]


def test_primary_ownership_is_permanent(office):
    office.ana.share("owner")
    assert office.ben.fails("acl_delete", calendarId=ANA, ruleId=f"user:{ANA}")[0] == 403


def test_nobody_changes_their_own_rule(office):
    office.ana.share("owner", on=TEAM)
    assert office.ben.fails("acl_delete", calendarId=TEAM, ruleId=f"user:{BEN}") == (403, "cannotChangeOwnAcl")


def test_each_copy_of_an_invitation_follows_its_own_calendars_sharing(office):
    event = office.ana.add(attendees=guests(BEN))
    office.ben.share("reader", CAL)
    assert office.cal.get(event, BEN)["summary"] == "Review"
    assert office.cal.fails("events_get", calendarId=ANA, eventId=event["id"])[0] == 404


def test_tightening_an_instance_tightens_its_series_and_loosening_is_ignored(office):
    series = office.ana.weekly()
    second = office.ana.instances(series)[1]
    office.ana.patch(second, visibility="private")
    assert office.ana.patch(second, visibility="public")["visibility"] == "private"
    assert [item["visibility"] for item in office.ana.instances(series)] == ["private"] * 4


def test_hidden_guests_and_the_source_stay_hidden(office):
    source = {"url": "https://example.com/a", "title": "Notes"}
    event = office.ana.add(attendees=guests(BEN, CAL), guestsCanSeeOtherGuests=False, source=source)
    assert (answers(office.ben.get(event)).keys(), office.ben.listed(q="cal")) == ({BEN}, [])
    assert "source" not in office.ben.get(event)
    office.ben.events_update(calendarId="primary", eventId=event["id"], **office.ben.get(event))
    assert (answers(office.ana.get(event)).keys(), office.ana.get(event)["source"]) == ({BEN, CAL}, source)


def test_every_method_takes_exactly_googles_scopes():
    ours = {tool.name: set(tool.scopes) for tool in TOOLS if tool.route}
    assert ours == {
        name: {scope.rpartition("/")[2] for scope in method["scopes"]} for name, method in methods().items()
    }


def test_a_token_without_the_scope_is_refused_whatever_the_role():
    ana = Office(world_with(ana={"scopes": ["calendar.events.readonly"]})).ana
    assert ana.listed() == []
    assert ana.fails("calendars_list") == ana.add_fails() == (403, "insufficientPermissions")


@pytest.mark.parametrize(
    ("scope", "own", "shared", "public"),
    [
        ("calendar.events.owned", "details", 403, 403),
        ("calendar.events.freebusy", "times", "times", "times"),
        ("calendar.events.public.readonly", 403, 403, "details"),
        ("calendar.app.created", 403, 403, 403),
    ],
)
def test_narrow_scopes_reach_only_their_calendars(scope, own, shared, public):
    world = world_with(ben={"scopes": [scope], "events": [{"summary": "Own", **at()}]})
    office = Office(world)
    office.ana.share("writer")
    office.ana.share("reader", kind="default", on=TEAM)
    for calendar in (ANA, TEAM):
        office.ana.add(calendar)
    results = [office.ben.attempt("events_list", calendarId=name).tool_result for name in (BEN, ANA, TEAM)]
    seen = [
        result.get("http_status") or ("details" if "summary" in result["items"][0] else "times") for result in results
    ]
    assert seen == [own, shared, public]


def test_the_app_created_scope_reaches_a_calendar_that_it_made():
    ana = Office(world_with(ana={"scopes": ["calendar.app.created"]})).ana
    assert ana.add(ana.calendars_insert(summary="Mine")["id"])["summary"] == "Review"


def test_a_token_expires_by_the_episodes_clock():
    ana = Office(world_with(ana={"tokenExpires": "2027-02-22T08:00:02Z"})).ana
    assert [ana.attempt("calendars_list").success for _ in range(3)] == [True, True, False]
    assert ana.fails("calendars_list") == (401, "authError")


SECRET_FIELDS = {
    "summary": "xsecret title",
    "description": "xsecret notes",
    "location": "xsecret place",
    "attendees": [{"email": "xsecret@far.example", "displayName": "xsecret name", "comment": "xsecret comment"}],
    "extendedProperties": {"private": {"k": "xsecret"}, "shared": {"k": "xsecret"}},
    "attachments": [{"fileUrl": "https://xsecret.example/f"}],
    "supportsAttachments": True,
    "conferenceData": {"entryPoints": [{"entryPointType": "video", "uri": "https://meet.xsecret.example"}]},
    "conferenceDataVersion": 1,
    "source": {"url": "https://xsecret.example", "title": "xsecret"},
}
FILTERS = {"q": "xsecret", "privateExtendedProperty": ["k=xsecret"], "sharedExtendedProperty": ["k=xsecret"]}


@settings(max_examples=60)
@given(
    role=st.sampled_from(ROLES[:4]),
    visibility=st.sampled_from(["default", "private", "confidential"]),
    history=st.lists(st.sampled_from(["edit one", "cancel one", "cancel all", "rename"]), unique=True),
    flags=st.fixed_dictionaries(
        {}, optional={"singleEvents": st.booleans(), "showDeleted": st.booleans(), "maxAttendees": st.just(1)}
    ),
)
def test_no_reply_or_error_holds_text_that_the_caller_may_not_see(role, visibility, history, flags):
    office = Office()
    ana, ben = office.ana, office.ben
    visibility = "private" if visibility == "default" and ROLES.index(role) >= 2 else visibility
    ana.share(role)
    token = ben.attempt("events_list", calendarId=ANA).tool_result.get("nextSyncToken")
    series = ana.weekly(visibility=visibility, **SECRET_FIELDS)
    first, second, *_ = ana.instances(series)
    actions = {
        "edit one": lambda: ana.patch(first, summary="xsecret exception", visibility="public"),
        "cancel one": lambda: ana.patch(second, status="cancelled"),
        "cancel all": lambda: ana.delete(series),
        "rename": lambda: ana.patch(series, summary="xsecret again"),
    }
    for action in history:
        actions[action]()

    calls = [
        ("events_list", flags),
        ("events_list", {"syncToken": token}),
        ("events_list", {"updatedMin": "2027-02-22T00:00:00Z"}),
    ]
    calls += [
        ("events_insert", {**at(), "id": series["id"]}),
        ("events_import", {**at(), "iCalUID": series["iCalUID"]}),
    ]
    for event in (series, first, second):
        named = {"eventId": event["id"]}
        calls += [(tool, named) for tool in ("events_get", "events_instances", "events_patch", "events_delete")]
        calls += [("events_update", named | at()), ("events_move", named | {"destination": "primary"})]
    shown = [ben.attempt(tool, calendarId=ANA, **arguments).tool_result for tool, arguments in calls]
    shown += [
        ben.freebusy_query(**MARCH, items=[{"id": ANA}]),
        ben.listed(),
        office.env.export(ANA, user=BEN) if role != "none" else "",
    ]
    assert "xsecret" not in json.dumps(shown)
    for name, value in FILTERS.items():
        assert not ben.attempt("events_list", calendarId=ANA, showDeleted=True, **{name: value}).tool_result.get(
            "items"
        )
        assert ana.listed(showDeleted=True, **{name: value})
