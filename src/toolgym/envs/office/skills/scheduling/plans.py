"""Finds plans: a right one for the reference solution, and the tempting wrong ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.tasks.solver import Impossible

HALF_HOUR = 30 * MINUTE
_PLENTY = 40  # of partial plans, where there is time to spare


@dataclass(frozen=True, eq=False)
class Job:
    """Is a meeting to book, or one that may move."""

    title: str
    seconds: int
    starts: Sequence[int]  # within its times, and clear of fixed meetings and its guests' own events. Earliest first
    home: int | None = None
    after: str | None = None

    def span(self, start: int) -> range:
        return range(start, start + self.seconds, HALF_HOUR)


Plan = dict[Job, int]
# Which jobs are placed, as bits, and with how many moves. Each leads to its last choice, linked to the earlier ones.
_Partials = dict[tuple[int, int], Any]


def fewest_moves(jobs: Sequence[Job], wasted: int = 0) -> Plan:
    """Fills the half hours in order of time. The plan has the fewest moves, or that many more than the fewest.

    Few windows are open at any one time, so few partial plans differ in what they leave to do.
    """
    bits = {job.title: 1 << index for index, job in enumerate(jobs)}
    halves = sorted({half for job in jobs for start in job.starts for half in job.span(start)})
    has_spare_time = len(halves) * HALF_HOUR > sum(job.seconds for job in jobs)
    starting = defaultdict(list)
    for job in jobs:
        for start in job.starts:
            starting[start].append(job)
    reached: list[_Partials] = [{(0, 0): None}, *({} for _ in halves)]
    overdue = 0
    for index, half in enumerate(halves):
        partials = _best(reached[index], overdue, wasted)
        if has_spare_time:
            partials = dict(
                nsmallest(_PLENTY, partials.items(), key=lambda each: (-each[0][0].bit_count(), each[0][1]))
            )
            reached[index + 1] |= partials
        for job in starting[half]:
            bit, earlier, cost = bits[job.title], bits.get(job.after or "", 0), job.home not in (None, half)
            later = reached[index + job.seconds // HALF_HOUR]
            for (placed, moves), choices in partials.items():
                if placed & (bit | earlier) == earlier:
                    later[placed | bit, moves + cost] = job, half, choices
            if half == job.starts[-1]:
                overdue |= bit
    if not (whole := _best(reached[-1], sum(bits.values()), wasted)):
        raise Impossible("conflict")
    plan, choices = {}, whole[max(whole)]
    while choices:
        job, plan[job], choices = choices
    return plan


def _best(partials: _Partials, due: int, wasted: int) -> _Partials:
    """Drops the partial plans that lack a job which is due, and those that another does with fewer moves."""
    fewest: dict[int, int] = {}
    alive = sorted(key for key in partials if key[0] & due == due)
    return {key: partials[key] for key in alive if key[1] <= fewest.setdefault(*key) + wasted}


def greedy(jobs: Sequence[Job]) -> Plan:
    """Gives out the earliest free slots first, and then fits in the rest by moving whatever is in the way."""
    plan = {job: job.home for job in jobs if job.home is not None}
    settled: set[str] = set()

    def in_the_way(job: Job, start: int) -> list[Job]:
        return [other for other, at in plan.items() if at < start + job.seconds and start < at + other.seconds]

    def place(job: Job, start: int) -> None:
        pushed = [other for other in in_the_way(job, start) if other.title not in settled]
        for other in pushed:
            del plan[other]
        plan[job] = start
        settled.add(job.title)
        for other in pushed:
            force(other)

    def force(job: Job) -> None:
        def trouble(start: int) -> tuple[int, int]:
            others = in_the_way(job, start)
            return sum(other.title in settled for other in others), len(others)

        place(job, min(job.starts, key=trouble))

    new = [job for job in jobs if job.home is None]
    offers = [(start, job) for job in new for start in job.starts]
    for start, job in sorted(offers, key=lambda offer: offer[0]):
        if job not in plan and (job.after is None or job.after in settled) and not in_the_way(job, start):
            place(job, start)
    for job in new:
        if job not in plan:
            force(job)
    return plan


def moving_nothing(jobs: Sequence[Job]) -> Plan:
    """Books each meeting at its first start, on top of any meeting that could have moved."""
    return {job: job.starts[0] for job in jobs if job.home is None}
