"""Reads the checks that only a bridge file has: `file`, `probe`, `sql` and `command`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from toolgym.core.app import CheckParser
from toolgym.core.document import Document
from toolgym.envs.bridge import readings
from toolgym.envs.bridge.files import CONTENT, FILES, TYPE, file_label, is_digest
from toolgym.envs.bridge.readings import Reading, Unreadable, path_in_folder
from toolgym.envs.bridge.tools import BridgedTool
from toolgym.grading.facts import Fact, Where
from toolgym.grading.goals import Baseline, Changes, Creates, Goal, Removes, matches_path
from toolgym.grading.grade import Check, Ending
from toolgym.grading.record_goals import accepting
from toolgym.grading.records import ID
from toolgym.grading.trajectory import Failure, Kind
from toolgym.grading.values import brief
from toolgym.loading.declarations import Declared
from toolgym.loading.expectations import Expectation, FileTest, require_no_keys


class _ProbeCheck(readings.ProbeEntry, Expectation): ...


class _SqlCheck(readings.SqlEntry, Expectation): ...


class _CommandCheck(readings.CommandEntry, Expectation): ...


def bridge_checks(tools: list[BridgedTool], ignore: list[str]) -> dict[str, CheckParser]:
    return {
        "file": Declared(partial(_file_check, ignore), FileTest, "Asks for a change to one file."),
        "probe": Declared(partial(_reading_check, "probe", tools), _ProbeCheck, "Tests a read-only tool's result."),
        "sql": Declared(partial(_reading_check, "sql", tools), _SqlCheck, "Tests the rows of a query."),
        "command": Declared(partial(_reading_check, "command", tools), _CommandCheck, "Tests a command's output."),
    }


def _file_check(ignore: list[str], place: Document, baseline: Baseline) -> Goal:
    entry, path = place.parse(FileTest), path_in_folder(place.at("path"))
    require_no_keys(place.at("equals"))
    if matches_path(path, ignore):
        raise place.at("path").error("`ignore` covers this file, so no change to it is seen. Narrow that list")
    if path in baseline.state:
        raise place.at("path").error("this is a database, which is graded by its rows. Use `sql` or `changes`")
    if entry.absent:
        _existing(baseline, path, place.at("path"))
        return Removes(partial(_files_at, path))

    original = None if entry.copyOf is None else path_in_folder(place.at("copyOf"))
    as_expected = accepting(entry.where())

    def content(start: Baseline) -> Where:
        if original:
            source = _existing(start, original, place.at("copyOf")).fields[CONTENT]
            return Where(f"as '{original}' had", lambda found: found == source)
        if not entry.wording() and (old := _files_at(path, start)):
            return Where("that has changed", lambda found: found != old[0].fields[CONTENT])
        if entry.lacks:  # the digest of a large or binary file would lack anything
            return Where(as_expected.description, lambda found: as_expected.test(found) and not is_digest(found))
        return as_expected

    content(baseline)
    is_file = Where("a file", lambda found: found in ("file", "executable"))
    new = Creates(lambda start: [Fact(FILES, {ID: path, CONTENT: content(start), TYPE: is_file}, file_label(path), "")])
    return Changes(partial(_files_at, path), lambda start: {CONTENT: content(start)}, or_else=new)


def _files_at(path: str, baseline: Baseline) -> list[Fact]:
    return [fact for fact in baseline.state[FILES] if fact.fields[ID] == path]


def _existing(baseline: Baseline, path: str, place: Document) -> Fact:
    for fact in _files_at(path, baseline):
        return fact
    raise place.error(f"there is no file '{path}' at the start. Correct the path")


@dataclass(frozen=True)
class _Shows:
    reading: Reading
    expected: Expectation

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        try:
            if ending.state is ending.start.state:
                raise Unreadable("only an episode can tell")  # so a task is loaded without running its commands
            value = self.reading.take(ending.state)
            if self.expected.holds(value):
                return
            found = brief(value)
        except Unreadable as error:
            found = f"that {error}"
        acted = any(step.landed for step in ending.own_steps)
        wanted = f"{self.reading.subject} {self.expected.wording() or 'with no failure'}"
        yield Failure(Kind.WRONG_VALUE if acted else Kind.UNFINISHED, wanted, found)


def _reading_check(name: str, tools: list[BridgedTool], place: Document, _: Baseline) -> Check:
    if name != "probe":  # only a tool's result can have keys
        require_no_keys(place.at("equals"))
    if name == "command":
        commanded = place.parse(_CommandCheck)
        return _Shows(readings.command(commanded, place, on_copy=True), commanded)
    entry = place.parse(_ProbeCheck) if name == "probe" else place.parse(_SqlCheck)
    if not entry.wording():
        raise place.error("say what it must give, with a test such as `equals`, `contains` or `between`")
    return _Shows(
        readings.probe(entry, place, tools) if isinstance(entry, _ProbeCheck) else readings.sql(entry, place), entry
    )
