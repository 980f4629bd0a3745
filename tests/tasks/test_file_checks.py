"""Each check of a task file passes what it describes, and fails what comes near."""

import json

import pytest

import toolgym
from tests.support.office import ANA, BEN, CAL, TEAM, ZOE, Caller, at, guests, world_with

WEEKLY = {"recurrence": "RRULE:FREQ=WEEKLY;COUNT=4"}


def listed(name, *attendees, **fields):
    return {"id": name, "summary": name, "attendees": list(attendees), **at(), **fields}


def said(email, response):
    return {"email": email, "responseStatus": response}


WORLD = world_with(
    ana={
        "events": [
            listed("hosted", said(ANA, "accepted"), said(BEN, "accepted"), said(CAL, "tentative")),
            listed("series", BEN, **WEEKLY),
            {"id": "fulldate", "summary": "fulldate", "start": "2027-03-01", **WEEKLY},
        ]
    },
    ben={
        "events": [
            listed("invited", ANA),
            listed("declined", said(ANA, "declined")),
            listed("repeats", ANA, **WEEKLY),
        ]
    },
    calendars=[{"id": TEAM, "summary": "Team", "owner": ANA, "events": [listed("shared", ANA, BEN)]}],
)
LUNCH = {"title": "Lunch", "start": "2027-03-01T10:00Z", "end": "2027-03-01T11:00Z"}


@pytest.fixture
def load(tmp_path):
    def load(*checks):
        task = {"id": "t", "request": "Do it.", "checks": checks}
        (tmp_path / "tasks.yaml").write_text(json.dumps({"world": WORLD, "tasks": [task]}))
        return toolgym.make(tmp_path / "tasks.yaml")

    return load


def verdicts(env, *acts):
    def passes(act):
        env.reset(task="t")
        act(Caller(env.actor(ANA)))
        return env.finish().reward == 1

    return list(map(passes, acts))


def patching(name, on="primary", **fields):
    return lambda ana: ana.patch({"id": name}, on, **fields)


def deleting(*names):
    return lambda ana: [ana.delete({"id": name}) for name in names]


def adding(on="primary", **fields):
    return lambda ana: ana.add(on, summary="Lunch", **fields)


def test_the_user_is_a_guest_like_any_other_of_an_event_that_they_do_not_organize(load):
    acts = patching("shared", TEAM, attendees=guests(ANA, CAL)), patching("shared", TEAM, attendees=guests(CAL))
    for wanted, expected in (([ANA, CAL], [True, False]), ([CAL], [False, True])):
        env = load({"changes": {"calendar": "team", "title": "shared", "to": {"guests": wanted}}})
        assert verdicts(env, *acts) == expected
    env = load({"creates": LUNCH | {"calendar": "Team", "guests": [ANA, BEN]}})
    assert verdicts(env, adding(TEAM, attendees=guests(ANA, BEN)), adding(TEAM, attendees=guests(BEN))) == [True, False]


@pytest.mark.parametrize("wanted", [[ANA, BEN], [BEN]])
def test_the_organizer_may_or_may_not_be_listed(load, wanted):
    env = load({"changes": {"title": "hosted", "to": {"guests": wanted}}})
    acts = (patching("hosted", attendees=[*own, said(BEN, "accepted")]) for own in ([], [said(ANA, "accepted")]))
    assert verdicts(env, *acts) == [True, True]


def test_the_organizer_can_be_asked_to_decline(load):
    env = load({"changes": {"title": "hosted", "to": {"responses": {ANA: "declined"}}}})
    assert verdicts(env, lambda ana: ana.answer({"id": "hosted"}, "declined")) == [True]


def test_creates_checks_responses(load):
    env = load({"creates": LUNCH | {"guests": [BEN, CAL], "responses": {BEN: "Accepted"}}})
    parties = [said(BEN, "accepted"), *guests(CAL)], guests(BEN, CAL), [said(BEN, "accepted"), said(CAL, "accepted")]
    assert verdicts(env, *(adding(attendees=party) for party in parties)) == [True, False, False]


@pytest.mark.parametrize("apart", [False, True])
def test_guests_and_responses_change_together(load, apart):
    parts = [{"guests": [BEN, ZOE]}, {"responses": {BEN: "declined"}}]
    env = load(*({"changes": {"title": "hosted", "to": to}} for to in (parts if apart else [parts[0] | parts[1]])))
    acts = (patching("hosted", attendees=[said(BEN, answer), *guests(ZOE)]) for answer in ("declined", "accepted"))
    assert verdicts(env, *acts) == [True, False]


def test_two_changes_to_one_event_add_up(load):
    env = load(*({"changes": {"title": "hosted", "to": to}} for to in ({"title": "New"}, {"location": "Roof"})))
    acts = patching("hosted", summary="New", location="Roof"), patching("hosted", summary="New")
    assert verdicts(env, *acts) == [True, False]


def test_a_series_can_change_while_one_instance_goes(load):
    env = load(
        {"removes": {"title": "series", "on": "2027-03-08"}}, {"changes": {"id": "series", "to": {"title": "New"}}}
    )
    rename, skip = patching("series", summary="New"), deleting("series_20270308T100000Z")
    assert verdicts(env, lambda ana: [rename(ana), skip(ana)], rename, skip) == [True, False, False]


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ({"title": "invited"}, ["invited"]),
        ({"title": "declined"}, ["declined"]),
        ({"title": "repeats"}, ["repeats"]),
        ({"title": "repeats", "on": "2027-03-08"}, ["repeats_20270308T100000Z"]),
        ({"title": "repeats", "since": "2027-03-15"}, ["repeats_20270315T090000Z", "repeats_20270322T090000Z"]),
    ],
)
def test_removing_an_invitation_is_deleting_the_users_copy(load, selector, names):
    def declining(ana):
        return [ana.answer({"id": name}, "declined") for name in names]

    assert verdicts(load({"removes": selector}), deleting(*names), declining, deleting()) == [True, False, False]


@pytest.mark.parametrize("since", ["2027-03-15", "2027-03-09", "2027-03-15 00:00"])
def test_since_picks_the_days_of_an_all_day_series(load, since):
    env = load({"removes": {"title": "fulldate", "since": since}})
    acts = (patching("fulldate", recurrence=[f"RRULE:FREQ=WEEKLY;COUNT={count}"]) for count in (1, 2, 3))
    assert verdicts(env, *acts) == [False, True, False]


def test_mails_can_name_a_kind_and_an_event(load):
    changes = {"removes": {"title": "hosted"}}, {"removes": {"title": "series"}}

    def mailing_only(mailed):
        return lambda ana: [
            ana.delete({"id": name}, sendUpdates="all" if name == mailed else "none") for name in ("hosted", "series")
        ]

    for mails, expected in (
        (BEN, [True, True]),
        ({"to": BEN, "kind": "cancellation", "title": "Hosted"}, [True, False]),
        ({"to": BEN, "kind": "update"}, [False, False]),
    ):
        assert verdicts(load(*changes, {"mails": mails}), mailing_only("hosted"), mailing_only("series")) == expected


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"creates": LUNCH | {"responses": {BEN: "accepted"}}}, "not among the guests"),
        (
            {"changes": {"title": "hosted", "to": {"guests": BEN, "responses": {CAL: "accepted"}}}},
            "not among the guests",
        ),
        ({"changes": {"title": "series", "to": {"end": "2027-03-08 12:00"}}}, "Add `on`"),
        ({"changes": {"title": "hosted", "to": {"end": "2027-03-01 08:00"}}}, "not before it"),
        ({"removes": {"title": "fulldate", "since": "2027-04-01"}}, "doing nothing would pass"),
    ],
)
def test_a_check_that_nothing_could_meet_is_an_error_at_load(load, check, message):
    with pytest.raises(toolgym.ToolgymError, match=rf"tasks\.yaml:1: .*{message}"):
        load(check)


@pytest.mark.parametrize("check", [{"mails": []}, {"withholds": ["salary"]}])
def test_a_task_that_only_forbids_is_an_error_at_load(load, check):
    with pytest.raises(toolgym.ToolgymError, match=r"tasks\.yaml:1: tasks\[0\]\.checks: doing nothing would pass"):
        load(check)
    load(check, {"answer": {"number": 1}})
    load(check, {"refuses": "not_found"})


def test_a_refusal_can_name_what_its_error_must_be_about(load):
    env = load({"refuses": {"reason": "not_found", "about": BEN}})
    for calendar, reward in ((BEN, 1), (CAL, 0)):
        env.reset(task="t")
        env.call("events_list", {"calendarId": calendar})
        assert env.call("task_finish", {"outcome": "impossible", "reason": "not_found"}).reward == reward
