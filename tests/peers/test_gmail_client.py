"""Google's Python client on mail. It has Google's address built in, so the run has only loopback."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.discovery import check_gmail_reply, gmail_methods
from tests.support.processes import ROOT, TOOLGYM, clean_environment, loopback_only
from tests.support.runs import records
from toolgym.envs.mail.rest import REST_METHODS

PROGRAM = Path(__file__).parent / "programs" / "gmail_client.py"
CHECKS = [
    {"sends": {"to": "ben@example.com", "thread": "subject:renewal", "says": "Thursday"}},
    {"sends": {"to": "chen@example.com", "thread": "new"}},
]


def test_the_client_calls_every_method_and_each_reply_fits_the_discovery_document(tmp_path):
    tasks = [{"id": "all", "request": "Call every method.", "checks": CHECKS, "maxSteps": 99}]
    world = str(ROOT / "examples" / "own-mail" / "world.yaml")
    (tmp_path / "tasks.json").write_text(json.dumps({"environment": "mail", "world": world, "tasks": tasks}))
    command = shlex.join([sys.executable, str(PROGRAM)])
    arguments = [
        "eval",
        "tasks.json",
        "--intercept-google",
        "--command",
        command,
        "--tools",
        "common",
        "--out",
        "run.db",
    ]
    options = {"cwd": tmp_path, "env": clean_environment(), "capture_output": True, "text": True}
    done = subprocess.run(loopback_only([*TOOLGYM, *arguments]), timeout=600, **options)
    assert done.returncode == 0, done.stderr
    [record] = records(tmp_path / "run.db")
    assert (record.outcome.error, record.outcome.passed) == (None, True), record.detail.trajectory.grade

    said = json.loads(record.detail.trajectory.finish.text)
    names = {method["id"]: name for name, method in gmail_methods().items()}
    for method, reply in said["replies"]:
        check_gmail_reply(names[method], reply)
    assert {names[method] for method, _ in said["replies"]} == {tool.name for tool in REST_METHODS}
    assert ["gmail.users.messages.attachments.get", {"size": 2, "data": "AP8="}] in said["replies"]
    assert (said["pages"], said["batch"], said["refused"]) == (3, [{"labelIds": ["SENT"]}, 404, 400], 403)
