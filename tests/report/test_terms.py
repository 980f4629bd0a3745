import re
from typing import get_args

import pytest

from tests.support.reports import BIG, HOSTILE, printed, summary_of
from toolgym.errors import ToolError, bad_format
from toolgym.evaluation import diagnosis
from toolgym.grading.trajectory import Kind, Outcome
from toolgym.loading.registry import load_environment
from toolgym.report import terms


def test_every_kind_of_failure_is_explained():
    assert set(Kind) - set(terms.CAUSES) == set()


def test_every_cause_that_diagnosis_can_name_is_explained():
    named = {value for name, value in vars(diagnosis).items() if name.isupper() and type(value) is str}
    named.remove(diagnosis.REPLY)  # a kind of step
    assert "wrong_order" in named
    assert {*named, *diagnosis.BY_ERROR.values()} - set(terms.CAUSES) == set()


def test_every_outcome_and_error_type_is_explained():
    errors = [bad_format("start", "soon", "time", "a time"), *(ToolError(code, "", "") for code in range(400, 600))]
    assert {"unknown_tool", *(error.error_type for error in errors)} == set(terms.ERROR_TYPES)
    assert set(get_args(Outcome)) - set(terms.OUTCOMES) == set()


@pytest.mark.parametrize("name", ["calendar", "repo", "browser"])
def test_every_variant_is_explained(name):
    variants = {task.variant for task in load_environment(name).suites.suite(name).tasks}
    assert variants - set(terms.VARIANTS) <= {""}


def test_the_terminal_leads_with_the_causes_and_explains_them(careless_run):
    text = printed(careless_run)
    assert text.index("Cause of failure") < text.index("Variant")
    for cause in summary_of(careless_run).causes:
        assert terms.CAUSES[cause] in text
    assert f"& 100% {BIG}" in text
    assert re.search(r"\d+ claims not read.*--judge", text)
    assert text.startswith(f"openai:{HOSTILE} on calendar-smoke")


def test_the_terminal_shows_nothing_amiss_in_a_perfect_run(kept_run):
    text = printed(kept_run("calendar-reference"))
    assert "Every episode passed." in text
    assert [word for word in ("Cause", "Conduct", "Error", "unhandled") if word in text] == []
