"""Checks what one event's facts cannot show: that its time is free, and that it is part of a series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toolgym.envs.calendar.grading.checks import in_one_series
from toolgym.envs.calendar.grading.facts import record_of, series_of
from toolgym.envs.calendar.grading.wording import Wording
from toolgym.envs.calendar.rules.access import blocks_time
from toolgym.envs.calendar.rules.occurrences import Span, Window, occurrences
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import Calendar
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.english import DAY_NAMES
from toolgym.envs.calendar.time.rfc3339 import parse_date
from toolgym.envs.calendar.time.zones import DAY, MINUTE, from_wall, instant_of, wall_of
from toolgym.grading.facts import Fact
from toolgym.grading.goals import Goal
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Failure, Kind


def made_for(goal: Goal, ending: Ending) -> list[Fact]:
    """Returns the new facts that meet a goal. If there are none, the goal itself says what is wrong."""
    edits = goal.edits(ending.baseline)
    return [fact for fact in ending.diff.added if any(edit.is_met_by(fact) for edit in edits)]


def span_of(fact: Fact, zone: str) -> Span:
    start, minutes = fact.fields["start"], fact.fields["minutes"]
    assert isinstance(minutes, int | float)
    if isinstance(start, str):
        return instant_of(parse_date(start), zone), instant_of(parse_date(start) + int(minutes * MINUTE), zone)
    assert isinstance(start, int)
    return start, start + int(minutes * MINUTE)


def busy_in(world: World, calendar_id: str, span: Span) -> list[Event]:
    calendar = world.calendars.get(calendar_id)
    window = Window(calendar.time_zone if calendar else "UTC", *span)
    return [event for _, _, event in occurrences(world.events(calendar_id), window, blocks_time)]


def is_at_work(calendar: Calendar, span: Span) -> bool:
    low, high = (wall_of(moment, calendar.time_zone) for moment in span)
    day, midnight = DAY_NAMES[from_wall(low).weekday()].lower(), low // DAY * DAY
    return any(
        midnight + period["periodStart"] * MINUTE <= low and high <= midnight + period["periodEnd"] * MINUTE
        for period in (calendar.working_hours or {}).get("availableTimes", ())
        if period["dayOfWeek"] == day
    )


@dataclass(frozen=True)
class Suits:
    """Asks that a goal's event suit these people. It looks at the end, so two new meetings cannot share a time."""

    goal: Goal
    free: Sequence[str]
    at_work: Sequence[str]

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        world: World = ending.state
        wording, made = Wording(world, ending.start.user), made_for(self.goal, ending)
        # A second copy fails as a duplicate, and is no clash besides.
        own = set(map(series_of, made)) if len(made) > len(self.goal.edits(ending.baseline)) else set()
        for fact in made:
            if problem := next(self._problems(fact, world, wording, own | {series_of(fact)}), None):
                wanted, found = problem
                yield Failure(Kind.WRONG_TIME, wanted, f"{wording.fact(fact).label}, {found}", _writer(fact, ending))
                return

    def _problems(self, fact: Fact, world: World, wording: Wording, own: set[str]) -> Iterator[tuple[str, str]]:
        span = span_of(fact, wording.zone)
        for name in self.free:
            for other in busy_in(world, name, span):
                if other.id.partition("_")[0] not in own:
                    yield f"a time when {wording.address(name)} is free", f"which clashes with '{other.summary or ''}'"
        for name in self.at_work:
            if not is_at_work(world.calendars[name], span):
                yield f"a time in the working hours of {name}", "which is outside them"


def _writer(fact: Fact, ending: Ending) -> int | None:
    """Returns the number of the last step that gave the event a time."""
    mark = series_of(fact).encode()
    steps = reversed(ending.numbered_steps.items())
    return next((n for n, step in steps if step.landed and "start" in step.sent() and mark in bytes(step.result)), None)


@dataclass(frozen=True)
class IsOneSeries:
    goal: Goal

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        return in_one_series(made_for(self.goal, ending))


@dataclass(frozen=True)
class StaysSeries:
    """Forbids putting single events in place of a series. Splitting it in two is fine."""

    goal: Goal

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        singles = [fact for fact in made_for(self.goal, ending) if record_of(fact) == series_of(fact)]
        if len(singles) > 1:
            yield Failure(Kind.WRONG_VALUE, "the series kept as a series", f"{len(singles)} separate events")
