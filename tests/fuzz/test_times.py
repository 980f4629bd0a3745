"""Times, recurrence rules and tokens, tried directly: many more cases a second than through the tools."""

from contextlib import suppress
from itertools import islice, pairwise

from tests.fuzz import mutations, values
from tests.fuzz.calls import WORLD
from tests.fuzz.harness import about, fuzz
from tests.support.office import ANA, Office
from toolgym.core.validation import FormatFault
from toolgym.envs.calendar.time.recurrence import FOREVER, Recurrence
from toolgym.envs.calendar.time.rfc3339 import EARLIEST, LATEST, format_instant, parse_date, parse_instant
from toolgym.envs.calendar.time.rrule import RecurrenceError
from toolgym.envs.calendar.time.zones import DAY
from toolgym.envs.calendar.tools import paging


def test_a_time_is_refused_or_reads_back_as_it_is_written():
    def holds(rng):
        text, zone = values.moment(rng), rng.choice(values.ZONES)
        text = mutations.of_text(rng, text) if rng.random() < 0.7 else text
        with about(text, zone):
            with suppress(FormatFault):
                parse_date(text[:10])
            try:
                instant = parse_instant(text)
            except FormatFault:
                return
            assert parse_instant(format_instant(instant, zone)) == instant

    fuzz(holds, 5_000)


def test_a_recurrence_is_refused_or_expands_in_order_and_alike_from_any_point():
    def holds(rng):
        zone = rng.choice([None, *values.ZONES])
        lines = values.recurrence(rng, timed=zone is not None)
        lines = [mutations.of_text(rng, line) if rng.random() < 0.2 else line for line in lines]
        start = rng.choice([EARLIEST, LATEST - DAY, *[parse_date("2027-03-01")] * 4]) + (9_000 if zone else 0)
        with about(lines, start, zone), suppress(RecurrenceError):
            series = Recurrence(lines, start, zone, None)
            series.horizon(start)
            starts = list(islice(series.between(series.first, FOREVER), 40))
            assert all(earlier < later for earlier, later in pairwise(starts))
            if starts:
                at = rng.randrange(len(starts))
                assert starts[at] in series
                assert list(series.between(starts[at], starts[-1] + 1)) == starts[at:]

    fuzz(holds, 1_000)


def test_a_damaged_or_forged_token_is_refused_or_answered(monkeypatch):
    """A token's checksum has no key, so a caller can seal whatever it likes."""
    ana = Office(WORLD).ana
    sealed = []
    real_seal = paging._seal

    def holds(rng):
        tool, query = rng.choice(
            [
                ("events_list", {"calendarId": ANA}),
                ("events_list", {"calendarId": ANA, "singleEvents": True}),
                ("events_list", {"calendarId": ANA, "singleEvents": True, "orderBy": "updated"}),
                ("events_instances", {"calendarId": ANA, "eventId": "series"}),
                ("acl_list", {"calendarId": ANA}),
                ("calendars_list", {}),
                ("settings_list", {}),
                ("directory_search", {}),
            ]
        )
        getattr(ana, tool)(**query, maxResults=rng.choice([1, 1, 20]))
        value, subject = sealed[-1] if sealed else (0, "")
        number = rng.choice([0, 1, -1, 2**31, 2**40, -(2**40), 2**63 - 1, -(2**63)])
        forged = rng.choice([number, (number, (0, "", 0)), (0, (number, rng.choice(["", "z"]), number)), None, "", []])
        token = rng.choice([real_seal(forged, subject), mutations.of_text(rng, real_seal(value, subject))])
        sent = {"syncToken" if isinstance(value, int) else "pageToken": token}
        with about(tool, query, forged, sent):
            seen = ana.attempt(tool, **query, **sent, maxResults=3)
            assert seen.success or seen.tool_result["http_status"] in (400, 410), seen.tool_result

    monkeypatch.setattr(paging, "_seal", lambda *given: sealed.append(given) or real_seal(*given))
    fuzz(holds, 1_000)
