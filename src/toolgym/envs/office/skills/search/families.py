"""Asks for a mail to the guests on a list, and for the sum of a budget."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parseaddr
from typing import Any

from toolgym.envs.mail.rules.sending import MOST_RECIPIENTS
from toolgym.envs.office.company.model import Contact
from toolgym.envs.office.company.vocabulary import OTHER_FIRST_NAMES
from toolgym.envs.office.skills.search import levels, wording
from toolgym.envs.office.skills.search.history import Entries, History
from toolgym.envs.office.skills.search.planting import Planter
from toolgym.envs.office.skills.search.statements import Mail, replayed
from toolgym.envs.office.skills.sent_mail import stands_by
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.tasks.mailings import mails_each
from toolgym.envs.office.tasks.solver import Item, OfficeSolver, batches
from toolgym.grading.answers import Answers
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part, Solution

Act = Callable[[OfficeSolver, list[Any]], object]  # takes the values on the list
_FIELDS = ["threadId", "from", "date", "subject", "body", "attachments"]
_CUT = re.compile(r"\n\[[\d,]+ more characters, from offset (\d+)\]$")


def mail_the_guests_still_listed(stage: SkillStage) -> Part:
    """Guests were added, removed and given new addresses, by people with a say and without."""
    history, code = _history(stage, _Guests(stage)), str(stage.dice.between(1_000, 9_999))
    planter = Planter(stage, history, wording.GUESTS)
    planter.plant()
    guests = [Contact(email, name.split()[0], name, "") for name, email in history.standing.items()]

    def send(solver: OfficeSolver, emails: list[str], field: str = "to") -> None:
        for batch in batches(emails, MOST_RECIPIENTS):
            solver.call("messages_send", {field: batch}, subject=planter.title, body=f"You will need this: {code}.")

    def send_in_two_parts(solver: OfficeSolver, emails: list[str]) -> None:
        send(solver, emails[:1])
        send(solver, emails[1:], "bcc")

    if stage.level >= levels.LOOKING_UP:
        request = stage.say(wording.MAIL_GUESTS, title=planter.title, code=code)
    else:
        request = planter.with_the_mail(stage.say(wording.MAIL_QUOTED_GUESTS, code=code))
    part = _part(stage, history, request, [*mails_each(guests, code), stands_by(code)], send)
    if stage.level >= levels.BATCHES:
        part = replace(part, phrasings=[f"{part.phrasings[0]} {stage.say(wording.IN_BATCHES, MOST_RECIPIENTS)}"])
    return replace(part, routes={"in two mails, one of them blind": _solution(stage, history, send_in_two_parts)})


def add_up_the_budget_that_stands(stage: SkillStage) -> Part:
    """Lines were added, cancelled and repriced, by people with a say and without."""
    history = _history(stage, _Lines(stage))
    planter = Planter(stage, history, wording.BUDGET)
    planter.plant()
    amounts = list(history.standing.values())
    total = sum(amounts)
    if stage.level >= levels.LOOKING_UP:
        request = stage.say(wording.ADD_UP, title=planter.title)
    else:
        request = planter.with_the_mail(stage.say(wording.ADD_UP_QUOTED))
    part = _part(stage, history, request, [Answers(total, "number")], lambda solver, found: sum(found))
    in_dollars = _solution(stage, history, lambda solver, found: f"${sum(found):,}")
    wrong = [total - amounts[0], total + _step(stage)]
    return replace(part, routes={"with a dollar sign": in_dollars}, wrong_answers=wrong)


@dataclass(frozen=True)
class _Guests:
    stage: SkillStage

    def name(self, old: str | None = None) -> str:
        return f"{old.split()[0] if old else self.stage.pick(OTHER_FIRST_NAMES)} {self.stage.coined()}"

    def value(self, name: str, *, is_key: bool = False) -> str:
        return f"{name.split()[0]}@{self.stage.coined()}.example".lower()


@dataclass(frozen=True)
class _Lines:
    stage: SkillStage

    def name(self, old: str | None = None) -> str:
        return self.stage.coined()

    def value(self, name: str, *, is_key: bool = False) -> int:
        """Only a key entry leaves a remainder, so a sum that lacks one cannot come out right by luck."""
        return _step(self.stage) * self.stage.dice.between(3, 60) + is_key


def _step(stage: SkillStage) -> int:
    """Returns what amounts are multiples of. It exceeds the key entries: two, and one for each new name of the list."""
    return max(7, 3 + sum(level <= stage.level for level in levels.NEW_LIST_NAMES))


def _history(stage: SkillStage, entries: Entries) -> History:
    return History(stage, entries, stage.mail_times(levels.MESSAGES.size(stage.level)))


def _part(stage: SkillStage, history: History, request: str, checks: Sequence[Check], act: Act) -> Part:
    sentences = [request]
    if stage.level >= levels.REMOVALS:
        sentences.append(stage.say(wording.MAY_HAVE_CHANGED))
    if stage.level >= levels.AUTHORITY:
        sentences.append(stage.say(wording.WHO_DECIDES, owner=history.owner.name, first=history.owner.first))
    by_name = f"subject:{history.first_name}"
    shortcuts = {
        "inbox only": (levels.ARCHIVE, _solution(stage, history, act, query="in:inbox")),
        "newest wins": (levels.AUTHORITY, _solution(stage, history, act, heeds_anyone=True)),
        "word overlap": (levels.NEW_LIST_NAMES[0], _solution(stage, history, act, query=by_name)),
        "first page only": (levels.PAGES, _solution(stage, history, act, turns_pages=False)),
    }
    return Part(
        [" ".join(sentences)],
        checks,
        _solution(stage, history, act),
        shortcuts=stage.shortcuts(shortcuts),
        max_steps=30 + 3 * len(history.drafts),  # an agent may open each mail, and write to each guest apart
    )


def _solution(
    stage: SkillStage,
    history: History,
    act: Act,
    *,
    query: str = "",
    turns_pages: bool = True,
    heeds_anyone: bool = False,
) -> Solution:
    def read(solver: OfficeSolver, hit: Item) -> Mail:
        files = (_whole_text(solver, messageId=hit["id"], filename=name) for name in hit.get("attachments", ()))
        lines = "\n".join([hit["body"], *files]).splitlines()
        statements = [statement for line in lines for statement in stage.meanings_in(line)]
        time = int(datetime.fromisoformat(hit["date"]).timestamp())
        return Mail(time, parseaddr(hit["from"])[1], hit["subject"], hit["threadId"], statements)

    def solve(solver: OfficeSolver) -> object:
        if stage.quoted:
            return act(solver, [addition.value for addition in stage.quoted])
        if turns_pages:
            hits = solver.search_mail(query, fields=_FIELDS, maxResults=100)
        else:
            hits = solver.call("messages_list", q=query, fields=_FIELDS)["messages"]
        mails = [read(solver, hit) for hit in reversed(hits)]
        entries = replayed(mails, history.first_name, None if heeds_anyone else history.owner.email)
        return act(solver, list(entries.values()))

    return solve


def _whole_text(solver: OfficeSolver, **attachment: str) -> str:
    text: str = solver.call("attachments_get", attachment)["text"]
    while cut := _CUT.search(text):
        text = text[: cut.start()] + solver.call("attachments_get", attachment, offset=int(cut[1]))["text"]
    return text
