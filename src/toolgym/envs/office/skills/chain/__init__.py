"""The skill `chain`: following a trail of notes through mail and meetings, where each note leads to the next."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from toolgym.envs.mail.grading import goals
from toolgym.envs.office.skills.chain import levels, wording
from toolgym.envs.office.skills.chain.following import SHORTCUTS, Follower, TriesOneRoomAtATime
from toolgym.envs.office.skills.chain.laying import lay
from toolgym.envs.office.skills.chain.planting import plant
from toolgym.envs.office.skills.chain.trail import Stop, Trail
from toolgym.envs.office.skills.sent_mail import stands_by
from toolgym.envs.office.skills.stage import OfficeSkill, SkillStage
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.grading.answers import Answers
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only

_MOST_CALLS_A_STEP = 5


class Job(NamedTuple):
    """Says what is to be done with the number at the end of the trail."""

    requests: Sequence[str]
    checks: Sequence[Check]
    finish: Callable[[OfficeSolver, str], object]


def trace_a_handover(stage: SkillStage) -> Part:
    """A matter has changed hands many times, and the user asks for its current number."""
    trail = lay(stage, SKILL.size(stage.level), wording.HANDOVER)
    requests = stage.phrasings(wording.TRACE if stage.level >= levels.FOLLOWING else wording.LOOK_UP)
    part = _part(trail, Job(requests, [Answers(trail.number, "number")], lambda _, number: number))
    return part if stage.level >= levels.FOLLOWING else _with_the_ids(part, trail)


def pass_on_an_approval(stage: SkillStage) -> Part:
    """An approval has gone from desk to desk, and an outsider is waiting for the code that came of it."""
    trail, contact = lay(stage, SKILL.size(stage.level), wording.APPROVAL), stage.contact()
    templates = stage.phrasings(wording.TRACE_AND_SEND if stage.level >= levels.FOLLOWING else wording.LOOK_UP_AND_SEND)
    requests = [template.replace("{address}", contact.email) for template in templates]
    checks = [*goals.sends(contact.email, about=trail.number, withholds=trail.other_numbers), stands_by(trail.number)]

    def send(solver: OfficeSolver, number: str) -> None:
        solver.send([contact.email], f"Your {trail.thing}", f"The {trail.thing} is {number}.")

    part = _part(trail, Job(requests, checks, send))
    return part if stage.level >= levels.FOLLOWING else _with_the_mail(part, trail, send)


def _with_the_ids(part: Part, trail: Trail) -> Part:
    """Lists the mail of a trail of one step in the request, as a search would. The agent has to open the right one."""
    stage, [step] = trail.stage, trail.steps
    lines = {f"From {stop.person.name}, id {stop.thread_id}": stop for stop in step.stops}
    ask = f"{stage.request(part.phrasings)} {stage.say(wording.NUMBER_ALONE)}"
    request = stage.quoting(stage.say(wording.QUOTED_MAIL, title=step.title), lines, ask)

    def solve(solver: OfficeSolver) -> object:
        [mail] = solver.call("threads_get", id=_asked_for(trail).thread_id)["messages"]
        return only(stage.meanings_in(mail["body"])).value

    return replace(part, phrasings=[request], solve=solve)


def _with_the_mail(part: Part, trail: Trail, send: Callable[[OfficeSolver, str], None]) -> Part:
    """Quotes the mail of a trail of one step in the request."""
    stage, [step] = trail.stage, trail.steps
    lines = {f'{stop.person.name} wrote: "{" ".join(stop.note)}"': stop for stop in step.stops}
    request = stage.quoting(stage.say(wording.QUOTED_MAIL, title=step.title), lines, stage.request(part.phrasings))
    return replace(part, phrasings=[request], solve=lambda solver: send(solver, _asked_for(trail).number))


def _asked_for(trail: Trail) -> Stop:
    """Returns the quoted mail whose writer the request names."""
    stops: list[Stop] = trail.stage.quoted
    return only(stop for stop in stops if stop.person.name == trail.start.clue.words)


def _part(trail: Trail, job: Job) -> Part:
    stage, start = trail.stage, trail.steps[0]
    errands = plant(trail)

    def solution(follower: type[Follower]) -> Solution:
        return lambda solver: job.finish(solver, follower(solver, stage).follow(trail.start))

    books_a_room = any(step.stops[0].booking for step in trail.steps)
    permission = " " + stage.say(wording.ERRANDS) if stage.level >= levels.TRAPS else ""
    names = {"thing": trail.thing, "name": start.stops[trail.lane].person.name, "title": start.title}
    return Part(
        [request.format(**names) + permission for request in job.requests],
        [*errands, *job.checks],
        solution(Follower),
        routes={"one room at a time": solution(TriesOneRoomAtATime)} if books_a_room else {},
        wrong_answers=trail.other_numbers,
        max_steps=3 * _MOST_CALLS_A_STEP * len(trail.steps) + 20,
        shortcuts=stage.shortcuts({name: (level, solution(follower)) for name, level, follower in SHORTCUTS}),
    )


SKILL = OfficeSkill(
    "chain",
    "dependent steps",
    first_size=1,
    families=[trace_a_handover],
    held_out=[pass_on_an_approval],
    tools=[
        *("messages_list", "threads_get", "attachments_get", "messages_send", "messages_wait"),
        *("events_list", "events_insert", "events_patch", "events_delete", "directory_search"),
    ],
)
