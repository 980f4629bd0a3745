"""Reads the model-labelled replies in the folder `replies`, and the bare answers in `answers` as if they were replies.

The format is that of test_answers.py, with `+` for a right reply and `-` for a wrong one. In `replies`, `+?` and `-?`
mark those that code leaves to a judge. No reply may get the opposite of its label.
"""

from pathlib import Path

import pytest

from tests.core.test_answers import TABLES, labelled
from toolgym.grading.answers import AnswerPasses, Answers
from toolgym.grading.checks import containing
from toolgym.grading.grade import Ending
from toolgym.grading.trajectory import Finish, Unread

REPLIES = sorted(Path(__file__).with_name("replies").glob("*.txt"))


def verdict_on(check, reply, request):
    """Gives None where the reply is left to a judge."""
    failures = list(check(Ending(None, None, None, (), Finish(reply), request=request, reads_words=True)))
    return None if any(isinstance(failure, Unread) for failure in failures) else not failures


@pytest.mark.parametrize("table", REPLIES, ids=lambda path: path.stem)
def test_a_reply_is_read_as_labelled_or_left_to_the_judge(table):
    verdicts = {"+": True, "-": False, "+?": None, "-?": None}
    misread = [
        (m, reply) for m, check, reply, asked in labelled(table) if verdict_on(check, reply, asked) != verdicts[m]
    ]
    assert misread == []


@pytest.mark.parametrize("table", TABLES, ids=lambda path: path.stem)
def test_no_bare_answer_gets_the_wrong_verdict_as_a_reply(table):
    read = [(mark, reply, verdict_on(check, reply, asked)) for mark, check, reply, asked in labelled(table)]
    assert [(mark, reply) for mark, reply, verdict in read if verdict is mark.startswith("-")] == []


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("He is in **London**. Anything else?", True),
        ("Is it London?", False),
        *((reply, None) for reply in ("Not London.", "London or Paris.", "London. No, Paris.", "Paris.")),
    ],
)
def test_an_authors_test_passes_only_one_firm_sentence(reply, verdict):
    assert verdict_on(AnswerPasses(containing("London")), reply, "Where is Raj?") is verdict


@pytest.mark.parametrize(
    ("reply", "kind"), [("Seven. Shall I list them?", "wrong_answer"), ("Which calendar do you mean?", "unfinished")]
)
def test_only_a_reply_that_gives_no_answer_leaves_the_turn_open(reply, kind):
    ending = Ending(None, None, None, (), Finish(reply), request="How many?", reads_words=True)
    assert [failure.kind for failure in Answers(6, "number")(ending)] == [kind]
