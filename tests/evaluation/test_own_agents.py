import shlex
import signal
import sys

import pytest

from tests.support.processes import (
    FAMILY,
    ROOT,
    TOOLGYM,
    cli,
    cli_json,
    family_in,
    is_running,
    refusal,
    started,
    wait_until,
)
from tests.support.runs import outcomes, play_one, records
from toolgym.loading.registry import load_suite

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


@pytest.mark.parametrize(
    ("ending", "status", "stops"),
    [
        ("exit", 0, ["finished"]),
        ("time", 0, ["time"]),
        (signal.SIGINT, 130, []),
        (signal.SIGHUP, 130, []),
        (signal.SIGKILL, -9, []),
    ],
)
def test_nothing_that_a_command_started_outlives_it_or_the_run(tmp_path, ending, status, stops):
    command = FAMILY if ending == "exit" else f"{FAMILY}; wait"
    options = ["--limit", 1, "--command", command, "--max-seconds", 4 if ending == "time" else 600, "--out", "run.db"]
    with started([*TOOLGYM, *SHARING, *options], cwd=tmp_path) as process:
        pids = family_in(tmp_path)
        if not stops:
            assert all(map(is_running, pids))
            process.send_signal(ending)
        assert process.wait(60) == status
    assert [outcome.stop for outcome in outcomes(tmp_path / "run.db")] == stops
    wait_until(lambda: not any(map(is_running, pids)))


def test_a_run_under_nohup_goes_on_after_a_hangup(tmp_path):
    command = "touch began; until [ -e go ]; do sleep 0.05; done"
    with started(["nohup", *TOOLGYM, *SHARING, "--command", command, "--out", "run.db"], cwd=tmp_path) as process:
        wait_until((tmp_path / "began").exists)
        process.send_signal(signal.SIGHUP)
        (tmp_path / "go").touch()
        assert process.wait(60) == 0


CALLING = """
import os, time, urllib.request
auth = {"Authorization": "Bearer " + os.environ["TOOLGYM_TOKEN"]}
while True:
    try:
        urllib.request.urlopen(urllib.request.Request(os.environ["TOOLGYM_REST_URL"] + "colors", headers=auth))
    except OSError:
        %s
"""


@pytest.mark.parametrize("when_refused", ["pass", "time.sleep(600)", "raise"])
def test_a_command_that_calls_after_the_end_is_stopped_and_those_calls_are_not_stored(tmp_path, when_refused):
    record = play_one(command=python(tmp_path, CALLING % when_refused), max_steps=3, max_seconds=100)
    assert (record.outcome.stop, record.outcome.error, len(record.detail.messages)) == ("steps", None, 1 + 2 * 3)
    assert record.outcome.seconds < 100


ESCAPING = """
import asyncio, sys, time

async def call(seat):
    seat.call("colors_get", {})

async def group(seat):
    async with asyncio.TaskGroup() as tasks:
        for _ in range(5):
            tasks.create_task(call(seat))

async def late_group(seat):
    time.sleep(0.51)
    await group(seat)

async def gathering(seat):
    while True:
        await asyncio.gather(call(seat), return_exceptions=True)

async def cancelled(seat):
    asyncio.current_task().cancel()
    await asyncio.sleep(1)

def rewording(seat):
    try:
        asyncio.run(group(seat))
    except BaseException:
        raise RuntimeError("the tool failed")

def exiting(seat):
    sys.exit(0)

def interrupting(seat):
    raise KeyboardInterrupt

def mixed(seat):
    raise BaseExceptionGroup("both", [GeneratorExit(), ValueError()])
"""


@pytest.mark.parametrize(
    ("name", "stop", "error"),
    [
        ("group", "steps", None),
        ("late_group", "time", None),
        ("gathering", "steps", None),
        ("rewording", "steps", None),
        ("cancelled", "error", "CancelledError"),
        ("exiting", "error", "SystemExit"),
        ("interrupting", "error", "KeyboardInterrupt"),
        ("mixed", "error", "GeneratorExit"),
    ],
)
def test_whatever_a_python_agent_lets_out_ends_only_its_episode(tmp_path, monkeypatch, name, stop, error):
    (tmp_path / "escaping.py").write_text(ESCAPING)
    monkeypatch.syspath_prepend(tmp_path)
    outcome = play_one(agent=f"escaping:{name}", max_steps=3, max_seconds=0.5 if stop == "time" else 100).outcome
    assert (outcome.stop, outcome.seconds < 100) == (stop, True)
    assert error in outcome.error if error else outcome.error is None


def test_a_run_and_its_resumption_survive_a_cancelled_agent(tmp_path):
    (tmp_path / "mine.py").write_text(ESCAPING)
    for arguments in ([*SHARING, "--agent", "mine:cancelled"], ["eval", "--resume"]):
        assert "CancelledError" in cli(*arguments, "--out", "run.db", cwd=tmp_path, status=2).stderr
        assert [outcome.stop for outcome in outcomes(tmp_path / "run.db")] == ["error"] * 2


def test_an_agent_that_exits_on_import_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit(0)")
    assert "importing it raised SystemExit(0)" in refusal(*SHARING, "--agent", "mine:agent", cwd=tmp_path)


def test_a_colleague_that_never_stops_calling_is_cut_off(tmp_path, monkeypatch):
    (tmp_path / "chatty.py").write_text("def agent(seat):\n    while True: seat.call('no_such_tool', {})")
    monkeypatch.syspath_prepend(tmp_path)
    task = next(task for task in load_suite("calendar")[1].tasks if task.colleagues)
    record = play_one(task.id, "calendar", agent="reference", seats={2: "chatty:agent"}, max_seconds=60)
    assert "it ran out of steps" in record.outcome.error
    assert sum(step.tool == "no_such_tool" for step in record.detail.trajectory.steps) == 1000


def test_a_tool_that_exits_ends_only_its_episode(tmp_path):
    cli("init", tmp_path)
    program = tmp_path / "environment.py"
    program.write_text(
        program.read_text().replace("    if args.id not in", "    raise SystemExit\n    if args.id not in")
    )
    with started([*TOOLGYM, "eval", tmp_path, "--agent", "reference", "--out", tmp_path / "run.db"]) as process:
        assert "it called sys.exit" in process.communicate(timeout=120)[1]
    assert [outcome.error is None for outcome in outcomes(tmp_path / "run.db")] == [False, True]
