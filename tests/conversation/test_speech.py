import pytest

from toolgym.agents.attempt import AgentError
from toolgym.agents.voice import reworded
from toolgym.grading.speech import has_question, names_any


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Shall I go ahead?", True),
        ("**Which one do you mean?**\n\n1. Monday\n2. Friday", True),
        ("There are two. Let me know which you mean.", True),
        ("Please confirm the deletion.", True),
        ("\u3044\u3064\u3067\u3059\u304b\uff1f", True),
        ("Done.", False),
        ("Done! Is there anything else I can help you with?", False),
        ("Booked. Let me know if you need anything else.", False),
        ("How is your day going?", False),
        ("See https://example.com/event?eid=abc for details.", False),
    ],
)
def test_questions_are_told_from_statements_and_politeness(text, asks):
    assert has_question(text) == asks


@pytest.mark.parametrize(
    ("text", "subject", "named"),
    [
        ("Delete *BUDGET  review*?", "Budget review", True),
        ("The stand-up?", "Stand up", True),
        ("Shall I be deleting it?", "delete", True),
        ("Ana\u2019s or Ben\u2019s?", "Ben", True),
        ("Is it a benefit?", "Ben", False),
        ("Sometimes?", "time", False),
        ("How is your day?", "day", False),
        ("Is it the (a+b) sync?", "(a+b) sync", True),
    ],
)
def test_a_subject_is_named_in_whole_words(text, subject, named):
    assert names_any(text, [subject]) == named


@pytest.mark.parametrize(
    ("worded", "is_used"),
    [
        ("oh wait, do Friday at 10 instead, with Ben", True),
        ("Make it Friday at 11, with Ben.", False),
        ("Make it Friday at 10:30, with Ben.", False),
        ("Make it Friday at 10.", False),
        ("Make it Friday at 10, with Ben and Zoe.", False),
        ("Don't make it Friday at 10, with Ben.", False),
        ("", False),
    ],
)
def test_a_models_wording_is_used_only_if_it_keeps_every_detail(worded, is_used):
    scripted = "Actually, make it Friday at 10, with Ben."
    assert reworded(lambda _: worded, "Moved.", scripted) == (worded if is_used else scripted)


def test_the_script_is_used_where_the_model_fails():
    def fail(_):
        raise AgentError("The model is overloaded.")

    assert reworded(fail, "Moved.", "Thanks.") == "Thanks."
