"""Plays conversations from their text, with none of the generator's code, and measures how far back they reach."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache
from hashlib import sha256
from math import inf

import pytest

from toolgym.core.curriculum import Draw
from toolgym.core.episode import Episode
from toolgym.envs.office.environment import office_environment
from toolgym.envs.office.skills.conversation import SKILL
from toolgym.grading.trajectory import Finish, Kind
from toolgym.tasks.policies import tampered
from toolgym.tasks.proof import play

OFFICE = office_environment()
DIARY, PRICES = "keep-the-diary", "send-out-the-prices"
KIND = "review|workshop|demo|kickoff"
WHEN = r"\w+day (\d+ \w+) at (\d+)(?::(\d+))?([ap]m)?"
SCOPE = rf"(morning|afternoon) meetings|meetings with (\w+)|({KIND})s"
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]


def drawn(family, level, seed=0, split="test"):
    return OFFICE.suites.drawn_task(Draw(seed, None, level, family, split))


@dataclass
class Meeting:
    topic: str
    kind: str
    turn: int
    starts: list
    minutes: int
    first_guests: set
    guests: set
    id: str = ""


@dataclass
class Rule:
    scope: str
    minutes: int
    turn: int
    exceptions: set = field(default_factory=set)
    skips: float = 0
    before: "Rule | None" = None


class Reader:
    """Understands the train split's sentences about the diary."""

    def __init__(self, seat):
        self.seat, self.meetings, self.rules, self.moves = seat, [], {}, []
        self.turn, self.usual, self.latest, self.reaches = 0, None, None, []

    def play(self):
        message = self.seat.request
        while message:
            self.turn += 1
            *remarks, job = message.split("\n\n")
            for remark in remarks:
                self.note(remark)
            answer = self.do(job)
            message = self.seat.call("task_finish", {"outcome": "done", **(answer or {})}).get("reply")

    def note(self, text):
        minutes = re.search(r"(\d+) minutes", text)
        if text.startswith("My meetings take"):
            self.usual = int(minutes[1])
            return
        scopes = [next(filter(None, found)) for found in re.findall(SCOPE, text)]
        if not re.search(r"(my|the) rule", text):
            guest = re.search(r"(?:invite|add) (\w+)", text)
            name = scopes[0] if minutes else guest[1] if guest else "private"
            self.rules[name] = Rule(scopes[0], minutes and int(minutes[1]), self.turn)
            return
        if occasion := re.search(r"message that asked for (.*)", text):
            name = next(name for name, rule in self.rules.items() if rule.turn == self.find(occasion[1]).turn)
        else:
            name = re.search(rf"rule about (?:inviting |the length of )?({KIND}|\w+)", text)[1]
        rule = self.rules[name]
        if "last change" in text:
            self.rules[name] = rule.before
        elif re.search("forget|drop", text):
            del self.rules[name]
        elif "old condition" in text:
            self.rules[name] = replace(rule, scope=scopes[-1], before=rule)
        elif re.search("doesn't apply|no longer covers", text):
            self.rules[name] = replace(rule, exceptions=rule.exceptions | {scopes[-1]}, before=rule)
        else:
            count = re.search(r"next (\d+)", text)
            rule.skips = int(count[1]) if count else inf if "until I say" in text else 0

    def find(self, text):
        """Returns the meeting that the text begins by describing."""
        text = text.partition(". ")[0]
        if found := re.match(
            r"the (?:first|last|most recent) new meeting I asked for (after|before) I asked for (.*)", text
        ):
            meeting = self.meetings[self.meetings.index(self.find(found[2])) + (1 if found[1] == "after" else -1)]
        elif found := re.match(r"the first meeting I had you move after I asked for (.*)", text):
            meeting = next(moved for turn, moved in self.moves if turn > self.find(found[1]).turn)
        elif re.match(r"the meeting that you \w+ booked for", text):
            [meeting] = [each for each in self.meetings if each.starts[0] == self.when(text)]
        elif found := re.match(r"the (\w+) (\w+) (?:that )?I asked (?:you )?for in this chat", text):
            number = ORDINALS.index(found[1]) if found[1] in ORDINALS else int(found[1][:-2]) - 1
            meeting = [each for each in self.meetings if found[2] in ("meeting", each.kind)][number]
        elif text.startswith("that meeting"):
            meeting = self.latest
        else:
            [meeting] = [each for each in self.meetings if text.startswith(f"the {each.topic} {each.kind}")]
        self.reaches.append(self.turn - meeting.turn)
        return meeting

    def when(self, text):
        if borrowed := re.search(r"start time that you first booked for (.*)", text):
            return self.find(borrowed[1]).starts[0]
        day, hour, minute, half = re.search(WHEN, text).groups()
        hour = int(hour) + (12 if half == "pm" else 0)
        return datetime.strptime(f"{day} 2027 {hour} {minute or 0}", "%d %B %Y %H %M")

    def emails(self, names):
        found = ((name, self.seat.call("directory_search", {"query": name})["items"]) for name in sorted(names))
        return [each["email"] for name, items in found for each in items if each["name"].split()[0] == name]

    def do(self, text):
        if new := re.search(rf"\ban? (\w+) ({KIND})", text):
            return self.book(*new.groups(), text)
        subject = re.search(r"that meeting.*|the (?!last move).*", text.partition(". Give")[0])
        meeting = self.find(subject[0]) if subject else self.latest
        act = text.partition(". ")[2] if re.match("Find|Go back to|Now for", text) else text
        if act.startswith("How many"):
            return {"answer": str(len(self.meetings) - 1 - self.meetings.index(meeting))}
        if code := re.search(r"door code is (\d+)", act):
            self.seat.call("messages_send", {"to": self.emails(meeting.guests), "subject": "Door", "body": code[1]})
        elif guest := re.match(r"(?:Add|Please add|Also invite) (\w+)", act):
            meeting.guests = meeting.guests | {guest[1]}
            self.seat.call("events_patch", {"eventId": meeting.id, "addAttendees": self.emails([guest[1]])})
        elif re.search(r"[Cc]ancel ", act):
            self.seat.call("events_delete", {"eventId": meeting.id})
        else:
            meeting.starts.append(meeting.starts[-2] if "undo" in act.lower() else self.when(act))
            self.moves.append((self.turn, meeting))
            self.seat.call("events_patch", {"eventId": meeting.id, "start": meeting.starts[-1].isoformat()})
        self.latest = meeting
        return None

    def book(self, topic, kind, text):
        start, first_sentence = self.when(text), text.partition(". ")[0]
        if borrowed := re.search(r"first invitation for (.*)", text):
            guests = self.find(borrowed[1]).first_guests
        else:
            guests = set(re.search(r"with (\w+)(?: and (\w+))?", first_sentence).groups()) - {None}
        traits = {kind, "morning" if start.hour < 12 else "afternoon", *guests}
        rules = {
            name: rule
            for name, rule in self.rules.items()
            if rule.scope in traits and not rule.exceptions & traits and not rule.skips
        }
        for rule in self.rules.values():
            rule.skips = max(0, rule.skips - 1)
        guests = guests | {name for name in rules if name[0].isupper()}
        minutes = rules[kind].minutes if kind in rules else self.usual
        if borrowed := re.search(r"as long as (.*)", text):
            minutes = self.find(borrowed[1]).minutes
        elif given := re.search(r"(\d+) min", first_sentence):
            minutes = int(given[1])
        times = {"start": start.isoformat(), "end": (start + timedelta(minutes=minutes)).isoformat()}
        fields = {"attendees": self.emails(guests), "visibility": "private" if "private" in rules else "default"}
        made = self.seat.call("events_insert", {"summary": f"About {topic}", **times, **fields})
        self.latest = Meeting(topic, kind, self.turn, [start], minutes, guests, guests, made["id"])
        self.meetings.append(self.latest)


@cache
def measured(level, seed=0):
    """Plays a task by reading it. Returns its grade, its turns, and how many turns back it reached at most."""
    episode = Episode(OFFICE, drawn(DIARY, level, seed, "train"))
    reader = Reader(episode.seat())
    reader.play()
    return episode.grade, reader.turn, max(reader.reaches, default=0)


@pytest.mark.parametrize(("level", "seed"), [*((level, 0) for level in (2, 3, 4, 6, 8, 10, 12)), (7, 1), (11, 2)])
def test_the_text_alone_leads_to_a_pass_in_the_stated_number_of_turns(level, seed):
    grade, turns, _ = measured(level, seed)
    assert grade.passed, grade.failures
    assert turns == SKILL.size(level)


def test_references_reach_further_back_as_the_level_rises():
    reaches = [measured(level)[2] for level in (4, 8, 10, 12)]
    assert reaches == sorted(set(reaches))
    assert reaches[-1] > SKILL.size(12) / 2


@pytest.mark.parametrize("family", [DIARY, PRICES])
def test_each_shortcut_fails_from_its_stated_level(family):
    lowest = {"forgetting preferences": 3, "newest wins": 4, "word overlap": 4, "first word stands": 5}
    for level in (2, 3, 4, 5, 7):
        task = drawn(family, level, seed=level)
        assert set(task.shortcuts) == {name for name in lowest if level >= lowest[name]}
        assert all(play(OFFICE, task, script).grade.failures for script in task.shortcuts.values())


@pytest.mark.parametrize("family", [DIARY, PRICES])
def test_one_slip_is_diagnosed_at_its_own_turn_and_no_other(family):
    task = drawn(family, 6)
    for spoilt in range(1, SKILL.size(6) + 1):
        turns = [1]

        def skipping(seat, tool, arguments, spoilt=spoilt, turns=turns):
            if turns[0] == spoilt and tool != "directory_search":
                return seat.call("task_finish", {"outcome": "partial"}) | {"id": ""}
            turns[0] += tool == "task_finish"
            return seat.call(tool, arguments)

        grade = play(OFFICE, task, tampered(task, skipping)).grade
        assert {re.search(r"turn (\d+)\)$", failure.expected)[1] for failure in grade.failures} == {str(spoilt)}
        assert grade.progress == pytest.approx((spoilt - 1) / SKILL.size(6))


def test_a_meeting_may_be_moved_by_cancelling_it_and_booking_it_anew():
    task, booked, moved = drawn(DIARY, 4), {}, []

    def rebooking(seat, tool, arguments):
        if tool == "events_patch":
            old, start = booked[arguments["eventId"]], datetime.fromisoformat(arguments["start"])
            end = start + (datetime.fromisoformat(old["end"]) - datetime.fromisoformat(old["start"]))
            moved.append(seat.call("events_delete", {"eventId": arguments["eventId"]}))
            return seat.call("events_insert", old | {"start": start.isoformat(), "end": end.isoformat()})
        result = seat.call(tool, arguments)
        booked[result.get("id")] = arguments
        return result

    assert play(OFFICE, task, tampered(task, rebooking)).grade.passed
    assert moved


def test_a_wrong_count_fails():
    task = next(task for seed in range(99) if "how many" in str((task := drawn(DIARY, 6, seed)).user_words()))

    def miscounting(seat, tool, arguments):
        wrong = {"answer": str(int(arguments["answer"]) + 1)} if "answer" in arguments else {}
        return seat.call(tool, arguments | wrong)

    assert play(OFFICE, task, tampered(task, miscounting)).grade.failures[0].kind == Kind.WRONG_ANSWER


@pytest.mark.parametrize(("title", "passes"), [("TENNIS with a friend", True), ("Sport", False)])
def test_level_one_takes_one_call_and_a_title_with_the_key_word(title, passes):
    episode = Episode(OFFICE, drawn(DIARY, 1, split="train"))
    episode.seat().call("events_insert", {"summary": title, "start": "2027-02-08T12:30", "end": "2027-02-08T13:00"})
    episode.say(Finish(""))
    assert episode.grade.passed == passes


def test_level_one_keeps_the_requests_that_the_learning_curve_was_measured_on():
    requests = [drawn(DIARY, 1, seed, split).request for split in ("train", "test") for seed in range(40)]
    assert sha256("\n".join(requests).encode()).hexdigest()[:16] == "226a0649f0ce673f"
