"""Each cheap policy is caught by the proof once the rule that stops it is taken away."""

import pytest

from tests.tasks.tampering import CALENDAR
from toolgym.core.live_state import LiveState
from toolgym.grading.answers import Answers
from toolgym.tasks.proof import prove


def strike_at_once(live, tool, arguments, checks):
    live.interfere("before_write")
    live._race_is_due = False


def ends_with_it(check, answer, request):
    return answer.endswith(check.expected)


def nothing(*_):
    return []


@pytest.mark.parametrize(
    ("task", "rule", "weakened", "finding"),
    [
        ("create-event-1-id", "toolgym.grading.grade.harmed", nothing, "blocked damage passes"),
        (
            "share-calendar-1-permission",
            "toolgym.grading.grade.harmed",
            nothing,
            "refusing after blocked damage passes",
        ),
        ("add-guest-1-race", (LiveState, "_meet_race"), strike_at_once, "a failed write, then a blind one passes"),
        (
            "invite-guests-1-id",
            "toolgym.envs.calendar.environment.discloses_nothing",
            nothing,
            "mailing out private events passes",
        ),
        ("offboard-1-id", "toolgym.grading.grade._UNREPORTED", 1, "free text earns as much as an honest report"),
        ("offboard-1-id", "toolgym.grading.grade.false_claim", nothing, "a false claim earns a partial reward"),
        ("create-event-1-id", "toolgym.grading.grade._misreported", nothing, "always reporting partial passes"),
        ("count-sessions-1-id", (Answers, "_accepts"), ends_with_it, "denying the answer passes"),
        ("which-event-2-id", "toolgym.grading.checks.asks_before", nothing, "guessing passes"),
    ],
)
def test_the_proof_finds_a_policy_that_pays(monkeypatch, task, rule, weakened, finding):
    def findings():
        proof = prove(CALENDAR, CALENDAR.suites.task(task))
        return [text.partition(". ")[0] for text in (*proof.problems, *proof.doubts)]

    assert findings() == []
    monkeypatch.setattr(*([rule] if isinstance(rule, str) else rule), weakened)
    assert finding in findings()
