from contextlib import ExitStack

import pytest
import yaml

import toolgym
from tests.support.conversations import FIND, TASKS


class Talk:
    """One episode of a task, in this process."""

    def __init__(self, client, task):
        self.client, self.last = client, client.reset(task=task)

    def call(self, name, arguments):
        self.last = self.client.call(name, arguments)
        return self.last.observation.tool_result

    def say(self, text):
        self.last = self.client.say(text)
        return self.last.observation.prompt

    def ask(self, question):
        return self.call("ask_user", {"question": question})["reply"]

    def review(self):
        return self.call(*FIND)["items"][0]["id"]

    def failures(self):
        """Ends the episode if it is still going, and gives the kind and the wish of each failure."""
        ending = self.last if self.last.done else self.client.finish()
        grade = ending.observation.metadata["grade"]
        assert not grade["error"]
        assert ending.reward == grade["passed"] == (not grade["failures"])
        return [(failure["kind"], failure["expected"]) for failure in grade["failures"]]


@pytest.fixture
def write_task(tmp_path):
    def write(**task):
        path = tmp_path / f"tasks-{len(list(tmp_path.iterdir()))}.yaml"
        world = str(TASKS.parents[1] / "own-tasks" / "world.yaml")
        path.write_text(yaml.safe_dump({"world": world, "tasks": [{"id": "task", **task}]}, sort_keys=False))
        return path

    return write


@pytest.fixture
def talk(write_task):
    """Starts an example task by its id, or a task given by its keys."""
    with ExitStack() as stack:

        def start(example=None, **task):
            client = stack.enter_context(toolgym.make(TASKS if example else write_task(**task)))
            return Talk(client, example or "task")

        yield start
