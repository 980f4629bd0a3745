import lzma

import pytest

from tests.support.mock_provider import Refusal, mock_provider, solver
from tests.support.processes import ROOT, cli, launched_chromium
from tests.support.reports import BIG, HOSTILE

WHEN = {"start": {"dateTime": "2026-01-15T15:00:00Z"}, "end": {"dateTime": "2026-01-15T16:00:00Z"}}


def careless(turn):
    """Solves tasks by id. Given a description, it makes one of several mistakes, by what the request is about."""
    if "@group.calendar" in turn.prompt:
        return solver(turn)
    insert = ("events_insert", {"calendarId": "primary", "summary": HOSTILE, **WHEN})
    if "Share" in turn.prompt:
        replies = [[("calendars_get", {"calendarId": BIG})], [insert], Refusal(400, f"{HOSTILE} & 100% {BIG}")]
    elif "delete it" in turn.prompt:
        replies = [[("task_finish", {"outcome": "done"})]]
    else:
        replies = [[(HOSTILE, {})], [insert], HOSTILE]
    return replies[len(turn.results)]


@pytest.fixture(scope="package")
def careless_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "run.db"
    with mock_provider(careless) as provider:
        model = ("--model", f"openai:{HOSTILE}", "--base-url", f"{provider.url}/v1")
        cli("eval", "calendar-smoke", "--trials", 2, *model, "--out", path)
    return path


@pytest.fixture
def kept_run(tmp_path):
    """Unpacks a run that release 1 stored."""

    def unpack(name):
        packed = ROOT / "tests" / "project" / "kept" / "runs-1" / f"{name}.db.xz"
        (tmp_path / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
        return tmp_path / packed.stem

    return unpack


@pytest.fixture(scope="module")
def viewer():
    with launched_chromium() as browser:
        yield browser
