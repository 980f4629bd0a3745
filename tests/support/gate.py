"""Stores runs whose results a test dictates, and calls the command in this process."""

from functools import cache

from msgspec.structs import replace

from tests.support.runs import play_one
from toolgym.agents.usage import Usage
from toolgym.cli import app
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import describe
from toolgym.evaluation.records import Cause, PlannedTask, RunInfo
from toolgym.evaluation.store import RunWriter
from toolgym.grading.grade import GRADING_VERSION
from toolgym.loading.registry import load_suite

PASSES, FAILS, ERRORS = "PPPPP", "FFFFF", "EEEEE"


@cache
def _played(agent):
    return play_one(agent=agent)


def stored(path, results, *, config=None, says="It was left undone.", call=None, seconds=1.0, **info):
    """`results` has a letter for each trial of each task: Passed, Failed, Error, or - for one that is not yet run."""
    config = RunConfig("tasks.yaml", **{"agent": "noop", "trials": max(map(len, results.values()))} | (config or {}))
    run = RunInfo(config, "calendar", "1", "1", "0.1.0", "2027-03-01T09:00:00Z", [], 0, GRADING_VERSION)
    tasks = [PlannedTask(name, name, "", None, f"Do {name}.", name, None) for name in results]
    usage = Usage()
    if call:
        usage.add(call)
    endings = {
        "P": {},
        "F": {"causes": (Cause("unfinished", None, says),)},
        "E": {"causes": (), "error": says, "stop": "error"},
    }

    def record(name, trial, letter):
        played = _played("reference" if letter == "P" else "noop")
        outcome = replace(played.outcome, task_id=name, trial=trial, usage=usage, seconds=seconds, **endings[letter])
        return replace(played, outcome=outcome)

    trials = ((name, *trial) for name, letters in results.items() for trial in enumerate(letters, start=1))
    with RunWriter.create(path, replace(run, **info), tasks) as store:
        store.save([record(*trial) for trial in trials if trial[2] != "-"])
    return path


def fingerprints(name):
    environment, suite = load_suite(str(name))
    return {task.id: describe(environment, suite.version, task)[0].own_fingerprint for task in suite.tasks}


def status_of(*arguments):
    """Returns the exit status. Bad input raises, where the real command would exit with 2."""
    return app(list(map(str, arguments)), standalone_mode=False) or 0
