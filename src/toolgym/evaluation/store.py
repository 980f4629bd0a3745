"""Keeps a run on disk, as one SQLite file that holds the plan first, and then one record for each planned episode."""

import logging
import shlex
import sqlite3
import threading
import zlib
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self

from msgspec import DecodeError, json
from msgspec.structs import replace

from toolgym.agents.settings import without_secrets
from toolgym.agents.usage import Usage
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import MAY_HOLD_SECRETS
from toolgym.evaluation.records import Detail, Outcome, PlannedTask, Record, RunInfo
from toolgym.system.secrets import redacted

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
APPLICATION_ID = 0x7467796D  # "tgym"
_SCHEMA = (
    "CREATE TABLE run (info TEXT NOT NULL)",
    "CREATE TABLE tasks (id TEXT PRIMARY KEY, task TEXT NOT NULL)",
    "CREATE TABLE plan (task_id TEXT NOT NULL, trial INTEGER NOT NULL, PRIMARY KEY (task_id, trial))",
    """CREATE TABLE episodes (task_id TEXT NOT NULL, trial INTEGER NOT NULL, outcome TEXT NOT NULL,
       detail BLOB NOT NULL, PRIMARY KEY (task_id, trial))""",
    "CREATE TABLE reserve (space BLOB)",
)
_READER_WAITS, _WRITER_WAITS = 30, 3  # seconds, for a lock; a writer then says so, and tries again
_MOST_RESERVED = 256 << 20  # twice this goes in one value, and SQLite refuses one of over a gigabyte
_IN_PLAN_ORDER = "FROM plan JOIN episodes USING (task_id, trial) ORDER BY plan.rowid"


class DiskFull(ToolgymError):
    pass


class Locked(ToolgymError):
    pass


class RunReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise ToolgymError(f"There is no run at {path}. `toolgym eval` prints the path of the one it writes.")
        with self._explaining():
            # By its full path, because SQLite gives ":memory:" and "file:" meanings of their own.
            # Not read-only: a run that was killed in mid-write is rolled back to its last record on opening.
            full_path = path.resolve()
            self._db = sqlite3.connect(full_path, timeout=_READER_WAITS, isolation_level=None, check_same_thread=False)
            if not _has_tables(self._db):
                raise ToolgymError(f"{path} is empty, so it is not a toolgym run yet. Give the first command again.")
            if self._number("application_id") != APPLICATION_ID:
                raise ToolgymError(f"{path} is not a toolgym run. Name a file that `toolgym eval` wrote.")
            if (version := self._number("user_version")) > FORMAT_VERSION:
                problem = f"{path} has format {version}, and this toolgym reads up to {FORMAT_VERSION}."
                raise ToolgymError(f"{problem} Upgrade toolgym.")
            [(info,)] = self._db.execute("SELECT info FROM run")
            self.info = json.decode(info, type=RunInfo)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @property
    def resume_command(self) -> str:
        return f"toolgym {self.info.config.command_name} --resume --out {shlex.quote(str(self.path))}"

    def tasks(self) -> dict[str, PlannedTask]:
        with self._explaining():
            rows = self._db.execute("SELECT id, task FROM tasks ORDER BY rowid")
            return {name: json.decode(task, type=PlannedTask) for name, task in rows}

    def plan(self) -> list[tuple[str, int]]:
        with self._explaining():
            return list(self._db.execute("SELECT task_id, trial FROM plan ORDER BY rowid"))

    def outcomes(self) -> list[Outcome]:
        with self._explaining():
            rows = self._db.execute(f"SELECT outcome {_IN_PLAN_ORDER}")
            return [json.decode(outcome, type=Outcome) for (outcome,) in rows]

    def discarded(self) -> list[Usage]:
        """Lists what was used by episodes that the run doesn't hold: interrupted ones, and errors that were retried."""
        with self._explaining():
            if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'discarded'").fetchall():
                return []
            return [json.decode(usage, type=Usage) for (usage,) in self._db.execute("SELECT usage FROM discarded")]

    def usages(self) -> list[Usage]:
        """Lists all that the run has used, in stored episodes and in discarded ones."""
        return [outcome.usage for outcome in self.outcomes()] + self.discarded()

    def records(self, task_ids: Container[str] | None = None) -> Iterator[Record]:
        """Reads the records, or those of some tasks, one at a time, so that a large run never has to fit in memory."""
        with self._explaining():
            for outcome in self.outcomes():
                if task_ids is not None and outcome.task_id not in task_ids:
                    continue
                query = "SELECT detail FROM episodes WHERE task_id = ? AND trial = ?"
                [(detail,)] = self._db.execute(query, (outcome.task_id, outcome.trial))
                yield Record(outcome, json.decode(zlib.decompress(detail), type=Detail))

    def _number(self, pragma: str) -> int:
        with self._explaining():
            return int(self._db.execute(f"PRAGMA {pragma}").fetchone()[0])

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, DecodeError, zlib.error, ValueError, TypeError) as error:
            raise _explained(self.path, error) from None


class RunWriter(RunReader):
    """Keeps free pages in the file, so that episodes already paid for can still be saved once the disk is full."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._lock_path = Path(f"{path.resolve()}-lock")  # the same under any link to the run
        try:
            self._lock = sqlite3.connect(self._lock_path, timeout=0, isolation_level=None, check_same_thread=False)
            self._lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            self._db.close()
            if isinstance(problem := _explained(path, error), Locked):
                raise ToolgymError(f"Another process is writing {path}. Wait for it, or stop it.") from None
            raise problem from None
        # A journal that persists keeps its space too.
        with self._explaining():
            self._db.executescript("PRAGMA journal_mode = PERSIST; PRAGMA secure_delete = OFF")
            self._db.execute(f"PRAGMA busy_timeout = {_WRITER_WAITS * 1000:.0f}")

    @classmethod
    def create(cls, path: Path, info: RunInfo, tasks: Sequence[PlannedTask]) -> Self:
        config = info.config
        safe = {name: redacted(value) for name in MAY_HOLD_SECRETS if (value := getattr(config, name))}
        safe["settings"] = without_secrets(config.settings)
        taken = ToolgymError(f"{path} exists. Add --resume to continue it, or choose another --out.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not _is_blank(path):
                path.touch(exist_ok=False)
        except OSError as error:
            if isinstance(error, FileExistsError) and path.is_file():
                raise taken from None
            raise ToolgymError(f"Cannot create {path}: {error.strerror}. Choose another path.") from None
        db = sqlite3.connect(path.resolve(), isolation_level=None)
        try:
            db.executescript("PRAGMA auto_vacuum = INCREMENTAL; BEGIN IMMEDIATE")
            if _has_tables(db):  # another process was quicker
                raise taken
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for statement in _SCHEMA:
                db.execute(statement)
            stored = replace(info, config=replace(config, **safe))
            db.execute("INSERT INTO run VALUES (?)", (json.encode(stored).decode(),))
            _add_to_plan(db, tasks, [(task.id, trial) for trial in range(1, config.trials + 1) for task in tasks])
            db.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise _explained(path, error) from None
        finally:
            db.close()
            if _is_blank(path):
                path.unlink()
        return cls(path)

    def patiently(self, write: Callable[[], None], give_up: threading.Event) -> None:
        """Retries a write while another program's open query blocks it, as stopping would lose paid-for episodes."""
        for attempt in count():
            is_last = give_up.is_set()
            try:
                write()
                return
            except Locked:
                if is_last:
                    raise
                if attempt == 0:
                    logger.warning("Waiting to save: another program has %s locked. Close it there.", self.path)

    def save(self, records: Sequence[Record]) -> None:
        """Saves records. Each replaces the error that it retried, whose cost is kept."""
        query = "SELECT outcome FROM episodes WHERE task_id = ? AND trial = ?"
        with self._transaction():
            for record in records:
                replaced = self._db.execute(query, (record.outcome.task_id, record.outcome.trial)).fetchall()
                _add_discarded(self._db, [json.decode(outcome, type=Outcome).usage for (outcome,) in replaced])
            self._db.executemany("INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?)", map(_row, records))

    def amend(self, records: Sequence[Record]) -> None:
        """Rewrites records that are already stored."""
        with self._transaction():
            self._db.executemany("INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?)", map(_row, records))

    def append(self, episodes: Sequence[tuple[PlannedTask, Record]]) -> None:
        """Saves episodes that no plan foresaw, such as those played on a server, each as its task's next trial."""
        with self._transaction():
            for task, record in episodes:
                [(trial,)] = self._db.execute(
                    "SELECT ifnull(max(trial), 0) + 1 FROM plan WHERE task_id = ?", (task.id,)
                )
                _add_to_plan(self._db, [task] if trial == 1 else [], [(task.id, trial)])
                numbered = replace(record, outcome=replace(record.outcome, trial=trial))
                self._db.execute("INSERT INTO episodes VALUES (?, ?, ?, ?)", _row(numbered))

    def extend(self, tasks: Mapping[int, PlannedTask]) -> None:
        """Plans one trial of each task, at its place. The plan's order then doesn't depend on when each was added."""
        with self._transaction():
            for place, task in tasks.items():
                row = place, task.id, json.encode(task).decode()
                self._db.execute("INSERT INTO tasks (rowid, id, task) VALUES (?, ?, ?)", row)
                self._db.execute("INSERT INTO plan (rowid, task_id, trial) VALUES (?, ?, 1)", row[:2])

    def add_judge(self, judge: str, base_url: str | None) -> None:
        self.reconfigure(judge=judge, judge_base_url=base_url and redacted(base_url))

    def reconfigure(self, **fields: object) -> None:
        self.info = replace(self.info, config=replace(self.info.config, **fields))
        with self._transaction():
            self._db.execute("UPDATE run SET info = ?", (json.encode(self.info).decode(),))

    def discard(self, usages: Sequence[Usage]) -> None:
        """Keeps the cost of episodes that will leave no record."""
        with self._transaction():
            _add_discarded(self._db, usages)

    def reserve(self, size: int) -> None:
        """Makes sure of room for `size` more bytes of records, or raises DiskFull."""
        size = min(size, _MOST_RESERVED)
        if self._number("freelist_count") * self._number("page_size") >= size:
            return
        # Changing the blob in place grows the journal as well.
        for statement, values in (
            ("INSERT INTO reserve VALUES (zeroblob(?)), (zeroblob(?))", (2 * size, size // 2)),
            ("UPDATE reserve SET space = randomblob(length(space)) WHERE rowid = last_insert_rowid()", ()),
            ("DELETE FROM reserve", ()),
        ):
            with self._transaction():
                self._db.execute(statement, values)

    def close(self) -> None:
        with suppress(sqlite3.DatabaseError):
            self._db.executescript("DELETE FROM reserve; PRAGMA incremental_vacuum; PRAGMA journal_mode = DELETE")
        super().close()
        self._lock.close()
        self._lock_path.unlink(missing_ok=True)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explaining(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield


def is_vacant(path: Path) -> bool:
    """Says whether a new run may be stored at `path`."""
    return not path.exists() or _is_blank(path)


def _is_blank(path: Path) -> bool:
    """Says whether a file is a database with nothing in it, as a kill leaves one whose plan was being stored."""
    if not path.is_file() or path.stat().st_size == 1:  # SQLite takes any one byte for an empty database
        return False
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path.resolve())) as db:
        return not _has_tables(db)
    return False


def _has_tables(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master").fetchall())


def _add_to_plan(db: sqlite3.Connection, tasks: Sequence[PlannedTask], episodes: list[tuple[str, int]]) -> None:
    rows = [(task.id, json.encode(task).decode()) for task in tasks]
    db.executemany("INSERT OR IGNORE INTO tasks VALUES (?, ?)", rows)
    db.executemany("INSERT INTO plan VALUES (?, ?)", episodes)


def _add_discarded(db: sqlite3.Connection, usages: Sequence[Usage]) -> None:
    if rows := [(json.encode(usage).decode(),) for usage in usages if usage.model_calls]:
        db.execute("CREATE TABLE IF NOT EXISTS discarded (usage TEXT NOT NULL)")
        db.executemany("INSERT INTO discarded VALUES (?)", rows)


def _row(record: Record) -> tuple[str, int, str, bytes]:
    outcome = record.outcome
    return outcome.task_id, outcome.trial, json.encode(outcome).decode(), zlib.compress(json.encode(record.detail), 3)


def _explained(path: Path, error: Exception) -> ToolgymError:
    code = getattr(error, "sqlite_errorname", "")
    if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
        return DiskFull(f"The disk that holds {path} is full. Free some space, then run again with --resume.")
    if code == "SQLITE_NOTADB":
        return ToolgymError(f"{path} is not a toolgym run. Name a file that `toolgym eval` wrote.")
    if code.startswith("SQLITE_BUSY"):
        return Locked(f"Another program has {path} locked. Close it there, and try again.")
    if code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")):
        return ToolgymError(f"Cannot use {path}: {error}. Check its permissions, and that nothing else has it open.")
    return ToolgymError(f"{path} is damaged ({error}). Restore it from a copy, or run the evaluation again.")
