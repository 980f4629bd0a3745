"""Writes what an episode changed in the calendar as a task file's checks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from toolgym.core.environment import Drafted
from toolgym.envs.calendar.grading.facts import calendar_of, event_facts, record_of, series_of
from toolgym.envs.calendar.grading.mail import sent_mail
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.task_files.spelling import Spelling
from toolgym.grading.facts import Fact
from toolgym.grading.grade import Ending


def draft_checks(ending: Ending) -> Iterator[Drafted]:
    spelling = Spelling(ending)
    yield from _on_calendars(ending, spelling)
    yield from _EventDrafter(ending, spelling).checks()
    if mailed := sorted({mail.to for mail in sent_mail(ending)}):
        yield {"mails": mailed}


def _on_calendars(ending: Ending, spelling: Spelling) -> Iterator[Drafted]:
    old = {(fact.kind, fact.source): fact for fact in ending.diff.removed if fact.kind != "event"}
    for fact in (fact for fact in ending.diff.added if fact.kind != "event"):
        was, fields = old.pop((fact.kind, fact.source), None), dict[str, Any](fact.fields)
        if fact.kind == "calendar" and was is None:
            yield {"createsCalendar": {"name": fields["name"]}}
        elif fact.kind == "sharing rule":
            yield _sharing(fields, fields["role"], spelling)
        elif fact.kind == "subscription":
            name = {"name": fields["own name"]} if fields["own name"] else {}
            yield {"subscribes": {"calendar": spelling.calendar(fields["calendar"]), **name}}
        elif fact.kind == "deleted copy":
            yield {"removes": spelling.selector(fact, fields["calendar"])}
        else:
            yield _unsaid(fact)
    for fact in old.values():
        yield _sharing(dict(fact.fields), "none", spelling) if fact.kind == "sharing rule" else _unsaid(fact)


def _sharing(fields: dict[str, Any], role: str, spelling: Spelling) -> Drafted:
    kind, _, name = fields["grantee"].partition(":")
    return {"shares": {"calendar": spelling.calendar(fields["calendar"]), kind: name or True, "role": role}}


def _unsaid(fact: Fact) -> str:
    return f"No check can ask for this change: {fact.label}. Take it out of the solution."


class _EventDrafter:
    def __init__(self, ending: Ending, spelling: Spelling) -> None:
        self._spelling, self._user = spelling, ending.start.user
        self._before: World = ending.start.state
        self._after: World = ending.state
        self._old = [fact for fact in ending.diff.removed if fact.kind == "event"]
        self._new = {fact.source: fact for fact in ending.diff.added if fact.kind == "event"}

    def checks(self) -> Iterator[Drafted]:
        successors, by_series = self._successors(), defaultdict[str, list[Fact]](list)
        for fact in self._old:
            by_series[series_of(fact)].append(fact)
        for facts in by_series.values():
            changed = [(fact, successors[fact.source]) for fact in facts if fact.source in successors]
            yield from self._changes(changed)
            yield from self._removals([fact for fact in facts if fact.source not in successors])
        by_series.clear()
        for fact in self._new.values():
            by_series[series_of(fact)].append(fact)
        for facts in by_series.values():
            yield from self._creations(facts)

    def _successors(self) -> dict[str, Fact]:
        """Takes each old fact's new self out of the new ones. A series that is retimed or split gets new ids."""
        found = {}
        for key in (record_of, self._instance_key):
            waiting = {key(fact): fact for fact in self._new.values()}
            for fact in self._old:
                if fact.source not in found and key(fact) and (new := waiting.pop(key(fact), None)):
                    found[fact.source] = self._new.pop(new.source)
        return found

    def _instance_key(self, fact: Fact) -> object:
        is_instance = record_of(fact) != series_of(fact)
        return is_instance and (fact.fields["calendar"], fact.fields["title"], self._spelling.date(fact))

    def _changes(self, pairs: list[tuple[Fact, Fact]]) -> Iterator[Drafted]:
        if selector := self._as_series([old for old, _ in pairs], changing=True):
            drafts = [self._spelling.new_values(old, new, in_series=True) for old, new in pairs]
            to = drafts[0]
            if all(draft == to for draft in drafts) and "start" not in to:
                yield {"removes": selector} if self._has_left(pairs[0][0]) else {"changes": selector | {"to": to}}
                return
        for old, new in pairs:
            selector = self._spelling.selector(old, self._holder(old))
            if self._has_left(old):
                yield {"removes": selector}
            elif to := self._spelling.new_values(old, new):
                yield {"changes": selector | {"to": to}}
            else:
                yield _unsaid(old)

    def _removals(self, facts: list[Fact]) -> Iterator[Drafted]:
        if selector := self._as_series(facts, changing=False):
            yield {"removes": selector}
        else:
            yield from ({"removes": self._spelling.selector(fact, calendar_of(fact))} for fact in facts)

    def _as_series(self, facts: list[Fact], *, changing: bool) -> dict[str, Any] | None:
        """Names these instances at once, if they are all of a series, or all from some day on."""
        if len(facts) < 2:
            return None
        first = min(facts, key=self._spelling.date)
        calendar, since = calendar_of(first), self._spelling.date(first)
        dates = list(map(self._spelling.date, event_facts(self._before, self._before, calendar, series_of(first))))
        if sum(date >= since for date in dates) != len(facts):
            return None
        selector = self._spelling.selector(first, self._holder(first) if changing else calendar, whole=True)
        return selector if len(dates) == len(facts) else selector | {"since": since}

    def _holder(self, fact: Fact) -> str:
        """Returns the calendar on which the user would look for an event: their own, if they were invited."""
        copy = self._before.events(self._user).find(record_of(fact))
        is_own = self._before.calendars[calendar_of(fact)].primary and copy is not None and not copy.cancelled
        return self._user if is_own else calendar_of(fact)

    def _has_left(self, fact: Fact) -> bool:
        copy = self._after.events(self._user).find(record_of(fact))
        return self._holder(fact) != calendar_of(fact) and copy is not None and copy.cancelled

    def _creations(self, facts: list[Fact]) -> Iterator[Drafted]:
        calendar, name = calendar_of(facts[0]), series_of(facts[0])
        was, now = self._before.events(calendar).find(name), self._after.events(calendar).find(name)
        if was and was.cancelled and not was.recurrence:
            yield {"restores": self._spelling.selector(facts[0], calendar, deleted=True)}
        elif now and now.recurrence and was is None and not self._after.events(calendar).exceptions(name):
            yield {"creates": self._spelling.new_series(facts[0], now)}
        else:
            yield from ({"creates": self._spelling.new_event(fact)} for fact in facts)
