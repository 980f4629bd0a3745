"""Words a puzzle: its request, the notes that make shared words mislead, and the mail that explains its nicknames."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from toolgym.envs.calendar.tasks.wording import listed
from toolgym.envs.office.company.model import Person
from toolgym.envs.office.skills.reference import wording
from toolgym.envs.office.skills.reference.description import (
    AMOUNT,
    AUTHOR,
    KIND,
    PEOPLE,
    ROOM,
    Clause,
    Nickname,
    Step,
    Thing,
)
from toolgym.envs.office.skills.reference.drawing import Puzzle
from toolgym.envs.office.skills.reference.wording import Lexicon
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.skills.words import Words, ordinal

_WORD = re.compile(r"[^\W\d]{3,}")
_STOP_WORDS = frozenset({"the", "that", "this", "and", "are", "for", "from", "has", "was", "with", "can", "you"})


class Teller:
    def __init__(self, stage: SkillStage, lexicon: Lexicon) -> None:
        self._stage, self._lexicon = stage, lexicon

    def request(self, puzzle: Puzzle, ask: Words, **fields: str) -> str:
        sentences, found = [], ""
        for step in puzzle.steps:
            described = self._described(step, found)
            found = f"that {step.topic} {self._lexicon.noun}"
            if step.rank:
                sentences.append(self._stage.say(wording.COUNT, described, self._place(step.rank)))
            elif step is puzzle.steps[-1]:
                found = f"the {described}"
            else:
                sentences.append(self._stage.say(wording.THE_ONE, described))
        sentences.append(self._stage.say(ask, it=found, **fields))
        if puzzle.nicknames:
            sentences.append(self._stage.say(wording.SEE_MAIL))
        return "\n".join(sentences)

    def with_the_things(self, puzzle: Puzzle, request: str) -> str:
        """Puts a list before a request of one clause, with each thing's id and the facet that is asked about."""
        stage, [(topic, [clause], _)] = self._stage, puzzle.steps
        form, verb = stage.form(wording.LISTED), stage.form(self._lexicon.verbs[clause.facet])
        lines = {
            form.format(id=thing.id, fact=verb.format(self._named(thing.facets[clause.facet]))): thing
            for thing in stage.dice.shuffled(puzzle.things)
        }
        return stage.quoting(stage.say(wording.THESE_ARE, topic=topic, noun=self._lexicon.noun), lines, request)

    def _place(self, rank: int) -> str:
        if abs(rank) == 1:
            return "earliest" if rank > 0 else "latest"
        return self._stage.say(wording.FORWARDS if rank > 0 else wording.BACKWARDS, ordinal(abs(rank)))

    def _described(self, step: Step, found: str) -> str:
        verbs = self._lexicon.verbs
        clauses = ["that " + self._stage.say(verbs[each.facet], self._value(each, found)) for each in step.clauses]
        return f"{step.topic} {self._lexicon.noun} {listed(clauses)}"

    def _value(self, clause: Clause, found: str) -> str:
        if clause.test == "hop":
            return self._stage.say(self._lexicon.hops[clause.value], found)
        forms = {ROOM: wording.SOMEWHERE, **dict.fromkeys(PEOPLE, wording.SOMEONE)}.get(clause.facet, wording.SOMETHING)
        unit = {KIND: self._lexicon.kind, AMOUNT: self._lexicon.amount}.get(clause.facet, "{}")
        return forms[clause.test][clause.negated].format(unit.format(self._named(clause.value)))

    def add_notes(self, puzzle: Puzzle, request: str) -> None:
        """Gives things notes with words of the request, and one look-alike enough of them to outdo the thing meant."""
        dice, asked = self._stage.dice, _words(request)
        facets = {AUTHOR: PEOPLE, KIND: [KIND], ROOM: [ROOM]}
        asides = [
            self._stage.say(self._lexicon.asides[sort], self._named(value))
            for sort in facets
            for value in dict.fromkeys(thing.facets[facet] for thing in puzzle.things for facet in facets[sort])
            if asked & _words(self._named(value))
        ]
        remarks = [self._stage.say(remark) for remark in self._lexicon.remarks]
        for thing in puzzle.things:  # none has both remarks, so there is always a word left to outdo it by
            thing.note = " ".join(dice.sample([*asides, dice.pick(remarks)], dice.between(0, 2)))
        meant = puzzle.meant
        echo = dice.pick([thing for thing in puzzle.things if thing.topic == meant.topic and thing is not meant])
        for sentence in dice.shuffled([*asides, *remarks]):
            if self.overlap(echo, request) > self.overlap(meant, request):
                break
            if sentence not in echo.note:
                echo.note = f"{echo.note} {sentence}".strip()

    def overlap(self, thing: Thing, request: str) -> int:
        """Counts the words that a thing shares with the request."""
        return len(
            _words(request) & _words(" ".join([thing.topic, *map(self._named, thing.facets.values()), thing.note]))
        )

    def explain(self, nickname: Nickname) -> None:
        """Plants the user's mail about a nickname, each in a thread of its own, and any colleague's use of it."""
        stage, dice = self._stage, self._stage.dice
        at_first = [each for each in (*nickname.members, nickname.leaver) if each and each != nickname.joiner]
        changes = [(wording.JOINS, "add", nickname.joiner), (wording.LEAVES, "drop", nickname.leaver)]
        colleague = stage.pick(stage.everyone_else())

        def write(sender: Person, words: Words, change: str, people: Sequence[str], week: int) -> None:
            fields = {"name": nickname.name, "people": listed([self._named(each) for each in dice.shuffled(people)])}
            text = stage.meaning(stage.say(words, **fields), (nickname.name, change, frozenset(people)))
            reader, age = colleague if sender == stage.me else stage.me, 24 * (7 * week + dice.between(0, 2))
            stage.thread(self._stage.say(wording.SUBJECTS), (sender, text), to=[reader], hours_ago=age)

        write(stage.me, wording.MEANS, "add", at_first, 4)
        for week, (words, change, person) in enumerate(dice.shuffled(changes), start=1):
            if person:
                write(stage.me, words, change, [person], week)
        if nickname.others_members:
            write(colleague, wording.MEANS, "add", nickname.others_members, dice.between(1, 5))

    def _named(self, value: Any) -> str:
        return self._stage.names.get(value, str(value))


@lru_cache(maxsize=8)  # a long request is compared with every thing
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower())) - _STOP_WORDS
