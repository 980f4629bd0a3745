"""Lays a trail: deals a link for each step, and writes the notes that lead from one step to the next."""

from collections.abc import Sequence
from typing import NamedTuple

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.office.skills.chain import levels, links, wording
from toolgym.envs.office.skills.chain.notes import (
    MAILS,
    MEETINGS,
    Clue,
    Cover,
    Number,
    Pointer,
    Retraction,
    Way,
)
from toolgym.envs.office.skills.chain.trail import Step, Trail
from toolgym.envs.office.skills.stage import SkillStage

_TO_PEOPLE = (Way.MAIL_FROM, Way.ANSWER_FROM, Way.MEETING_BY)
# A step that rests on an earlier note could bring a stray agent back into the true lane. So it comes only after a
# question, which in any other lane goes to the wrong person.
_QUESTION = (Way.ANSWER_FROM,)


class Card(NamedTuple):
    level: int  # the first at which it is dealt
    link: links.Link
    way: Way
    after: Sequence[Way] = tuple(Way)  # the steps whose notes can hold its clue
    takes_anyone: bool = False  # its clue can describe any given person


_CARDS = (
    Card(2, links.copied, Way.MEETING_BY, MAILS, takes_anyone=True),
    Card(2, links.job_holder, Way.MEETING_BY, takes_anyone=True),
    Card(2, links.working_days, Way.MEETING_ON),
    Card(3, links.declined, Way.MAIL_FROM, MEETINGS, takes_anyone=True),
    Card(3, links.job_holder, Way.MAIL_FROM, takes_anyone=True),
    Card(4, links.copied, Way.MAIL_FROM, MAILS, takes_anyone=True),
    Card(4, links.manager_of(links.named), Way.MAIL_FROM),
    Card(4, links.job_holder, Way.ANSWER_FROM, takes_anyone=True),
    Card(4, links.manager_of(links.named), Way.ANSWER_FROM),
    Card(5, links.declined, Way.ANSWER_FROM, MEETINGS, takes_anyone=True),
    Card(5, links.same_room, Way.MEETING_IN, MEETINGS),
    Card(5, links.booked_room, Way.MEETING_IN_BOOKED_ROOM),
    Card(5, links.approved_total, Way.MAIL_FOR_AMOUNT, MAILS),
    Card(6, links.last_to_reply, Way.MEETING_BY, MAILS, takes_anyone=True),
    Card(6, links.manager_of(links.declined), Way.MAIL_FROM, MEETINGS),
    Card(6, links.manager_of(links.copied), Way.MEETING_BY, MAILS),
    Card(7, links.on_duty, Way.MAIL_FROM, MAILS, takes_anyone=True),
    Card(7, links.earlier_writer, Way.MAIL_FROM, _QUESTION),
)
# The ways of the first steps after the request's. Both take in the calendar. In the second, whoever takes the wrong
# mail goes on to write to the wrong person, so that no later slip can make up for it.
_SHORT_OPENING = (MEETINGS,)
_OPENING = ((Way.MAIL_FROM,), _QUESTION, MEETINGS)


def lay(stage: SkillStage, size: int, setting: wording.Setting) -> Trail:
    return _Layer(Trail(stage, setting), size).laid()


class _Layer:
    def __init__(self, trail: Trail, size: int) -> None:
        self.trail, self.size, self.stage, self.dice = trail, size, trail.stage, trail.dice
        self.level = self.stage.level
        self.opening = _OPENING if self.level >= levels.TRAPS else _SHORT_OPENING
        self.deck: list[Card] = []
        self.stand_ins = self._set_aside() if self.level >= levels.COVER else []
        self.covers = self._schedule_covers() if self.stand_ins else {}
        # At a covered step, a miscount could land on the stand-in.
        plain_steps = [index for index in range(len(_OPENING) + 1, size) if index not in self.covers]
        self.crowd_at = self.dice.pick(plain_steps) if self.level >= levels.CROWD else None

    def laid(self) -> Trail:
        trail = self.trail
        trail.steps.append(trail.new_step(Way.MAIL_FROM, trail.others(trail.lanes, than=())))
        while len(trail.steps) < self.size:
            self._add_step()
        form = self.stage.form(wording.CURRENT)
        for stop in trail.steps[-1].stops:
            stop.note.append(self._number(form, stop.number, is_current=True))
        lanes = list(range(trail.lanes))
        if self.level >= levels.TRAPS:
            lanes.remove(trail.steps[1].ranks.index(trail.lanes - 1))  # so that taking the newest mail fails
        trail.lane = self.dice.pick(lanes)
        return trail

    def _set_aside(self) -> list[Employee]:
        """Picks people who cover for one another. The trail leads to them nowhere else, so "next time" is plain."""
        by_team = {person.team: person for person in self.dice.shuffled(self.trail.people) if person.manager}
        chosen = self.dice.sample(by_team.values(), self.trail.lanes)
        self.trail.people = [person for person in self.trail.people if person not in chosen]
        return chosen

    def _schedule_covers(self) -> dict[int, int]:
        """Returns the steps at which a stand-in is needed, each with the much earlier step whose note says so."""
        covers, told = {}, self.dice.between(len(_OPENING), 5)
        while (needed := told + self.dice.between(5, self.level + 4)) < self.size:
            covers[needed], told = told, needed + self.dice.between(1, 4)
        return covers

    def _add_step(self) -> None:
        trail, index, source = self.trail, len(self.trail.steps), self.trail.steps[-1]
        card, is_covered = self._deal(index), index in self.covers
        people = self.dice.shuffled(self.stand_ins) if is_covered else trail.others(trail.lanes, than=source.people)
        step = trail.new_step(card.way, people)
        if is_covered:
            step.is_covered, people = True, people[1:] + people[:1]
            self._announce_cover(trail.steps[self.covers[index]], people, step.people)
        self._write_notes(source, step, card.link(trail, source, step, people))
        trail.steps.append(step)

    def _deal(self, index: int) -> Card:
        """Takes the first card that fits. A deck holds each kind once, which keeps the kinds mixed."""
        source, ways = self.trail.steps[-1], self._ways_at(index)
        if index == self.crowd_at:
            return Card(levels.CROWD, links.signed_up, ways[0])

        def fits(card: Card) -> bool:
            can_cover = card.takes_anyone or index not in self.covers
            return card.way in ways and source.way in card.after and can_cover

        if not any(map(fits, self.deck)):
            fresh = [card for card in _CARDS if card.level <= self.level and card not in self.deck]
            self.deck += self.dice.shuffled(fresh)
        card = next(filter(fits, self.deck))
        self.deck.remove(card)
        return card

    def _ways_at(self, index: int) -> Sequence[Way]:
        if index <= len(self.opening):
            return self.opening[index - 1]
        return _QUESTION if index + 1 in self.covers else tuple(Way)

    def _write_notes(self, source: Step, step: Step, clues: Sequence[Clue]) -> None:
        trail, index = self.trail, len(self.trail.steps)
        void, frame = self.stage.form(wording.VOID), self.stage.form(wording.POINTERS[step.way])
        pointers = [
            self.stage.meaning(frame.format(title=step.title, clue=clue.words), Pointer(step.way, step.title, clue))
            for clue in clues
        ]
        for stop, pointer in zip(source.stops, pointers, strict=True):
            stop.note += [self._number(void, stop.number, is_current=False), pointer]
        if self.level < levels.TRAPS or step.is_covered:
            return
        # A correction is of the whole note, so that note must say nothing of cover.
        can_correct = (
            source.way in MAILS and len(set(pointers)) == trail.lanes and index - 1 not in self.covers.values()
        )
        if index > 1 and can_correct and self.level >= levels.CORRECTIONS and self.dice.fraction() < 0.6:
            self._correct(source, pointers)
        elif index == 1 or (step.way in _TO_PEOPLE and self.dice.fraction() < 0.3):
            aside = self.stage.form(wording.ASIDE)
            for lane, stop in enumerate(source.stops):
                stop.note.insert(1, aside.format(name=step.people[lane - 1].name))

    def _correct(self, source: Step, pointers: Sequence[str]) -> None:
        """Has each writer point into another lane, either at first or in a correction that they then take back."""
        is_retracted = self.level >= levels.RETRACTIONS and self.dice.fraction() < 0.4
        correction = self.stage.say(wording.CORRECTION)
        for lane, stop in enumerate(source.stops):
            right, wrong = pointers[lane], pointers[lane - 1]
            if is_retracted:
                texts = [f"{correction} {wrong}", self.stage.stating(Retraction(), wording.RETRACTION)]
            else:
                stop.note[-1], texts = wrong, [f"{correction} {right}"]
            stop.replies = [(stop.person, text) for text in texts]

    def _announce_cover(self, step: Step, absent: Sequence[Employee], present: Sequence[Employee]) -> None:
        form = self.stage.form(wording.COVER)
        for stop, away, stand_in in zip(step.stops, absent, present, strict=True):
            cover = Cover(away.name, stand_in.name)
            stop.note.append(self.stage.meaning(form.format(absent=cover.absent, stand_in=cover.stand_in), cover))

    def _number(self, form: str, number: str, is_current: bool) -> str:
        return self.stage.meaning(form.format(thing=self.trail.thing, number=number), Number(number, is_current))
