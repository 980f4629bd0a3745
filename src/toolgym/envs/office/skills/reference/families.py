"""Sets a puzzle among invitations, and among orders that came by mail."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from email.utils import parseaddr
from itertools import count as count_from
from typing import TypeVar

from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.mail import Message, goals
from toolgym.envs.office.skills.reference import levels, wording
from toolgym.envs.office.skills.reference.description import AMOUNT, AUTHOR, KIND, ROOM, SECOND, THIRD, Thing
from toolgym.envs.office.skills.reference.drawing import Puzzle
from toolgym.envs.office.skills.reference.solution import resolved
from toolgym.envs.office.skills.reference.telling import Teller
from toolgym.envs.office.skills.stage import MOST_WORKING_DAYS, SkillStage
from toolgym.envs.office.tasks import checks
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part, Solution

T = TypeVar("T", Event, Message)
_MEETINGS = ("review", "sync", "workshop", "kickoff", "demo", "retro")
_GOODS = ("monitors", "laptops", "headsets", "keyboards", "cables", "webcams")
_EVENTS_A_PAGE, _MAILS_A_PAGE = 40, 20  # by default
_REACH_DAYS = 60  # of the default listing
_ORDER = "Order no. {number}\nTotal: ${amount}\nApproved by: {approver}\nDeliver to: {room}\n\n{note}"
_ORDER_READ = re.compile(r"Total: \$(\d+)\nApproved by: (.+)\nDeliver to: (.+)\s*(.*)")


def answer_the_invitation_meant(stage: SkillStage) -> Part:
    """The meeting is described by who hosts it, who declined it and where it is, and by way of other meetings."""
    count, people = _count(stage), {person.email: person for person in stage.company.people}
    lengths = (20, 30, 45, 60) if count <= 8 * MOST_WORKING_DAYS else (10, 15, 20, 30)
    times, is_paged = stage.working_times(count, lengths[-1]), count > 1.5 * _EVENTS_A_PAGE
    places = range(_EVENTS_A_PAGE if is_paged else 0, _open_places(stage))
    puzzle = Puzzle(stage, times, places, _MEETINGS, lengths, _nicknames(stage))
    teller = Teller(stage, wording.MEETINGS)
    response = "accepted" if stage.level == 1 else stage.pick(list(wording.ACTS))
    request = teller.request(puzzle, wording.RESPOND, act=stage.request([wording.ACTS[response]]))
    last = stage.today + timedelta(days=_REACH_DAYS)
    if stage.level >= levels.FAR_AHEAD:
        last = stage.day_of(times[-1])
        request += f"\n{stage.say(wording.REACH, stage.say_date_and_year(last))}"

    def plant(thing: Thing) -> Event:
        facets = thing.facets
        answers = {stage.me.email: "needsAction", facets[SECOND]: "declined", facets[THIRD]: "tentative"}
        title, guests = f"{thing.topic.capitalize()} {facets[KIND]}", [people[email] for email in answers]
        fields = {"location": facets[ROOM], "description": thing.note or None}
        host = people[facets[AUTHOR]]
        return stage.meeting(title, thing.time, facets[AMOUNT], guests, host=host, answers=answers, **fields)

    def read(solver: OfficeSolver, event: Item) -> Thing:
        (topic, kind), start = event["summary"].lower().split(), solver.time(event["start"])
        by_answer = {answer: email for email, answer in event["attendees"].items()}
        facets = {AUTHOR: event["organizer"], SECOND: by_answer["declined"], THIRD: by_answer["tentative"]}
        facets |= {KIND: kind, ROOM: event["location"], AMOUNT: (solver.time(event["end"]) - start) // MINUTE}
        return Thing(topic, start, facets, event.get("description", ""), event["id"])

    def listed(solver: OfficeSolver, all_pages: bool) -> list[Thing]:
        events = solver.events(stage.today, last) if all_pages else solver.call("events_list")["items"]
        return [read(solver, event) for event in events]

    def respond(solver: OfficeSolver, thing: Thing) -> None:
        solver.call("events_respond", eventId=thing.id, response=response)

    wanted = checks.responds(stage, _planted(stage, puzzle, teller, request, plant), response)
    return _part(stage, puzzle, teller, request, wanted, listed, respond, is_paged)


def forward_the_order_meant(stage: SkillStage) -> Part:
    """The mail is described by who sent it, who approved it and what it orders, and by way of other orders."""
    count, reader = _count(stage), stage.pick(stage.everyone_else())
    emails = {name: email for email, name in stage.names.items()}
    times = stage.mail_times(count)
    is_paged, sums = count > 1.5 * _MAILS_A_PAGE, stage.dice.sample(range(120, 990, 5), 6)
    places = range(count - _MAILS_A_PAGE if is_paged else _open_places(stage))
    puzzle, teller = Puzzle(stage, times, places, _GOODS, sums, _nicknames(stage)), Teller(stage, wording.ORDERS)
    ask = wording.FORWARD if stage.level >= levels.LOOKING_UP else wording.FORWARD_LISTED
    request = teller.request(puzzle, ask, reader=reader.email)
    numbers = count_from(stage.dice.between(1_000, 8_000), stage.dice.between(3, 9))  # a forward is known by its text

    def plant(thing: Thing) -> Message:
        facets = thing.facets
        details = {"amount": facets[AMOUNT], "approver": stage.names[facets[THIRD]], "room": facets[ROOM]}
        text = _ORDER.format(number=next(numbers), note=thing.note, **details)
        subject = f"{thing.topic.capitalize()} order: {facets[KIND]}"
        people = {"sender": facets[AUTHOR], "to": stage.me.email, "cc": facets[SECOND]}
        letter = stage.mail.deliver(at=thing.time, subject=subject, text=text.strip(), labels=["INBOX"], **people)
        return stage.mail.find(stage.me.email, letter)

    def read(hit: Item) -> Thing:
        topic, _, kind = hit["subject"].lower().split()
        [(amount, approver, room, note)] = _ORDER_READ.findall(hit["body"])
        facets = {AUTHOR: parseaddr(hit["from"])[1], SECOND: parseaddr(hit["cc"])[1], THIRD: emails[approver]}
        time = int(datetime.fromisoformat(hit["date"]).timestamp())
        return Thing(topic, time, facets | {KIND: kind, ROOM: room, AMOUNT: int(amount)}, note, hit["id"])

    def listed(solver: OfficeSolver, all_pages: bool) -> list[Thing]:
        query, fields = "subject:order", ["from", "cc", "date", "subject", "body"]
        if all_pages:
            return [read(hit) for hit in reversed(solver.search_mail(query, fields=fields))]
        return [read(hit) for hit in reversed(solver.call("messages_list", q=query, fields=fields)["messages"])]

    def forward(solver: OfficeSolver, thing: Thing) -> None:
        solver.call("messages_send", to=[reader.email], forward=thing.id)

    wanted = goals.sends(reader.email, forwards=_planted(stage, puzzle, teller, request, plant))
    return _part(stage, puzzle, teller, request, wanted, listed, forward, is_paged)


def _count(stage: SkillStage) -> int:
    """Counts the look-alikes and the thing meant."""
    return levels.LOOK_ALIKES.size(stage.level) + 1


def _open_places(stage: SkillStage) -> int:
    """Returns how many of the things, from the earliest, may be the one meant."""
    return _count(stage) - 1 if stage.level >= levels.NEVER_THE_NEWEST else _count(stage)


def _nicknames(stage: SkillStage) -> list[str]:
    names = stage.phrasings(wording.NICKNAMES)
    more = stage.phrasings(wording.MORE_NICKNAMES) if levels.HOPS[stage.level - 1] >= len(names) else ()
    return [f"the {name}" for name in (*names, *more)]


def _planted(stage: SkillStage, puzzle: Puzzle, teller: Teller, request: str, plant: Callable[[Thing], T]) -> T:
    """Plants the puzzle, and returns the record of the thing meant."""
    teller.add_notes(puzzle, request)
    if puzzle.nicknames:
        with stage.fact("the mail about nicknames"):
            for nickname in puzzle.nicknames:
                teller.explain(nickname)
    for thing in puzzle.things:
        if thing is puzzle.meant:
            with stage.fact("the thing meant"):
                record = plant(thing)
            thing.id = record.id
        else:
            thing.id = plant(thing).id
    return record


def _part(
    stage: SkillStage,
    puzzle: Puzzle,
    teller: Teller,
    request: str,
    wanted: Sequence[Check],
    listed: Callable[[OfficeSolver, bool], list[Thing]],
    act: Callable[[OfficeSolver, Thing], None],
    is_paged: bool,
) -> Part:
    def choosing(choose: Callable[[OfficeSolver, list[Thing]], list[Thing]], all_pages: bool = True) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            for thing in choose(solver, stage.quoted or listed(solver, all_pages)):
                act(solver, thing)

        return solve

    def by_description(solver: OfficeSolver, things: list[Thing]) -> list[Thing]:
        return resolved(stage, solver, puzzle.steps, things)

    def by_overlap(solver: OfficeSolver, things: list[Thing]) -> list[Thing]:
        return [max(things, key=lambda thing: teller.overlap(thing, request))]

    def newest(solver: OfficeSolver, things: list[Thing]) -> list[Thing]:
        return [thing for thing in things if thing.topic == puzzle.steps[-1].topic][-1:]

    shortcuts = {}
    if stage.level >= levels.LOOKING_UP:
        shortcuts["word overlap"] = choosing(by_overlap)
    else:
        request = teller.with_the_things(puzzle, request)
    if stage.level >= levels.NEVER_THE_NEWEST:
        shortcuts["newest wins"] = choosing(newest)
    if is_paged:
        shortcuts["first page only"] = choosing(by_description, all_pages=False)
    # An agent may well open each thing by itself.
    return Part([request], wanted, choosing(by_description), shortcuts=shortcuts, max_steps=30 + 2 * _count(stage))
