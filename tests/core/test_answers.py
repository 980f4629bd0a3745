"""Grades the model-labelled answers in the folder `answers`.

A line `@ SUITE TASK` or `@ KIND | EXPECTED | REQUEST` sets the question. Below it, `+` marks an answer that must pass
and `-` one that must fail. `+!` and `-!` mark known limits, where the reader says the opposite. `\\n` is a line end,
and `<A>`, `<B>` and `<ALL>` are the first, the second and all of the expected addresses.
"""

from pathlib import Path

import pytest

from toolgym.authoring import Answers
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Finish
from toolgym.loading.registry import installed_environment

TABLES = sorted(Path(__file__).with_name("answers").glob("*.txt"))


def passes(check, answer, request=""):
    return not list(check(Ending(None, None, None, (), Finish(answer=answer), request=request)))


def question(heading):
    if "|" in heading:
        kind, expected, request = heading.split(" | ")
        return Answers(expected.split("; ") if kind == "list" else expected, kind), request
    name, task_id = heading.split()
    task = installed_environment(name).suites.task(task_id)
    return next(check for check in task.checks if isinstance(check, Answers)), task.request


def labelled(table):
    """Gives each answer's mark, check, text and request."""
    for line in table.read_text().splitlines():
        mark, _, text = line.partition(" ")
        if mark == "@":
            check, request = question(text)
        elif mark.startswith(("+", "-")):
            first, second, *_ = [*check.expected.split(", "), ""]
            answer = text.replace("<ALL>", check.expected).replace("<A>", first).replace("<B>", second)
            yield mark, check, answer.replace("\\n", "\n"), request


@pytest.mark.parametrize("table", TABLES, ids=lambda path: path.stem)
def test_answers_are_read_as_labelled(table):
    rows = labelled(table)
    assert [(m, text) for m, check, text, asked in rows if passes(check, text, asked) != (m in ("+", "-!"))] == []
