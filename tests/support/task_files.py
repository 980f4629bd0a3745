"""Loads task files that a test writes, and plays agents on them through a seat."""

import json
import re
from contextlib import closing

import yaml
from jsonschema import Draft202012Validator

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


class AsEditorsRead(yaml.CSafeLoader):
    """Reads YAML 1.2, in which `on` and a date are text."""


AsEditorsRead.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith((":timestamp", ":bool"))]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
AsEditorsRead.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(true|false)$"), "tf")


def mistakes(schema, data):
    """What a JSON Schema validator finds in a task file's text or data."""
    data = yaml.load(data, AsEditorsRead) if isinstance(data, str) else data
    return [f"{error.json_path}: {error.message}" for error in Draft202012Validator(schema).iter_errors(data)]
