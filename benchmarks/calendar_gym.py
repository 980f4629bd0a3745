"""Calendar Gym's SQL: wall time, which includes the process that the SQL runs in"""

import time
from statistics import median

from benchmarks.timing import milli
from toolgym.core.episode import Episode
from toolgym.envs.calendar.gym.environment import GymEnvironment, start_of
from toolgym.envs.calendar.gym.sql.projection import select
from toolgym.envs.calendar.gym.sql.seed import load_seed

VERIFIER = (
    "SELECT COUNT(*) FROM events e JOIN attendees a ON a.event_id = e.event_id JOIN users u ON u.user_id = a.user_id "
    "WHERE e.summary = 'Kickoff' AND e.start_datetime LIKE '2026-03-05 10:00%' AND u.email = 'ben@example.com'"
)
KICKOFF = {
    "calendarId": "ana-launch",
    "summary": "Kickoff",
    "start": {"dateTime": "2026-03-05T10:00:00-05:00"},
    "end": {"dateTime": "2026-03-05T11:00:00-05:00"},
    "attendees": [{"email": "ben@example.com"}],
}


def seed_of(size):
    """The sample company, with meetings added until it has that many bytes."""
    sql, number = GymEnvironment().default_sql, 0
    while len(sql) < size:
        number += 1
        day = f"2026-02-{1 + number % 28:02}"
        sql += (
            "INSERT INTO events (event_id, calendar_id, user_id, summary, start_datetime, end_datetime, created_at) "
            f"VALUES ('e{number}', 'ana-launch', 'ana', 'Sync {number}; weekly', '{day}T09:00:00+00:00', "
            f"'{day}T10:00:00+00:00', datetime('now'));\n"
            f"INSERT INTO attendees (attendees_id, event_id, user_id) VALUES ('a{number}', 'e{number}', 'ben');\n"
        )
    return sql, number


def timed(work, *arguments):
    began = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - began, result


def spread(seconds):
    return f"{milli(median(seconds))} (median), {milli(min(seconds))} (least)"


def run():
    environment = GymEnvironment()
    yield "first seed in a process, which starts the SQL process", milli(timed(environment.free_play)[0])
    for size, rounds in ((25_000, 100), (1_000_000, 5)):
        (sql, events), loads, checks = seed_of(size), [], []
        for number in range(rounds):
            seconds, seed = timed(load_seed, f"{sql}-- {number}")  # a new text, so that nothing is cached
            loads.append(seconds)
            episode = Episode(environment, start_of(seed))
            episode.call(episode.start.user, "create_event", KICKOFF)
            seconds, rows = timed(select, episode.state, VERIFIER)
            checks.append(seconds)
            assert rows == [{"COUNT(*)": 1}]
        yield f"load a {size // 1000:,} KB seed of {events:,} events", spread(loads)
        yield "  the first verifier after a write", spread(checks)
