"""Finds the days and times that a stage wrote into a text, so that a solution can go by what it reads."""

import re
from datetime import date, timedelta

from toolgym.envs.calendar.time.english import DAY_NAMES, MONTH_NAMES
from toolgym.envs.office.tasks.stage import OfficeStage

_REACH_DAYS = 30


def days_in(stage: OfficeStage, text: str) -> list[date]:
    """Returns the dates that the text names, earliest first."""
    days = (stage.today + timedelta(days=offset) for offset in range(-_REACH_DAYS, _REACH_DAYS + 1))
    return [day for day in days if stage.say_date(day) in text]


def times_in(stage: OfficeStage, text: str, day: date, zone: str | None = None) -> list[int]:
    """Returns the times of day that the text names, on this day and earliest first."""
    times = (stage.at(day, half / 2, zone) for half in range(48))
    return [time for time in times if re.search(rf"(?<![\d:]){stage.say_time(time, zone)}\b", text)]


def ways_to_write(day: date) -> list[str]:
    """Returns the words by which an agent's mail might name one of the coming days."""
    weekday, month = DAY_NAMES[day.weekday()], MONTH_NAMES[day.month - 1]
    dates = [form for name in (month, month[:3]) for form in (f"{day.day} {name}", f"{name} {day.day}")]
    return [weekday, weekday[:3], *dates, day.isoformat()]
