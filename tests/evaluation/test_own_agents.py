import shlex
import signal
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT, TOOLGYM, cli, cli_json, started, wait_until
from tests.support.runs import outcomes, records

SHARING = ["eval", "calendar-smoke", "--family", "share-calendar"]
AGENTS = """
import time

async def asynchronous(seat):
    print("chatter")
    return seat.call("colors_get", {})["kind"]

def crashing(seat):
    if "@group" in seat.prompt:
        raise RuntimeError("boom")

def hanging(seat):
    time.sleep(600)

def stubborn(seat):
    while True:
        try:
            seat.call("colors_get", {})
        except Exception:
            pass
"""


def python(tmp_path, source):
    (tmp_path / "program.py").write_text(source)
    return shlex.join([sys.executable, str(tmp_path / "program.py")])


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().split()[2] != "Z"


def test_the_example_python_agent_passes_what_it_knows(tmp_path):
    cli(*SHARING, "--agent", "python_agent:agent", "--out", tmp_path / "run.db", cwd=ROOT / "examples")
    assert [outcome.passed for outcome in outcomes(tmp_path / "run.db")] == [True, False]


@pytest.mark.parametrize(
    ("name", "stops"),
    [
        ("asynchronous", ["finished"] * 2),
        ("crashing", ["error", "finished"]),
        ("hanging", ["time"] * 2),
        ("stubborn", ["steps"] * 2),
    ],
)
def test_a_python_agent_may_be_async_crash_hang_or_never_stop(tmp_path, name, stops):
    (tmp_path / "mine.py").write_text(AGENTS)
    summary = cli_json(*SHARING, "--agent", f"mine:{name}", "--max-seconds", 2, "--out", "run.db", cwd=tmp_path)
    assert summary["episodes"] == 2
    assert [outcome.stop for outcome in outcomes(tmp_path / "run.db")] == stops


def test_a_program_written_for_googles_client_is_graded_on_the_tasks_it_can_reach(tmp_path):
    command = shlex.join([sys.executable, str(ROOT / "examples" / "google_api_agent.py")])
    arguments = [
        "eval",
        "calendar-smoke",
        "--family",
        "share-calendar,missing-time,no-such-event",
        "--rest-only",
        "--command",
        command,
    ]
    assert "4 tasks were left out" in cli(*arguments, "--out", tmp_path / "run.db").stdout
    first, second = records(tmp_path / "run.db")
    assert (first.outcome.passed, first.detail.trajectory.finish.text, second.outcome.passed) == (
        True,
        "Shared.",
        False,
    )


def test_a_command_reaches_its_own_door_and_no_operator_route(tmp_path):
    program = """
import os, httpx2
rest, auth = os.environ["TOOLGYM_REST_URL"], {"Authorization": "Bearer " + os.environ["TOOLGYM_TOKEN"]}
origin = rest.partition("/agent/")[0]
urls = (rest + "tools/colors_get", origin + "/reset", origin + "/sessions")
replies = [httpx2.post(url, headers=auth) for url in urls]
print([reply.status_code for reply in replies], os.environ.get("TOOLGYM_OPERATOR_TOKEN"))
"""
    cli(
        *SHARING,
        "--limit",
        1,
        "--command",
        python(tmp_path, program),
        "--out",
        tmp_path / "run.db",
        TOOLGYM_OPERATOR_TOKEN="for-serve",
    )
    assert records(tmp_path / "run.db")[0].detail.trajectory.finish.text == "[200, 401, 401] None"


def test_a_command_that_fails_is_an_error_with_its_last_complaint(tmp_path):
    command = python(tmp_path, "import missing_module")
    done = cli(*SHARING, "--limit", 1, "--command", command, "--out", tmp_path / "run.db", status=2)
    assert "exited with status 1: ModuleNotFoundError: No module named 'missing_module'" in done.stderr


def test_keys_in_a_command_are_neither_stored_nor_shown(tmp_path):
    command = "OTHER_TOKEN=hunter2-two echo --api-key hunter2-one -H 'Authorization: Bearer hunter2-three' --keys 3"
    done = cli(*SHARING, "--limit", 1, "--command", command, "--out", tmp_path / "run.db")
    [record] = records(tmp_path / "run.db")
    assert record.detail.trajectory.finish.text == "--api-key [hidden] -H Authorization: Bearer [hidden] --keys 3"
    assert "hunter2" not in done.stdout + done.stderr + (tmp_path / "run.db").read_text("latin-1")


def test_only_the_end_of_a_noisy_commands_output_is_kept(tmp_path):
    command = python(tmp_path, "print('x' * 50_000_000, 'end')")
    assert cli_json(*SHARING, "--limit", 1, "--command", command, "--out", tmp_path / "run.db")["errors"] == 0
    [record] = records(tmp_path / "run.db")
    text = record.detail.trajectory.finish.text
    assert (len(text) < 70_000, text[-3:]) == (True, "end")


@pytest.mark.parametrize("interrupt", [False, True])
def test_nothing_that_a_command_started_outlives_its_time_or_ctrl_c(tmp_path, interrupt):
    pid_file = tmp_path / "pid"
    arguments = [
        *SHARING,
        "--limit",
        1,
        "--command",
        "sleep 600 & echo $! > pid; wait",
        "--max-seconds",
        600 if interrupt else 1,
        "--out",
        "run.db",
    ]
    with started([*TOOLGYM, *arguments], cwd=tmp_path) as process:
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        if interrupt:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == (130 if interrupt else 0)
    assert [outcome.stop for outcome in outcomes(tmp_path / "run.db")] == ([] if interrupt else ["time"])
    wait_until(lambda: not is_running(int(pid_file.read_text())))
