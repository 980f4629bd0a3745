"""Makes up a conversation. Each remark about a rule is given a later entry that comes out differently for it."""

from collections.abc import Sequence
from itertools import combinations, product
from math import inf
from typing import Any, NamedTuple

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.office.skills.conversation import levels
from toolgym.envs.office.skills.conversation.meanings import (
    PRIVATE,
    Amendment,
    Effect,
    Entry,
    FollowUp,
    Message,
    Open,
    Outcome,
    Ref,
    Rule,
    Trait,
)
from toolgym.envs.office.skills.conversation.memory import Memory
from toolgym.envs.office.skills.conversation.settings import Setting

_HALVES = ("low", "high")


class Shape(NamedTuple):
    """Holds all that decides whether a rule applies to a new entry."""

    kind: str
    half: str
    people: tuple[Employee, ...]

    def meets(self, rule: Rule | None, entries_so_far: int) -> bool:
        return rule is not None and rule.applies({self.kind, self.half, *self.people}, entries_so_far)


class Plot:
    def __init__(self, setting: Setting, turns: int) -> None:
        self.setting, self.level, self.dice = setting, setting.stage.level, setting.stage.dice
        self.memory, self.pick = Memory(setting), self.dice.pick
        # Rules add only people whom no rule depends on, so that one rule never sets off another.
        self.everyone = setting.stage.colleagues(7)
        regulars, self.extras = self.everyone[:4], self.everyone[4:]
        groups = [(each,) for each in regulars] + (
            list(combinations(regulars, 2)) if self.level >= levels.REFERENCES else []
        )
        self.shapes = [Shape(*parts) for parts in product(setting.kinds, _HALVES, groups)]
        self.traits: list[Trait] = [*setting.kinds, *_HALVES, *regulars]
        self.turns, self.openings = turns, 1 if turns < 3 else turns // 2 + 1
        self.probes: dict[int, Shape] = {}  # by the number of entries before it
        self.settled_until: dict[Effect, float] = {}  # a rule stays as it is until so many entries have been asked for
        self.is_fresh = False  # the last message was about one entry and nothing else, so "that" can only mean it

    def messages(self) -> list[tuple[Message, Outcome]]:
        last = [False] if self.level >= levels.REFERENCES else []
        others = self.turns - self.openings - len(last)
        opens = [True, *self.dice.shuffled([True] * (self.openings - 1) + [False] * others), *last]
        told = []
        for number, is_new in enumerate(opens, start=1):
            topic, is_last = self.setting.topic() if is_new else None, bool(last) and number == self.turns
            if remark := self._remark(topic):
                self.memory.note(remark)
                self.is_fresh = False
            follow_up = self._last_job if is_last else self._follow_up
            job = self._open(topic) if topic else follow_up()
            told.append((Message(job, remark), self.memory.do(job)))
            refs = [part for part in vars(job).values() if isinstance(part, Ref) and part.by not in ("name", "latest")]
            self.is_fresh = not (remark or refs) and told[-1][1].does in ("open", "revise", "join")
        return told

    @property
    def _count(self) -> int:
        return len(self.memory.entries)

    def _chance(self, level: int, share: float) -> bool:
        return self.level >= level and self.dice.fraction() < share

    # Rules

    def _remark(self, topic: str | None) -> Rule | Amendment | None:
        """The first rule is always put to the test, then amended halfway, and then tested by the last entry."""
        rules, count, halfway, last = self.memory.rules, self._count, (self.openings + 1) // 2, self.openings - 1
        if self.level >= levels.RULES and not count:
            # It comes with the ground rules, so the occasion would not single it out.
            first = self._new_rule(None, self.dice.between(1, halfway - 1 if self.level >= levels.AMENDMENTS else last))
            self.settled_until[first.effect] = inf
            return first
        if self.level >= levels.AMENDMENTS and topic and count == halfway:
            return self._amendment(next(iter(rules)), ("narrow", "narrow", "pause", "drop"), last)
        free = [due for due in range(count + 1, min(last, count + 2 + self.openings // 3)) if due not in self.probes]
        if not (free and self._chance(levels.BORROWING, 0.4)):
            return None
        ready = [effect for effect in rules if self.settled_until[effect] <= count]
        if len(rules) < self.level - 3 and self._open_effects() and (not ready or self.dice.fraction() < 0.3):
            return self._new_rule(topic, self.pick(free))
        if not ready:
            return None
        effect = self.pick(ready)
        return self._amendment(effect, self._ways_to_amend(effect), self.pick(free))

    def _open_effects(self) -> list[Effect]:
        """Returns what a new rule may do. It cannot take the place of a dropped one that is still to be tested."""
        effects: list[Effect] = [*self.extras, *self.extras, PRIVATE, PRIVATE, *self.setting.kinds]
        unused = (effect for effect in effects if effect not in self.memory.rules)
        return [effect for effect in unused if self.settled_until.get(effect, 0) <= self._count]

    def _new_rule(self, topic: str | None, due: int) -> Rule:
        effect = self.pick(self._open_effects())
        if effect in self.setting.kinds:
            spans = [span for span in self.setting.spans if span != self.setting.usual_span]
            rule = Rule(effect, effect, self.pick(spans), topic)
        else:
            rule = Rule(effect, self.pick(self.traits), given_with=topic)
        self._probe(effect, due, [shape for shape in self.shapes if shape.meets(rule, due)])
        return rule

    def _ways_to_amend(self, effect: Effect) -> Sequence[str]:
        *earlier, rule = self.memory.rules[effect]
        if rule.asleep_until == inf:
            return ["resume"]
        ways = ["pause", "drop", *(["narrow"] * 3 if len(rule.exceptions) < 2 else [])]
        if self.level >= levels.OBLIQUE_RULES:
            ways += ["skip", "skip"]
            if not rule.exceptions and effect not in self.setting.kinds:
                ways += ["rescope", "rescope"]
            if earlier and earlier[-1].asleep_until == rule.asleep_until and rule not in earlier:
                ways += ["take_back"] * 3
        return ways

    def _amendment(self, effect: Effect, ways: Sequence[Any], due: int) -> Amendment:
        old, does = self.memory.rules[effect][-1], self.pick(ways)
        amendment = Amendment(does, effect)
        if does == "skip":  # the entry that tests it is the last to be skipped, or the first after those
            amendment = amendment._replace(skips=max(2, due - self._count + self.dice.between(0, 1)))
        elif does in ("narrow", "rescope"):
            # An exception of the same sort as the scope or another exception could say nothing, or leave nothing.
            taken = [self._sort_of(trait) for trait in (old.scope, *old.exceptions)] if does == "narrow" else []
            traits = [trait for trait in self.traits if trait != old.scope and self._sort_of(trait) not in taken]
            amendment = amendment._replace(trait=self.pick(traits))
        new = self.memory.amended(effect, amendment)
        self._probe(effect, due, [each for each in self.shapes if each.meets(old, due) != each.meets(new, self._count)])
        if old.given_with and self._chance(levels.OBLIQUE_RULES, 0.6):
            return amendment._replace(effect=None, given_with=old.given_with)
        return amendment

    def _sort_of(self, trait: Trait) -> str:
        if isinstance(trait, Employee):
            return "person"
        return "half" if trait in _HALVES else "kind"

    def _probe(self, effect: Effect, due: int, shapes: Sequence[Shape]) -> None:
        self.probes[due], self.settled_until[effect] = self.pick(shapes), due + 1

    # Jobs

    def _open(self, topic: str) -> Open:
        probe = self.probes.get(self._count)
        kind, half, people = probe or self.pick(self.shapes)
        value = self._value(half)
        if self.level < levels.RULES or (self._count and not probe and self._chance(levels.REFERENCES, 0.2)):
            return Open(topic, kind, value, self.pick(self.setting.spans), people)
        if probe or not (self._count and self._chance(levels.BORROWING, 0.8)):
            return Open(topic, kind, value, None, people)
        source = self._ref(self.pick(list(self.memory.entries)))
        if self.dice.fraction() < 0.3:
            return Open(topic, kind, value, span=source, people=people)
        return Open(topic, kind, value, span=None, people=source)

    def _value(self, half: str, apart_from: str = "") -> int | Ref:
        """Picks a new value, or points at one that an entry had at first and has since given up."""
        if self._chance(levels.BORROWING, 0.3):
            taken = {entry.value for entry in self._standing()}
            firsts = [first for first, *_ in self.memory.entries.values() if first.value not in taken]
            fitting = [each.topic for each in firsts if self.setting.half_of(each.value) == half]
            if others := [topic for topic in fitting if topic != apart_from]:
                return self._ref(self.pick(others), by_value=False)
        return self.setting.new_value(half)

    def _follow_up(self) -> FollowUp:
        standing, (latest_deed, latest) = self._standing(), self.memory.deeds[-1]
        if self.is_fresh and (
            self.level < levels.REFERENCES or self._chance(levels.REFERENCES, 0.5 if latest_deed == "revise" else 0.15)
        ):
            entry, ref = self.memory.entries[latest][-1], Ref("latest")
            if latest_deed == "revise" and self._can_undo(entry, standing):
                return FollowUp("undo", ref)
        elif self._chance(levels.BORROWING, 0.15) and self._can_undo(entry := self._a_revised_one(standing), standing):
            return FollowUp("undo", self._ref(entry.topic))
        else:
            entry = self.pick(standing)
            ref = self._ref(entry.topic)
        absent = [person for person in self.everyone if person not in entry.people]
        ways = ["revise"] * 4
        if absent:
            ways.append("join")
        if len(standing) > 3 or self.turns == 2:
            ways.append("call_off")
        if self.level >= levels.AMENDMENTS:
            ways += ["tell"] if entry.topic == next(reversed(self.memory.entries)) else ["tell", "ask"]
        match self.pick(ways):
            case "join":
                return FollowUp("join", ref, person=self.pick(absent))
            case "call_off":
                return FollowUp("call_off", ref)
            case "tell":
                return FollowUp("tell", ref, self.dice.between(10_000, 99_999))
            case "ask":  # by name, since a number would give the count away
                return FollowUp("ask", self._named(entry.topic))
        return FollowUp("revise", ref, self._value(self.pick(_HALVES), apart_from=entry.topic))

    def _last_job(self) -> FollowUp:
        """Changes an entry that is neither the one last dealt with nor the one that the message names."""
        topic = self.pick([each.topic for each in self._standing() if each.topic != self.memory.deeds[-1][1]])
        by, anchor = self.pick(self._neighbours(topic))
        return FollowUp("revise", Ref(by, anchor=self._named(anchor)), self.setting.new_value(self.pick(_HALVES)))

    def _standing(self) -> list[Entry]:
        return [versions[-1] for versions in self.memory.entries.values() if not versions[-1].is_off]

    def _a_revised_one(self, standing: Sequence[Entry]) -> Entry:
        revised = [each for each in standing if each.value != self.memory.entries[each.topic][0].value]
        return self.pick(revised or standing)

    def _can_undo(self, entry: Entry, standing: Sequence[Entry]) -> bool:
        """An entry is taken back only once, because undoing an undo could mean two things."""
        before = self.memory.value_before(entry.topic)
        return ("undo", entry.topic) not in self.memory.deeds and all(each.value != before for each in standing)

    # References

    def _named(self, topic: str) -> Ref:
        return Ref("name", topic, self.memory.entries[topic][0].kind)

    def _ref(self, topic: str, depth: int = 0, *, by_value: bool = True) -> Ref:
        """Describes an entry in a way that fits no other."""
        memory, versions = self.memory, self.memory.entries[topic]
        if self.level < levels.REFERENCES or self._count == 1:
            return self._named(topic)
        if depth < (2 if self.level >= levels.NESTING else 1) and self.dice.fraction() < (0.3 if depth else 0.5):
            by, anchor = self.pick(self._neighbours(topic) + ([] if depth else self._revised_after(topic)))
            inner = self._ref(anchor, depth + 1) if self.level >= levels.OBLIQUE_RULES else self._named(anchor)
            if not (inner.anchor and memory.topic(inner.anchor) == topic):  # or it would go there and back
                return Ref(by, anchor=inner)
        first = versions[0]
        kind = first.kind if len(memory.asked_for(first.kind)) > 1 else None
        options = [Ref("number", kind=kind, number=memory.asked_for(kind).index(topic) + 1)]
        if depth or self.level < levels.FEWER_NAMES:
            options.append(self._named(topic))
        has_moved = by_value and versions[-1].value != first.value
        if has_moved and sum(other[0].value == first.value for other in memory.entries.values()) == 1:
            options += [Ref("first_value", number=first.value)] * 2
        return self.pick(options)

    def _neighbours(self, topic: str) -> list[tuple[Any, str]]:
        order = list(self.memory.entries)
        place = order.index(topic)
        return [(by, order[at]) for by, at in (("next", place - 1), ("previous", place + 1)) if 0 <= at < len(order)]

    def _revised_after(self, topic: str) -> list[tuple[Any, str]]:
        """Returns the other entries after whose opening this was the first to get another value."""
        found, waiting = [], []
        for does, other in self.memory.deeds:
            if does == "open":
                waiting.append(other)
            elif does in ("revise", "undo"):
                if (does, other) == ("revise", topic):  # whether an undo counts as a change is open, so none decides
                    found += [("next_revised", each) for each in waiting if each != topic]
                waiting = []
        return found
