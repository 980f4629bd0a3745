"""Plants a trail's stops as mail, meetings and scripted answers, in the same way in every lane."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import timedelta

from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.mail import Answer
from toolgym.envs.mail.grading import goals
from toolgym.envs.mail.state.mailbox import INBOX
from toolgym.envs.office.skills.chain import wording
from toolgym.envs.office.skills.chain.notes import MAILS, MEETINGS, Way
from toolgym.envs.office.skills.chain.trail import MINUTES, Step, Stop, Trail
from toolgym.envs.office.skills.stage import working_days
from toolgym.envs.office.tasks.checks import books
from toolgym.grading.grade import Check

_LANE_MINUTES = 30  # in which one lane's mail and its replies are all written


def plant(trail: Trail) -> list[Check]:
    """Returns the checks on the errands along the true lane: the mail to send, and the rooms to book."""
    checks: list[Check] = []
    for step, time in zip(trail.steps, _times_of_writing(trail), strict=False):
        with trail.stage.fact("the last note") if step is trail.steps[-1] else nullcontext():
            _plant_step(trail, step, time)
        stop = step.stops[trail.lane]
        if step.way is Way.ANSWER_FROM:
            checks += goals.sends(stop.person.email, about=step.label)
        if stop.booking:
            checks += books(trail.stage, stop.booking[0], MINUTES, room=stop.room)
    trail.stage.mail.settle()
    return checks


def _times_of_writing(trail: Trail) -> Iterator[int]:
    """Gives two working hours for each step, back from yesterday, so that a note cites only mail that exists."""
    days = working_days(trail.stage.today - timedelta(days=1), -1)
    return (trail.stage.at(day, hour) for day in days for hour in (15, 13, 11, 9))


def _plant_step(trail: Trail, step: Step, time: int) -> None:
    for place, (writer, subject, text) in enumerate(step.crowd):
        _deliver(trail, time + 5 * place * MINUTE, sender=writer.email, subject=subject, text=text)
    for stop, rank in zip(step.stops, step.ranks, strict=True):
        if step.way in MAILS:
            _plant_thread(trail, step, stop, time + rank * _LANE_MINUTES * MINUTE)
        elif step.way in MEETINGS:
            _plant_meeting(trail, step, stop)
        else:
            _script_answer(trail, step, stop)


def _deliver(trail: Trail, time: int, **parts: str) -> None:
    trail.stage.mail.deliver(at=time, to=trail.stage.me.email, labels=[INBOX], in_sent=False, **parts)


def _plant_thread(trail: Trail, step: Step, stop: Stop, time: int) -> None:
    first = {
        "to": trail.stage.me.email,
        "cc": [person.email for person in stop.copied],
        "attachments": stop.attachments,
    }
    messages = []
    for writer, text in [(stop.person, " ".join(stop.note)), *stop.replies]:
        time += trail.dice.between(2, 9) * MINUTE
        messages.append({"at": time, "sender": writer.email, "text": f"{text}\n\n{writer.first}"})
    messages[0] |= first
    subject = step.title if stop.amount is None else f"{step.title}, total {stop.amount}"
    letters = trail.stage.mail.deliver_thread(subject, messages, labels=[INBOX], in_sent=False)
    stop.thread_id = trail.stage.mail.find(trail.stage.me.email, letters[0]).thread


def _plant_meeting(trail: Trail, step: Step, stop: Stop) -> None:
    stage = trail.stage
    start, guests = trail.slot(stop.day or trail.dice.pick(trail.days)), {stage.me: "accepted", **stop.guests}
    stage.meeting(
        step.title,
        start,
        MINUTES,
        [*guests, stop.room] if stop.room else guests,
        host=stop.person,
        answers={guest.email: answer for guest, answer in guests.items()},
        description=" ".join(stop.note),
        location=stop.room.name if stop.room else None,
    )
    if stop.booking:
        time, taken = stop.booking
        title = trail.dice.pick(wording.OTHER_BOOKINGS)
        stage.meeting(title, time, MINUTES, [taken], host=trail.dice.pick(trail.people), description=None)


def _script_answer(trail: Trail, step: Step, stop: Stop) -> None:
    mail, person = trail.stage.mail, stop.person
    answer = Answer(f"{' '.join(stop.note)}\n\n{person.first}", (step.label,), trail.dice.between(2, 9) * MINUTE)
    script = mail.correspondents.get(person.email)
    # The latest comes first, since a question may well mention the earlier steps too.
    mail.add_correspondent(person.email, answer, *(script.answers if script else ()))
