from dataclasses import replace
from datetime import date, datetime

import pytest

from tests.support.office import ANA, BEN, ROOM, TEAM, all_day, at, guests
from tests.views.shown import place_of, weeks_of
from toolgym.core.episode import Episode
from toolgym.envs.calendar.tasks.families import RELEASED_FAMILIES
from toolgym.envs.calendar.tasks.suites import GENERATOR
from toolgym.envs.calendar.time.zones import from_wall
from toolgym.envs.calendar.view.mentions import named_days
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play

CALENDAR = load_environment("calendar")


def idle(task_id):
    return play(CALENDAR, CALENDAR.suites.task(task_id), lambda seat: None).view()


def view_of(office):
    return office.env._session.episode.view()


def begin_here(office):
    episode = office.env._session.episode
    episode.live.grade_from(replace(episode.start, state=episode.state))


def marks(view):
    return [
        (str(monday), side, block["change"], block.get("note"))
        for monday, week in sorted(weeks_of(view).items())
        for side in ("before", "after")
        for block in week[side]
        if block["changed"]
    ]


def test_both_ends_of_a_move_are_drawn_under_the_keys_of_release_1(office):
    event = office.ana.add()
    begin_here(office)
    office.ana.patch(event, **at("14:00", "15:00", day="2027-05-05"))
    view = view_of(office)
    assert marks(view) == [
        ("2027-03-01", "before", "moved", "to Wed 5 May 16:00"),
        ("2027-05-03", "after", "moved", "from Mon 1 Mar 11:00"),
    ]
    assert (view["title"], view["columns"][0]) == ("Week of 01 March 2027, Europe/Madrid", "Mon 01")
    [block], after = view["before"], view["after"]
    old = {"column": 0, "from": 660, "to": 720, "label": "Review", "group": "Own calendar", "changed": True}
    assert (block.items() >= old.items(), after, "panels" in view) == (True, [], False)


def test_a_move_to_another_calendar_names_it(office):
    event = office.ana.add()
    begin_here(office)
    office.ana.events_move(calendarId="primary", eventId=event["id"], destination=TEAM)
    assert [note for *_, note in marks(view_of(office))] == ["to 'Team'", f"from '{ANA}'"]


def test_a_series_gets_two_weeks_and_one_panel_and_the_rest_are_counted(office):
    office.ana.weekly("COUNT=30")
    view = view_of(office)
    assert (len(weeks_of(view)), view["more_weeks"]) == (2, 28)
    assert [panel["label"] for panel in view["details"]] == [
        "Added: 'Review' at Mon 1 Mar 2027 10:00 CET, and 29 more of its series, up to Mon 20 Sep 2027 10:00 CEST"
    ]


def test_what_there_is_no_room_for_is_counted(office):
    for week in range(45):
        office.ana.add(**at(day=str(date.fromordinal(date(2027, 3, 1).toordinal() + 7 * week))))
    view = view_of(office)
    assert (len(weeks_of(view)), view["more_weeks"], len(view["details"]), view["more_details"]) == (8, 37, 40, 5)


def test_changes_with_no_shape_in_the_grid_are_put_into_words(office):
    event = office.ana.add()
    begin_here(office)
    office.ana.share("reader", on=TEAM)
    office.ana.calendars_patch(calendarId=TEAM, description="Ours")
    reminders = {"useDefault": False, "overrides": [{"method": "popup", "minutes": 5}]}
    office.ana.patch(event, description="Agenda", attendees=guests(BEN, ROOM), reminders=reminders, sendUpdates="all")
    text = "\n".join(f"{panel['label']}\n{panel['after']}" for panel in view_of(office)["details"])
    wanted = [f"Added: reader access to 'Team' for {BEN}", "description: Ours", "description: Agenda", f"guests: {BEN}"]
    wanted += ["rooms: 'Oak'", "popup 5 minutes before", "Emailed: invitation, 'Review'", "Emailed: sharing"]
    assert [words for words in wanted if words not in text] == []


def test_anothers_private_event_is_counted_and_not_shown(office):
    office.ben.share("reader", ANA)
    office.ben.add(summary="Oncologist", visibility="private")
    view = view_of(office)
    assert ("Oncologist" in str(view), view["more_details"]) == (False, 1)


@pytest.mark.parametrize("times", [all_day("0001-01-02", "0001-01-03"), all_day("1900-01-01", "9998-12-31")])
def test_events_at_the_ends_of_time_can_be_viewed(office, times):
    made = office.ana.attempt("events_insert", calendarId="primary", summary="Far", **times)
    assert bool(marks(view_of(office))) == made.success


def test_an_idle_agent_gets_the_weeks_that_the_solution_changes():
    for family in RELEASED_FAMILIES:
        task = GENERATOR.twins(family, 1)[0]
        view, diff = idle(task.id), play(CALENDAR, task, task.solution).ending().diff
        zone = task.start.state.users[task.start.user].time_zone
        events = [fact for fact in (*diff.removed, *diff.added) if fact.kind == "event"]
        changed = {place_of(fact.fields["start"], zone)[0] for fact in events}
        assert not changed or changed & weeks_of(view).keys(), task.id
        assert len(changed) > 2 or changed <= weeks_of(view).keys(), task.id


@pytest.mark.parametrize(
    ("task_id", "mondays"),
    [
        ("busy-minutes-1-id", ["2026-12-07"]),  # a question
        ("reschedule-1-permission", ["2026-12-07", "2026-12-14"]),  # a refusal
    ],
)
def test_a_request_with_no_change_to_make_gets_the_weeks_that_it_names(task_id, mondays):
    assert sorted(map(str, weeks_of(idle(task_id)))) == mondays


def test_a_request_about_no_week_says_so():
    assert [idle(task_id)["matters"] for task_id in ("share-calendar-1-id", "not-the-organizer-1-id")] == [False, True]


def test_dates_are_read_as_people_write_them():
    request = "On 3 Jan, December 30th, May 4, 2028 and 2027-06-01T10:00, but not 30 February or in May 10:30."
    days = sorted(str(from_wall(day).date()) for day in named_days(request, datetime(2026, 12, 28)))
    assert days == ["2026-12-30", "2027-01-03", "2027-06-01", "2028-05-04"]


@pytest.mark.parametrize("task_id", ["earliest-slot-1-id", "relative-date-1-id", "missing-time-1-id"])
def test_the_view_knows_the_goal_only_once_the_episode_is_over(task_id):
    task = CALENDAR.suites.task(task_id)
    episode, goalless = Episode(CALENDAR, task), Episode(CALENDAR, replace(task, checks=[lambda ending: ()]))
    assert episode.view() == goalless.view()
    episode.finish(None)
    assert episode.view()["wanted"]
