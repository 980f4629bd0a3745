"""Follows a conversation, and works out what each message asks for. Its subclasses are the tempting ways to slip."""

from math import inf

from toolgym.envs.calendar.company.model import Employee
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
from toolgym.envs.office.skills.conversation.settings import Setting


class Memory:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.entries: dict[str, list[Entry]] = {}  # each one's versions, by topic, in the order of asking
        self.rules: dict[Effect, list[Rule]] = {}  # each one's versions
        self.deeds: list[tuple[str, str]] = []  # what was done, and to which topic

    def hear(self, message: Message) -> Outcome:
        if message.remark:
            self.note(message.remark)
        return self.do(message.job)

    def note(self, remark: Rule | Amendment) -> None:
        if isinstance(remark, Rule):
            self.rules[remark.effect] = [remark]
            return
        by_occasion = {first.given_with: effect for effect, (first, *_) in self.rules.items()}
        effect = remark.effect or by_occasion[remark.given_with]
        if rule := self.amended(effect, remark):
            self.rules[effect].append(rule)
        else:
            del self.rules[effect]

    def amended(self, effect: Effect, amendment: Amendment) -> Rule | None:
        rule = self.rules[effect][-1]
        match amendment.does:
            case "narrow":
                return rule._replace(exceptions=(*rule.exceptions, amendment.trait))
            case "rescope":
                return rule._replace(scope=amendment.trait)
            case "pause":
                return rule._replace(asleep_until=inf)
            case "skip":
                return rule._replace(asleep_until=len(self.entries) + amendment.skips)
            case "resume":
                return rule._replace(asleep_until=0)
            case "take_back":
                return self.rules[effect][-2]
        return None

    def do(self, job: Open | FollowUp) -> Outcome:
        if isinstance(job, Open):
            entry = self._opened(job)
            outcome = Outcome("open", entry, entry)
        else:
            outcome = self._followed_up(job)
        if outcome.does not in ("tell", "ask"):
            self.entries.setdefault(outcome.new.topic, []).append(outcome.new)
            self.deeds.append((outcome.does, outcome.new.topic))
        return outcome

    def topic(self, ref: Ref) -> str:
        if ref.anchor:
            anchor = self.topic(ref.anchor)
            if ref.by == "next_revised":
                later = self.deeds[self.deeds.index(("open", anchor)) :]
                return next(topic for does, topic in later if does == "revise")
            order = list(self.entries)
            return order[order.index(anchor) + (1 if ref.by == "next" else -1)]
        if ref.by == "number":
            return self.asked_for(ref.kind)[ref.number - 1]
        if ref.by == "first_value":
            return next(topic for topic, versions in self.entries.items() if versions[0].value == ref.number)
        return ref.topic or self.deeds[-1][1]

    def asked_for(self, kind: str | None = None) -> list[str]:
        return [topic for topic, versions in self.entries.items() if kind in (None, versions[0].kind)]

    def value_before(self, topic: str) -> int:
        """Returns what an entry's value was until it last changed."""
        values = [version.value for version in reversed(self.entries[topic])]
        return next((value for value in values if value != values[0]), values[0])

    def _at_first(self, ref: Ref) -> Entry:
        return self.entries[self.topic(ref)][0]

    def _value(self, value: int | Ref) -> int:
        return self._at_first(value).value if isinstance(value, Ref) else value

    def _opened(self, job: Open) -> Entry:
        value = self._value(job.value)
        people = self._at_first(job.people).people if isinstance(job.people, Ref) else job.people
        traits: set[Trait] = {job.kind, self.setting.half_of(value), *people}
        rules = {effect: rule for effect, (*_, rule) in self.rules.items() if rule.applies(traits, len(self.entries))}
        added = [effect for effect in rules if isinstance(effect, Employee) and effect not in people]
        usual = rules[job.kind].span if job.kind in rules else self.setting.usual_span
        span = self._at_first(job.span).span if isinstance(job.span, Ref) else job.span or usual
        return Entry(job.topic, job.kind, value, span, (*people, *added), PRIVATE in rules)

    def _followed_up(self, job: FollowUp) -> Outcome:
        old = new = self.entries[self.topic(job.ref)][-1]
        number = self._value(job.number)
        if job.does == "ask":
            number = list(reversed(self.entries)).index(old.topic)
        elif job.does in ("revise", "undo"):
            new = old._replace(value=number or self.value_before(old.topic))
        elif job.person:
            new = old._replace(people=(*old.people, job.person))
        elif job.does == "call_off":
            new = old._replace(is_off=True)
        return Outcome(job.does, old, new, number)


class ForgettingPreferences(Memory):
    """Keeps a rule only for the message that gives it."""

    def hear(self, message: Message) -> Outcome:
        self.rules.clear()
        return super().hear(message if isinstance(message.remark, Rule) else Message(message.job))


class FirstWordStands(Memory):
    """Keeps each rule as it was first given."""

    def note(self, remark: Rule | Amendment) -> None:
        if isinstance(remark, Rule):
            super().note(remark)


class NewestWins(Memory):
    """Takes any reference that is not a name for the entry that was last dealt with."""

    def topic(self, ref: Ref) -> str:
        return ref.topic or self.deeds[-1][1]


class WordOverlap(Memory):
    """Takes a reference for the entry whose name has the most words in it, and the newest of those."""

    def topic(self, ref: Ref) -> str:
        if ref.anchor:
            return self.topic(ref.anchor)  # the rest of it has no word of any name
        if ref.kind and not ref.topic:
            return self.asked_for(ref.kind)[-1]
        return ref.topic or self.deeds[-1][1]
