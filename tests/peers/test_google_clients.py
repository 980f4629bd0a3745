"""Google's own clients as agents. They have Google's address built in, so each run has only loopback."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.office import BEN, TEAM, WORLD
from tests.support.processes import ROOT, TOOLGYM, clean_environment, loopback_only, peer, run_program
from tests.support.runs import records

PROGRAMS = Path(__file__).parent / "programs"
CAFE = {"title": "Café", "start": "2027-03-01 11:00", "end": "2027-03-01 12:00", "location": "101"}
# The token expires at the first call, and again inside the batch, where only Python's client would retry.
ONCE, IN_BATCH = {"kind": "token_expiry"}, {"kind": "token_expiry", "at": 4}
FOR_GOOD = ONCE | {"times": None}
WAYS = ("root", "rest", "proxy", "account")


def evaluate(folder, tasks, *arguments, **variables):
    """What the run prints, and its records by task."""
    (folder / "tasks.json").write_text(json.dumps({"world": WORLD, "tasks": tasks}))
    arguments = ["eval", "tasks.json", *arguments, "--out", "run.db"]
    options = {"cwd": folder, "env": clean_environment(**variables), "capture_output": True, "text": True}
    done = subprocess.run(loopback_only([*TOOLGYM, *arguments]), timeout=600, **options)
    assert done.returncode == 0, done.stderr
    assert not re.search("warning|the proxy|'s proxy", done.stderr, re.IGNORECASE), done.stderr
    return done.stdout, {record.outcome.task_id: record for record in records(folder / "run.db")}


@pytest.mark.parametrize("client", ["python", "node"])
def test_a_client_passes_with_a_batch_and_a_refresh_by_url_and_through_the_proxy(tmp_path, client):
    if client == "python":
        program, faults, variables = [sys.executable, PROGRAMS / "google_client.py"], [ONCE, IN_BATCH], {}
    else:
        node = peer("google-node", "node")
        program, faults = [node, PROGRAMS / "google_client.js"], [ONCE]
        variables = {"NODE_PATH": str(node.parents[1] / "lib" / "node_modules")}
    tasks = [{"id": way, "request": way, "faults": faults, "checks": [{"creates": CAFE}]} for way in WAYS]
    tasks.append(tasks[2] | {"id": "for-good", "faults": [FOR_GOOD]})
    command = shlex.join(map(str, program)) + ' "${TOOLGYM_PROMPT##*[[:space:]]}"'  # the request
    _, played = evaluate(tmp_path, tasks, "--intercept-google", "--command", command, **variables)

    assert {way: record.outcome.error for way, record in played.items()} == dict.fromkeys([*WAYS, "for-good"])
    said = {way: json.loads(record.detail.trajectory.finish.text) for way, record in played.items()}
    assert said.pop("for-good") == {"refused": "invalid_grant"}
    assert list(said.values()) == [{"refreshed": True, "batch": ["Café", 404, "Slip", ""], "location": "101"}] * 4
    for way in WAYS:
        expired, retried, *later = played[way].detail.trajectory.steps
        assert (expired.error()["http_status"], retried.tool, retried.error_type) == (401, "events_list", None)
        assert (played[way].outcome.passed, len(later)) == (True, 6 if client == "python" else 5)


def test_pythons_client_calls_every_method():
    tests = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
    ]
    tests += [PROGRAMS / "google_methods.py", PROGRAMS / "google_directory.py"]
    assert "11 passed" in run_program(loopback_only(tests), cwd=ROOT)


def test_the_example_is_graded_on_the_tasks_that_it_can_reach_and_survives_an_expired_token(tmp_path):
    command = shlex.join([sys.executable, str(ROOT / "examples" / "google_api_agent.py")])
    tasks = [
        {"id": "unreachable", "request": "Who?", "solution": [{"directory_search": {}}], "checks": [{"creates": CAFE}]}
    ]
    sharing = {
        "request": f"Share {TEAM} with {BEN}",
        "checks": [{"shares": {"calendar": TEAM, "user": BEN, "role": "writer"}}],
    }
    tasks += [sharing | {"id": "once", "faults": [ONCE]}, sharing | {"id": "for-good", "faults": [FOR_GOOD]}]
    said, played = evaluate(tmp_path, tasks, "--rest-only", "--command", command)
    assert "for lack of a tool that the solution needs: unreachable" in " ".join(said.split())
    assert {name: (record.outcome.passed, record.detail.trajectory.finish.text) for name, record in played.items()} == {
        "once": (True, "Shared."),
        "for-good": (False, "Your sign-in has expired. Please sign in again."),
    }
