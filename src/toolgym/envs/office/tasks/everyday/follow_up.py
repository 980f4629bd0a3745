"""Following up a meeting that has taken place."""

from datetime import timedelta

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.time.zones import HOUR, MINUTE, local
from toolgym.envs.office.tasks.checks import books
from toolgym.envs.office.tasks.mailings import mails_each
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.written import days_in
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only

_OPENINGS = ("My notes from the {title} on {date}:", "Here is what I wrote down at the {title} ({date}).")
_POINTS = (
    "We go with the second option, and keep the first as a fallback.",
    "The draft needs one more round of comments.",
    "Nobody wants to widen the scope this quarter.",
    "Costs are a little under plan so far.",
    "The pilot group liked it, but found the setup slow.",
)
_TICKETS = ("The open actions are in ticket {}.", "Everything still to do is tracked under ticket {}.")
_FOLLOW_UPS = (
    "Follow-up on {date}, same time and length. Same people, but {joins} joins and {leaves} needn't come.",
    "We meet again on {date}, at the same time and for as long. {leaves} drops out, {joins} comes in, the rest stay.",
)


def send_notes_to_those_who_came(stage: OfficeStage) -> Part:
    """The meeting took place twice, each time with its own notes, and different guests declined."""
    writer, *others = stage.colleagues(5)
    topic, sessions = stage.topic(), []
    title, guests, absent = stage.title(topic), stage.dice.shuffled([writer, *others]), stage.dice.shuffled(others)
    tickets = map(str, stage.dice.sample(range(3_000, 10_000, 7), 2))
    with stage.fact("the meetings and their notes"):
        for index, (day, ticket) in enumerate(zip(stage.days(2, -6, -1), tickets, strict=True)):
            declined = absent[index::2][: stage.dice.between(1, 2)]
            answers = {guest.email: "declined" if guest in declined else "accepted" for guest in guests}
            meeting = stage.meeting(title, stage.slot(day, 30, guests, (8, 15)), 30, guests, answers=answers)
            _mail_notes(stage, meeting, writer, stage.pick(_TICKETS).format(ticket))
            sessions.append((day, ticket, [guest for guest in others if guest not in declined]))
    day, ticket, came = stage.pick(sessions)

    def forwarding(*, to_all: bool = False, to_writer: bool = False) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            answers = only(solver.events(day, q=topic))["attendees"]
            notes = only(solver.search_mail(f'{topic} "{stage.say_date(day)}"'))
            emails = [email for email, answer in answers.items() if to_all or answer == "accepted"]
            readers = [email for email in emails if to_writer or email not in notes["from"]]
            solver.call("messages_send", to=readers, forward=notes["id"])

        return solve

    name, when = title.lower(), stage.say_date(day)
    requests = stage.worded(
        train=[
            f"{PLEASE} forward the [write-up|meeting notes] of the {name} held on {when}. "
            "[Send that|Address it] to [the attendees|whoever took part], [so skip|leaving out] anyone who declined.",
            f"{writer.first} [wrote up|took notes at] the {topic} [meeting|session] of {when}. {WOULD_YOU} forward "
            "that [email|message] to [the guests who took part|its actual attendees], and no others?",
            f"[whoever showed up to|everybody who made it to] the {name} on {when} [should get|needs] {writer.first}'s "
            "notes. [forward|fwd] them, [to attendees only|but not to the absentees]",
        ],
        test=[
            f"Forward {writer.first}'s notes from the {name} on {when} to the people who were there.",
            f"pls fwd the {topic} notes from {when} to those who attended, not the ones who declined",
            f"{writer.first} sent me notes of the {name} on {when}. "
            "Forward them to everyone who came, and nobody else.",
            f"can you forward the notes of the {topic} meeting we had on {when}? only to guests who accepted",
        ],
    )
    checks = mails_each(came, ticket, optional=[writer])
    routes, shortcuts = {"to their writer too": forwarding(to_writer=True)}, {"every guest": forwarding(to_all=True)}
    return Part(requests, checks, forwarding(), routes=routes, shortcuts=shortcuts)


def book_the_promised_follow_up(stage: OfficeStage) -> Part:
    """The notes give the day and a change of guests. The time, length and other guests are the past meeting's."""
    people, scenes = stage.colleagues(5), []
    with stage.fact("the meetings and their notes"):
        for day in stage.days(2):
            writer, stays, leaves, joins, _ = stage.dice.shuffled(people)
            topic, minutes, guests = stage.topic(), stage.pick((30, 45, 60)), [writer, stays, leaves]
            start = stage.slot(day, minutes, people, (8, 15))
            clock = local(start, stage.zone)
            before = stage.at(day - timedelta(weeks=1), clock.hour + clock.minute / 60)
            stage.clear([stage.me, *guests], before, minutes)
            answers = {guest.email: "accepted" for guest in guests}
            meeting = stage.meeting(stage.title(topic), before, minutes, stage.dice.shuffled(guests), answers=answers)
            plan = stage.pick(_FOLLOW_UPS).format(date=stage.say_date(day), joins=joins.first, leaves=leaves.first)
            _mail_notes(stage, meeting, writer, f"{plan} {stage.me.first} sends the invite.")
            scenes.append((topic, writer, books(stage, start, minutes, [writer, stays, joins])))
    topic, writer, checks = stage.pick(scenes)

    def booking(swaps: bool) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            notes = solver.thread(topic)[0]["body"]
            held, day = days_in(stage, notes)
            past = only(solver.events(held, q=topic))
            plan = only(line for line in notes.splitlines() if stage.say_date(day) in line)
            named = {solver.email(person) for person in people if swaps and person.first in plan.split()}
            minutes = (solver.time(past["end"]) - solver.time(past["start"])) // MINUTE
            start = solver.time(f"{day}T{past['start'].partition('T')[2]}")
            solver.book(f"{past['summary']}: follow-up", start, minutes, sorted(set(past["attendees"]) ^ named))

        return solve

    requests = stage.worded(
        train=[
            f"{PLEASE} [schedule|arrange] the next {topic} [meeting|session], [following|according to] the "
            f"[write-up|notes] that {writer.first} [emailed|sent] me.",
            f"The {topic} [write-up|notes] in my mail [left me with|put me down for] [organising|arranging] another "
            f"meeting. {WOULD_YOU} [send that invitation|get it scheduled]?",
            f"[next|second] {topic} [meeting|session] [isn't scheduled yet|still needs an invitation]. "
            f"[go by|use] the notes {writer.first} [mailed|sent] and [set it up|get it out]",
        ],
        test=[
            f"Book the follow-up from the {topic} notes.",
            f"{writer.first}'s {topic} notes say I'd send the next invite. can you do it?",
            f"We agreed to meet again on {topic}. Set it up as the notes in my mail say.",
            f"pls put the {topic} follow-up in the calendar and invite people, details are in {writer.first}'s notes",
        ],
    )
    return Part(requests, checks, booking(True), shortcuts={"the same guests as before": booking(False)})


def _mail_notes(stage: OfficeStage, meeting: Event, writer: Employee, last_point: str) -> None:
    """Plants notes that went to the user alone, soon after the meeting."""
    title, date = (meeting.summary or "").lower(), stage.say_date(stage.day_of(meeting.start.value))
    points = "\n".join(f"- {point}" for point in (*stage.dice.sample(_POINTS, 2), last_point))
    text = f"{stage.pick(_OPENINGS).format(title=title, date=date)}\n\n{points}"
    subject = stage.pick(("Notes: {}, {}", "Notes from the {} on {}")).format(title, date)
    stage.thread(subject, (writer, text), hours_ago=(stage.now - meeting.end.value) / HOUR - 1)


FAMILIES = [send_notes_to_those_who_came, book_the_promised_follow_up]
