import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise

import pytest

from toolgym.core.curriculum import Draw
from toolgym.envs.office.environment import office_environment
from toolgym.envs.office.generated import CURRICULUM, drawn_task
from toolgym.envs.office.skills import chain
from toolgym.envs.office.skills.chain import SKILL, wording
from toolgym.envs.office.skills.chain.following import Follower
from toolgym.envs.office.skills.chain.laying import lay
from toolgym.envs.office.skills.chain.notes import Retraction, Way
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.tasks.wording import spellings
from toolgym.evaluation.records import PlannedTask
from toolgym.evaluation.summary import chain_band
from toolgym.grading.trajectory import Kind
from toolgym.tasks.policies import tampered
from toolgym.tasks.proof import play
from toolgym.tasks.stage import Roll

OFFICE = office_environment()
TRACE, PASS_ON = "trace-a-handover", "pass-on-an-approval"
WORD = re.compile(r"[\w.@-]*\w")


def task_at(level, seed=0, family=TRACE):
    split = "train" if family == TRACE else "test"
    return drawn_task(CURRICULUM.settled(Draw(seed, level=level, family=family, split=split)))


@cache
def solved(level, seed=0, family=TRACE):
    task = task_at(level, seed, family)
    return play(OFFICE, task, task.solution)


def trail_at(level, seed):
    stage = SkillStage(Roll(f"trail {seed}", "id", seed=seed, level=level))
    return lay(stage, SKILL.size(level), wording.HANDOVER)


def measured(task):
    """Returns the most notes on one path of data flow through the solution's calls.

    A call depends on the call whose reply first showed a word of its arguments, and a wait on the mail just sent.
    A reply holds a note if its texts have a number that is new.
    """
    depth_of, numbers, depth, deepest = dict.fromkeys(WORD.findall(task.prompt), 0), set(), 0, 0
    for step in play(OFFICE, task, task.solution).steps:
        sent, reply = re.sub(r'"\w+":', " ", step.arguments), bytes(step.result).decode().replace("\\n", " ")
        if step.tool != "messages_wait":
            depth = max((depth_of.get(word, 0) for word in WORD.findall(sent)), default=0)
        texts = " ".join(re.findall(r'"(?:body|snippet|description)":"((?:[^"\\]|\\.)*)"', reply))
        new_numbers = set(re.findall(r"\b\d{5}\b", texts)) - numbers
        numbers |= new_numbers
        depth += bool(new_numbers)
        deepest = max(deepest, depth)
        for word in WORD.findall(reply):
            depth_of.setdefault(word, depth)
    return deepest


def played_by(monkeypatch, follower, level, seed=0, family=TRACE):
    monkeypatch.setattr(chain, "Follower", follower)
    task = task_at(level, seed, family)
    return play(OFFICE, task, task.solution)


@pytest.mark.parametrize("level", [*range(1, 11), 12])
def test_the_depth_of_the_data_flow_is_the_size(level):
    assert measured(task_at(level, level, (PASS_ON, TRACE)[level % 2])) == SKILL.size(level)


def test_the_top_level_fits_in_an_episode():
    episode = solved(15)
    assert episode.grade.passed
    assert 3 * len(episode.steps) + 20 <= episode.task.max_steps
    assert sum(len(step.arguments) + len(step.result) for step in episode.steps) < 450_000  # 2.25 characters a token


def test_the_first_level_is_one_reading():
    assert [step.tool for step in solved(1).steps] == ["threads_get", "task_finish"]
    assert solved(1).ending().finish.answer not in solved(1).prompt


def test_a_long_trail_has_every_way_and_uses_every_tool():
    assert {step.way for step in trail_at(10, 0).steps} == set(Way)
    assert {step.tool for step in solved(10).steps} == {*SKILL.tools, "task_finish"} - {"events_delete"}


@pytest.mark.parametrize(("level", "seed"), [(3, 0), (5, 1), (8, 2), (8, 3)])
def test_one_wrong_turn_anywhere_runs_on_smoothly_and_fails(monkeypatch, level, seed):
    trails = []
    monkeypatch.setattr(chain, "lay", lambda *arguments: trails.append(lay(*arguments)) or trails[-1])
    for turn in range(SKILL.size(level)):

        class Strays(Follower):
            def go(self, pointer, turn=turn):
                step = trails[-1].steps[turn]
                if pointer.title == step.title:
                    stop = step.stops[trails[-1].lane - 1 - turn % 2]
                    self.work_out(pointer.clue)  # it runs any errand first, as it should
                    keys = {Way.MEETING_ON: stop.day, Way.MAIL_FOR_AMOUNT: stop.amount}
                    key = stop.room.name if "MEETING_IN" in step.way.name else keys.get(step.way, stop.person.email)
                    pointer = replace(pointer, clue=replace(pointer.clue, kind="named", details=(key,)))
                    self.stand_ins.clear() if step.is_covered else None
                super().go(pointer)

        episode = played_by(monkeypatch, Strays, level, seed)
        assert episode.trajectory().finish.answer in {trails[-1].number, *trails[-1].other_numbers}
        assert not episode.grade.passed


class ForgetsTheStandIn(Follower):
    def go(self, pointer):
        self.stand_ins.clear()
        super().go(pointer)


class ReadsOnlyTheFirstMail(Follower):
    def go(self, pointer):
        super().go(pointer)
        if pointer.way in (Way.MAIL_FROM, Way.MAIL_FOR_AMOUNT):
            self.note = self.thread[0]["body"]


class MissesARetraction(Follower):
    def go(self, pointer):
        super().go(pointer)
        self.note = "\n".join(
            line for line in self.note.splitlines() if Retraction() not in self.stage.meanings_in(line)
        )


@pytest.mark.parametrize("follower", [ForgetsTheStandIn, ReadsOnlyTheFirstMail, MissesARetraction])
def test_each_trap_changes_the_outcome(monkeypatch, follower):
    assert not played_by(monkeypatch, follower, 11).grade.passed


def test_a_title_and_a_key_single_out_one_stop():
    world = solved(12).task.start.state
    user = solved(12).task.start.user
    letters = [each.letter for each in world["mail"].boxes[user].shelved().shelf.ordered if not each.letter.references]
    assert max(Counter((each.subject, each.sender) for each in letters).values()) == 1
    events = list(world["calendar"].events(user).by_id.values())
    assert max(Counter((each.summary, each.organizer.email) for each in events).values()) == 1
    assert max(Counter((each.summary, each.location) for each in events if each.location).values()) == 1
    assert all(
        one.end.value <= other.start.value for one, other in pairwise(sorted(events, key=lambda e: e.start.value))
    )


def test_a_job_and_a_city_single_out_one_person():
    for seed in range(8):
        people = trail_at(1, seed).stage.company.people
        assert len({(person.title, person.office.city) for person in people}) == len(people)


@pytest.mark.parametrize("level", [1, 5])
def test_no_order_tells_the_true_end(level):
    trails = [trail_at(level, seed % 8 + 64 * seed) for seed in range(150)]
    tells = {
        "age": lambda step, lane: step.ranks[lane],
        "number": lambda step, lane: step.stops[lane].number,
        "name": lambda step, lane: step.stops[lane].person.name,
        "lane": lambda step, lane: lane,
    }
    for name, key in tells.items():
        places = Counter(
            sorted(range(trail.lanes), key=lambda lane: key(trail.steps[-1], lane)).index(trail.lane)
            for trail in trails
        )
        assert max(places.values()) / len(trails) < 1 / trails[0].lanes + 0.12, name


def test_every_lanes_notes_are_worded_alike():
    for step in trail_at(10, 1).steps:
        shapes = {(len(stop.note), len(stop.replies), len(stop.guests), len(stop.attachments)) for stop in step.stops}
        assert len(shapes) == 1
        assert len({re.sub(r"\d", "", stop.note[0]) for stop in step.stops}) == 1


@pytest.mark.parametrize("replies", [["{}"], ["The current number is {}."], ["I got to the end, and found {}.", "{}"]])
def test_the_answer_may_be_a_reply(replies):
    task = task_at(2)

    def replying(seat, tool, arguments):
        if tool != "task_finish":
            return seat.call(tool, arguments)
        return [seat.say(reply.format(arguments["answer"])) for reply in replies if not seat.is_done()]

    assert play(OFFICE, task, tampered(task, replying)).grade.passed


def test_a_question_may_mention_every_earlier_step_and_a_booking_may_quote_its_note(monkeypatch):
    class Wordy(Follower):
        def follow(self, start):
            send, book, self.titles = self.solver.send, self.solver.book, []
            self.solver.send = lambda to, subject, body: send(to, subject, "I came by " + ", ".join(self.titles))
            self.solver.book = lambda _, *rest: book(self.titles[-1], *rest, description=self.note)
            return super().follow(start)

        def go(self, pointer):
            self.titles.append(pointer.title)
            super().go(pointer)

    assert played_by(monkeypatch, Wordy, 11).grade.passed


def test_progress_grows_with_the_errands_done():
    task, steps = task_at(10), solved(10).steps

    def stopping_after(count):
        def script(seat):
            for step in steps[:count]:
                seat.call(step.tool, json.loads(step.arguments))
            seat.call("task_finish", {"outcome": "partial"})

        return play(OFFICE, task, script).grade

    waits = [index for index, step in enumerate(steps) if step.tool == "messages_wait"]
    early, late = stopping_after(waits[0]), stopping_after(waits[-1])
    assert 0 < early.progress < late.progress
    assert {failure.kind for failure in late.failures} == {Kind.UNFINISHED}


def test_requests_have_many_spellings():
    def count(templates):
        return len(set().union(*map(spellings, templates)))

    for split, least in (("train", 200), ("test", 50)):
        heading, alone = getattr(wording.QUOTED_MAIL, split), getattr(wording.NUMBER_ALONE, split)
        assert count(f"{heading} {ask} {alone}" for ask in getattr(wording.LOOK_UP, split)) >= least
        assert count(getattr(wording.TRACE, split)) >= least
    assert min(count(wording.LOOK_UP_AND_SEND.test), count(wording.TRACE_AND_SEND.test)) >= 50


@pytest.mark.parametrize(("calls", "band"), [(11, "8-11"), (12, "12-24"), (100, "100-199"), (700, "400+")])
def test_the_report_tells_long_solutions_apart(calls, band):
    task = ("id", "family", "", None, "prompt", "fingerprint", calls)
    assert chain_band(PlannedTask(*task, skill="chain", level=9)) == band
    assert chain_band(PlannedTask(*task)) == ("12+" if calls > 11 else band)
