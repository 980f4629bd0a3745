"""Lays out the charts of success, cost and latency over time. Places are percentages, from the left and the bottom."""

from collections.abc import Callable, Sequence
from math import floor, log10

from msgspec import Struct

from toolgym.evaluation.compare import Side
from toolgym.report.costs import dollars, duration
from toolgym.report.wording import percent, span

Reading = tuple[float, float, float, str] | None  # a value, the two ends of its range, and its words


class Point(Struct, frozen=True):
    place: int  # of its run, in the lineup
    x: float
    y: float | None  # None where the value is unknown
    low: float
    high: float
    text: str


class Trend(Struct, frozen=True):
    title: str
    note: str
    points: list[Point]
    ticks: dict[int, str]  # empty if no value is known


def trends(runs: Sequence[Side]) -> dict[str, Trend]:
    def trend(title: str, note: str, read: Callable[[Side], Reading], spell: Callable[[float], str]) -> Trend:
        readings = [read(run) for run in runs]
        highs = [reading[2] for reading in readings if reading]
        top = 1 if spell is percent else _round_above(max(highs, default=0))
        points = []
        for rank, place in enumerate(in_time_order(runs)):
            x = 100 * (rank + 0.5) / len(runs)
            if reading := readings[place]:
                value, low, high, text = reading
                points.append(Point(place, x, 100 * value / top, 100 * low / top, 100 * high / top, text))
            else:
                points.append(Point(place, x, None, 0, 0, "unknown"))
        ticks = {0: "0", 50: spell(top / 2), 100: spell(top)} if highs else {}
        return Trend(title, note, points, ticks)

    return {
        "success": trend("Success", "with its 95% interval", _success, percent),
        "cost": trend("Cost of an episode", "the mean, at list prices", _cost, dollars),
        "latency": trend("Time for an episode", "the median, up to the 95th percentile", _time, duration),
    }


def in_time_order(runs: Sequence[Side]) -> list[int]:
    return sorted(range(len(runs)), key=lambda place: runs[place].started)


def _success(run: Side) -> Reading:
    return run.success_rate, *run.interval, f"{percent(run.success_rate)} ({span(run.interval)})"


def _cost(run: Side) -> Reading:
    cost = run.spending.episode_usd
    return None if cost is None else (cost, cost, cost, dollars(cost))


def _time(run: Side) -> Reading:
    timing = run.latency.episode_seconds
    if timing is None:
        return None
    return timing.median, timing.median, timing.p95, f"{duration(timing.median)}, 95% within {duration(timing.p95)}"


def _round_above(value: float) -> float:
    """Returns a top for an axis, whose half is a round number too."""
    if value <= 0:
        return 1
    unit: float = 10.0 ** floor(log10(value))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= value)
