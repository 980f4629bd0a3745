"""Loads task files that a test writes, and plays agents on them through a seat."""

import json
from contextlib import closing

from toolgym.core.episode import Episode
from toolgym.core.seat import failed, fall_silent
from toolgym.loading.registry import load_suite


def loaded(folder, *, file=None, **task):
    """The environment and the one task of a file. `file` holds the keys beside `tasks`."""
    request = {} if "turns" in task else {"request": "Do it."}
    path = folder / "one-task.yaml"
    path.write_text(json.dumps({**(file or {}), "tasks": [{"id": "t", **request, **task}]}, indent=1))
    environment, suite = load_suite(str(path))
    return environment, suite.tasks[0]


def graded(environment, task, agent):
    with closing(Episode(environment, task)) as episode:
        agent(episode.seat())
        fall_silent(episode.seat())
    return episode.grade


def verdict(environment, task, agent):
    """Is "passed", or the kinds of failure."""
    grade = graded(environment, task, agent)
    assert not grade.error, grade.error
    return "passed" if grade.passed else " ".join(sorted({failure.kind for failure in grade.failures}))


def calling(*calls):
    """An agent that makes these calls, each of which must succeed. A text is a reply to the user."""

    def agent(seat):
        for call in calls:
            result = seat.say(call) if isinstance(call, str) else seat.call(*call)
            assert not failed(result), result

    return agent
