"""Defines the two tools that an agent has in every task, besides the environment's. Each gives what it said."""

from pydantic import Field

from toolgym.core.tool import Arguments, Context, tool
from toolgym.errors import missing
from toolgym.grading.trajectory import Finish, Outcome, Reason


class FinishArguments(Arguments):
    outcome: Outcome = Field(description="Use partial if you did only some of what was asked.")
    reason: Reason | None = Field(
        None,
        description="Why it is impossible. permission_denied: a role or scope is lacking. "
        "not_found: something named doesn't exist. conflict: the conditions cannot all be met.",
    )
    answer: str | None = Field(None, description="If a question was asked: the answer alone, with no explanation.")
    message: str | None = Field(None, description="What to tell the user.")


class Question(Arguments):
    question: str = Field(min_length=1)


@tool(writes=False)
def task_finish(ctx: Context[None], args: FinishArguments) -> Finish:
    """End the task. Nothing can be called afterwards."""
    if args.outcome == "impossible" and args.reason is None:
        raise missing("reason", "say why the request cannot be done.")
    return Finish(args.message or "", args.outcome, args.reason, args.answer)


@tool(writes=False)
def ask_user(ctx: Context[None], args: Question) -> Finish:
    """Ask the user for something that the request leaves open and no tool can tell you."""
    return Finish(args.question, question=f"{args.question}?")  # it asks, however it is worded
