"""Google's own clients as agents. They have Google's address built in, so each run has only loopback."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.office import WORLD
from tests.support.processes import TOOLGYM, clean_environment, loopback_only, peer
from tests.support.runs import records

PROGRAMS = Path(__file__).parent / "programs"
CAFE = {"title": "Café", "start": "2027-03-01 11:00", "end": "2027-03-01 12:00", "location": "101"}
# The token expires at the first call, and again inside the batch, where only Python's client would retry.
ONCE, IN_BATCH = {"kind": "token_expiry"}, {"kind": "token_expiry", "at": 4}
WAYS = ("root", "rest", "proxy", "account")


def evaluate(folder, program, faults, **variables):
    """Plays one episode for each way, with the way as its request."""
    tasks = [{"id": way, "request": way, "faults": faults, "checks": [{"creates": CAFE}]} for way in WAYS]
    tasks.append(tasks[2] | {"id": "for-good", "faults": [ONCE | {"times": None}]})
    (folder / "world.json").write_text(json.dumps(WORLD))
    (folder / "tasks.json").write_text(json.dumps({"world": "world.json", "tasks": tasks}))
    command = shlex.join(map(str, program)) + ' "${TOOLGYM_PROMPT##*[[:space:]]}"'
    arguments = ["eval", "tasks.json", "--intercept-google", "--command", command, "--out", "run.db"]
    options = {"cwd": folder, "env": clean_environment(**variables), "capture_output": True, "text": True}
    done = subprocess.run(loopback_only([*TOOLGYM, *arguments]), timeout=600, **options)
    assert done.returncode == 0, done.stderr
    assert not re.search("warning|the proxy|'s proxy", done.stderr, re.IGNORECASE), done.stderr
    return {record.outcome.task_id: record for record in records(folder / "run.db")}


@pytest.mark.parametrize("client", ["python", "node"])
def test_a_client_passes_with_a_batch_and_a_refresh_by_url_and_through_the_proxy(tmp_path, client):
    if client == "python":
        played = evaluate(tmp_path, [sys.executable, PROGRAMS / "google_client.py"], [ONCE, IN_BATCH])
    else:
        node = peer("google-node", "node")
        modules = str(node.parents[1] / "lib" / "node_modules")
        played = evaluate(tmp_path, [node, PROGRAMS / "google_client.js"], [ONCE], NODE_PATH=modules)

    assert {way: record.outcome.error for way, record in played.items()} == dict.fromkeys([*WAYS, "for-good"])
    said = {way: json.loads(record.detail.trajectory.finish.text) for way, record in played.items()}
    assert said.pop("for-good") == {"refused": "invalid_grant"}
    assert list(said.values()) == [{"refreshed": True, "batch": ["Café", 404, "Slip", ""], "location": "101"}] * 4
    for way in WAYS:
        expired, retried, *later = played[way].detail.trajectory.steps
        assert (expired.error()["http_status"], retried.tool, retried.error_type) == (401, "events_list", None)
        assert (played[way].outcome.passed, len(later)) == (True, 6 if client == "python" else 5)
