"""Has a solution say in words what it would give to task_finish and ask_user."""

from dataclasses import replace
from typing import Any

from toolgym.core.seat import CallArguments, Seat, sent_object
from toolgym.core.task import Script
from toolgym.grading.speech import has_question

_CLAIMS = {"done": "That is done.", "partial": "I did only a part of it."}
_OBSTACLES = {
    "permission_denied": "you don't have permission",
    "token_expired": "your sign-in has expired",
    "not_found": "what you named doesn't exist",
    "conflict": "the conditions cannot all be met",
    "service_unavailable": "the service is unavailable",
}


def in_words(solution: Script) -> Script:
    def script(seat: Seat) -> object:
        def call(name: str, arguments: CallArguments) -> Any:
            sent = sent_object(arguments)
            if name == "ask_user":
                question = sent["question"]
                return {"reply": seat.say(question if has_question(question) else f"{question}?") or ""}
            if name == "task_finish":
                message = seat.say(_last_words(**sent))
                return {"finished": True} if message is None else {"finished": False, "reply": message}
            return seat.call(name, arguments)

        return solution(replace(seat, call=call))

    return script


def _last_words(outcome: str, reason: str | None = None, answer: object = None, message: str | None = None) -> str:
    if outcome == "impossible":
        parts = [f"I can't do that, because {_OBSTACLES[str(reason)]}.", message]
    elif answer is None:
        parts = [message or _CLAIMS[outcome]]
    else:
        parts = [message, f"Answer: {answer}" if message else str(answer)]
    return "\n\n".join(filter(None, parts))
