"""A task file can set tasks in the help desk."""

import pytest

from tests.support.task_files import loaded, verdict
from toolgym.envs.browser.tasks.solver import BrowserSolver
from toolgym.errors import ToolgymError
from toolgym.evaluation.draft_entries import draft_entry
from toolgym.tasks.proof import play
from toolgym.tasks.solver import Route

FILE = {"environment": "browser"}


def test_drafted_checks_pass_their_episode_and_fail_another(browser, tmp_path):
    first, second = [task for task in browser.suites.suite("browser").tasks if task.variant == "id"][:2]
    entry, todo = draft_entry(play(browser, first, first.solution))
    task = loaded(tmp_path, file=FILE, checks=entry["checks"], **{"from": first.id})[1]
    assert (todo, verdict(browser, task, first.solution)) == ([], "passed")
    assert "collateral_damage" in verdict(browser, task, second.solution)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"changes": {"in": "tickets", "id": "T-1", "to": {"status": "Solved"}}}, "nothing in 'tickets' fits"),
        ({"changes": {"in": "tickets", "id": "T-103", "to": {"staus": "Solved"}}}, "Did you mean 'status'"),
        ({"mayChange": "comment"}, "Did you mean 'comments'"),
    ],
)
def test_a_mistake_in_a_check_is_reported(tmp_path, check, message):
    with pytest.raises(ToolgymError, match=message):
        loaded(tmp_path, file=FILE, checks=[check])


@pytest.mark.parametrize(("priorities", "passes"), [(["High", "Low"], True), (["Low", "Low"], False)])
def test_each_turn_is_graded_from_the_desk_as_it_then_stood(browser, tmp_path, priorities, passes):
    wishes = [{"changes": {"in": "tickets", "id": "T-103", "to": {"priority": level}}} for level in ("High", "Low")]
    task = loaded(tmp_path, file=FILE, turns=[{"request": "Set it.", "checks": [wish]} for wish in wishes])[1]

    def agent(seat):
        web = BrowserSolver(seat, Route())
        for priority in priorities:
            web.go("/tickets/T-103")
            web.fill({"Priority": priority}, "Save details")
            seat.say("Saved.")

    assert (verdict(browser, task, agent) == "passed") == passes
