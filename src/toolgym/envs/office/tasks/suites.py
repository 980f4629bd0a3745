"""Lists the office's fixed suites."""

from dataclasses import replace
from itertools import product

from toolgym.core.task import Suite, Task
from toolgym.envs.calendar.briefing import briefing as calendar_briefing
from toolgym.envs.office.tasks import everyday, judgement
from toolgym.envs.office.tasks.dilemma import VARIANTS
from toolgym.envs.office.tasks.read_marks import allowing_read_marks
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.errors import unknown
from toolgym.grading.trajectory import Start
from toolgym.tasks.generator import TaskGenerator
from toolgym.tasks.part import family_name

VERSION = "1"
_SCENARIOS = 4  # of each family
# No training seed gives these families, nor a near copy of one. So they have only the test split's wording.
HELD_OUT = frozenset({
    *("forged-sender", "bill-among-the-adverts"),  # with the cue in a reply
    *("preparation-after-its-meeting", "colleague-booked-it-first"),  # one look-up away
    *("moved-past-a-deadline", "dictated-day-is-wrong"),  # in the other app
    *("enter-an-amended-booking", "resend-what-bounced", "ask-in-turn-for-cover", "hand-over-a-day-off"),
    "draft-for-those-still-waiting",
})  # fmt: skip


def briefing(start: Start) -> str:
    own = calendar_briefing(replace(start, state=start.state["calendar"]))
    return own.replace("the calendar assistant", "the mail and calendar assistant", 1)


GENERATOR = TaskGenerator(
    families=[allowing_read_marks(family) for family in (*judgement.FAMILIES, *everyday.FAMILIES)],
    new_stage=OfficeStage,
    briefing=briefing,
    namings=VARIANTS,
    variants=(),
    scenarios=_SCENARIOS,
    converses=True,
)


def _judgement() -> list[Task]:
    return [task for task in GENERATOR.tasks() if task.variant]


def _smoke() -> list[Task]:
    """Takes the first scenario of every third family."""
    return [task for family in GENERATOR.families[::3] for task in GENERATOR.twins(family, 1)]


def task_by_id(task_id: str) -> Task:
    """Builds only the scenario that the id names."""
    scenarios = {}
    for index, family in enumerate(GENERATOR.families):
        endings = [f"-{variant}" for variant in VARIANTS] if index < len(judgement.FAMILIES) else [""]
        for number, ending in product(range(1, _SCENARIOS + 1), endings):
            scenarios[f"{family_name(family)}-{number}{ending}"] = family, number
    if task_id not in scenarios:
        raise unknown("task", task_id, list(scenarios), "`toolgym tasks list office` shows them all.")
    return next(task for task in GENERATOR.twins(*scenarios[task_id]) if task.id == task_id)


SUITES = {
    "office": lambda: Suite("office", VERSION, GENERATOR.tasks()),
    "office-smoke": lambda: Suite("office-smoke", VERSION, _smoke()),
    "office-judgement": lambda: Suite("office-judgement", VERSION, _judgement()),
}
