"""The plain calendar tools, and how the two apps meet."""

import httpx2
import pytest
import yaml

import toolgym
from tests.office.conftest import WORLD
from tests.support.processes import cli, run_server
from tests.support.task_files import calling, loaded, verdict
from toolgym.evaluation.draft_entries import draft_entry
from toolgym.loading.registry import load_suite
from toolgym.tasks.proof import play

BEN = "ben@example.com"


def review(call):
    [event] = call("events_list", q="budget")["items"]
    return event


def names(env):
    return [tool["name"] for tool in env.step(toolgym.MCPAction("ListToolsAction")).observation.tools_list]


def test_an_event_is_listed_in_the_users_zone_with_only_what_it_has(call):
    event = review(call)
    expected = {"summary": "Budget review", "start": "2027-02-24T10:00", "end": "2027-02-24T11:00"}
    assert event == {"id": event["id"], **expected, "attendees": {BEN: "needsAction"}}
    assert call("events_list", fields=["start"])["items"] == [{"id": event["id"], "start": "2027-02-24T10:00"}]


@pytest.mark.parametrize(
    ("sent", "start", "end"),
    [
        ({"start": "2027-02-25T14:00"}, "2027-02-25T14:00", "2027-02-25T15:00"),
        ({"start": "2027-02-25 13:00:00Z"}, "2027-02-25T14:00", "2027-02-25T15:00"),
        ({"start": "2027-02-25T08:00", "timeZone": "America/New_York"}, "2027-02-25T14:00", "2027-02-25T15:00"),
        ({"start": "2027-03-28T01:30"}, "2027-03-28T01:30", "2027-03-28T03:30"),
        ({"end": "2027-02-24T11:30"}, "2027-02-24T10:00", "2027-02-24T11:30"),
        ({"start": "2027-02-25", "end": "2027-02-26"}, "2027-02-25", "2027-02-26"),
    ],
)
def test_times_may_be_written_in_several_ways(call, sent, start, end):
    moved = call("events_patch", eventId=review(call)["id"], **sent)
    assert (moved["start"], moved["end"]) == (start, end)


@pytest.mark.parametrize(
    ("sent", "complaint"),
    [
        ({"start": "noon"}, "start"),
        ({"start": "2027-02-30T10:00"}, "start"),
        ({"start": "0001-01-01"}, "start"),
        ({"start": "2027-02-25"}, "all-day"),
        ({"start": "2027-02-25", "end": "2027-02-25T10:00"}, "both be times"),
        ({"end": "2027-02-24T09:00"}, "end"),
        ({"removeAttendees": ["zoe@example.com"]}, "not among"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(call, sent, complaint):
    before = review(call)
    assert complaint in call("events_patch", eventId=before["id"], **sent)["message"]
    assert review(call) == before


def test_a_date_as_the_upper_bound_takes_in_that_day(call):
    day = {"timeMin": "2027-02-24", "timeMax": "2027-02-24"}
    assert len(call("events_list", **day)["items"]) == 1
    busy = call("freebusy_query", emails=["ana@example.com", "zoe@elsewhere.example"], **day)["busy"]
    assert busy["ana@example.com"] == [["2027-02-24T10:00", "2027-02-24T11:00"]]
    assert busy["zoe@elsewhere.example"].startswith("unknown")


def test_adding_a_guest_keeps_the_others_answers(env, call):
    event = review(call)
    env.actor(BEN).call("events_respond", {"eventId": event["id"], "response": "declined", "comment": "Dentist"})
    changed = call("events_patch", eventId=event["id"], addAttendees=["zoe@elsewhere.example"])
    assert changed["attendees"] == {BEN: "declined: Dentist", "zoe@elsewhere.example": "needsAction"}
    assert call("messages_list", q="subject:declined")["messages"][0]["snippet"].endswith("Dentist")


def test_invitations_and_their_changes_arrive_as_mail(env, call):
    times = {"start": "2027-02-26T09:00", "end": "2027-02-26T09:30"}
    event = call("events_insert", summary="Coffee", attendees=[BEN], **times)
    call("events_patch", eventId=event["id"], location="Upstairs", notify=False)
    call("events_delete", eventId=event["id"])
    found = env.actor(BEN).call("messages_list", {"q": "coffee"}).observation.tool_result
    subjects = [hit["subject"] for hit in found["messages"]]
    assert subjects == [f"{kind}: Coffee @ Fri 26 Feb 2027 09:00 - 09:30" for kind in ("Cancelled event", "Invitation")]


def test_few_tools_are_listed_unless_all_are_asked_for(env):
    usual = names(env)
    env.reset(world=WORLD, tools=["all"])
    assert "labels_create" in set(names(env)) - set(usual)
    assert not [name for name in names(env) if name.startswith(("calendar_", "gmail_"))]


def test_rest_stays_googles_own_for_both_apps():
    with run_server("office") as running, toolgym.connect(running.url) as client:
        assert client.reset(world=WORLD).observation.success
        session = httpx2.post(f"{running.url}/sessions", json={}).json()
        with httpx2.Client(base_url=running.url, headers={"Authorization": f"Bearer {session['token']}"}) as google:
            events = google.get("/calendar/v3/calendars/primary/events", params={"maxResults": 1}).json()
            messages = google.get("/gmail/v1/users/me/messages", params={"maxResults": 1}).json()
            groups = google.get("/admin/directory/v1/groups", params={"customer": "my_customer"}).json()
    assert (events["kind"], events["items"][0]["kind"]) == ("calendar#events", "calendar#event")
    assert set(messages["messages"][0]) == {"id", "threadId"}
    assert "Everyone" in [group["name"] for group in groups["groups"]]


def test_the_example_is_proved():
    assert "0 problems" in cli("tasks", "check", WORLD.with_name("tasks.yaml")).stdout


@pytest.mark.parametrize(
    ("mail", "complaint"),
    [
        ({"now": "2027-01-01"}, "both apps share 'now'"),
        ({"users": [{"email": "zoe@example.com"}]}, "one of the users"),
        ({"mesages": []}, "messages"),
        ("none", "mail"),
    ],
)
def test_a_mistake_under_mail_is_refused_with_its_cause(tmp_path, mail, complaint):
    (tmp_path / "world.yaml").write_text(yaml.safe_dump(yaml.safe_load(WORLD.read_text()) | {"mail": mail}))
    with toolgym.make("office") as client, pytest.raises(toolgym.ToolgymError, match=complaint):
        client.reset(world=tmp_path / "world.yaml")


def test_the_view_has_the_week_and_the_mail(env, call):
    call("events_patch", eventId=review(call)["id"], start="2027-02-24T15:00")
    call("messages_send", to=[BEN], subject="Moved", body="It is at three.")
    view = env._session.episode.view()
    assert [block["label"] for block in view["after"]] == ["Budget review"]
    assert "It is at three." in view["details"][0]["after"]


def test_an_episode_is_drafted_with_each_apps_checks(tmp_path):
    office, suite = load_suite(str(WORLD.with_name("tasks.yaml")))
    [task] = suite.tasks
    checks = draft_entry(play(office, task, task.solution))[0]["checks"]
    assert {name for check in checks for name in check} >= {"calendar.changes", "mail.sends"}
    drafted = loaded(tmp_path, file={"environment": "office", "world": str(WORLD)}, checks=checks)[1]
    assert (verdict(office, drafted, task.solution), verdict(office, drafted, calling())) == ("passed", "unfinished")
