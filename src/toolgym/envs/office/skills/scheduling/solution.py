"""Solves a task from what the tools return: it reads the list and the calendars, makes a plan, and carries that out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from toolgym.envs.calendar.time.zones import MINUTE, WEEK, local
from toolgym.envs.office.skills.scheduling.plans import HALF_HOUR, Job, Plan, fewest_moves
from toolgym.envs.office.skills.scheduling.terms import Terms
from toolgym.envs.office.tasks.solver import Item, OfficeSolver

_LONGEST_QUERY = 13 * WEEK  # that freebusy_query takes


@dataclass(frozen=True)
class Scheduler:
    read_terms: Callable[[OfficeSolver], Sequence[Terms]]
    find_calendar: Callable[[OfficeSolver], str]
    knows_addresses: bool
    asks_after_guests: bool
    planner: Callable[[Sequence[Job]], Plan] = fewest_moves
    turns_pages: bool = True
    books_first: bool = False

    def __call__(self, solver: OfficeSolver) -> None:
        listed, calendar = self.read_terms(solver), self.find_calendar(solver)
        guests = {
            terms.title: [guest.email if self.knows_addresses else solver.email(guest) for guest in terms.guests]
            for terms in listed
            if terms.is_new
        }
        low, high = min(terms.times[0][0] for terms in listed), max(terms.times[-1][1] for terms in listed)
        events = {event["summary"]: event for event in self._events(solver, calendar, low, high)}
        guests |= {title: list(event.get("attendees", ())) for title, event in events.items()}
        busy: dict[str, set[int]] = {email: set() for emails in guests.values() for email in emails}
        for first in range(low, high, _LONGEST_QUERY) if self.asks_after_guests else ():
            for email, spans in solver.busy(busy, first, min(first + _LONGEST_QUERY, high)).items():
                busy[email] |= _halves(spans)
        plan = self.planner(list(_jobs(solver, listed, events, guests, busy)))
        for job in sorted(plan, key=lambda job: (self.books_first and job.home is not None, plan[job])):
            if job.home is None:
                solver.book(job.title, plan[job], job.seconds // MINUTE, guests[job.title], calendarId=calendar)
            elif plan[job] != job.home:
                solver.move(events[job.title], plan[job], calendarId=calendar)

    def _events(self, solver: OfficeSolver, calendar: str, low: int, high: int) -> list[Item]:
        first, last = (local(time, solver.zone).date() for time in (low, high))
        if self.turns_pages:
            return solver.events(first, last, calendar)
        return list(solver.call("events_list", calendarId=calendar, timeMin=str(first), timeMax=str(last))["items"])


def _jobs(
    solver: OfficeSolver,
    listed: Sequence[Terms],
    events: dict[str, Item],
    guests: dict[str, list[str]],
    busy: dict[str, set[int]],
) -> Iterator[Job]:
    spans = {title: (solver.time(event["start"]), solver.time(event["end"])) for title, event in events.items()}
    movable = {terms.title for terms in listed}
    fixed = _halves(span for title, span in spans.items() if title not in movable)
    for title, span in spans.items():
        for email in guests[title]:
            busy[email] -= _halves([span])  # which leaves their own events
    for terms in listed:
        if terms.is_new or terms.title in spans:
            home, seconds = None, terms.minutes * MINUTE
            if not terms.is_new:
                home, end = spans[terms.title]
                seconds = end - home
            taken = [fixed, *(busy[email] for email in guests[terms.title])]
            within = (start for low, high in terms.times for start in range(low, high - seconds + 1, HALF_HOUR))
            starts = [at for at in within if all(each.isdisjoint(range(at, at + seconds, HALF_HOUR)) for each in taken)]
            yield Job(terms.title, seconds, starts, home, terms.after)


def _halves(spans: Iterable[tuple[int, int]]) -> set[int]:
    return {half for start, end in spans for half in range(start, end, HALF_HOUR)}
