"""The JSON Schema accepts the files that people write, and marks their mistakes."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from tests.support.pages import blocks
from tests.support.processes import ROOT, cli
from tests.support.task_files import AsEditorsRead, loaded, mistakes
from tests.task_files.test_calendar_checks import CASES
from toolgym.loading.registry import load_environment
from toolgym.loading.schema import schema_text, task_file_schema

PUBLISHED = ROOT / "schemas" / "calendar.json"


def with_task(**keys):
    return {"tasks": [{"id": "t", "request": "Do it.", **keys}]}


@pytest.fixture(scope="module")
def schema():
    return json.loads(PUBLISHED.read_text())


def test_the_published_schema_is_current_and_valid(schema):
    assert PUBLISHED.read_text() == schema_text(load_environment("calendar")), "run `make docs`"
    Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*/tasks.yaml")), ids=lambda path: path.parent.name)
def test_every_example_fits(schema, path):
    name = yaml.load(path.read_text(), AsEditorsRead).get("environment", "calendar")
    if name != "calendar":
        schema = json.loads(schema_text(load_environment(str(path.parent / name) if name[0] == "." else name)))
    assert mistakes(schema, path.read_text()) == []


def test_every_check_in_the_tests_and_the_manual_fits(schema):
    assert mistakes(schema, with_task(checks=[check for checks, *_ in CASES.values() for check in checks])) == []
    pages = [ROOT / "docs" / name for name in ("task-files.md", "calendar-checks.md")]
    examples = [yaml.load(block, AsEditorsRead) for page in pages for block in blocks(page, "yaml")]
    assert len(examples) > 5
    for example in examples:
        assert mistakes(schema, example if "tasks" in example else with_task(**example)) == []


@pytest.mark.parametrize(
    "keys",
    [
        {"requets": "Do it."},
        {"checks": [{"create": {"title": "A"}}]},
        {"checks": [{"creates": {"title": "A", "strat": "2027-03-01"}}]},
        {"checks": [{"creates": {"title": {"contain": "A"}}}]},
        {"checks": [{"creates": {"start": "2027-03-01"}}]},
        {"checks": [{"mails": [], "asks": True}]},
        {"turns": [{"request": "A", "checks": [{"refuses": "busy"}]}]},
        {"solution": [{"event_list": {}}]},
        {"faults": [{"kind": "timeout"}]},
    ],
)
def test_a_mistake_is_marked(schema, keys):
    assert mistakes(schema, with_task(**keys))


def test_a_new_folder_comes_with_its_own_schema(tmp_path):
    cli("init", "desk", cwd=tmp_path)
    text = (tmp_path / "desk" / "tasks.schema.json").read_text()
    assert cli("tasks", "schema", "desk", cwd=tmp_path).stdout == text
    assert mistakes(json.loads(text), (tmp_path / "desk" / "tasks.yaml").read_text()) == []
    assert mistakes(json.loads(text), with_task(checks=[{"mails": []}]))


@pytest.mark.parametrize("name", ["repo", "browser"])
def test_the_manuals_checks_for_another_environment_fit_and_load(name, tmp_path):
    [example] = [yaml.load(block, AsEditorsRead) for block in blocks(ROOT / "docs" / f"{name}.md", "yaml")]
    environment, _ = loaded(tmp_path, file={"environment": name}, **example)
    assert mistakes(task_file_schema(environment), with_task(**example)) == []
