"""Reads and writes times as the plain tools spell them: in the user's own zone, and to the minute."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator

from toolgym.core.tool import Context
from toolgym.core.validation import FormatFault
from toolgym.envs.calendar.state.world import World
from toolgym.envs.calendar.time.rfc3339 import check_year, format_instant
from toolgym.envs.calendar.time.zones import instant_of, local, to_wall

_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII)


def _checked(text: str) -> str:
    try:
        if _TIME.fullmatch(text):
            check_year(to_wall(datetime.fromisoformat(text)))
            return text
    except ValueError:
        pass
    raise FormatFault("datetime", "a time such as 2027-03-04T14:00, with or without an offset, or a date")


Time = Annotated[str, AfterValidator(_checked)]


def own_zone(ctx: Context[World]) -> str:
    return ctx.state.users[ctx.user].time_zone


def is_date(text: str) -> bool:
    return len(text) == len("2027-03-04")


def days_after(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days=days)).isoformat()


def instant(text: str, zone: str) -> int:
    moment = datetime.fromisoformat(text)
    return int(moment.timestamp()) if moment.tzinfo else instant_of(to_wall(moment), zone)


def window(low: str, high: str, zone: str) -> dict[str, str]:
    """Returns Google's bounds. A date as the upper bound takes in that whole day."""
    end = days_after(high, 1) if is_date(high) else high
    return {"timeMin": format_instant(instant(low, zone)), "timeMax": format_instant(instant(end, zone))}


def spelt(time: int, zone: str) -> str:
    return local(time, zone).replace(tzinfo=None).isoformat().removesuffix(":00")
