"""Puts the user's messages into words."""

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.office.skills.conversation.meanings import (
    PRIVATE,
    Amendment,
    FollowUp,
    Message,
    Open,
    Ref,
    Rule,
    Trait,
)
from toolgym.envs.office.skills.conversation.settings import Setting
from toolgym.envs.office.skills.words import ordinal


class Voice:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._names: dict[str, str] = {}  # by topic
        self._has_called_off = False

    def ground_rules(self) -> str:
        """Words what holds for the whole conversation."""
        return self._say("ground", span=self._setting.usual_span)

    def message(self, message: Message) -> str:
        job, remark = message
        text = self._open(job) if isinstance(job, Open) else self._follow_up(job)
        if remark is None:
            return text
        return f"{self._rule(remark) if isinstance(remark, Rule) else self._amendment(remark)}\n\n{text}"

    def _say(self, phrase: str, **parts: object) -> str:
        return self._setting.stage.say(self._setting.phrases[phrase], thing=self._setting.thing, **parts)

    def _open(self, job: Open) -> str:
        name = self._names[job.topic] = f"{job.topic} {job.kind}"
        said = {"people": "", "value": "", "span": ""}
        if not isinstance(job.people, Ref):
            said["people"] = self._say("people", people=" and ".join(person.first for person in job.people))
        if isinstance(job.value, int):
            said["value"] = self._say("value", value=self._setting.say_value(job.value))
        if isinstance(job.span, int):
            said["span"] = self._say("span", span=job.span)
        article = "an" if name[0].lower() in "aeiou" else "a"
        borrowed = [self._borrowed(part, ref) for part in said if isinstance(ref := getattr(job, part), Ref)]
        return " ".join([self._say("open", name=name, a_name=f"{article} {name}", **said), *borrowed])

    def _borrowed(self, part: str, ref: Ref) -> str:
        return self._say(f"borrowed_{part}", it=self._entry(ref))

    def _follow_up(self, job: FollowUp) -> str:
        if (job.does, job.ref.by) == ("undo", "latest"):
            return self._say("undo_latest")
        it, lead = self._entry(job.ref), ""
        self._has_called_off |= job.does == "call_off"
        if isinstance(job.number, Ref):
            pointing = "" if job.ref.by == "latest" else self._say("pointing", it=it) + " "
            return f"{pointing}{self._say('revise_to_borrowed')} {self._borrowed('value', job.number)}"
        if job.ref.by not in ("name", "latest"):  # a long description in the middle of a sentence is hard to parse
            it, lead = "it", self._say("pointing", it=it) + " "
        value = self._setting.say_value(job.number) if job.does == "revise" else ""
        return lead + self._say(job.does, it=it, value=value, code=job.number, person=job.person and job.person.first)

    def _entry(self, ref: Ref) -> str:
        if ref.anchor:
            return self._say(ref.by, anchor=self._entry(ref.anchor))
        if ref.by == "number":
            it = self._say("number", nth=ordinal(ref.number, spelled_up_to=9), sort=ref.kind or self._setting.thing)
            return self._say("counting_all", it=it) if self._has_called_off else it
        if ref.by == "first_value":
            return self._say(ref.by, value=self._setting.say_value(ref.number))
        return self._say(ref.by, name=self._names.get(ref.topic))

    def _scope(self, trait: Trait) -> str:
        if isinstance(trait, Employee):
            return self._say("with_person", person=trait.first)
        return f"{trait}s" if trait in self._setting.kinds else self._say(trait)

    def _rule(self, rule: Rule) -> str:
        scope = self._scope(rule.scope)
        if isinstance(rule.effect, Employee):
            return self._say("adding", person=rule.effect.first, scope=scope)
        return self._say("hiding" if rule.effect == PRIVATE else "timing", scope=scope, span=rule.span)

    def _amendment(self, amendment: Amendment) -> str:
        does, effect, given_with, trait, skips = amendment
        if given_with:
            rule = self._say("by_occasion", name=self._names[given_with])
        elif isinstance(effect, Employee):
            rule = self._say("the_adding", person=effect.first)
        else:
            rule = self._say("the_hiding" if effect == PRIVATE else "the_timing", kind=effect)
        return self._say(does, rule=rule, scope=trait and self._scope(trait), count=skips)
