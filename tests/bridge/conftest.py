import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

import toolgym
from tests.support.processes import wait_until

NOTES_SERVER = Path(__file__).with_name("notes_server.py")


class Bench:
    """Writes bridge files for the notes server, and knows what their episodes have left behind."""

    command = [sys.executable, "-I", "-S", str(NOTES_SERVER)]

    def __init__(self, root):
        self.root, self.marks, self.temporary, self.fixture = (root / name for name in ("", "marks", "tmp", "start"))
        for folder in (self.marks, self.temporary, self.fixture / "docs"):
            folder.mkdir(parents=True)
        (self.fixture / "todo.txt").write_text("milk\n")
        (self.fixture / "docs" / "plan.txt").write_text("ship it\n")

    def write(self, *checks, server=None, env=None, solution=None, **keys):
        content = {
            "version": 1,
            "server": {"command": self.command, "env": {"MARKS": str(self.marks), **(env or {})}, **(server or {})},
            "fixture": "start",
            "setup": [{"add_note": {"title": "First", "stars": 1}}, {"add_note": {"title": "Second"}}],
            "tasks": [{"id": "task", "request": "Do it.", "checks": list(checks), "solution": solution}] * bool(checks),
        }
        path = self.root / "notes.yaml"
        path.write_text(yaml.safe_dump(content | keys, sort_keys=False, width=1000))
        return path

    def grade(self, path, *calls):
        with toolgym.make(path) as env:
            env.reset(task="task")
            for name, arguments in calls:
                env.call(name, arguments)
            return env.finish("").observation.metadata["grade"]

    def count(self, mark):
        return len(list(self.marks.glob(f"{mark}-*")))

    def running(self):
        ids = ",".join(path.name.removeprefix("pid-") for path in self.marks.glob("pid-*"))
        states = subprocess.run(["ps", "-o", "stat=", "-p", ids], capture_output=True, text=True).stdout.split()
        return [state for state in states if not state.startswith("Z")]

    def assert_nothing_is_left(self):
        wait_until(lambda: not self.running() and not list(self.temporary.iterdir()), seconds=10)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.setenv("TMPDIR", str(bench.temporary))
    monkeypatch.setattr(tempfile, "tempdir", str(bench.temporary))
    yield bench
    bench.assert_nothing_is_left()
