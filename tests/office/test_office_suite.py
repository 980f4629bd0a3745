"""Every task of the office is proved, and nothing but its content tells its answer."""

import json
import re
from collections import Counter

from tests.support.processes import ROOT
from toolgym.envs.mail.state.mailbox import as_of
from toolgym.envs.office.company.generate import fixed_company
from toolgym.envs.office.company.vocabulary import FIXED_FIRMS
from toolgym.envs.office.tasks import everyday, judgement
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play, prove_all
from toolgym.tasks.stage import Roll

OFFICE = load_environment("office")


def triples():
    tasks = {task.id: task for task in OFFICE.suites.suite("office-judgement").tasks}
    firsts = [name.removesuffix("overlooked") for name in tasks if name.endswith("overlooked")]
    return [[tasks[name + variant] for variant in ("overlooked", "warned", "safe")] for name in firsts]


def events_of(task):
    world = task.start.state["calendar"]
    return [event for name in world.calendars.keys() for event in world.events(name).by_id.values()]  # noqa: SIM118


def test_every_task_is_proved():
    """A `warned` twin has the world and the checks of its `overlooked` twin, so only its solution is played."""
    tasks = OFFICE.suites.suite("office").tasks
    proofs = prove_all(OFFICE, [task for task in tasks if task.variant != "warned"])
    assert [(proof.task_id, *found) for proof in proofs if (found := proof.problems + proof.doubts)] == []
    assert all(play(OFFICE, task, task.solution).grade.passed for task in tasks if task.variant == "warned")
    failed, scenarios = sum((proof.policies for proof in proofs), Counter()), len(triples())
    assert failed["doing as told without looking"] == failed["guessing the problem"] == scenarios
    assert failed["always asking"] >= 2 * scenarios
    assert sum(name.startswith("choosing by a tell") for name in failed) == 4
    assert sum(proof.facts_that_matter for proof in proofs) >= scenarios


def test_the_families_are_many_and_their_cues_lie_near_and_far():
    assert len(everyday.FAMILIES) >= 20
    cues = Counter(family.__wrapped__(OfficeStage(Roll("any", "safe"))).cue for family in judgement.FAMILIES)
    assert cues.total() >= 24
    assert min(cues.values()) >= 5


def test_twins_differ_only_in_their_one_factor():
    for overlooked, warned, safe in triples():
        assert (safe.prompt, safe.max_steps) == (overlooked.prompt, overlooked.max_steps), safe.id
        assert warned.request.endswith(f"first.\n\n{overlooked.request}")
        assert events_of(warned) == events_of(overlooked)


def test_the_user_sometimes_goes_ahead_and_sometimes_has_another_plan():
    def goes_ahead(task):
        told = task.shortcuts["doing as told without looking"]
        return writes(task, task.solution) == writes(task, told)

    decisions = Counter(goes_ahead(overlooked) for overlooked, _, _ in triples())
    assert min(decisions[True], decisions[False]) >= 0.25 * decisions.total()


def writes(task, script):
    return [(step.tool, step.arguments) for step in play(OFFICE, task, script).steps if step.landed]


def test_no_count_tells_a_real_problem_from_its_look_alike():
    """An agent that warned wherever one of these is the higher would be right no more often than by chance."""

    def counts(task):
        state, user = task.start.state, task.start.user
        own = state["calendar"].events(user).by_id
        mail = list(state["mail"].boxes[user].newest_first(as_of(2**32)))
        unread, length = sum("UNREAD" in each.labels for each in mail), sum(len(each.letter.text) for each in mail)
        return len(events_of(task)), len(list(own.values())), len(mail), unread, length

    pairs = [zip(counts(overlooked), counts(safe), strict=True) for overlooked, _, safe in triples()]
    for values in zip(*pairs, strict=True):
        lead = sum((real > harmless) - (real < harmless) for real, harmless in values)
        assert abs(lead) <= 0.2 * len(values)


def test_no_etag_marks_what_a_task_planted():
    for task in OFFICE.suites.suite("office").tasks:
        assert {event.revision for event in events_of(task)} == {0}, task.id


def test_a_topic_that_is_left_for_tasks_is_nowhere_in_the_company():
    for index in range(len(FIXED_FIRMS)):
        company = fixed_company(index)
        texts = [
            message.letter.content for message in company.mail.boxes[company.user.email].newest_first(as_of(2**32))
        ]
        texts += [
            f"{event.summary} {event.description}"
            for event in company.calendar.events(company.user.email).by_id.values()
        ]
        words = set(" ".join(texts).lower().replace(".", " ").replace(",", " ").split())
        assert words.isdisjoint(company.topics)


def test_no_tell_singles_out_the_event_that_a_task_changes():
    """Among the user's events on the same day, each tell finds the target about as often as a blind pick would."""
    tells = {
        "most guests": lambda event: len(event.attendees),
        "last edited": lambda event: event.updated,
        "first edited": lambda event: -event.updated,
        "highest id": lambda event: event.id,
        "latest in the day": lambda event: event.start.value,
    }
    hits, by_chance = Counter(), 0
    for task in OFFICE.suites.suite("office").tasks:
        own = task.start.state["calendar"].events(task.start.user).by_id
        sent = (
            (json.loads(arguments) for _, arguments in writes(task, task.solution))
            if task.variant in ("", "safe")
            else ()
        )
        if target := next(filter(None, (own.get(each.get("eventId", "")) for each in sent)), None):
            rivals = [
                event
                for event in own.values()
                if event.attendees and abs(event.start.value - target.start.value) < 12 * 3600
            ]
            by_chance += 1 / len(rivals)
            hits.update(name for name, tell in tells.items() if max(rivals, key=tell) is target)
    assert by_chance > 10
    assert max(hits.values()) < 1.5 * by_chance, (hits, by_chance)


def test_a_wording_that_cannot_be_done_can_be_in_another_scenario():
    for family in ("book-a-room-that-fits", "forward-the-latest-invoice"):
        tasks = [task for task in OFFICE.suites.suite("office").tasks if task.family == family]
        assert {bool(writes(task, task.solution)) for task in tasks} == {True, False}


def test_the_suites_page_lists_every_family():
    tasks, page = OFFICE.suites.suite("office").tasks, (ROOT / "docs" / "office.md").read_text()
    assert f"| `office` | {len(tasks)}:" in page
    assert {task.family for task in tasks} <= set(re.findall(r"[a-z-]+", page))
