from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from tests.support.processes import cli_json
from toolgym.envs.calendar.company.generate import fixed_company
from toolgym.envs.calendar.company.vocabulary import FIXED_FIRMS
from toolgym.envs.calendar.rules.search import words
from toolgym.grading.facts import ANYTHING
from toolgym.grading.goals import Creates
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import chain_length, play, prove

CALENDAR = load_environment("calendar")


def tasks():
    return CALENDAR.suites.suite("calendar").tasks


def test_every_task_of_the_fixed_suite_is_proven():
    report = cli_json("tasks", "check")
    assert (report["problems"], report["without_solution"]) == ([], 0)
    assert report["right_solutions_passed"]["reference"] == report["tasks"] >= 1_000
    assert {"update for patch", "another valid choice", "another order", "same instant in another zone"} <= report[
        "right_solutions_passed"
    ].keys()
    misses = {
        "wrong hour",
        "wrong zone",
        "wrong calendar",
        "wrong instance",
        "dropped guest",
        "duplicate",
        "stray delete",
        "missing last step",
    }
    assert (
        misses | {"doing nothing", "always refusing", "listing every answer"} <= report["wrong_solutions_failed"].keys()
    )


def test_training_tasks_are_proven():
    report = cli_json("tasks", "check", "--seeds", 300)
    assert (report["problems"], report["right_solutions_passed"]["reference"]) == ([], 300)


def test_the_proof_catches_a_lax_grader_and_an_unfair_solution():
    task = CALENDAR.suites.task("create-event-1-id")
    [goal] = task.checks
    lax = Creates(lambda start: [replace(fact, fields=fact.fields | {"start": ANYTHING}) for fact in goal.facts(start)])
    assert "wrong hour passes" in prove(CALENDAR, replace(task, checks=[lax])).problems
    unfair = replace(CALENDAR.suites.task("create-event-1-description"), solution=task.solution)
    assert any("nothing had revealed" in problem for problem in prove(CALENDAR, unfair).problems)


def test_the_suite_has_many_families_and_long_chains():
    chains = defaultdict(list)
    for task in tasks():
        if task.variant in ("name", "description"):
            chains[task.family].append(chain_length(play(CALENDAR, task, task.solution)))
    assert len(chains) >= 36
    assert sum(min(lengths) >= 8 for lengths in chains.values()) >= 8
    assert max(min(lengths) for lengths in chains.values()) >= 15
    assert Counter(task.variant for task in CALENDAR.suites.suite("calendar-smoke").tasks) == {
        "id": 20,
        "description": 20,
    }


def test_twins_share_their_world_and_differ_in_one_factor():
    by_id = {task.id: task for task in tasks()}
    assert len(by_id) == len(tasks())
    for task in tasks():
        if base := by_id.get(task.twin_of):
            differences = {
                "request": task.request != base.request,
                "hazards": bool(task.hazards),
                "events": any(
                    task.start.state.stores[name].by_id != store.by_id
                    for name, store in base.start.state.stores.items()
                    if store.revision
                ),
                "access": (task.start.state.calendars, task.start.state.users)
                != (base.start.state.calendars, base.start.state.users),
            }
            factor = {"name": "request", "description": "request", "permission": "access"}.get(task.variant, "hazards")
            assert [name for name, differs in differences.items() if differs] == [factor], task.id


@pytest.mark.parametrize("index", range(len(FIXED_FIRMS)))
def test_a_description_fits_one_thing_has_rivals_and_is_not_its_name(index):
    company = fixed_company(index)
    descriptions = [phrase for calendar in company.calendars for phrase in calendar.in_words]
    assert len(set(descriptions)) == len(descriptions)
    for calendar in company.calendars:
        assert not any(set(words(calendar.name)) & set(words(phrase)) for phrase in calendar.in_words)
        assert sum(other.project == calendar.project for other in company.calendars) >= 3
    assert len({(person.title, person.office) for person in company.people}) == len(company.people)
    assert len({person.title for person in company.people}) < len(company.people)


def test_training_requests_almost_never_repeat_and_share_no_company_with_the_suite():
    trained = [CALENDAR.suites.task(f"seed-{seed}") for seed in range(1_000)]
    assert len({task.request for task in trained}) >= 995
    assert {task.family for task in trained} == {task.family for task in tasks()}
    domains = [{task.start.user.partition("@")[2] for task in group} for group in (trained, tasks())]
    assert domains[0].isdisjoint(domains[1])
