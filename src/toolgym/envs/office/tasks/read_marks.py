"""Lets an agent mark as read the mail that it had to read for a job on the calendar."""

from dataclasses import replace

from toolgym.envs.mail import Message
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.grading.goals import MayChange
from toolgym.tasks.part import Part, Solution


def may_read(stage: OfficeStage) -> MayChange:
    """Lets any thread that the scene planted be marked as read."""
    earlier = stage.company.mail.boxes[stage.me.email]
    return MayChange((), lambda fact: fact.kind == "read mark" and earlier.get(str(fact.fields["(id)"])) is None)


def may_mark_read(part: Part, query: str, *messages: Message) -> Part:
    """Allows it for these messages' threads, which the query finds, and gives the proof a route that marks each."""

    def marking(message: Message) -> Solution:
        def solve(solver: OfficeSolver) -> object:
            found = [hit["threadId"] for hit in solver.search_mail(query) if hit["threadId"] == message.thread]
            solver.call("messages_modify", threadIds=found, remove=["UNREAD"])
            return part.solve(solver)

        return solve

    routes = {f"marking mail {number} as read": marking(each) for number, each in enumerate(messages, start=1)}
    allowed = MayChange([f"unread/{message.thread}" for message in messages])
    return replace(part, checks=[*part.checks, allowed], routes={**part.routes, **routes})
