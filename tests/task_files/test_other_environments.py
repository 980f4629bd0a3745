"""The same goals and tests work in the repo and in an app of plain records. The browser's are in tests/browser."""

from functools import partial

import pytest

from tests.support.task_files import calling, loaded, verdict
from toolgym.errors import ToolgymError
from toolgym.evaluation.draft_entries import draft_entry
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play

SHOP = '''
from typing import Any
from toolgym.authoring import Arguments, Context, Environment, tool

class Put(Arguments):
    field: str
    value: Any

@tool(writes=True)
def put(ctx: Context[Any], args: Put) -> object:
    """Set a field of the order."""
    ctx.state["orders"]["A"][args.field] = args.value
    return {}

ORDER = {"status": "new", "total": 5, "due": "2027-01-01", "tags": ["gift"]}
environment = Environment(tools=[put], state={"orders": {"A": ORDER}})
'''


@pytest.mark.parametrize(
    ("field", "test", "right", "wrong"),
    [
        ("status", {"oneOf": ["paid", "sent"]}, ["paid", "sent"], ["Paid", "lost"]),
        ("status", {"equals": "paid", "ignoreCase": True}, ["PAID"], ["unpaid"]),
        ("total", {"between": [10, 20]}, [10, 19.5, 20], [9.99, 21, "many", None]),
        ("due", {"atLeast": "2027-03-01", "atMost": "2027-03-02"}, ["2027-03-02T23:00:00Z"], ["2027-03-03", 7]),
        ("tags", {"includes": "rush", "excludes": "gift"}, [["rush", "big"]], [["gift", "rush"], []]),
        ("tags", {"add": "rush"}, [["rush", "gift"]], [["rush"], ["gift", "rush", "big"]]),
    ],
)
def test_a_test_of_a_plain_record(tmp_path, field, test, right, wrong):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "environment.py").write_text(SHOP)
    check = {"changes": {"in": "orders", "id": "A", "to": {field: test}}}
    case = loaded(tmp_path, file={"environment": "shop"}, checks=[check])
    verdicts = [verdict(*case, calling(("put", {"field": field, "value": value}))) for value in right + wrong]
    assert verdicts == ["passed"] * len(right) + ["wrong_value"] * len(wrong)


@pytest.fixture
def in_repo(tmp_path):
    return partial(loaded, tmp_path, file={"environment": "repo"})


def test_a_file_in_the_repo_must_be_committed_with_the_right_content(in_repo):
    case = in_repo(checks=[{"creates": {"in": "files", "id": "NOTES.md", "with": {"content": {"contains": "Friday"}}}}])

    def write(text, path="NOTES.md"):
        return "files_write", {"path": path, "content": text}

    commit = "commits_create", {"message": "Add notes"}
    assert verdict(*case, calling(write("Ship on Friday.\n"), commit)) == "passed"
    assert verdict(*case, calling(write("Ship on Monday.\n"), commit)) == "wrong_value"
    assert "unfinished" in verdict(*case, calling(write("Ship on Friday.\n")))
    assert verdict(*case, calling(write("Friday"), write("x", "more.txt"), commit)) == "collateral_damage"


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"removes": {"in": "branch", "id": "main"}}, "Did you mean 'branches'"),
        ({"removes": {"in": "branches", "id": "mian"}}, "Did you mean 'main'"),
        ({"changes": {"in": "files", "id": "README.md", "to": {"text": "x"}}}, "there is no field 'text'"),
    ],
)
def test_a_mistake_in_a_repo_check_is_reported(in_repo, check, message):
    with pytest.raises(ToolgymError, match=message):
        in_repo(checks=[check])


@pytest.mark.parametrize("name", ["move-file-id", "prune-branches-id", "merge-branch-id"])
def test_drafted_checks_pass_a_repo_episode(in_repo, name):
    environment = load_environment("repo")
    task = environment.suites.task(name)
    entry, todo = draft_entry(play(environment, task, task.solution))
    case = in_repo(checks=entry["checks"], **{"from": name})
    assert (todo, verdict(*case, task.solution)) == ([], "passed")
