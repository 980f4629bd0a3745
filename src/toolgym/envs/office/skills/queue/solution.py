"""Reads a queue through the tools and decides it, rightly or by a shortcut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from toolgym.envs.office.skills.queue import levels
from toolgym.envs.office.skills.queue.rules import (
    Amendment,
    Ask,
    Bonus,
    Budget,
    Clause,
    Correction,
    Limit,
    Note,
    Queue,
    Request,
    Rule,
    Withdrawal,
    approved,
)
from toolgym.envs.office.skills.queue.wording import LEAVE
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.tasks.part import Solution

_FIELDS = ["from", "date", "body"]
Policy = Callable[[Queue], Sequence[Request]]  # gives those to approve


@dataclass(frozen=True)
class Desk:
    """Holds how a family's requests are found and answered."""

    stage: SkillStage
    limit: int  # as the user's message gives it, where there is no handbook
    by_invitation: bool
    enact: Callable[[OfficeSolver, list[str], bool], None]  # takes ids, and whether they are approved
    last_day: date  # that a request is for

    def solution(self, policy: Policy = approved, *, one_page: bool = False) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            queue = self.read(solver, one_page)
            granted = {request.id for request in policy(queue)}
            for verdict in (True, False):
                if ids := [request.id for request in queue.requests if (request.id in granted) == verdict]:
                    self.enact(solver, ids, verdict)

        return solve

    def decide_the_quoted(self, solver: OfficeSolver) -> None:
        [(request_id, ask)] = self.stage.quoted
        self.enact(solver, [request_id], ask.amount <= self.limit)

    def shortcuts(self) -> dict[str, Solution]:
        pages_from = levels.EVENT_PAGES if self.by_invitation else levels.MAIL_PAGES
        from_levels = {
            "approving everything": (levels.LOOKING_UP, self.solution(lambda queue: queue.requests)),
            "refusing everything": (levels.LOOKING_UP, self.solution(lambda queue: [])),
            "ignoring amendments": (levels.AMENDMENTS, self.solution(_with_newest_amendments(0))),
            "greedy": (levels.BUDGETS, self.solution(_without_budgets)),
            "newest wins": (levels.RETRACTIONS, self.solution(_with_newest_amendments(1))),
            "first page only": (pages_from, self.solution(one_page=True)),
        }
        return self.stage.shortcuts(from_levels)

    def read(self, solver: OfficeSolver, one_page: bool = False) -> Queue:
        has_handbook = self.stage.level >= levels.HANDBOOK
        mail = solver.search_mail("subject:handbook", fields=_FIELDS, maxResults=100) if has_handbook else []
        if self.by_invitation:
            found = self._invitations(solver, one_page)
            mail += self._inbox(solver, one_page=False) if has_handbook else []
        else:
            found = self._inbox(solver, one_page)
            mail += found
        requests = [
            Request(item["id"], sender, time, says)
            for item in found
            for sender, time, says in self._statements(item)
            if isinstance(says, Ask)
        ]
        if not has_handbook:
            return Queue(requests, [Limit(request.ask.kind, self.limit) for request in requests])
        said = [statement for item in mail for statement in self._statements(item)]
        clauses = [says for _, _, says in said if isinstance(says, Clause)]
        notes = [
            Note(sender, date.fromisoformat(time[:10]), says)
            for sender, time, says in said
            if isinstance(says, Amendment | Correction | Withdrawal)
        ]
        needs_people = any(isinstance(clause, Bonus | Budget) for clause in clauses)
        people = solver.call("directory_search", type="person")["items"] if needs_people else []
        leave = self._leave(solver, requests) if Rule.NOT_ON_LEAVE in clauses else set()
        return Queue(requests, clauses, notes, {person["email"]: person for person in people}, leave)

    def _inbox(self, solver: OfficeSolver, one_page: bool) -> list[Item]:
        if one_page:
            return list(solver.call("messages_list", q="in:inbox", fields=_FIELDS)["messages"])
        if self.stage.level < levels.HANDBOOK:  # the first words of each say all
            return solver.search_mail("in:inbox")
        return solver.search_mail("in:inbox", fields=_FIELDS, maxResults=100)

    def _invitations(self, solver: OfficeSolver, one_page: bool) -> list[Item]:
        return list(solver.call("events_list", q="booking")["items"]) if one_page else self._events(solver, "booking")

    def _leave(self, solver: OfficeSolver, requests: Sequence[Request]) -> set[tuple[str, date]]:
        return {
            (sender, date.fromisoformat(event["start"]))
            for sender in dict.fromkeys(request.sender for request in requests)
            for event in self._events(solver, "leave", calendarId=sender)
            if event["summary"] in LEAVE
        }

    def _events(self, solver: OfficeSolver, words: str, **query: str) -> list[Item]:
        reach = {"timeMax": self.last_day.isoformat()} if self.stage.level >= levels.FAR_AHEAD else {}
        return solver.search_events(words, **query, **reach)

    def _statements(self, item: Item) -> list[tuple[str, str, object]]:
        """Returns the sender, the time and the meaning of each planted sentence in a mail or an invitation."""
        if "organizer" in item:
            sender, time, text = item["organizer"], item["start"], item["description"]
        else:
            sender = item["from"].rpartition("<")[2].removesuffix(">")
            time, text = item["date"], item.get("body") or item["snippet"]
        return [(sender, time, says) for says in self.stage.meanings_in(text)]


def _without_budgets(queue: Queue) -> list[Request]:
    return approved(replace(queue, clauses=[each for each in queue.clauses if not isinstance(each, Budget)]))


def _with_newest_amendments(count: int) -> Policy:
    def policy(queue: Queue) -> list[Request]:
        older = set([note for note in queue.notes if isinstance(note.says, Amendment)][count:])
        return approved(replace(queue, notes=[note for note in queue.notes if note not in older]))

    return policy
