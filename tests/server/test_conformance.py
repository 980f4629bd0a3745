"""One suite, through every door. Each must give what the episode gives in process."""

from contextlib import closing

import pytest

from tests.support.doors import DOORS
from tests.support.office import BEN, WORLD, at
from tests.support.solutions import solution_of

EVENT = {"calendarId": "primary", "eventId": "abcde"}
FREE_PLAY = [
    ("events_insert", {"calendarId": "primary", "id": "abcde", "summary": "Café ☕ <b>", **at()}, None),
    (
        "events_list",
        {"calendarId": "primary", "q": "cafe", "singleEvents": True, "maxResults": 5, "eventTypes": ["default"]},
        None,
    ),
    ("events_insert", {"start": "noon"}, "validation_error"),
    ("events_patch", {**EVENT, "start": {"dateTime": "noon"}}, "format_error"),
    ("events_patch", {**EVENT, "summary": None, "ifMatch": '"1"'}, "conflict_error"),
    ("events_insert", {"calendarId": "oak@rooms.example.com", **at()}, "permission_error"),
    ("events_get", {"calendarId": BEN, "eventId": "a/b?c#d%"}, "not_found_error"),
    ("task_finish", {"outcome": "done"}, "unknown_tool"),
    ("events_delete", EVENT, None),
    ("events_get", EVENT, None),
]
REMOTE = [name for name in DOORS if name != "process"]


def transcript(door, server, options, calls):
    with closing(DOORS[door](server, options)) as episode:
        return (
            episode.prompt,
            episode.tools(),
            [episode.call(name, arguments) for name, arguments, *_ in calls],
            episode.grade(),
        )


@pytest.mark.parametrize("door", DOORS)
def test_free_play_gives_the_same_results_and_errors(server, door):
    found = transcript(door, server, {"world": WORLD}, FREE_PLAY)
    assert [None if succeeded else result["error_type"] for succeeded, result in found[2]] == [
        call[2] for call in FREE_PLAY
    ]
    assert found == transcript("process", server, {"world": WORLD}, FREE_PLAY)


@pytest.mark.parametrize(
    "task", ["add-guest-1-race", "negotiate-pair-1-name", "who-can-edit-1-description", "no-such-event-1-id"]
)
@pytest.mark.parametrize("door", REMOTE)
def test_a_solved_task_gets_the_same_grade(server, door, task):
    found = transcript(door, server, {"task": task}, solution_of(task))
    assert found[3]["passed"]
    assert found == transcript("process", server, {"task": task}, solution_of(task))


@pytest.mark.parametrize("door", REMOTE)
def test_a_cut_off_episode_fails_alike_and_takes_no_more_calls(server, door):
    options, calls = {"seed": 7, "max_steps": 2, "tools": ["colors_get"]}, [("colors_get", {})] * 3
    found = transcript(door, server, options, calls)
    assert ([succeeded for succeeded, _ in found[2]], found[3]["passed"]) == ([True, True, False], False)
    assert found == transcript("process", server, options, calls)
