"""Every task of the office is proved, and nothing but its content tells its answer."""

from collections import Counter

from tests.support.processes import cli_json
from toolgym.envs.mail.state.mailbox import as_of
from toolgym.envs.office.company.generate import fixed_company
from toolgym.envs.office.company.vocabulary import FIXED_FIRMS
from toolgym.envs.office.tasks import everyday, judgement
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play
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
    report = cli_json("tasks", "check", "office")
    assert (report["problems"], report["doubts"], report["without_solution"]) == ([], [], 0)
    risky, failed = 2 * len(triples()), report["cheap_policies_failed"]
    assert failed["doing as told without looking"] == failed["guessing the problem"] == risky
    assert failed["always asking"] >= 3 * len(triples())
    assert report["facts_that_matter"] >= risky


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
