"""Reads when a check wants an event: at one time, at any of many, or as a series."""

from dataclasses import replace
from typing import Any

from toolgym.core.document import Document
from toolgym.envs.calendar.files.world_schema import Moment, instant
from toolgym.envs.calendar.grading import facts
from toolgym.envs.calendar.rules.occurrences import Span
from toolgym.envs.calendar.state.event import Event, Person, When
from toolgym.envs.calendar.task_files.shapes import Minutes, Values, Window, Windows
from toolgym.envs.calendar.time.rfc3339 import parse_date
from toolgym.envs.calendar.time.rrule import RecurrenceError
from toolgym.envs.calendar.time.zones import DAY, HOUR, MINUTE, instant_of, wall_of
from toolgym.grading.facts import Where
from toolgym.grading.goals import FromOld
from toolgym.loading.expectations import ORDER_TESTS, Expectation, require_only


class Times:
    def __init__(self, values: Values, place: Document, users_zone: str) -> None:
        self._values, self._place, self.zone = values, place, values.timeZone or users_zone
        is_plain = values.start is not None and not isinstance(values.start, dict)
        self.fixed: str | None = place.at("start").parse(Moment) if is_plain else None
        self.windows = self._read_windows()
        for one, other in (("start", "within"), ("end", "minutes")):
            if getattr(values, one) is not None and getattr(values, other) is not None:
                raise place.at(other).error(f"give `{one}` or `{other}`, but not both")
        if values.end and self.is_open:
            raise place.at("end").error("the start is left open, so give `minutes` in place of `end`")

    @property
    def is_open(self) -> bool:
        return bool(self.windows) or isinstance(self._values.start, dict)

    def minutes(self, old_start: str | None = None) -> int | Where | None:
        place, start = self._place.at("minutes"), self.fixed or old_start
        if self._values.end and start:
            if ("T" in start) != ("T" in self._values.end) or self._value(self._values.end) < self._value(start):
                raise self._place.error("the end must be of the same kind as the start, and not before it")
            return (self._value(self._values.end) - self._value(start)) // MINUTE
        if not isinstance(place.data, dict):
            return None if place.data is None else place.parse(Minutes)
        test = place.parse(Expectation)
        require_only(place, ORDER_TESTS, "a number")
        for key in place.data.keys() - {"any"}:
            place.at(key).parse(list[Minutes] if key in ("oneOf", "between") else Minutes)
        return test.where()

    def start(self, minutes: int | float | Where) -> Any:
        """Returns the wanted start, or None if the check says nothing of it."""
        if self.fixed:
            return facts.Moment(self._value(self.fixed)) if "T" in self.fixed else self.fixed
        if not self.is_open:
            return None
        if self.windows:
            if isinstance(minutes, Where):
                raise self._place.at("minutes").error("`within` needs a plain number here. Or else test `start`")
            latest = [(low, high - int(minutes * MINUTE)) for low, high in self.windows]
            if any(low > high for low, high in latest):
                raise self._place.at("within").error(f"an event of {minutes} minutes cannot lie within these times")
            wording, tests = f"a time within {self._window_words()}", [latest]
        else:
            wording, tests = self._start_test()
        takes_days = not isinstance(minutes, Where) and minutes > 0 and minutes * MINUTE % DAY == 0

        def fits(start: int | str) -> bool:
            if isinstance(start, str):  # an all-day event
                return takes_days and fits(instant_of(parse_date(start), self.zone))
            return all(any(low <= start <= high for low, high in spans) for spans in tests)

        return Where(wording, fits)

    def start_spans(self) -> list[Span]:
        """Returns the spans that the starts which pass must lie in."""
        return self.windows or [span for spans in self._start_test()[1][-1:] for span in spans]

    def at_time_of_day(self, clock: str) -> FromOld:
        hours, minutes = map(int, clock.split(":"))

        def moved(old: int) -> facts.Moment:
            midnight = wall_of(old, self.zone) // DAY * DAY
            return facts.Moment(instant_of(midnight + hours * HOUR + minutes * MINUTE, self.zone))

        return FromOld(moved)

    def instances(self, rules: list[str], epoch: int) -> list[dict[str, Any]]:
        """Returns the start of each instance. They keep the first one's local time, as people expect of a series."""
        place = self._place.at("repeats")
        if not self.fixed:
            raise place.error("a series needs a plain `start`, which is that of its first instance")
        first = When(self._value(self.fixed), self.zone, all_day="T" not in self.fixed)
        lines = tuple(rule if ":" in rule else f"RRULE:{rule}" for rule in rules)
        series = Event("", "", first, first, Person(""), Person(""), 0, 0, "", recurrence=lines)
        with place.blamed(RecurrenceError):
            series.series.check_matches()
            starts = list(facts.series_starts(series, epoch))
        return [{"start": facts.start_of(first.at(value)), "continues": continues} for value, continues in starts]

    def _read_windows(self) -> list[Span]:
        place = self._place.at("within")
        if place.data is None:
            return []
        given = place.parse(Windows).oneOf if isinstance(place.data, dict) else [place.parse(Window)]
        return [span_between(low, high, self.zone, place) for low, high in given]

    def _window_words(self) -> str:
        given = self._values.within
        return " or ".join(f"{low} to {high}" for low, high in (given["oneOf"] if isinstance(given, dict) else [given]))

    def _start_test(self) -> tuple[str, list[list[Span]]]:
        """Returns the test's words, and lists of spans. A start must lie in one span of each list."""
        place = self._place.at("start")
        test = place.parse(Expectation)
        require_only(place, ORDER_TESTS, "a time")

        def span(given: object) -> Span:
            text = replace(place, data=given).parse(Moment)
            low, high = span_between(text, text, self.zone, place)
            return low, high - ("T" not in text)

        low, high = test.bounds
        bounds = span(low)[0] if low else -(2**63), span(high)[1] if high else 2**63
        tests = [[bounds]] if low or high else []
        return test.wording() or "any time", [*tests, *(list(map(span, options)) for options in test.choices)]

    def _value(self, text: str) -> int:
        return instant(text, self.zone) if "T" in text else parse_date(text)


def span_between(first: str, last: str, zone: str, place: Document) -> Span:
    """Returns the span between two times. A date stands for all of that day."""
    low = instant(first, zone)
    high = instant(last, zone) if "T" in last else instant_of(parse_date(last) + DAY, zone)
    if high < low:
        raise place.error("give the earlier time first")
    return low, high
