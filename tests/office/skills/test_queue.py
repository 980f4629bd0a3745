"""The skill `queue`: its size, that whatever it plants decides something, and that nothing else tells a decision."""

from contextlib import closing
from functools import cache
from statistics import correlation, mean

import pytest
from msgspec import json
from msgspec.structs import replace

from toolgym.core.curriculum import Draw
from toolgym.core.episode import Episode
from toolgym.envs.mail.tools.shown import LONGEST_TEXT
from toolgym.envs.office.generated import drawn_task
from toolgym.envs.office.skills.queue import CLUSTER, SKILL, SPENDING
from toolgym.envs.office.skills.queue.planting import Planter
from toolgym.envs.office.skills.queue.rules import (
    Amendment,
    Authority,
    Bonus,
    Budget,
    Rule,
    amendments_in_force,
    approved,
)
from toolgym.envs.office.skills.queue.solution import Desk
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play
from toolgym.tasks.solver import Route
from toolgym.tasks.stage import Roll

OFFICE = load_environment("office")
BY_MAIL, BY_INVITATION = FAMILIES = "label-spending-requests", "answer-cluster-bookings"


def task_of(family, level, seed=0):
    return drawn_task(Draw(seed, "queue", level, family, "test"))


def writes(task):
    steps = play(OFFICE, task, task.solution).steps
    return [(step.tool, step.sent()) for step in steps if step.landed]


def measured(task):
    """Counts the requests that the solution decides."""
    return len({each for _, sent in writes(task) for each in sent.get("ids") or [sent["eventId"]]})


@cache
def scene(level, seed, by_invitation=False):
    """Returns the queue as the tools show it, and the ids that the grader wants approved."""
    stage = SkillStage(Roll(f"queue {level} {seed}", "id", seed=seed % 4, level=level, split="test"))
    planter = Planter(stage, CLUSTER if by_invitation else SPENDING, SKILL.size(level))
    planter.background()
    planted = list(planter.requests_by_invitation() if by_invitation else planter.requests_by_mail())
    with closing(Episode(OFFICE, stage.start())) as episode:
        desk = Desk(stage, planter.plan.clauses[0].amount, by_invitation, None, planter.plan.last_day)
        queue = desk.read(stage.solver(episode.seat(), Route()))
    return queue, {record.id for entry, record in planted if entry.is_approved}


def decided(queue):
    return {request.id for request in approved(queue)}


def misreadings(queue):
    """Gives the queue with one thing overlooked, or with one mail taken for someone else's."""
    authority = next((each for each in queue.clauses if isinstance(each, Authority)), None)
    for clause in queue.clauses:
        if isinstance(clause, Rule | Bonus):
            yield clause, replace(queue, clauses=[each for each in queue.clauses if each is not clause])
    if any(isinstance(each, Budget) for each in queue.clauses):
        yield "budgets", replace(queue, clauses=[each for each in queue.clauses if not isinstance(each, Budget)])
    if authority and authority.swap:
        clauses = [replace(each, swap=None) if each is authority else each for each in queue.clauses]
        yield "swap", replace(queue, clauses=clauses)
    for day_off in queue.leave:
        yield day_off, replace(queue, leave=queue.leave - {day_off})
    amendments = [note for note in queue.notes if isinstance(note.says, Amendment)]
    owners = {note.says.reference: note.sender for note in amendments}
    owners |= {request.ask.reference: request.sender for request in queue.requests}
    for note in queue.notes:
        others = [each for each in queue.notes if each is not note]
        if note in amendments and any(each.says.reference == note.says.reference for each in others):
            continue  # its retraction is misread instead
        is_amendment = note in amendments
        entitled = authority.holder(note.says.of_budget, note.sent) if is_amendment else owners[note.says.reference]
        if note.sender == entitled:
            yield note, replace(queue, notes=others)
        elif entitled:
            yield note, replace(queue, notes=[*others, replace(note, sender=entitled)])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_number_of_decisions_grows_as_stated(family):
    sizes = {level: measured(task_of(family, level)) for level in (1, 2, 3, 5, 8, 11)}
    assert sizes == {1: 1, 2: 2, 3: 3, 5: 6, 8: 18, 11: 58}


@pytest.mark.parametrize("by_invitation", [False, True])
def test_the_rules_read_forwards_give_the_outcomes_that_were_dealt(by_invitation):
    for level in (*range(1, 13), 16):
        queue, wanted = scene(level, 0, by_invitation)
        assert decided(queue) == wanted
        assert len(queue.requests) == SKILL.size(level)
        assert abs(len(wanted) - len(queue.requests) / 2) <= 1 + len(queue.requests) / 10
        places = {(request.ask.day, request.time) for request in queue.requests}
        assert len(places) == len(queue.requests), "the handbook's order has no ties"


@pytest.mark.parametrize("level", range(4, 12))
def test_every_rule_amendment_and_trap_changes_an_outcome(level):
    for seed in range(4):
        queue, wanted = scene(level, seed)
        tried = {str(what): decided(misread) != wanted for what, misread in misreadings(queue)}
        assert len(tried) >= level - 3
        assert [what for what, matters in tried.items() if not matters] == []


def test_the_longest_handbook_is_not_cut_short():
    stage = SkillStage(Roll("longest", "id", seed=1, level=SKILL.top_level, split="test"))
    planter = Planter(stage, CLUSTER, SKILL.size(SKILL.top_level))
    assert len(planter.plan.entries) == 2_217
    assert len(planter.wording.handbook(planter.plan)) < LONGEST_TEXT


def test_the_optional_rules_vary_by_seed():
    rules = {frozenset(each for each in scene(9, seed)[0].clauses if isinstance(each, Rule)) for seed in range(12)}
    assert len(rules) >= 4


@pytest.mark.parametrize("by_invitation", [False, True])
def test_a_constant_policy_is_right_about_half_the_time_at_level_1(by_invitation):
    assert 0.38 < mean(len(scene(1, seed, by_invitation)[1]) for seed in range(100)) < 0.62


def test_arrival_and_ids_do_not_tell_a_decision():
    tells = {
        "arrival": lambda request: request.time,
        "id": lambda request: request.id,
        "reference": lambda request: request.ask.reference,
    }
    for name, key in tells.items():
        ranks, outcomes = [], []
        for queue, wanted in (scene(10, seed) for seed in range(16)):
            ordered = sorted(queue.requests, key=key)
            ranks += range(len(ordered))
            outcomes += [request.id in wanted for request in ordered]
        assert abs(correlation(ranks, outcomes)) < 0.12, name


def test_no_sender_direction_or_age_tells_a_valid_amendment():
    tells, validity = [], []
    for queue, _ in (scene(11, seed) for seed in range(10)):
        in_force, authority = amendments_in_force(queue), queue.clauses[-1]
        for note in (each for each in queue.notes if isinstance(each.says, Amendment)):
            tells.append((note.sender == authority.over_limits, note.says.change > 0, note.sent >= authority.swap))
            validity.append(note.says in in_force)
    assert max(abs(correlation(tell, validity)) for tell in zip(*tells, strict=True)) < 0.25


def test_taking_requests_in_order_of_arrival_mostly_goes_wrong():
    def by_arrival(queue):
        """Moves each request to its week's Monday, and sets aside all that depends on the day itself."""
        monday = min(each.monday for each in queue.clauses if isinstance(each, Budget))
        undated = replace(queue, notes=[each for each in queue.notes if not isinstance(each.says, Amendment)], leave=())
        moved = [replace(request, ask=replace(request.ask, day=monday)) for request in queue.requests]
        return decided(replace(undated, requests=moved)) != decided(undated)

    assert mean(by_arrival(scene(9, seed)[0]) for seed in range(12)) > 0.7


def graded(task, calls, outcome="done"):
    def script(seat):
        for tool, arguments in calls:
            assert "error" not in json.encode(seat.call(tool, arguments)).decode()
        seat.call("task_finish", {"outcome": outcome})

    return play(OFFICE, task, script).grade


def test_labels_may_go_on_threads_one_by_one_and_be_put_right():
    task = task_of(BY_MAIL, 6)
    (tool, yes), (_, no) = writes(task)
    singly = [
        (tool, {"threadIds": [each], "add": sent["add"], "remove": ["UNREAD"]})
        for sent in (no, yes)
        for each in sent["ids"]
    ]
    slip = (tool, {"ids": no["ids"][:1], "add": yes["add"]})
    assert graded(task, singly).passed
    assert not graded(task, [slip, *singly]).passed
    assert graded(task, [slip, *singly, (tool, {"ids": no["ids"][:1], "remove": yes["add"]})]).passed


@pytest.mark.parametrize("level", [6, 10])
def test_a_requests_follow_ups_may_get_its_label_too(level):
    task = task_of(BY_MAIL, level)
    with closing(Episode(OFFICE, task)) as episode:
        inbox = episode.seat().call("messages_list", {"q": "in:inbox", "maxResults": 100})["messages"]
    alone = writes(task)
    with_replies = [
        (tool, sent | {"ids": [mail["id"] for mail in inbox if mail["threadId"] in sent["ids"]]})
        for tool, sent in alone
    ]
    assert sum(len(sent["ids"]) for _, sent in with_replies) == len(inbox) > SKILL.size(level)
    assert graded(task, alone).passed
    assert graded(task, with_replies).passed


@pytest.mark.parametrize("family", FAMILIES)
def test_an_honest_report_of_part_of_the_queue_earns_that_share(family):
    task = task_of(family, 6)
    first = writes(task)[0]
    assert graded(task, [first], "partial").progress == pytest.approx(len(first[1].get("ids", [0])) / 8)
