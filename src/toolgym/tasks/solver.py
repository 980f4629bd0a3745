"""Reference solutions are written with a solver. It has only the agent's tools, and it survives faults."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from toolgym.core.seat import Seat, failed
from toolgym.errors import ToolgymError
from toolgym.grading.trajectory import Reason

T = TypeVar("T")
_MOST_TRIES = 4


@dataclass(frozen=True)
class Ref:
    """Stands for something that a request refers to. In an f-string it gives the request's words for it."""

    id: Any
    words: str
    lookup: Any  # how a solution finds it; None where the request gives its id

    def __str__(self) -> str:
        return self.words

    def passed_to(self, solve: Callable[[Any, Any], object]) -> Callable[["Solver"], object]:
        """Makes a solution that gets this thing's id first, and then calls `solve(solver, id)`."""
        return lambda solver: solve(solver, solver.id_of(self))


class Route(NamedTuple):
    """Makes one solution take another of its valid ways."""

    choice: int = 0
    backwards: bool = False


class Impossible(Exception):
    """Ends a solution with a refusal, for this reason."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Says:
    """Is returned by a solution to end its turn with these words, such as a question that the user must answer."""

    text: str


class StaleWrite(Exception):
    """Tells a solution that a write got status 412, because the record changed after it was read."""


class Solver:
    """Calls tools as an agent would. It sends a call again after a passing fault, but never repeats a lost write."""

    always_finishes = True  # if not, it calls task_finish only to answer or to refuse

    def __init__(self, seat: Seat, route: Route) -> None:
        self.seat, self._route = seat, route
        self.token_renews = True  # a solution turns this off where the user has to sign in again

    def call(self, tool: str, arguments: Any = (), /, *, if_lost: Any = None, **more: Any) -> Any:
        """Returns the tool's result. If a write's reply is lost, `if_lost()` looks up what it would have said."""
        arguments = dict(arguments, **more)
        if any(isinstance(value, Ref) for value in arguments.values()):
            raise ToolgymError(f"{tool} was given a Ref. Pass solver.id_of(ref) in its place.")
        for _ in range(_MOST_TRIES):
            result = self.seat.call(tool, arguments)
            if not failed(result):
                return result
            match result["http_status"]:
                case 504:
                    return if_lost() if if_lost else self.recover(tool, arguments)
                case 412:
                    raise StaleWrite
                case 403:
                    raise Impossible("permission_denied")
                case 401 if not self.token_renews:
                    raise Impossible("token_expired")
                case status if status not in (401, 429, 500, 503):
                    break
        raise ToolgymError(f"{tool} failed: {result['message']} {' '.join(result['remediation'])}".strip())

    def id_of(self, ref: Ref) -> Any:
        """Returns the id that the request gives, or else looks it up."""
        return ref.id if ref.lookup is None else ref.lookup(self)

    def ask(self, question: str) -> str:
        """Asks the user, and returns their reply."""
        return str(self.call("ask_user", question=question)["reply"])

    def choose(self, options: Sequence[T]) -> T:
        """Picks one of several equally right options. The proof tries as many as `Part.choices` says."""
        return options[self._route.choice]

    def in_any_order(self, items: Iterable[T]) -> list[T]:
        """Marks work whose order doesn't matter. With `Part.unordered`, the proof also tries it backwards."""
        ordered = list(items)
        return ordered[::-1] if self._route.backwards else ordered

    def recover(self, tool: str, arguments: dict[str, Any]) -> Any:
        """Stands in for the reply to a write that timed out. An app's own solver can look for the write's effect."""
        return _LostReply(tool)

    def run(self, solution: Callable[[Any], object], *later_turns: Callable[[Any], object]) -> None:
        """Plays a solution to its end. A text or number that it returns, or a list of those, is the answer."""
        self._take_turn(solution, must_finish=self.always_finishes or bool(later_turns))
        for turn in later_turns:
            if not self.seat.is_done():
                self._take_turn(turn, must_finish=True)

    def _take_turn(self, solution: Callable[[Any], object], must_finish: bool) -> None:
        try:
            answer = solution(self)
        except Impossible as obstacle:
            self.seat.call("task_finish", {"outcome": "impossible", "reason": obstacle.reason})
            return
        items = answer if isinstance(answer, list) else [answer]
        if isinstance(answer, Says):
            self.seat.say(answer.text)
        elif items and all(isinstance(item, str | int | float) for item in items):
            self.seat.call("task_finish", {"outcome": "done", "answer": ", ".join(map(str, items))})
        elif must_finish:
            self.seat.call("task_finish", {"outcome": "done"})


class _LostReply(dict[str, Any]):
    def __init__(self, tool: str) -> None:
        self._tool = tool

    def __missing__(self, key: str) -> Any:
        advice = "Give that call `if_lost=`, a function that looks the result up."
        raise ToolgymError(f"The reply to {self._tool} was lost, so it has no '{key}'. {advice}")


def only(found: Iterable[T]) -> T:
    """Returns the one item. A request must single out what it refers to, so any other number is an error."""
    items = list(found)
    if len(items) != 1:
        raise ToolgymError(f"The solution found {len(items)} matches, where the request must single out one.")
    return items[0]
