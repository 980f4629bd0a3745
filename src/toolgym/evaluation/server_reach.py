"""Keeps a run from grading a model whose MCP server talks to something other than the episode.

One episode cannot show this, since the server may have refused every call by itself. The whole run does.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from toolgym.agents.attempt import FatalAgentError
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.records import Outcome, Record
from toolgym.evaluation.store import RunWriter
from toolgym.grading.trajectory import Grade

MOST_UNREACHED = 10  # episodes, before the run is stopped

Report = Callable[[Outcome], None]


@contextmanager
def watching_reach(store: RunWriter, report: Report) -> Iterator[Report]:
    """Yields `report`, which now also watches. If no request ever arrives, the verdicts become errors."""
    if not store.info.config.mcp_server or _was_reached(store):
        yield report
        return
    problem, unreached = _problem(store.info.config), 0

    def watch(outcome: Outcome) -> None:
        nonlocal unreached
        report(outcome)
        unreached += bool(outcome.server_calls and not outcome.error)
        if unreached == MOST_UNREACHED and not _was_reached(store):
            raise FatalAgentError(problem)

    try:
        yield watch
    finally:
        if not _was_reached(store):
            graded = (record for record in store.records() if record.outcome.server_calls and not record.outcome.error)
            store.amend([_as_error(record, problem) for record in graded])


def _was_reached(store: RunWriter) -> bool:
    return any(outcome.server_requests for outcome in store.outcomes())


def _problem(config: RunConfig) -> str:
    advice = "Have it send them to TOOLGYM_REST_URL with TOOLGYM_TOKEN, or add --intercept-google."
    if config.intercept_google:
        advice = "Have it obey HTTPS_PROXY, and sign in with the made-up credentials."
    return f"The MCP server's requests never reached an episode, and may have gone to the real service. {advice}"


def _as_error(record: Record, problem: str) -> Record:
    trajectory = replace(record.detail.trajectory, grade=Grade(False, error=problem))
    return Record(
        replace(record.outcome, passed=False, stop="error", error=problem, causes=(), conduct=(), claim_read_by=None),
        replace(record.detail, trajectory=trajectory, changes=()),
    )
