"""The example files, against servers that we did not write."""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import toolgym
from tests.support.pages import blocks
from tests.support.processes import ROOT, peer
from tests.support.task_files import mistakes
from toolgym.core.episode import Episode
from toolgym.grading.trajectory import Finish
from toolgym.loading.registry import load_environment, load_suite
from toolgym.loading.schema import task_file_schema
from toolgym.tasks.proof import play

pytestmark = pytest.mark.usefixtures("bench")
REPOSITORY = {"repo_path": "/episode"}


def example(name, monkeypatch):
    program = peer(f"mcp-{name}", f"mcp-server-{name}")
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return load_environment(str(ROOT / "examples" / "bridges" / f"{name}.yaml"))


@pytest.mark.parametrize("name", ["git", "filesystem"])
def test_with_eight_episodes_open_the_reference_passes_all_and_doing_nothing_none(name, monkeypatch):
    environment = example(name, monkeypatch)
    tasks = environment.suites.suite(environment.suites.names[0]).tasks
    assert len(tasks) >= 5
    assert mistakes(task_file_schema(environment), (ROOT / "examples" / "bridges" / f"{name}.yaml").read_text()) == []
    together = Barrier(8, timeout=120)

    def episode(number):
        task = tasks[number % len(tasks)]
        episode = Episode(environment, task)
        idle = episode.fork()  # graded before any call, which spares starting each server twice
        idle.finish(Finish())
        together.wait()
        task.solution(episode.seat())
        together.wait()
        episode.finish(Finish())
        return idle.grade, episode.grade, [bytes(step.result) for step in episode.steps]

    with ThreadPoolExecutor(8) as pool:
        idle, solved, results = zip(*pool.map(episode, range(8)), strict=True)
    assert [(grade.passed, grade.error) for grade in idle] == [(False, None)] * 8
    assert [(grade.passed, grade.failures, grade.error) for grade in solved] == [(True, (), None)] * 8
    assert results[0] == results[len(tasks)]  # a commit's id and a folder's path among them


def test_unrequested_commits_branches_staging_and_switches_are_caught(monkeypatch):
    environment = example("git", monkeypatch)
    task = environment.suites.task("branch-from-stable")

    def overdo(seat):
        task.solution(seat)
        seat.call("git_create_branch", REPOSITORY | {"branch_name": "extra"})
        seat.call("git_checkout", REPOSITORY | {"branch_name": "extra"})
        seat.call("git_add", REPOSITORY | {"files": ["README.md"]})
        seat.call("git_commit", REPOSITORY | {"message": "Unasked"})
        seat.call("git_add", REPOSITORY | {"files": ["scratch.txt"]})

    grade = play(environment, task, overdo).grade
    assert {failure.kind for failure in grade.failures} == {"collateral_damage"}
    for sign in ("in commits", "'extra' in branches", "'scratch.txt' in staged", "in checkedOut"):
        assert sign in str(grade.failures)


def test_the_manuals_bridge_file_works(bench, monkeypatch):
    example("filesystem", monkeypatch)
    shutil.copytree(ROOT / "examples" / "bridges" / "office", bench.root / "office")
    (bench.root / "manual.yaml").write_text(blocks(ROOT / "docs" / "bridges.md", "yaml")[0])
    environment, suite = load_suite(str(bench.root / "manual.yaml"))
    assert play(environment, suite.tasks[0], suite.tasks[0].solution).grade.passed


def test_a_picture_from_the_filesystem_server_is_named_but_not_spelled_out(bench, monkeypatch):
    example("filesystem", monkeypatch)
    (bench.fixture / "photo.png").write_bytes(random.Random(0).randbytes(180_000))
    path = bench.write(server={"command": "mcp-server-filesystem ${folder}"}, setup=[])
    with toolgym.make(path) as env:
        photo = env.call("read_media_file", {"path": "/episode/photo.png"}).observation.tool_result
        text = env.call("read_text_file", {"path": "/episode/todo.txt"}).observation.tool_result
    image = {"type": "image", "mimeType": "image/png", "data": "[240,000 characters of base64 left out]"}
    assert (photo, text) == ({"content": [image]}, {"content": "milk\n"})
