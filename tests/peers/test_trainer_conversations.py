"""Inspect carries a model through the example conversations."""

import json

from tests.support.conversations import TASKS, talker
from tests.support.mock_provider import mock_provider
from tests.support.processes import peer, run_program

INSPECT_TASK = f"""
from inspect_ai import task
from toolgym.integrations.inspect import suite_task

@task
def conversations():
    return suite_task({str(TASKS)!r})
"""


def stubborn(turn):
    """Holds every conversation but the one in which the user changes their mind."""
    return "Done." if "Actually" in json.dumps(turn.body["messages"]) else talker(turn)


def test_inspect_gives_the_model_each_of_the_users_messages(tmp_path):
    (tmp_path / "conversations.py").write_text(INSPECT_TASK)
    options = ["--model", "openai-api/local/mock", "--log-dir", "logs", "--log-format", "json", "--display", "none"]
    with mock_provider(stubborn) as provider:
        command = [peer("inspect", "inspect"), "eval", "conversations.py", *options]
        run_program(command, cwd=tmp_path, LOCAL_API_KEY="none", LOCAL_BASE_URL=f"{provider.url}/v1")
    log = json.loads(next(tmp_path.glob("logs/*.json")).read_text())
    scores = {sample["id"]: next(iter(sample["scores"].values()))["value"] for sample in log["samples"]}
    assert scores == {"changed-mind": "I", "confirm-first": "C", "book-then-ask": "C"}
