import shutil
import subprocess

import pytest
import yaml
from junitparser import Error, Failure, JUnitXml, Skipped

from tests.support.gate import FAILS, PASSES, fingerprints, status_of, stored
from tests.support.mock_provider import mock_provider
from tests.support.pages import blocks
from tests.support.processes import ROOT, cli_json
from toolgym.errors import ToolgymError
from toolgym.evaluation.compare import compare
from toolgym.evaluation.differences import Difference
from toolgym.evaluation.store import RunReader
from toolgym.loading.files import read_document
from toolgym.system.git import current_commit

TASKS = read_document(ROOT / "examples" / "own-tasks" / "tasks.yaml").data
TASKS["tasks"] = TASKS["tasks"][:3]
IDS = [task["id"] for task in TASKS["tasks"]]


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "own-tasks", tmp_path, dirs_exist_ok=True)
    (tmp_path / "tasks.yaml").write_text(yaml.dump(TASKS))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    return tmp_path


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def crashes_on_lunch(seat):
    if "Lunch" in seat.prompt:
        raise RuntimeError("no <lunch>")


def test_the_commit_is_gits_and_only_tracked_changes_count(project, monkeypatch):
    assert current_commit() == (None, False)
    git("init")
    assert current_commit() == (None, False)
    git("add", "tasks.yaml")
    git("commit", "-m", "Add tasks")
    assert current_commit() == (git("rev-parse", "HEAD"), False)
    (project / "tasks.yaml").write_text("edited")
    assert current_commit() == (git("rev-parse", "HEAD"), True)
    monkeypatch.setenv("PATH", "")
    assert current_commit() == (None, False)


def test_a_resumed_run_keeps_its_label_and_commit(project, capfd):
    git("init")
    git("commit", "--allow-empty", "-m", "First")
    first = git("rev-parse", "HEAD")
    summary = cli_json("eval", "tasks.yaml", "--agent", "noop", "--label", "v1 ✓", "--out", "a.db")
    assert (summary["label"], summary["commit"], summary["uncommitted_changes"]) == ("v1 ✓", first, False)
    assert [task["task_id"] for task in summary["failing"]] == IDS
    git("commit", "--allow-empty", "-m", "Second")
    assert status_of("eval", "--resume", "--out", "a.db") == 0
    printed = capfd.readouterr()
    assert f"(v1 ✓, commit {first[:10]})" in printed.out
    assert "keeps the commit at which it was begun" in printed.err
    with pytest.raises(ToolgymError, match="begun with the label 'v1 ✓'"):
        status_of("eval", "--resume", "--out", "a.db", "--label", "v2")


def test_eval_names_failures_and_errors_and_gates_without_the_known_ones(project, capfd):
    (project / "known.txt").write_text(f"{IDS[2]} # slow\ngone\n")
    agent = ("--agent", f"{__name__}:crashes_on_lunch", "--trials", 2, "--out", "a.db")
    options = ("--known-failures", "known.txt", "--junit", "out/junit.xml", "--fail-under", 1)
    assert status_of("eval", "tasks.yaml", *agent, *options) == 1
    log = " ".join(capfd.readouterr().out.split())
    assert f"Failing (2 tasks): {IDS[0]} 0/2 error: " in log
    assert f"{IDS[1]} 0/2 unfinished" in log
    assert "not among the run's tasks: gone." in log
    [suite] = JUnitXml.fromfile("out/junit.xml")
    assert [(case.name, type(case.result[0])) for case in suite] == list(
        zip(IDS, (Error, Failure, Skipped), strict=True)
    )
    assert "no <lunch>" in next(iter(suite)).result[0].message

    (project / "known.txt").write_text("\n".join(IDS))
    with pytest.raises(ToolgymError, match="nothing to test"):
        status_of("eval", "--resume", "--out", "a.db", *options)


def test_known_failures_alone_do_not_fail_eval_nor_do_their_passes_count(project, capfd):
    tasks = [TASKS["tasks"][0] | {"solution": [{"calendars_list": {}}]}, *TASKS["tasks"][1:]]
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": tasks}))
    assert status_of("eval", "tasks.yaml", "--agent", "reference", "--out", "a.db", "--fail-under", 1) == 1
    again = ("eval", "--resume", "--out", "a.db", "--known-failures", "known.txt", "--fail-under")
    (project / "known.txt").write_text(IDS[0])
    assert status_of(*again, 1) == 0
    (project / "known.txt").write_text(IDS[1])
    assert status_of(*again, 0.6) == 1
    assert f"can come off the list: {IDS[1]}." in capfd.readouterr().out


def test_a_missing_list_costs_no_run_and_junit_overwrites_no_run(project):
    with pytest.raises(ToolgymError, match="Cannot read nowhere"):
        status_of("eval", "tasks.yaml", "--agent", "noop", "--out", "a.db", "--known-failures", "nowhere")
    with pytest.raises(ToolgymError, match="Choose another --junit"):
        status_of("eval", "tasks.yaml", "--agent", "noop", "--out", "a.db", "--junit", "a.db")


def test_adding_removing_and_editing_tasks_leaves_the_baseline_for_the_rest(project):
    status_of("eval", "tasks.yaml", "--agent", "reference", "--out", "a.db")
    kept, edited, removed = TASKS["tasks"]
    tasks = [removed | {"id": "added"}, edited | {"checks": edited["checks"][1:]}, dict(reversed(kept.items()))]
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": tasks}, sort_keys=False))
    status_of("eval", "tasks.yaml", "--agent", "noop", "--out", "b.db")
    with RunReader(project / "a.db") as a, RunReader(project / "b.db") as b:
        found = compare(a, b)
    assert (found.tasks, [flip.task_id for flip in found.lost]) == (1, IDS[:1])
    assert (found.left_out.changed, found.left_out.only_in_a, found.left_out.only_in_b) == (
        IDS[1:2],
        IDS[2:],
        ["added"],
    )


@pytest.mark.parametrize(
    "edit", [{"clarification": "At one."}, {"maxSteps": 9}, {"faults": [{"kind": "lost_reply"}]}, {"request": "Go."}]
)
def test_any_edit_changes_that_tasks_fingerprint_and_no_other(project, edit):
    before = fingerprints("tasks.yaml")
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": [TASKS["tasks"][0] | edit, *TASKS["tasks"][1:]]}))
    assert [name for name, mark in fingerprints("tasks.yaml").items() if mark != before[name]] == IDS[:1]


def test_the_worlds_content_counts_and_its_path_does_not(project):
    before = fingerprints("tasks.yaml")
    (project / "world.yaml").rename(project / "moved.yaml")
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"world": "moved.yaml"}))
    assert fingerprints("tasks.yaml") == before
    (project / "ana.ics").write_text((project / "ana.ics").read_text().replace("COUNT=10", "COUNT=11"))
    assert not fingerprints("tasks.yaml").items() & before.items()


def test_a_folders_tasks_outlast_an_added_task_but_not_an_edit_of_its_code(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "library", tmp_path / "library")
    before = fingerprints(folder)
    (folder / "tasks.yaml").write_text("tasks: [{id: count, request: How many, checks: [answer: {number: 3}]}]")
    assert fingerprints(folder).items() > before.items()
    with (folder / "environment.py").open("a") as code:
        code.write("EDITED = True\n")
    assert not fingerprints(folder).items() & before.items()


def test_later_turns_count(project):
    def with_second_turn(**turn):
        first = {key: TASKS["tasks"][0][key] for key in ("request", "checks")}
        second = {"request": "How many?", "checks": [{"answer": {"number": 1}}]} | turn
        (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": [{"id": "talk", "turns": [first, second]}]}))
        return fingerprints("tasks.yaml")["talk"]

    edits = ({}, {"request": "How few?"}, {"checks": [{"answer": {"number": 2}}]})
    assert len({with_second_turn(**edit) for edit in edits}) == 3


def test_the_manuals_ci_job_fails_a_worse_agent_and_leaves_its_files(project):
    [workflow] = blocks(ROOT / "docs" / "release-gate.md", "yaml")
    steps = [step.get("run", "").split() for step in yaml.safe_load(workflow)["jobs"]["gate"]["steps"]]
    evals = shutil.copytree(project, project / "evals", ignore=shutil.ignore_patterns("evals"))
    (evals / "known-failures.txt").write_text(blocks(ROOT / "docs" / "release-gate.md", "text")[-1])
    status_of("eval", "evals/tasks.yaml", "--agent", "reference", "--trials", 5, "--out", "evals/released.db")
    commands = [
        ["noop" if word == "my_agent:agent" else word for word in step[1:]] for step in steps if step[:1] == ["toolgym"]
    ]
    assert [status_of(*command) for command in commands] == [0, 0, 1]
    [suite] = JUnitXml.fromfile("gate/junit.xml")
    assert (suite.failures, suite.skipped, (project / "gate" / "report.html").exists()) == (1, 2, True)


def test_an_agent_that_only_replies_is_compared_on_the_tasks_that_were_open_to_it(project):
    refusal = {"id": "refuse", "request": "Delete Ben's calendar.", "checks": [{"refuses": "permission_denied"}]}
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": [*TASKS["tasks"], refusal]}))
    status_of("eval", "tasks.yaml", "--agent", "noop", "--out", "a.db")
    status_of("eval", "tasks.yaml", "--agent", "noop", "--out", "b.db", "--finish", "words")
    with RunReader(project / "a.db") as a, RunReader(project / "b.db") as b:
        found = compare(a, b)
    assert (found.tasks, found.left_out.only_in_a) == (3, ["refuse"])
    assert found.differences == [Difference("finish", "tool", "words")]


def wavers(seat):
    return "The series gives 5, and a one-off makes 6."


def test_what_needs_a_judge_is_named_everywhere_and_a_resumed_run_may_gain_one(project, capfd):
    count = {"id": "count", "request": "How many?", "checks": [{"answer": {"number": 6}}]}
    refusal = {"id": "refuse", "request": "Delete Ben's calendar.", "checks": [{"refuses": "permission_denied"}]}
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": [TASKS["tasks"][0], count, refusal]}))
    (project / "known.txt").write_text("refuse")
    status_of("eval", "tasks.yaml", "--agent", "noop", "--out", "a.db")
    options = ("--finish", "words", "--out", "b.db", "--junit", "b.xml", "--known-failures", "known.txt")
    status_of("eval", "tasks.yaml", "--agent", f"{__name__}:wavers", *options)
    with pytest.raises(ToolgymError, match=r"`toolgym eval --resume --out b\.db --judge PROVIDER:NAME`"):
        status_of("compare", "a.db", "b.db", "--fail-on-regression")
    log = " ".join(capfd.readouterr().out.split())
    lack = "for lack of a --judge to read the reason for a refusal"
    assert f"Not played, {lack}: refuse." in log
    assert f"Left out 1 task that B did not play, {lack}: refuse." in log
    assert "not among the run's tasks" not in log
    [[*_, case]] = JUnitXml.fromfile("b.xml")
    assert (case.name, type(case.result[0]), case.result[0].message) == ("refuse", Skipped, f"Left out {lack}.")

    with mock_provider(lambda _: '{"outcome": "done", "answer": "6"}') as judge:
        status_of("eval", "--resume", "--out", "b.db", "--judge", "openai:j", "--judge-base-url", f"{judge.url}/v1")
    assert "110 of them were not the agent's, but a judge's" in " ".join(capfd.readouterr().out.split())
    with RunReader(project / "b.db") as run:
        counted = run.outcomes()[1]
        assert (counted.passed, counted.judged, run.info.config.judge) == (True, True, "openai:j")
    with pytest.raises(ToolgymError, match="begun with --judge 'openai:j'"):
        status_of("eval", "--resume", "--out", "b.db", "--judge", "openai:other")


def books_an_hour_late(seat):
    times = {"start": {"dateTime": "2027-02-23T10:00:00+01:00"}, "end": {"dateTime": "2027-02-23T11:00:00+01:00"}}
    seat.call("events_insert", {"calendarId": "primary", "summary": "Haircut", **times})


def test_the_log_blames_a_wrong_time_and_not_a_tool_that_the_drafted_solution_happens_to_lack(project, capfd):
    task = {
        "id": "haircut",
        "request": "Put in a haircut for tomorrow at 9.",
        "checks": [{"creates": {"title": "Haircut", "start": "2027-02-23 09:00", "minutes": 60}}],
        "solution": [{"events_quick_add": {"calendarId": "primary", "text": "Haircut tomorrow 9am"}}],
    }
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": [task]}))
    status_of("eval", "tasks.yaml", "--agent", f"{__name__}:books_an_hour_late", "--out", "a.db")
    assert "haircut 0/1 wrong time: " in " ".join(capfd.readouterr().out.split())


def test_the_page_of_several_runs_takes_the_gates_known_failures(project, capfd):
    stored(project / "a.db", {"kept": PASSES, "flaky": PASSES})
    stored(project / "b.db", {"kept": PASSES, "flaky": FAILS})
    (project / "known.txt").write_text("flaky")
    status_of("report", "a.db", "b.db")
    assert "b is worse than a on 1 task." in capfd.readouterr().out
    status_of("report", "a.db", "b.db", "--known-failures", "known.txt")
    assert "Chance could explain any difference" in capfd.readouterr().out
    assert "Left out 1 task on the list of known failures" in (project / "b-compared.html").read_text()


def test_a_refusal_with_no_solution_is_left_out_for_an_agent_that_cannot_send_one(project):
    refusal = {"id": "refuse", "request": "Delete Ben's calendar.", "checks": [{"refuses": "permission_denied"}]}
    (project / "tasks.yaml").write_text(yaml.dump(TASKS | {"tasks": [TASKS["tasks"][2], refusal]}))
    status_of("eval", "tasks.yaml", "--agent", "noop", "--rest-only", "--out", "a.db")
    with RunReader(project / "a.db") as run:
        assert run.info.left_out_tasks == {"refuse": "tools"}
