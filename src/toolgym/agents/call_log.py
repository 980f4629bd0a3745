"""Defines what is stored of an episode that was played through the tools of a user's own MCP server."""

from collections.abc import Sequence

from msgspec import Struct

from toolgym.grading.trajectory import Step


class Request(Struct, frozen=True):
    """Holds one request that the server made."""

    method: str  # or MCP, with a tool's name for the path, if the server called our MCP endpoint
    path: str
    status: int
    step: int | None  # in the trajectory, counting from 1; None if it reached no tool
    call: int  # the call that it was made in, or else the last one before it; 0 is the server's start
    background: bool = False  # no call was under way
    exposed: bool = True  # to the task's hazards
    batched: bool = False

    def when(self) -> str:
        """Words the time of a request in the background."""
        return f"after step {self.call}" if self.call else "as it started"


class CallLog(Struct, frozen=True):
    """Holds the calls as the agent made them. The trajectory has what reached the episode, and is what is graded."""

    calls: tuple[Step, ...]
    requests: tuple[Request, ...]
    call_of_step: tuple[int | None, ...]  # for each step of the trajectory; None for a request in the background
    server_calls: int  # those that the server was sent, unlike talk with the user or a call to no known tool

    def number_of(self, step: int | None) -> int | None:
        return self.call_of_step[step - 1] if step else None

    def place_of(self, step: int) -> str:
        """Says which call or request a step of the trajectory was."""
        number = self.number_of(step)
        call = f"step {number}, {self.calls[number - 1].tool}" if number else ""
        for request in self.requests:
            if request.step == step:
                return f"the server's {request.method} {request.path} " + (f"for {call}" if call else request.when())
        return call

    def requests_of(self, number: int) -> list[Request]:
        return [request for request in self.requests if request.call == number and not request.background]


def last_failure(requests: Sequence[Request]) -> Request | None:
    """Finds the last of a call's requests that failed, and that the server didn't then repeat with success."""
    succeeded = set()
    for request in reversed(requests):
        if request.status < 400:
            succeeded.add((request.method, request.path))
        elif (request.method, request.path) not in succeeded:
            return request
    return None
