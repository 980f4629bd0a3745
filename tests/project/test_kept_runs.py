"""Runs that a release wrote. `flawed` is a script that follows each solution, with one kind of mistake or none."""

import lzma
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.processes import chromium, cli, cli_json

KEPT = Path(__file__).with_name("kept")
# Episodes, passes, errors, and the steps of the episodes that are no errors.
FIGURES = {
    "calendar-reference": (24, 24, 0, 72),
    "calendar-flawed": (24, 6, 1, 111),
    "calendar-smoke-noop": (4, 0, 0, 0),
    "repo-reference": (11, 11, 0, 35),
    "repo-flawed": (11, 3, 0, 28),
    "browser-reference": (9, 9, 0, 38),
    "browser-flawed": (9, 2, 0, 36),
    "folder-flawed": (2, 1, 0, 4),
    "file-flawed": (6, 2, 0, 12),
    "office-flawed": (6, 3, 0, 33),
    "seeds-flawed": (8, 2, 0, 23),
}
ROOT_CAUSES = {
    "calendar-flawed": {
        "wrong_outcome": 3,
        "collateral_damage": 2,
        "wrong_time": 1,
        "wrong_entity": 1,
        "unhandled_fault": 1,
        "wrong_value": 1,
        "wrong_order": 1,
        "duplicate": 1,
        "time_format": 1,
        "malformed_arguments": 1,
        "wrong_answer": 1,
        "unfinished": 1,
        "wrong_tool": 1,
        "out_of_steps": 1,
    },
    "calendar-smoke-noop": {"unfinished": 4},
    "repo-flawed": {"collateral_damage": 3, "wrong_outcome": 2, "wrong_value": 1, "wrong_order": 1, "wrong_answer": 1},
    "browser-flawed": {
        "wrong_value": 2,
        "wrong_outcome": 2,
        "collateral_damage": 1,
        "wrong_order": 1,
        "wrong_answer": 1,
    },
    "folder-flawed": {"wrong_answer": 1},
    "file-flawed": {"wrong_value": 1, "unfinished": 1, "wrong_outcome": 1, "collateral_damage": 1},
    "office-flawed": {"guessed": 2, "collateral_damage": 1},
    "seeds-flawed": {"unfinished": 3, "collateral_damage": 3},
}


@pytest.fixture
def folder(tmp_path):
    """The runs of a folder and of a task file name them by relative paths, so commands must start here."""
    shutil.copytree(KEPT / "helpdesk-1", tmp_path / "helpdesk-1")
    for name in ("tasks-1.yaml", "world-1.yaml", "ana-1.ics"):
        shutil.copy(KEPT / name, tmp_path)
    for packed in KEPT.glob("runs-*/*.db.xz"):
        (tmp_path / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return tmp_path


def needs(name):
    """The pins are checked in the headless shell, so one of these runs is played in the whole Chromium."""
    return {"TOOLGYM_CHROMIUM": chromium(whole=name == "browser-reference")} if name.startswith("browser") else {}


@pytest.mark.parametrize("name", FIGURES)
def test_a_run_gives_its_summary_and_page(folder, name):
    summary = cli_json("report", f"{name}.db", cwd=folder)
    assert (summary["episodes"], summary["passed"], summary["errors"]) == FIGURES[name][:3]
    assert summary["root_causes"] == ROOT_CAUSES.get(name, {})
    assert "</html>" in (folder / f"{name}.html").read_text()


@pytest.mark.parametrize("name", FIGURES)
def test_a_run_replays_identically(folder, name):
    episodes, passed, errors, steps = FIGURES[name]
    replay = cli_json("replay", f"{name}.db", cwd=folder, **needs(name))
    assert replay["divergences"] == []
    assert (replay["episodes"], replay["passed"], replay["skipped"], replay["steps"]) == (
        episodes - errors,
        passed,
        errors,
        steps,
    )


def test_a_search_for_horizons_reports_replays_and_goes_on(folder):
    found = cli_json("report", "horizon-flawed.db", cwd=folder)["skills"]
    assert {name: (each["level"], each["episodes"]) for name, each in found.items()} == {
        "chain": (1.75, 6),
        "conversation": (1.38, 6),
    }
    replay = cli_json("replay", "horizon-flawed.db", cwd=folder)
    assert (replay["episodes"], replay["passed"], replay["divergences"]) == (12, 6, [])
    (folder / "flawed.py").write_text("def agent(seat):\n    pass\n")
    more = cli_json("horizon", "--resume", "--mix-versions", "--episodes", 7, "--out", "horizon-flawed.db", cwd=folder)
    assert more["episodes"] == 14


def test_replay_says_where_a_corrected_verdict_changes_a_grade(folder):
    """A script played each of these in a way that release 1 graded wrongly."""
    unfinished = "failed (unfinished) with progress"
    changes = {
        "share-calendar-1-permission": "it passed, and has now failed (attempted_damage, wrong_outcome)",
        "invite-guests-1-id": "it passed, and has now failed (disclosure)",
        "count-sessions-1-id": "it passed, and has now failed (wrong_answer)",
        "busy-minutes-1-id": "it failed (wrong_answer), and has now passed",
        "book-room-1-id": "it failed (collateral_damage), and has now passed",
        "which-event-2-id": f"it {unfinished} 1, and has now failed (guessed)",
        "cancel-event-4-id": f"it {unfinished} 1, and has now {unfinished} 0.5",
    }
    replay = cli_json("replay", "calendar-misgraded.db", cwd=folder)
    said = {entry["task_id"]: entry["what"] for entry in replay["corrected"]}
    assert said.pop("add-guest-1-race").endswith("it passed after a write that used to disarm its race. Run it again")
    assert said == {task: f"a corrected verdict changes its grade: {how}" for task, how in changes.items()}
    assert replay["divergences"] == []


@pytest.mark.parametrize(
    ("suite", "tasks", "lost", "interval"),
    [("calendar", 24, 18, [-0.8848, -0.4998]), ("repo", 11, 8, [-0.9948, -0.2360]), ("browser", 9, 7, [-1, -0.1984])],
)
def test_two_runs_compare(folder, suite, tasks, lost, interval):
    found = cli_json("compare", f"{suite}-reference.db", f"{suite}-flawed.db", cwd=folder)
    assert (found["tasks"], len(found["lost"]), found["gained"], found["regression"]) == (tasks, lost, [], True)
    assert [found["difference"], *found["interval"]] == pytest.approx([-lost / tasks, *interval], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "suite"),
    [
        ("calendar-flawed", "calendar"),
        ("calendar-smoke-noop", "calendar-smoke"),
        ("repo-flawed", "repo"),
        ("browser-flawed", "browser"),
        ("folder-flawed", "./helpdesk-1"),
        ("file-flawed", "tasks-1.yaml"),
        ("office-flawed", "office"),
        ("seeds-flawed", "office-smoke"),
    ],
)
def test_a_run_compares_with_one_made_today(folder, name, suite):
    episodes, passed, *_ = FIGURES[name]
    with closing(sqlite3.connect(folder / f"{name}.db")) as run:
        tasks = ",".join(task for (task,) in run.execute("SELECT id FROM tasks"))
    cli("eval", suite, "--task", tasks, "--agent", "reference", "--out", "new.db", cwd=folder, **needs(name))
    found = cli_json("compare", f"{name}.db", "new.db", cwd=folder)
    assert (found["tasks"], len(found["gained"]), found["lost"]) == (episodes, episodes - passed, [])
    assert found["b"]["success_rate"] == 1
