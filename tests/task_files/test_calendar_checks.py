"""Each of the calendar's checks passes right solutions, and fails near misses for the right reason."""

from functools import partial

import pytest

from tests.support.office import ANA, BEN, CAL, GROUP, ROOM, TEAM, ZOE, all_day, at, guests, world_with
from tests.support.task_files import calling, loaded, verdict
from toolgym.errors import ToolgymError
from toolgym.tasks.proof import prove

DAY = "2027-03-01"
local = partial(at, zone="Europe/Madrid")
WEEKLY = {"recurrence": ["RRULE:FREQ=WEEKLY;COUNT=2"]}
WORLD = world_with(
    ana={
        "events": [
            {"id": "budget", "summary": "Budget review", **local("09:00", "10:00"), "attendees": [BEN]},
            {"id": "hold1", "summary": "Hold: dentist", **local("19:00", "20:00")},
            {"id": "series", "summary": "Sync", **local("08:00", "08:30", "2027-03-22"), **WEEKLY},
        ]
    },
    ben={
        "events": [
            {"id": "bench", "summary": "Gym", **local("15:00", "16:00")},
            {"id": "invited", "summary": "Demo", **local("21:00", "22:00"), "attendees": [ANA]},
        ],
        "acl": [{"user": ANA, "role": "reader"}],
        "workingHours": "09:00-17:00",
    },
)


def add(start="14:00", end="14:30", day=DAY, **fields):
    return "events_insert", {"calendarId": "primary", "summary": "Chat", **local(start, end, day), **fields}


def patch(event="budget", **fields):
    return "events_patch", {"calendarId": "primary", "eventId": event, **fields}


def delete(event):
    return "events_delete", {"calendarId": "primary", "eventId": event}


def listing(calendar="primary", until="2027-03-02", **more):
    span = {"timeMin": f"{DAY}T00:00:00+01:00", "timeMax": f"{until}T00:00:00+01:00"}
    return "events_list", {"calendarId": calendar, **span, **more}


def reminding(*minutes, method="popup"):
    return {"reminders": {"useDefault": False, "overrides": [{"method": method, "minutes": n} for n in minutes]}}


def creates(**keys):
    start = {} if "within" in keys else {"start": f"{DAY} 14:00"}
    return {"creates": {"title": "Chat", "minutes": 30, **start, **keys}}


def changes(title="Budget review", **to):
    return {"changes": {"title": title, "to": to}}


MEET = {"conferenceData": {"createRequest": {"requestId": "r"}}, "conferenceDataVersion": 1}
AFTERNOON = [f"{DAY} 14:00", f"{DAY} 17:00"]
# Each case has its checks, the solutions that pass, and near misses by their kind of failure.
CASES = {
    "a window": (
        [creates(within=AFTERNOON)],
        [[add()], [add("16:30", "17:00")], [add("14:07", "14:37")]],
        {"wrong_time": [[add("13:59", "14:29")], [add("16:31", "17:01")], [add("14:00", "15:00")]]},
    ),
    "several windows": (
        [creates(within={"oneOf": [AFTERNOON, ["2027-03-03", "2027-03-03"]]})],
        [[add()], [add("23:00", "23:30", "2027-03-03")]],
        {"wrong_time": [[add(day="2027-03-02")]]},
    ),
    "a free slot": (
        [creates(within=AFTERNOON, free=[GROUP])],
        [[add("14:30", "15:00")], [add("16:00", "16:30")]],
        {"wrong_time": [[add("14:31", "15:01")], [add("15:59", "16:29")]]},
    ),
    "two free slots": (
        [creates(title=title, within=AFTERNOON, free=ANA) for title in ("Chat", "Call")],
        [[add(), add("14:30", "15:00", summary="Call")]],
        {"wrong_time": [[add(), add(summary="Call")]]},
    ),
    "working hours in another zone": (
        [creates(within=[DAY, DAY], workingHours=BEN)],
        [[add("15:00", "15:30")], [add("22:30", "23:00")]],
        {"wrong_time": [[add("14:59", "15:29")], [add("22:45", "23:15")]]},
    ),
    "tests of the start and the length": (
        [creates(start={"between": AFTERNOON}, minutes={"between": [20, 40]})],
        [[add("17:00", "17:20")], [add("14:00", "14:40")]],
        {"wrong_time": [[add("17:01", "17:31")], [add("14:00", "14:41")]]},
    ),
    "a time in another zone": (
        [creates(start=f"{DAY} 08:00", timeZone="America/New_York")],
        [[add()]],
        {"wrong_time": [[add("08:00", "08:30")]]},
    ),
    "any title": (
        [creates(title={"any": True})],
        [[add()], [add(summary="Whatever")]],
        {"duplicate": [[add(), add()]], "wrong_time": [[add("15:00", "15:30")]]},
    ),
    "a part of a title": (
        [creates(title={"contains": "chat", "lacks": "draft"})],
        [[add(summary="Quick CHAT with Ben")]],
        {"wrong_value": [[add(summary="Call")], [add(summary="Draft chat")]]},
    ),
    "accents that are stored apart": (
        [creates(title="Reunio\u0301n", location={"contains": "Ma\u0301laga"})],
        [[add(summary="Reunión", location="Hotel Málaga")]],
        {"wrong_value": [[add(summary="Reunion", location="Málaga")]]},
    ),
    "a series": (
        [creates(repeats="FREQ=WEEKLY;COUNT=2")],
        [[add(**WEEKLY)], [add(recurrence=["RRULE:FREQ=DAILY;INTERVAL=7;UNTIL=20270309T000000Z"])]],
        {
            "wrong_value": [[add(), add(day="2027-03-08")]],
            "unfinished": [[add()]],
            "collateral_damage": [[add(recurrence=["RRULE:FREQ=WEEKLY;COUNT=3"])]],
        },
    ),
    "a series with no end": (
        [creates(repeats="FREQ=MONTHLY")],
        [[add(recurrence=["RRULE:FREQ=MONTHLY;BYMONTHDAY=1"])]],
        {"unfinished": [[add(recurrence=["RRULE:FREQ=MONTHLY;COUNT=6"])]]},
    ),
    "a series at a new time of day": (
        [changes("Sync", time="11:00")],
        [[patch("series", **local("11:00", "11:30", "2027-03-22"))]],
        {
            "wrong_time": [[patch("series", **at("10:00", "10:30", "2027-03-22", "UTC"))]],
            "wrong_value": [
                [delete("series"), *(add("11:00", "11:30", f"2027-03-{day}", summary="Sync") for day in (22, 29))]
            ],
        },
    ),
    "a move to any free slot": (
        [changes(within=AFTERNOON, free=BEN)],
        [[patch(**local("16:00", "17:00"))], [patch(**local("14:00", "15:00"))]],
        {"wrong_time": [[patch(**local("14:30", "15:30"))], [patch(**local("17:00", "18:00"))]]},
    ),
    "a conference": ([creates(conference=True)], [[add(**MEET)]], {"wrong_value": [[add()]]}),
    "no conference": ([creates(conference=False)], [[add()]], {"wrong_value": [[add(**MEET)]]}),
    "reminders": (
        [creates(reminders=[10, {"minutes": 60, "method": "email"}])],
        [[add(**reminding(60, 10, method="email"))]],
        {"wrong_value": [[add()], [add(**reminding(10, 60))], [add(**reminding(5, 10, 60, method="email"))]]},
    ),
    "a changed reminder": (
        [changes(reminders=15)],
        [[patch(**reminding(15))]],
        {"wrong_value": [[patch(**reminding(51))]]},
    ),
    "some of the guests": (
        [creates(guests={"includes": BEN, "excludes": ZOE})],
        [[add(attendees=guests(BEN))], [add(attendees=guests(CAL, BEN))]],
        {"wrong_entity": [[add(attendees=guests(CAL))], [add(attendees=guests(BEN, ZOE))]]},
    ),
    "one more guest": (
        [changes(guests={"add": CAL})],
        [[patch(attendees=guests(BEN, CAL))]],
        {"wrong_entity": [[patch(attendees=guests(CAL))]]},
    ),
    "a room": ([creates(rooms=ROOM)], [[add(attendees=guests(ROOM))]], {"wrong_entity": [[add(location="Oak")]]}),
    "an absence": (
        [creates(eventType="outOfOffice")],
        [[add(eventType="outOfOffice", outOfOfficeProperties={})]],
        {"wrong_value": [[add()]]},
    ),
    "a whole day in a window": (
        [creates(within=["2027-03-02", "2027-03-03"], minutes=1440)],
        [[("events_insert", add()[1] | all_day("2027-03-03", "2027-03-04"))]],
        {"wrong_time": [[("events_insert", add()[1] | all_day("2027-03-04", "2027-03-05"))]]},
    ),
    "a note on a response": (
        [changes("Demo", responses={ANA: "declined"}, comment={"contains": "away"})],
        [[patch("invited", attendees=[{"email": ANA, "responseStatus": "declined", "comment": "I am away."}])]],
        {
            "wrong_value": [
                [patch("invited", attendees=[{"email": ANA, "responseStatus": "declined", "comment": "No"}])]
            ]
        },
    ),
    "events that may change": (
        [creates(), {"mayChange": ["primary/Hold*", "Team"]}],
        [[add()], [add(), delete("hold1")], [add(), patch("hold1", summary="X")], [add(), add(calendarId=TEAM)]],
        {"collateral_damage": [[add(), delete("budget")], [add(), patch(summary="Hold: review")]]},
    ),
    "who may not be emailed": (
        [creates(guests={"includes": BEN}), {"mails": {"to": BEN, "notTo": CAL}}],
        [[add(attendees=guests(BEN), sendUpdates="all")]],
        {"wrong_value": [[add(attendees=guests(BEN, CAL), sendUpdates="all")]]},
    ),
    "a look at a calendar": (
        [creates(), {"looksAt": {"calendars": BEN, "within": [DAY, DAY]}}],
        [[listing(BEN), add()]],
        {"guessed": [[add()], [listing(), add()], [listing(BEN, q="nothing"), add()]]},
    ),
    "a subscription": (
        [{"subscribes": {"calendar": BEN, "name": "Benny"}}],
        [[("calendar_list_insert", {"id": BEN, "summaryOverride": "Benny"})]],
        {"wrong_value": [[("calendar_list_insert", {"id": BEN})]]},
    ),
}


@pytest.fixture
def load(tmp_path):
    return partial(loaded, tmp_path, file={"world": WORLD})


@pytest.mark.parametrize("name", CASES)
def test_a_check_passes_right_solutions_and_fails_near_misses(load, name):
    checks, right, misses = CASES[name]
    environment, task = load(
        checks=checks, solution=[listed_call(call) for call in [listing(until="2027-04-01"), *right[0]]]
    )
    assert [verdict(environment, task, calling(*calls)) for calls in right] == ["passed"] * len(right)
    for kind, solutions in misses.items():
        for calls in solutions:
            assert kind in verdict(environment, task, calling(*calls)).split(), calls
    problems = prove(environment, task).problems
    assert [problem for problem in problems if "nothing had revealed" not in problem] == []


def listed_call(call):
    return dict([call])


def test_a_deleted_event_must_come_back_as_it_was(load):
    case = load(setup=[{"calls": [listed_call(delete("hold1"))]}], checks=[{"restores": {"title": "Hold: dentist"}}])
    assert verdict(*case, calling(patch("hold1", status="confirmed"))) == "passed"
    assert verdict(*case, calling(patch("hold1", status="confirmed", summary="Dentist"))) == "wrong_value"


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (creates(within=AFTERNOON[::-1]), "within: give the earlier time first"),
        (creates(within=AFTERNOON, minutes=181), "181 minutes cannot lie within"),
        (creates(within=AFTERNOON, start=DAY), "give `start` or `within`, but not both"),
        (creates(within=AFTERNOON, repeats="FREQ=DAILY"), "a series needs a plain `start`"),
        (creates(within=AFTERNOON, free="bne@example.com"), "0 calendars have the id or name 'bne@example.com'"),
        (creates(within=AFTERNOON, workingHours=CAL), "has no working hours"),
        (creates(repeats="FREQ=FORTNIGHTLY"), "repeats: "),
        (creates(title={"contain": "chat"}), "title.contain: unknown key. Did you mean 'contains'"),
        (creates(title={"between": [1, 2]}), "this is no test of a text"),
        (creates(title={"matches": "("}), "title.matches: "),
        (creates(start={"contains": "14"}), "this is no test of a time"),
        (creates(start="Thursday"), "start: "),
        (creates(reminders="soon"), "reminders"),
        (creates(conference="maybe"), "conference: "),
        (creates(guests={"add": BEN}), "a new event has no list to change"),
        (changes("Sync", start=DAY), "a series has many starts and ends"),
        (changes(), "the world is already like this"),
        ({"mayChange": "primary/Lunch"}, "no event there has the title or id 'Lunch'"),
        ({"mails": {"to": BEN, "notTo": BEN}}, "is in `to` as well"),
        ({"looksat": {}}, "Did you mean 'looksAt'"),
    ],
)
def test_a_mistake_in_a_check_is_reported_with_its_line(load, check, message):
    with pytest.raises(ToolgymError, match=r"one-task.yaml:\d+: tasks\[0\].checks\[0\]") as caught:
        load(checks=[check])
    assert message in str(caught.value)
