"""Lets an agent mark as read the mail that a task planted. Nobody minds that, in any task."""

from dataclasses import replace
from functools import wraps

from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.grading.facts import Fact
from toolgym.grading.goals import MayChange
from toolgym.tasks.part import Family, Part


def allowing_read_marks(family: Family) -> Family:
    @wraps(family)
    def lenient(stage: OfficeStage) -> Part:
        background = stage.company.mail.boxes[stage.me.email]

        def is_planted_mark(fact: Fact) -> bool:
            folder, _, thread = fact.source.partition("/")
            return folder == "unread" and background.get(thread) is None

        def allowing(part: Part) -> Part:
            checks = [*part.checks, MayChange((), is_planted_mark)]
            return replace(part, checks=checks, follow_ups=list(map(allowing, part.follow_ups)))

        return allowing(family(stage))

    return lenient
