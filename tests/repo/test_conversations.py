"""Where the state is a repository, each turn is still graded from where it began."""

import pytest

from tests.support.task_files import calling, loaded, verdict

BRANCH = [("branches_create", {"name": "notes", "start": "main"}), ("branches_switch", {"branch": "notes"})]
COMMIT = ("commits_create", {"message": "Write the notes"})
TURNS = [
    {"request": "Make a branch.", "checks": [{"creates": {"in": "branches", "id": "notes", "with": {"has": "main"}}}]},
    {"request": "Note one.", "checks": [{"file": {"path": "NOTES", "branch": "notes", "equals": "one"}}]},
    {"request": "No, two.", "checks": [{"file": {"path": "NOTES", "branch": "notes", "equals": "two"}}]},
]


def write(content, path="NOTES"):
    return "files_write", {"path": path, "content": content}


@pytest.mark.parametrize(
    ("calls", "passes"),
    [
        ([*BRANCH, "Made.", write("one"), COMMIT, "Done.", write("two"), COMMIT], True),
        ([*BRANCH, "Made.", write("two"), COMMIT, "Done."], False),
        ([*BRANCH, "Made.", write("one"), COMMIT, "Done.", write("two")], False),
        ([*BRANCH, "Made.", write("one"), COMMIT, "Done.", write("two"), write("x", "VERSION"), COMMIT], False),
    ],
)
def test_a_repository_holds_a_conversation(tmp_path, calls, passes):
    environment, task = loaded(tmp_path, file={"environment": "repo"}, turns=TURNS)
    assert (verdict(environment, task, calling(*calls)) == "passed") == passes
