"""Measures a world as it loads. A few lines can ask a server for millions of guests' copies or memberships."""

from toolgym.core.documents import Document
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.world import bulk_of

MAX_REMOTE_RECORDS = 300_000


class Census:
    def __init__(self, document: Document) -> None:
        self._document, self._records, self.bulk = document, 0, 0

    def count(self, records: int, bulk: int | None = None) -> None:
        self.bulk += records if bulk is None else bulk
        self._records += records
        if self._records > MAX_REMOTE_RECORDS and self._document.remote:
            raise self._document.error(
                f"a server takes at most {MAX_REMOTE_RECORDS:,} events, guests, calendars, sharing rules, "
                "subscriptions and group members in all. Send fewer, or use this world in process"
            )

    def count_event(self, event: Event) -> None:
        self.count(1 + len(event.attendees), len(event.attendees) + bulk_of(event, series=25))
