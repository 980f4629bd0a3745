"""Installs the package as a user would, away from the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.pages import published_example
from tests.support.processes import ROOT, clean_environment, peer

UV = Path(sys.executable).with_name("uv")
HEAVY = {"torch", "playwright", "distributed", "dask", "transformers", "numpy"}


def run(*command, cwd, status=0):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=clean_environment(PYTHONPATH=""), capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def check_main_job(python, folder):
    command = python.with_name("toolgym")
    summary = json.loads(run(command, "eval", "calendar-smoke", "--agent", "reference", "--json", cwd=folder))
    assert (summary["passed"], summary["episodes"]) == (40, 40)
    run(command, "report", summary["run"], "--out", "report.html", cwd=folder)
    assert "function drawView" in (folder / "report.html").read_text()
    assert run(python, "-c", published_example(), cwd=folder).endswith("True\n")


@pytest.fixture(params=["wheel", "git"])
def requirement(request, tmp_path):
    if not UV.exists():
        pytest.skip("uv is not in this environment; `make test` installs it")
    source = tmp_path / "source"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    if request.param == "wheel":
        run(UV, "build", "--wheel", "--python", sys.executable, cwd=source)
        return next((source / "dist").glob("*.whl"))
    for step in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "t"]):
        run("git", *step, cwd=source)
    return f"toolgym @ git+{source.as_uri()}"


def test_a_clean_install_is_light_and_does_the_main_job(requirement, tmp_path):
    python = tmp_path / "env" / "bin" / "python"
    run(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(UV, "pip", "install", "--python", python, "-c", ROOT / "constraints.txt", requirement, cwd=tmp_path)
    listed = json.loads(run(UV, "pip", "list", "--python", python, "--format", "json", cwd=tmp_path))
    assert HEAVY.isdisjoint(package["name"] for package in listed)
    check_main_job(python, tmp_path)
    if isinstance(requirement, Path):
        evaluate = ["-m", "toolgym", "eval", "--limit", 1]
        needs = {
            "cluster": [*evaluate, "calendar-smoke", "--agent", "noop", "--cluster", "tcp://127.0.0.1:1"],
            "anthropic": [*evaluate, "calendar-smoke", "--model", "anthropic:x", "--base-url", "http://127.0.0.1:1"],
            "browser": [*evaluate, "browser", "--agent", "noop"],
            "gymnasium": ["-c", "import toolgym.integrations.gymnasium"],
        }
        for extra, arguments in needs.items():
            said = run(python, *arguments, cwd=tmp_path, status=1 if "-c" in arguments else 2)
            assert f"pip install 'toolgym[{extra}]'" in said


def test_the_main_job_runs_beside_openenv(tmp_path):
    check_main_job(peer("openenv"), tmp_path)
