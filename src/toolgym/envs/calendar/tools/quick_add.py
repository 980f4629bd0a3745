"""Reads quickAdd's line of English. Google doesn't publish its grammar, so this covers the common forms."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any

from toolgym.envs.calendar.time.rfc3339 import FIRST_YEAR, LAST_YEAR
from toolgym.envs.calendar.time.rrule import WEEKDAYS
from toolgym.envs.calendar.time.zones import local

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTH = (
    r"(?P<month>(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)"
)
_NUMBERED = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>[0-9]{4}))?"
_CLOCK = r"[0-9]{1,2}(?::[0-9]{2})? ?[ap]m|[0-9]{1,2}:[0-9]{2}|noon|midnight"
_REPEATS = {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY", "year": "YEARLY"}


class _Text:
    """What is left of the line. Each part that is understood is cut out, and the rest becomes the title."""

    def __init__(self, text: str) -> None:
        self.rest = " ".join(text.split())

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.search(rf"(?<![\w:/-])(?:{pattern})(?![\w:/])", self.rest, re.IGNORECASE | re.ASCII)

    def cut(self, match: re.Match[str]) -> None:
        self.rest = " ".join(f"{self.rest[: match.start()]} {self.rest[match.end() :]}".split())

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := self.find(pattern):
            self.cut(match)
        return match


def read_quick_text(line: str, now: int, zone: str, default_minutes: int) -> dict[str, Any]:
    """An event body. A date alone makes an all-day event; with no date or time it starts now."""
    text, current = _Text(line), local(now, zone).replace(tzinfo=None, second=0)
    rule, weekdays = _repetition(text)
    day = _date(text, current.date())
    starts, ends = _times(text)
    length = _length(text) or timedelta(minutes=default_minutes)

    start = datetime.combine(day or current.date(), starts or current.time())
    if day is None and start < current:
        start += timedelta(days=1)
    while weekdays and start.weekday() not in weekdays:
        start += timedelta(days=1)
    body: dict[str, Any] = {"summary": text.rest.strip(" ,") or None, "recurrence": [rule] if rule else None}
    if starts is None and (day or rule):
        first = start.date()
        return body | {"start": {"date": first.isoformat()}, "end": {"date": (first + timedelta(days=1)).isoformat()}}
    if ends is not None:
        length = (datetime.combine(start.date(), ends) - start) % timedelta(days=1)
    bounds = {"start": start, "end": start + length}
    return body | {name: {"dateTime": moment.isoformat(), "timeZone": zone} for name, moment in bounds.items()}


def _repetition(text: _Text) -> tuple[str | None, list[int]]:
    if text.take("every weekday"):
        days = [0, 1, 2, 3, 4]
    elif match := text.take(rf"every {_DAY}(?:(?:, | and ){_DAY})*"):
        days = sorted({_DAYS.index(name[:3]) for name in re.findall(_DAY, match[0].lower())})
    elif match := text.take(r"every (other )?(day|week|month|year)"):
        return f"RRULE:FREQ={_REPEATS[match[2].lower()]}" + (";INTERVAL=2" if match[1] else ""), []
    else:
        return None, []
    return "RRULE:FREQ=WEEKLY;BYDAY=" + ",".join(WEEKDAYS[day] for day in days), days


def _date(text: _Text, today: date) -> date | None:
    for pattern in (
        r"(?P<year>[0-9]{4})-(?P<month>[0-9]{2})-(?P<day>[0-9]{2})",
        r"(?P<month>[0-9]{1,2})/(?P<day>[0-9]{1,2})(?:/(?P<year>[0-9]{4}))?",
        rf"{_MONTH} {_NUMBERED}{_YEAR}",
        rf"{_NUMBERED} {_MONTH}{_YEAR}",
    ):
        if (match := text.find(rf"(?:on )?(?:{_DAY},? )?{pattern}")) and (day := _calendar_date(match, today)):
            text.cut(match)
            return day
    if match := text.take("today|tomorrow"):
        return today + timedelta(days=match[0].lower() == "tomorrow")
    if match := text.take(rf"(?:on |this |(next) )?({_DAY})"):
        ahead = (_DAYS.index(match[2][:3].lower()) - today.weekday()) % 7
        return today + timedelta(days=ahead or (7 if match[1] else 0))
    return None


def _calendar_date(match: re.Match[str], today: date) -> date | None:
    month = int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"][:3].lower()) + 1
    passed = (month, int(match["day"])) < (today.month, today.day)
    year = int(match["year"]) if match["year"] else today.year + passed
    try:
        return date(year, month, int(match["day"])) if FIRST_YEAR <= year < LAST_YEAR else None
    except ValueError:
        return None


def _times(text: _Text) -> tuple[time | None, time | None]:
    span = text.find(rf"(?:from |at )?({_CLOCK}|[0-9]{{1,2}})(?: ?- ?| to | until )({_CLOCK})")
    if span and (ends := _clock(span[2])) and (starts := _clock(span[1])):
        # In "3-4pm" the start borrows the end's half of the day.
        if starts.hour + 12 <= ends.hour and span[2].lower().endswith("pm") and span[1][-1].isdigit():
            starts = starts.replace(hour=starts.hour + 12)
        text.cut(span)
        return starts, ends
    if (point := text.find(rf"(?:at )?({_CLOCK})")) and (starts := _clock(point[1])):
        text.cut(point)
        return starts, None
    return None, None


def _clock(text: str) -> time | None:
    text = {"noon": "12pm", "midnight": "12am"}.get(text.lower(), text.lower())
    hours, _, minutes = text.rstrip("apm ").partition(":")
    hour = int(hours) % 12 + 12 * text.endswith("pm") if text.endswith("m") and int(hours) <= 12 else int(hours)
    return time(hour, int(minutes or 0)) if hour < 24 and int(minutes or 0) < 60 else None


def _length(text: _Text) -> timedelta | None:
    match = text.take(r"for ([0-9]{1,3}(?:\.[0-9]{1,2})?|an) ?(h(?:ours?|rs?)?|min(?:ute)?s?)")
    if match is None:
        return None
    amount = 1 if match[1].lower() == "an" else float(match[1])
    return timedelta(minutes=round(amount * (60 if match[2][0] in "hH" else 1)))
