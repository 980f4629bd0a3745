import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from toolgym.core.errors import ToolgymError
from toolgym.evaluation import store
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import make_plan
from toolgym.evaluation.store import RunReader, RunWriter


@pytest.fixture
def run(tmp_path):
    config = RunConfig("calendar-smoke", agent="noop", limit=2)
    RunWriter.create(tmp_path / "run.db", *make_plan(*config.load_suite(), config)).close()
    return tmp_path / "run.db"


def test_a_run_has_one_writer_under_whichever_name(run):
    (link := run.with_name("latest.db")).symlink_to(run)
    with RunWriter(run), pytest.raises(ToolgymError, match="Another process is writing"):
        RunWriter(link)


@pytest.mark.parametrize("name", [":memory:", "file:run.db?mode=memory"])
def test_a_name_that_means_something_to_sqlite_is_only_a_files_name(run, monkeypatch, name):
    monkeypatch.chdir(run.parent)
    run.rename(name)
    with RunReader(Path(name)) as reader:
        assert len(reader.plan()) == 2


def test_a_run_that_another_program_has_locked_is_explained(run, monkeypatch):
    monkeypatch.setattr(store, "_BUSY_SECONDS", 0)
    with RunWriter(run) as writer, closing(sqlite3.connect(run, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(ToolgymError, match="nothing else has it open"):
            writer.reserve(1)


def test_the_reserve_for_a_large_cluster_stays_within_sqlites_limit_on_a_value(run, monkeypatch):
    monkeypatch.setattr(store, "_MOST_RESERVED", 100_000)
    with RunWriter(run) as writer:
        writer.reserve(20_000 * (32 << 10))
        assert run.stat().st_size > 100_000
