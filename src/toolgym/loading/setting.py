"""Reads where and when a task is set, and what its agent is told before the request."""

import re
from dataclasses import replace
from datetime import datetime

from toolgym.core.document import Document
from toolgym.core.environment import Environment
from toolgym.grading.trajectory import Start
from toolgym.loading.declarations import require_known
from toolgym.loading.expectations import parse_time

_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")  # strftime's vary by locale
_YEARS = range(1970, 2200)


def read_start(environment: Environment, start: Start, task: Document) -> Start:
    """Gives the start a task's own `user` and `now`."""
    if (place := task.at("user")).data is not None:
        if not environment.app.has_user(start.state, user := place.parse(str)):
            raise place.error(f"the world has no user '{user}'")
        start = replace(start, user=user)
    if (place := task.at("now")).data is not None:
        now = parse_time(place.parse(str))
        if now is None or now.year not in _YEARS:
            raise place.error(f"give a time such as 2027-03-04 09:00, in the years {_YEARS[0]} to {_YEARS[-1]}")
        _, zone = environment.task_files.user_of(start)
        start = environment.task_files.at_time(start, int(now.replace(tzinfo=now.tzinfo or zone).timestamp()))
    return start


def read_briefing(environment: Environment, start: Start, place: Document) -> str:
    name, zone = environment.task_files.user_of(start)
    now = datetime.fromtimestamp(start.now, zone)
    values = {
        "user": start.user,
        "name": name,
        "now": now.isoformat(),
        "weekday": _DAYS[now.weekday()],
        "date": now.date().isoformat(),
        "time": f"{now:%H:%M}",
        "zone": str(zone),
    }
    text = "" if place.data is None else place.parse(str).strip()
    for placeholder in _PLACEHOLDER.findall(text):
        require_known(placeholder, list(values), "placeholder", place)
    return _PLACEHOLDER.sub(lambda found: values[found[1]], text)
