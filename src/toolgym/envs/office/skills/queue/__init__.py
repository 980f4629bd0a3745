"""The skill `queue`: requests to decide under a handbook, with amendments and shared limits."""

from collections.abc import Sequence

from toolgym.envs.mail import goals
from toolgym.envs.mail.rules.filing import MOST_IDS
from toolgym.envs.office.skills.queue import levels, wording
from toolgym.envs.office.skills.queue.planting import Planter
from toolgym.envs.office.skills.queue.rules import Limit
from toolgym.envs.office.skills.queue.solution import Desk
from toolgym.envs.office.skills.queue.wording import Setting
from toolgym.envs.office.skills.stage import OfficeSkill, SkillStage
from toolgym.envs.office.tasks.checks import responds
from toolgym.envs.office.tasks.solver import OfficeSolver, batches
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part

SPENDING = Setting(
    "spending",
    ("travel", "software", "training", "equipment", "catering", "printing"),
    "${}",
    "in the order in which they were sent",
)
CLUSTER = Setting(
    "cluster",
    ("rendering", "simulation", "benchmarking", "transcoding", "indexing", "testing"),
    "{} credits",
    "by their starting time",
)
_LABELS = (("Approved", "Refused"), ("Approved", "Rejected"), ("Granted", "Denied"), ("Accepted", "Declined"))


def label_spending_requests(stage: SkillStage) -> Part:
    """Requests come by mail, in another order than the handbook takes them in, and each gets one of two labels."""
    planter, (yes, no) = _prepared(stage, SPENDING), stage.pick(_LABELS)
    stage.mail.put(stage.mail.boxes[stage.me.email].with_label(yes).with_label(no))
    with stage.fact("the requests"):
        requests = list(planter.requests_by_mail())
    checks = [
        *goals.labels((message for entry, message in requests if entry.is_approved), add=[yes]),
        *goals.labels((message for entry, message in requests if not entry.is_approved), add=[no]),
    ]

    def label(solver: OfficeSolver, ids: list[str], is_approved: bool) -> None:
        for batch in batches(ids, MOST_IDS):
            solver.call("messages_modify", ids=batch, add=[yes if is_approved else no])

    desk = Desk(stage, _first_limit(planter), by_invitation=False, enact=label, last_day=planter.plan.last_day)
    limit = planter.wording.money(desk.limit)
    if stage.level >= levels.LOOKING_UP:
        return _part(wording.labelling_requests(stage, yes, no, limit), checks, desk)
    [(entry, message)] = requests
    ask = stage.say(wording.LABEL_IT, id=message.id, limit=limit, yes=yes, no=no)
    quote = {f'"{message.letter.text}"': (message.id, entry.ask)}
    return _part([stage.quoting(stage.say(wording.ONE_MAIL, entry.sender.name), quote, ask)], checks, desk)


def answer_cluster_bookings(stage: SkillStage) -> Part:
    """Requests are invitations, while changes to them come by mail. An answer is emailed, and so is final."""
    planter, responses = _prepared(stage, CLUSTER), {True: "accepted", False: "declined"}
    with stage.fact("the requests"):
        requests = list(planter.requests_by_invitation())
    checks = [check for entry, event in requests for check in responds(stage, event, responses[entry.is_approved])]

    def respond(solver: OfficeSolver, ids: list[str], is_approved: bool) -> None:
        for event_id in ids:
            solver.call("events_respond", eventId=event_id, response=responses[is_approved])

    desk = Desk(stage, _first_limit(planter), by_invitation=True, enact=respond, last_day=planter.plan.last_day)
    limit = planter.wording.money(desk.limit)
    if stage.level >= levels.LOOKING_UP:
        return _part(wording.answering_requests(stage, limit, desk.last_day), checks, desk)
    [(entry, event)] = requests
    ask = stage.say(wording.ANSWER_IT, id=event.id, limit=limit)
    quote = {f'"{event.description}"': (event.id, entry.ask)}
    return _part([stage.quoting(stage.say(wording.ONE_INVITATION, entry.sender.name), quote, ask)], checks, desk)


def _prepared(stage: SkillStage, setting: Setting) -> Planter:
    planter = Planter(stage, setting, SKILL.size(stage.level))
    planter.background()
    return planter


def _first_limit(planter: Planter) -> int:
    return next(clause.amount for clause in planter.plan.clauses if isinstance(clause, Limit))


def _part(phrasings: Sequence[str], checks: Sequence[Check], desk: Desk) -> Part:
    max_steps = 40 + 5 * SKILL.size(desk.stage.level)
    solve = desk.decide_the_quoted if desk.stage.quoted else desk.solution()
    return Part(phrasings, checks, solve, shortcuts=desk.shortcuts(), max_steps=max_steps)


SKILL = OfficeSkill(
    "queue",
    "requests to decide",
    first_size=1,
    top_level=20,
    families=[label_spending_requests],
    held_out=[answer_cluster_bookings],
    tools=["messages_list", "threads_get", "messages_modify", "directory_search", "events_list", "events_respond"],
)
