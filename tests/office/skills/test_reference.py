"""Reads each request as text, and resolves it against the tools' replies with none of the generator's code."""

import re
from collections import Counter
from datetime import datetime
from functools import cache
from typing import NamedTuple

import pytest

from toolgym.core.curriculum import Draw
from toolgym.core.episode import Episode
from toolgym.envs.office.environment import office_environment
from toolgym.envs.office.generated import drawn_task
from toolgym.envs.office.skills.reference import SKILL
from toolgym.tasks.proof import play

OFFICE = office_environment()
INVITATIONS, ORDERS = "answer-the-invitation-meant", "forward-the-order-meant"
SETTINGS = [(INVITATIONS, "train"), (INVITATIONS, "test"), (ORDERS, "test")]
FACETS = {
    "second": "declined|got a|turned down|copied|in cc",
    "third": "maybe|tentative|approve|signed off",
    "author": "host|organiz|sent by|came from|sender",
    "amount": r"^(?:lasts|takes(?! place)|runs|is booked|comes to|totals)",
    "room": r"^(?:is (?:held )?in|takes place)|delivered",
    "kind": "",
}
NEXT_CLAUSE = re.compile(r"(?:,| and) that ")
HOP = re.compile(r"(?:the (?:host|person|guest|sender|approver|same|room)|whoever|exactly as).* that \w+ \w+")
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]


class Step(NamedTuple):
    topic: str
    clauses: list
    rank: int


class Reading:
    def __init__(self, task):
        self.task, self.call = task, Episode(OFFICE, task).seat().call
        entries = self.call("directory_search", {})["items"]
        self.entries = {each["name"]: each for each in entries}
        self.names = {each["email"]: each["name"] for each in entries}
        self.things = self._meetings() if task.family == INVITATIONS else self._orders()
        lines = (re.search(r"(\w+) (?:meeting|order) that ([^.]*)(.*)", line) for line in task.request.splitlines())
        self.steps = [Step(line[1], NEXT_CLAUSE.split(line[2]), rank_in(line[3])) for line in lines if line]

    def _pages(self, tool, key, **arguments):
        page = self.call(tool, arguments | {"maxResults": 250})
        more = (
            self._pages(tool, key, **arguments | {"pageToken": page["nextPageToken"]})
            if "nextPageToken" in page
            else []
        )
        return page[key] + more

    def _meetings(self):
        things, last = [], re.search(r"\d+ \w+ \d{4}", self.task.request)
        reach = {"timeMax": f"{datetime.strptime(last[0], '%d %B %Y'):%Y-%m-%d}"} if last else {}
        for event in self._pages("events_list", "items", **reach):
            answers = {answer: self.names[email] for email, answer in event["attendees"].items()}
            length = datetime.fromisoformat(event["end"]) - datetime.fromisoformat(event["start"])
            facets = self.names[event["organizer"]], answers["declined"], answers["tentative"], event["location"]
            things.append(thing_of(event, event["summary"], *facets, length.seconds // 60))
        return things

    def _orders(self):
        things = []
        for hit in self._pages(
            "messages_list", "messages", q="subject:order", fields=["from", "cc", "subject", "body"]
        ):
            form = dict(re.findall(r"(.+): \$?(.+)", hit["body"]))
            people = hit["from"].split(" <")[0], hit["cc"].split(" <")[0], form["Approved by"]
            things.insert(0, thing_of(hit, hit["subject"], *people, form["Deliver to"], int(form["Total"])))
        return things

    @cache  # noqa: B019
    def members(self, nickname):
        members = set()
        for hit in reversed(self.call("messages_list", {"q": f"in:sent {nickname}", "fields": ["body"]})["messages"]):
            named = {name for name in self.names.values() if name in hit["body"] and " " in name}
            members = members - named if re.search("no longer|dropped|removed", hit["body"]) else members | named
        return members

    def fits(self, thing, clause, before):
        if hop := HOP.search(clause):
            facet = facet_of(clause.replace(hop[0], ""))
            return thing[facet] == before[facet_of(hop[0]) if facet in ("author", "second", "third") else facet]
        facet = facet_of(clause)
        value, entry = thing[facet], self.entries.get(thing[facet], {})
        if nickname := re.search(r'".*"', clause):
            return value in self.members(nickname[0])
        if facet == "amount":
            return (value > int(re.search(r"\d+", clause)[0])) == ("more than" in clause)
        traits = {"team": entry.get("department"), "based": entry.get("location"), "office": entry.get("building")}
        traits |= {"seats": entry.get("capacity"), "direct": self.names.get(entry.get("manager"))}
        named = next((trait for word, trait in traits.items() if word in clause), value)
        return bool(re.search(rf"\b{named}\b", clause)) != bool(re.search(r"\b(other than|outside|not|but)\b", clause))

    def resolved(self, without=None):
        """Returns the ids that the request might mean, if one clause of one step is overlooked."""
        found = [None]
        for step in self.steps:
            clauses, options = [each for each in step.clauses if (step.topic, each) != without], []
            for before in found:
                own = (thing for thing in self.things if thing["topic"] == step.topic)
                fitting = [thing for thing in own if all(self.fits(thing, clause, before) for clause in clauses)]
                options += fitting[:: -1 if step.rank < 0 else 1][abs(step.rank) - 1 :][:1] if step.rank else fitting
            assert without or len(options) == 1
            found = options
        return {thing["id"] for thing in found}


def thing_of(item, title, *facets):
    topic, *_, kind = title.lower().split()
    named = dict(zip(("author", "second", "third", "room", "amount"), facets, strict=True))
    return named | {"id": item["id"], "topic": topic, "kind": kind, "text": " ".join(map(str, item.values()))}


def facet_of(words):
    return next(facet for facet, pattern in FACETS.items() if re.search(pattern, words))


def rank_in(words):
    if not (found := re.search(r"(?:Of those|Among them).*? the (\w+)", words)):
        return 0
    place = found[1].replace("earliest", "first").replace("latest", "first")
    number = ORDINALS.index(place) + 1 if place in ORDINALS else int(place[:-2])
    return -number if "latest" in words else number


@cache
def reading(family, split, level, seed=0):
    return Reading(drawn_task(Draw(seed, "reference", level, family, split)))


def measured(task):
    """Returns the number of look-alikes in the task's world, and of hops in its request."""
    read = Reading(task)
    return len(read.things) - 1, sum(bool(HOP.search(clause)) for step in read.steps for clause in step.clauses)


def test_look_alikes_and_hops_grow():
    levels = [*range(1, 13), 16]
    draws = (Draw(0, "reference", level, *SETTINGS[level % 3]) for level in levels)
    sizes, hops = zip(*map(measured, map(drawn_task, draws)), strict=True)
    assert list(sizes) == [SKILL.size(level) for level in levels]
    assert hops == (0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 7)


@pytest.mark.parametrize(("family", "split"), SETTINGS)
@pytest.mark.parametrize("level", [1, 2, 3, 4, 5, 6, 8, 11])
def test_the_words_fit_one_thing_and_every_clause_matters(family, split, level):
    for seed in range(3 if level < 8 else 1):
        read = reading(family, split, level, seed)
        episode = play(OFFICE, read.task, read.task.solution)
        [act] = [step.sent() for step in episode.steps if step.landed]
        meant = {act.get("eventId") or act["forward"]}
        assert episode.grade.passed
        assert read.resolved() == meant
        for step in read.steps:
            for clause in step.clauses:
                assert read.resolved(without=(step.topic, clause)) != meant, clause


def test_forwarding_any_other_order_fails():
    read = reading(ORDERS, "test", 7)
    reader = re.search(r"\S+@\S+example", read.task.request)[0]

    def passes(thing):
        forward = {"to": [reader], "forward": thing["id"]}
        return play(OFFICE, read.task, lambda seat: seat.call("messages_send", forward)).grade.passed

    assert {thing["id"] for thing in read.things if passes(thing)} == read.resolved()


@pytest.mark.parametrize(("level", "count"), [(3, 60), (6, 30)])
def test_nothing_but_the_description_finds_it(level, count):
    hits, seeds = Counter(), range(count)
    for seed in seeds:
        read = reading(*SETTINGS[seed % 3], level, seed)
        things = [thing for thing in read.things if thing["topic"] == read.steps[-1].topic]
        asked = set(re.findall(r"\w{4,}", read.task.request.lower()))
        scores = {
            "overlap": [len(asked & set(re.findall(r"\w+", thing["text"].lower()))) for thing in things],
            "likeness": [sum(thing[key] == other[key] for other in things for key in FACETS) for thing in things],
            "length": [len(thing["text"]) for thing in things],
            "id": [thing["id"] for thing in things],
            "time": list(range(len(things))),
        }
        for name, values in scores.items():
            for end in (min, max):
                hits[name, end.__name__] += {things[values.index(end(values))]["id"]} == read.resolved()
    assert max(hits.values()) <= 0.35 * len(seeds), hits  # chance is a sixth at level 3, and a ninth at level 6
