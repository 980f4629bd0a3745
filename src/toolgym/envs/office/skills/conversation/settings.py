"""Says what an entry is in each family: which values it may have, how it is checked, and how it is dealt with."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

from toolgym.envs.calendar.grading.facts import Moment, event_facts
from toolgym.envs.calendar.time.zones import local
from toolgym.envs.office.skills.conversation import wording
from toolgym.envs.office.skills.conversation.meanings import Entry, Outcome
from toolgym.envs.office.skills.conversation.price_checks import DAYS_VALID, price_checks
from toolgym.envs.office.skills.stage import SkillStage, working_days
from toolgym.envs.office.skills.words import Words
from toolgym.envs.office.tasks.checks import books, on_calendar
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.grading.facts import ANYTHING, Fact, Where
from toolgym.grading.goals import Baseline, Changes, Removes
from toolgym.grading.grade import Check

_DAYS_STARTS = ((9.5, 10.5, 13, 14, 15), (10, 11, 13.5, 14.5, 15.5))  # everyone works then, and none runs over noon
_STARTS_ON_OFFER = 12
_THRESHOLD = 500  # dollars


class Setting(ABC):
    thing: str  # what the user calls an entry
    kinds: Sequence[str]
    spans: Sequence[int]
    phrases: Mapping[str, Words]

    def __init__(self, stage: SkillStage) -> None:
        self.stage, self.usual_span = stage, stage.pick(self.spans)

    @abstractmethod
    def topic(self) -> str: ...

    @abstractmethod
    def new_value(self, half: str) -> int:
        """Picks a value in this half, which clashes with no earlier one."""

    @abstractmethod
    def half_of(self, value: int) -> str: ...

    @abstractmethod
    def say_value(self, value: int) -> str: ...

    @abstractmethod
    def checks(self, outcome: Outcome) -> list[Check]: ...

    @abstractmethod
    def carry_out(self, solver: OfficeSolver, outcome: Outcome, made: dict[str, Item]) -> None:
        """Makes the calls. `made` holds what the tools returned for each topic in the earlier turns."""


class Diary(Setting):
    thing, phrases = "meeting", wording.DIARY
    kinds, spans = ("review", "workshop", "demo", "kickoff"), (20, 25, 30, 40, 45, 50, 60)

    def __init__(self, stage: SkillStage) -> None:
        super().__init__(stage)
        self._topics_left = len(stage.company.topics)
        self._days = working_days(stage.today + timedelta(days=1))
        self._free: dict[str, list[int]] = {"low": [], "high": []}

    def topic(self) -> str:
        self._topics_left -= 1
        return self.stage.topic() if self._topics_left >= 0 else self.stage.coined()

    def new_value(self, half: str) -> int:
        while len(free := self._free[half]) < _STARTS_ON_OFFER:
            day = next(self._days)
            for hour in self.stage.pick(_DAYS_STARTS):
                self._free["low" if hour < 12 else "high"].append(self.stage.at(day, hour))
        return free.pop(self.stage.dice.between(0, len(free) - 1))

    def half_of(self, value: int) -> str:
        return "low" if local(value, self.stage.zone).hour < 12 else "high"

    def say_value(self, value: int) -> str:
        return self.stage.say_dated(value)

    def checks(self, outcome: Outcome) -> list[Check]:
        does, old, new, _ = outcome
        title = Where(f"a title with '{new.topic}'", lambda found: new.topic.casefold() in found.casefold())
        if does == "open":
            fields = {"title": title, "visibility": "private" if new.is_private else "default"}
            return books(self.stage, new.value, new.span, new.people, fields=fields)

        def booked(baseline: Baseline) -> Iterator[Fact]:
            """Finds it by its start, since the agent chose its title and the tools chose its id."""
            for event in baseline.state.events(baseline.user).by_id.values():
                if event.start.value == old.value:
                    yield from event_facts(baseline.state, baseline.state, baseline.user, event.id)

        # The agent wrote the title and the description, and may have put the time or the guests into them.
        wanted: dict[str, Any] = {"title": title, "description": ANYTHING, "start": Moment(new.value)}
        wanted["guests"] = frozenset(person.email for person in new.people)
        return on_calendar(Removes(booked) if new.is_off else Changes(booked, wanted))

    def carry_out(self, solver: OfficeSolver, outcome: Outcome, made: dict[str, Item]) -> None:
        does, _, new, _ = outcome
        if does == "open":
            private = {"visibility": "private"} if new.is_private else {}
            made[new.topic] = solver.book(name_of(new), new.value, new.span, map(solver.email, new.people), **private)
        elif does == "join":
            solver.change(made[new.topic], addAttendees=[solver.email(new.people[-1])])
        elif does == "call_off":
            solver.cancel(made[new.topic])
        else:
            solver.move(made[new.topic], new.value)


class Prices(Setting):
    thing, phrases = "proposal", wording.PRICES
    kinds, spans = ("quote", "estimate", "bid", "offer"), tuple(DAYS_VALID)

    def __init__(self, stage: SkillStage) -> None:
        super().__init__(stage)
        self._free = {"low": list(range(101, _THRESHOLD)), "high": list(range(_THRESHOLD + 1, 1000))}

    def topic(self) -> str:
        return self.stage.coined()

    def new_value(self, half: str) -> int:
        return self._free[half].pop(self.stage.dice.between(0, len(self._free[half]) - 1))

    def half_of(self, value: int) -> str:
        return "low" if value < _THRESHOLD else "high"

    def say_value(self, value: int) -> str:
        return f"${value}"

    def checks(self, outcome: Outcome) -> list[Check]:
        return price_checks(outcome)

    def carry_out(self, solver: OfficeSolver, outcome: Outcome, made: dict[str, Item]) -> None:
        does, _, new, _ = outcome
        subject = f"Confidential: {name_of(new)}" if new.is_private else name_of(new)
        text = "It is withdrawn." if new.is_off else f"It is ${new.value}, valid for {new.span} days."
        solver.send(map(solver.email, new.people[-1:] if does == "join" else new.people), subject, text)


def name_of(entry: Entry) -> str:
    return f"{entry.topic.capitalize()} {entry.kind}"
