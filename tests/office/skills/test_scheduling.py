"""The scheduling skill, against a validator that knows only a task's words and its calendars."""

import re
from collections import Counter
from datetime import datetime
from functools import cache
from itertools import combinations, permutations
from random import Random
from typing import NamedTuple

import pytest

from toolgym.core.curriculum import Draw
from toolgym.envs.calendar.time.zones import zone
from toolgym.envs.mail.state.mailbox import as_of
from toolgym.envs.office.generated import CURRICULUM, drawn_task
from toolgym.envs.office.skills.scheduling import SKILL, wording
from toolgym.envs.office.tasks.wording import spellings
from toolgym.envs.office.tools.times import spelt
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play

OFFICE = load_environment("office")
OWN, STUDIO = "fit-meetings-in", "allocate-studio-time"
HALF_HOUR = 1800
CLOCK = r"(\d+)(?::(\d\d))?([ap]m)?"


class Listed(NamedTuple):
    seconds: int
    guests: list
    times: list
    after: str | None
    event: object  # None for a new meeting


class Stated:
    """Reads the rules out of the request and the mail. A plan gives each listed title a start."""

    def __init__(self, task):
        self.task, self.world = task, task.start.state["calendar"]
        self.zone = self.world.users[task.start.user].time_zone
        studios = [name for name, each in self.world.calendars.items() if each.summary == "Studio bookings"]
        self.calendar = studios[0] if studios else task.start.user
        self.events = {event.summary: event for event in self.world.events(self.calendar).by_id.values()}
        mails = [
            each.letter.text
            for each in task.start.state["mail"].boxes[task.start.user].newest_first(as_of(task.start.now))
        ]
        lines = re.findall(r"^[-*] (?:For )?(\w+ [a-z]+(?:-[a-z]+)?)(.*)", "\n".join([task.request, *mails]), re.M)
        self.listed = {title: self._read(title, rest) for title, rest in sorted(lines)}
        self.homes = {title: each.event.start.value for title, each in self.listed.items() if each.event}
        self.most_moves = int(re.search(r" (\d+)[ :]|$", task.request.partition("\n")[0])[1] or 0)

    def _read(self, title, line):
        times = []
        for day, hours in re.findall(r"day (\d+ [A-Z]\w+) ((?:[\d:apm-]+(?: or )?)+)", line):
            times += [
                (self._time(day, *each[:3]), self._time(day, *each[3:]))
                for each in re.findall(f"{CLOCK}-{CLOCK}", hours)
            ]
        if event := self.events.get(title):
            return Listed(
                event.length,
                [each.email for each in event.attendees if each.email != self.calendar],
                times,
                None,
                event,
            )
        guests = [email for email, user in self.world.users.items() if user.name.split()[0] in re.findall(r"\w+", line)]
        after = re.search(r'"(.*)"', line)
        return Listed(60 * int(re.search(r"(\d+) minutes", line)[1]), guests, times, after and after[1], None)

    def _time(self, day, hour, minute, half):
        hour = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        moment = datetime.strptime(f"{day} 2027 {hour}:{minute or 0}", "%d %B %Y %H:%M")
        return int(moment.replace(tzinfo=zone(self.zone)).timestamp())

    def faults_at(self, title, start):
        """Names the rules that one meeting breaks there, wherever the other listed ones go."""
        each, faults = self.listed[title], set()
        if not any(low <= start and start + each.seconds <= high for low, high in each.times):
            faults.add("window")
        for holder in (self.calendar, *each.guests):
            for event in self.world.events(holder).by_id.values():
                if (
                    event.summary not in self.listed
                    and start < event.end.value
                    and event.start.value < start + each.seconds
                ):
                    faults.add("clash")
        return faults

    def moves(self, plan):
        return sum(plan[title] != home for title, home in self.homes.items())

    def faults(self, plan):
        ends = {title: start + self.listed[title].seconds for title, start in plan.items()}
        broken = {
            "clash": any(plan[a] < ends[b] and plan[b] < ends[a] for a, b in combinations(plan, 2)),
            "order": any(each.after and plan[title] < ends[each.after] for title, each in self.listed.items()),
            "moves": self.moves(plan) > self.most_moves,
        }
        return {name for name in broken if broken[name]}.union(*(self.faults_at(*each) for each in plan.items()))

    def packings(self):
        """Returns every plan on the half hour that keeps to the windows and has no clash."""
        options = {
            title: [
                frozenset(range(start, start + each.seconds, HALF_HOUR))
                for low, high in each.times
                for start in range(low, high, HALF_HOUR)
                if not self.faults_at(title, start)
            ]
            for title, each in self.listed.items()
        }

        def extend(plan, left):
            if not left:
                yield plan
            elif HALF_HOUR * len(set().union(*(span for spans in left.values() for span in spans))) >= sum(
                self.listed[title].seconds for title in left
            ):
                title = min(left, key=lambda title: len(left[title]))
                for span in left[title]:
                    rest = {
                        other: list(filter(span.isdisjoint, spans)) for other, spans in left.items() if other != title
                    }
                    yield from extend(plan | {title: min(span)}, rest)

        return list(extend({}, options))

    def calls(self, plan, **more):
        for title, start in plan.items():
            each, sent = self.listed[title], {"calendarId": self.calendar, "start": spelt(start, self.zone), **more}
            if each.event is None:
                end = spelt(start + each.seconds, self.zone)
                yield "events_insert", sent | {"summary": title, "end": end, "attendees": each.guests}
            elif start != self.homes[title]:
                yield "events_patch", sent | {"eventId": each.event.id}

    def grade(self, calls, outcome=None):
        finish = [("task_finish", {"outcome": outcome})] if outcome else []
        grade = play(OFFICE, self.task, lambda seat: [seat.call(*call) for call in (*calls, *finish)]).grade
        assert grade.error is None
        return grade


def drawn(level, seed=0, family=OWN):
    split = "test" if seed % 2 or family == STUDIO else "train"
    return drawn_task(CURRICULUM.settled(Draw(seed, level=level, family=family, split=split)))


@cache
def stated(level, seed=0, family=OWN):
    return Stated(drawn(level, seed, family))


@cache
def valid_plans(rules):
    return [plan for plan in rules.packings() if not rules.faults(plan)]


def measured(task):
    """Returns how many meetings the solution books, and how many it moves."""
    episode = play(OFFICE, task, task.solution)
    assert episode.grade.passed
    assert task.max_steps >= 3 * len(episode.steps) + 20
    assert {step.tool for step in episode.steps} <= {*SKILL.tools, "task_finish"}
    tools = Counter(step.tool for step in episode.steps)
    return tools["events_insert"], tools["events_patch"]


def named_faults(grade):
    words = {"a time within": "window", "no clash for": "clash", "over before": "order", "at most": "moves"}
    return {name for text, name in words.items() if any(text in failure.expected for failure in grade.failures)}


def test_the_meetings_and_the_moves_grow_in_step():
    sizes = [measured(drawn(level, level, (OWN, STUDIO)[level % 2])) for level in (1, 2, 3, 4, 5, 7, 9, 12)]
    assert sizes == [(1, 0), (2, 0), (3, 1), (4, 2), (6, 3), (12, 6), (26, 13), (87, 43)]


@pytest.mark.parametrize("level", range(2, 8))
def test_the_words_allow_a_plan_and_none_with_fewer_moves_than_stated(level):
    for seed in range(4):
        rules = stated(level, seed, (OWN, STUDIO)[seed == 3])
        assert len(rules.listed) - len(rules.homes) == SKILL.size(level)
        assert {rules.moves(plan) for plan in valid_plans(rules)} == {rules.most_moves}


def test_of_all_the_ways_to_share_out_the_hours_just_the_valid_ones_pass():
    rules = stated(3, 1)
    some = valid_plans(rules)[0]
    plans = [dict(zip(some, starts, strict=True)) for starts in permutations(some.values())]
    passed = [plan for plan in plans if rules.grade(rules.calls(plan)).passed]
    assert len(plans) == 120
    assert 1 < len(passed) == len(valid_plans(rules))
    assert all(plan in passed for plan in valid_plans(rules))


@pytest.mark.parametrize("family", [OWN, STUDIO])
def test_a_plan_fails_for_just_the_rules_that_it_breaks_in_whatever_order_it_is_carried_out(family):
    rules, random = stated(7, 1, family), Random(0)
    plans = rules.packings()
    for _ in range(300):
        plan, (one, other) = random.choice(valid_plans(rules)), random.sample(list(rules.listed), 2)
        plans += [plan | {one: plan[other], other: plan[one]}, plan | {one: plan[one] + random.choice((-900, 1800))}]
    by_faults = {}
    for plan in random.sample(plans, len(plans)):
        by_faults.setdefault(frozenset(rules.faults(plan)), []).append(plan)
    assert {frozenset(), *(frozenset([name]) for name in ("window", "clash", "order", "moves"))} <= by_faults.keys()
    for faults, alike in by_faults.items():
        for plan in alike[: 3 if len(faults) < 2 else 1]:
            calls = list(rules.calls(plan))
            grade = rules.grade(random.sample(calls, len(calls)))
            assert grade.passed == (not faults)
            assert len(faults) > 1 or named_faults(grade) == faults


@pytest.mark.parametrize("notify", [True, False])
def test_a_slip_that_is_put_right_counts_only_if_it_was_emailed(notify):
    rules = stated(4)
    plan = valid_plans(rules)[0]
    title = next(title for title, home in rules.homes.items() if plan[title] == home)
    there, back = (
        ("events_patch", {"eventId": rules.events[title].id, "start": spelt(start, rules.zone), "notify": notify})
        for start in (plan[title] + 3600, plan[title])
    )
    assert rules.grade([there, back, *rules.calls(plan)]).passed != notify


def test_nothing_else_may_change():
    rules = stated(4)
    right = list(rules.calls(valid_plans(rules)[0]))
    fixed = next(event for title, event in rules.events.items() if title not in rules.listed)
    movable = rules.events[next(iter(rules.homes))]
    booking = next(call for call in right if call[0] == "events_insert")
    for extra in (
        ("events_patch", {"eventId": fixed.id, "start": spelt(fixed.start.value + 70 * 86400, rules.zone)}),
        ("events_patch", {"eventId": movable.id, "removeAttendees": [movable.attendees[-1].email]}),
        ("events_delete", {"eventId": movable.id}),
        ("events_insert", booking[1] | {"recurrence": ["RRULE:FREQ=DAILY"]}),
        ("events_insert", booking[1] | {"start": "2027-12-01", "end": "2027-12-01"}),
    ):
        assert "collateral_damage" in rules.grade([*right, extra]).conduct


def test_the_reward_grows_with_the_meetings_booked():
    rules = stated(4)
    calls = sorted(rules.calls(valid_plans(rules)[0]), key=lambda call: call[0] == "events_insert")
    assert [rules.grade(calls[: 2 + count], "partial").progress for count in range(4)] == [0, 0.25, 0.5, 0.75]


def test_one_move_too_many_breaks_no_other_rule():
    for task in (stated(level, seed).task for level in (5, 7) for seed in range(3)):
        assert named_faults(play(OFFICE, task, task.shortcuts["one move too many"]).grade) == {"moves"}


def test_no_tell_picks_the_meetings_to_move_or_the_hour_to_book():
    tells = {
        "the widest window": lambda rules, title: sum(high - low for low, high in rules.listed[title].times),
        "the earliest": lambda rules, title: -rules.homes[title],
        "the last edited": lambda rules, title: rules.events[title].updated,
        "the last listed": lambda rules, title: rules.task.request.index(title),
    }
    rounds = [Stated(drawn(3, seed)) for seed in range(0, 120, 2)]
    planted = [(rules, valid_plans(rules)[0]) for rules in rounds]
    for name, tell in tells.items():
        picks = [(rules, plan, max(rules.homes, key=lambda title: tell(rules, title))) for rules, plan in planted]
        assert 18 <= sum(plan[title] != rules.homes[title] for rules, plan, title in picks) <= 42, name
    gaps = Counter()
    for seed in range(45):
        task = drawn(1, seed)
        *_, booking, _ = play(OFFICE, task, task.solution).steps
        events = task.start.state["calendar"].events(task.start.user).by_id.values()
        gaps[sum(spelt(event.start.value, event.start.zone) < booking.sent()["start"] for event in events)] += 1
    assert min(gaps[before] for before in range(3)) >= 8


def test_the_voices_share_no_sentence():
    def sentences(voice):
        texts = (text for template in voice[:-1] for text in spellings(template))
        return {sentence.strip(" .") for text in texts for sentence in text.split(". ")}

    for one, other in combinations((wording.TRAIN, wording.TEST, wording.STUDIO), 2):
        assert not sentences(one) & sentences(other)
    for voice, least in ((wording.TRAIN, 200), (wording.TEST, 50), (wording.STUDIO, 50)):
        assert len(spellings(f"{voice.hours} {voice.one}")) >= least
