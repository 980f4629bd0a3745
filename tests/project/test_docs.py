import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import toolgym
from docs import tool_reference
from tests.support.pages import blocks, published_example
from tests.support.processes import ROOT, loopback_only, peer, run_program, run_server, warm_python
from toolgym.loading.registry import load_suite

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_published_example_runs_as_printed(tmp_path):
    (tmp_path / "example.py").write_text(published_example())
    printed = run_program(["sh", "-c", '"$0" example.py 2>&1', sys.executable], cwd=tmp_path).splitlines()
    assert "bundled calendar" in printed[0]
    assert (printed[1:3], printed[3].count("calendar#calendarListEntry"), printed[4:]) == (["True", "39"], 11, ["True"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """A PATH whose `toolgym` runs the installed script in a fork of a warm process. The tutorials start it anew."""
    installed, program = Path(sys.executable).with_name("toolgym"), tmp_path_factory.mktemp("bin") / "toolgym"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([*warm_python(), str(installed)])} "$@"\n')
    program.chmod(0o755)
    return os.pathsep.join([str(program.parent), str(installed.parent), os.environ["PATH"]])


@pytest.mark.parametrize("page", [page for page in PAGES if not page.match("first-*")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for block in blocks(page, "python"):
        run_program([sys.executable, "-c", block], cwd=tmp_path)
    for block in blocks(page, "sh"):
        if block.startswith("toolgym") and "--model" not in block and not re.search(r"check.*--seeds", block):
            command = ["sh", "-ec", block]
            run_program(loopback_only(command) if "google" in block else command, cwd=tmp_path, PATH=path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        assert not anchor or re.search(
            rf"^#+ {anchor.replace('-', ' ')}$", linked.read_text(), re.MULTILINE | re.IGNORECASE
        ), anchor


def test_the_tool_reference_is_current():
    assert tool_reference.PAGE.read_text() == tool_reference.page(), "run `make docs`"


def test_the_task_page_lists_every_family():
    text, tasks = (ROOT / "docs" / "tasks.md").read_text(), load_suite("calendar")[1].tasks
    families = {task.family for task in tasks}
    assert f"{len(tasks):,}: {len(families)} families" in text
    assert families <= set(re.findall(r"[a-z-]+", text))


def test_the_dockerfiles_command_serves():
    _, _, *arguments = json.loads(re.search(r"^CMD (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])
    ports = [arguments[arguments.index(flag) + 1] for flag in ("--port", "--also-port")]
    assert ports == ["7860", "8000"]  # a Space's, and that of OpenEnv's Docker provider
    with run_server(*arguments, "--host", "127.0.0.1", "--port", 0, "--also-port", 0, fresh=True) as running:
        first, second = re.findall(r"http://127\S+", running.said)
        with toolgym.connect(first) as env:
            env.reset(seed=7)
            with toolgym.connect(second, session_id=env.session_id) as other:
                assert other.state().task == "seed-7"


def test_a_server_does_without_a_second_port_that_is_taken(server):
    with run_server("--also-port", server.rpartition(":")[2]) as running, toolgym.connect(running.url) as env:
        assert "only --port is served" in running.said
        assert env.reset().observation.success


def test_openenv_accepts_the_manifest_and_its_app_loads():
    program = """
import importlib, pathlib, yaml
from openenv.validation.parsers.openenv_yaml import OpenEnvYamlParser
module, _, name = yaml.safe_load(open("openenv.yaml"))["app"].partition(":")
print(OpenEnvYamlParser().parse(pathlib.Path()).name, type(getattr(importlib.import_module(module), name)).__name__)
"""
    assert run_program([peer("openenv"), "-c", program], cwd=ROOT).split() == ["toolgym", "Starlette"]


def test_the_base_import_is_light():
    program = "import sys, toolgym; toolgym.make('calendar').reset(); print(' '.join(sys.modules))"
    assert {"mcp", "pydantic_ai", "openai", "starlette", "icalendar", "rich"}.isdisjoint(
        run_program([sys.executable, "-c", program]).split()
    )
