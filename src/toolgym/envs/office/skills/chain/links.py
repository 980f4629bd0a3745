"""Defines the kinds of link. Each gives a clue for every lane, and puts what the clue rests on into the two steps.

`source` is the step whose notes hold the clues, and `step` the one that they lead to. A clue to a person describes one
of the `people`, unless it must choose them itself.
"""

from collections.abc import Callable, Sequence

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.mail.state.letter import Attachment
from toolgym.envs.office.skills.chain import wording
from toolgym.envs.office.skills.chain.notes import MEETINGS, Clue, Swap, Way
from toolgym.envs.office.skills.chain.trail import Step, Trail
from toolgym.envs.office.skills.words import ordinal

Link = Callable[[Trail, Step, Step, Sequence[Employee]], list[Clue]]
_LOOK_BACK = 3  # steps, at the least
_CROWD = 21  # one more than a page of mail
_LONGEST_SHIFT = 6


def named(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    return [Clue(person.name, "named", (person.name,)) for person in people]


def job_holder(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    form = trail.stage.form(wording.JOB_HOLDER)
    jobs = [(person.title, person.office.city) for person in people]
    return [Clue(form.format(job=job, city=city), "job_holder", (job, city)) for job, city in jobs]


def copied(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    for stop, person in zip(source.stops, people, strict=True):
        stop.copied = [person]
    return [Clue(trail.stage.say(wording.COPIED), "copied")] * trail.lanes


def declined(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    """Every lane's meeting has the same guests, and another of them has declined."""
    for stop, person in zip(source.stops, people, strict=True):
        for guest in trail.dice.shuffled(people):
            stop.guests[guest] = "declined" if guest == person else trail.dice.pick(("accepted", "tentative"))
    return [Clue(trail.stage.say(wording.DECLINED), "declined")] * trail.lanes


def last_to_reply(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    for lane, stop in enumerate(source.stops):
        stop.replies = [(person, trail.stage.say(wording.REMARK)) for person in (people[lane - 1], people[lane])]
    return [Clue(trail.stage.say(wording.LAST_TO_REPLY), "last_to_reply")] * trail.lanes


def on_duty(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    """The rota's rows are out of date. The swaps under them must be made in order."""
    dice, stage, first = trail.dice, trail.stage, trail.dice.between(0, len(trail.days) - trail.lanes)
    days = [stage.say_date(day) for day in trail.days[first : first + trail.lanes]]
    duties = dict(zip((person.name for person in people), dice.shuffled(days), strict=True))
    form = stage.form(wording.ON_DUTY)
    clues = [Clue(form.format(day=day), "on_duty", (day,)) for day in duties.values()]
    one, two, three = dice.shuffled(list(duties))
    swaps = [Swap(*dice.shuffled(pair)) for pair in ((one, two), (two, three))]
    for swap in reversed(swaps):
        duties[swap.one], duties[swap.other] = duties[swap.other], duties[swap.one]
    rows = [f"{day}: {name}" for day in days for name in duties if duties[name] == day]
    changes = [stage.meaning(stage.say(wording.SWAP, one=each.one, other=each.other), each) for each in swaps]
    rota = Attachment("rota.txt", "\n".join([*rows, "", stage.say(wording.SWAPS), *changes]).encode())
    for stop in source.stops:
        stop.attachments = [rota]
    return clues


def signed_up(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    """The first to write is on the second page of a search, so the first page alone miscounts everyone."""
    subject, earliest = f"{trail.stage.coined()} sign-up", trail.dice.shuffled(people)
    writers = [*earliest, *trail.others(_CROWD - trail.lanes, than=people)]
    step.crowd = [(writer, subject, trail.stage.say(wording.SIGNING_UP)) for writer in writers]
    form, user = trail.stage.form(wording.SIGNED_UP), trail.stage.me.first
    return [
        Clue(form.format(nth=ordinal(place + 1), subject=subject, user=user), "signed_up", (subject, place))
        for place in map(earliest.index, people)
    ]


def earlier_writer(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    """Only the way that the agent came tells which of the mails with that title is meant."""
    mails = [each for each in trail.steps[:-_LOOK_BACK] if each.way is Way.MAIL_FROM and not each.is_covered]
    earlier = trail.dice.pick(mails)
    for stop, person in zip(step.stops, earlier.people, strict=True):
        stop.person = person
    words = trail.stage.say(wording.EARLIER_WRITER, title=earlier.title)
    return [Clue(words, "earlier_writer", (earlier.title,))] * trail.lanes


def manager_of(link: Link) -> Link:
    def managers(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
        free = trail.others(len(trail.people), than=source.people)
        reports = {person.manager: person for person in free}
        heads = trail.dice.sample((person for person in trail.people if person.email in reports), trail.lanes)
        for stop, head in zip(step.stops, heads, strict=True):
            stop.person = head
        clues = link(trail, source, step, [reports[head.email] for head in heads])
        form = trail.stage.form(wording.MANAGER)
        return [Clue(form.format(person=clue.words), "manager", (clue,)) for clue in clues]

    return managers


def working_days(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    """The lanes' meetings are on days in a row, so a count that is out by one may well find another."""
    dice, days, clues = trail.dice, trail.days, []
    first = dice.between(_LONGEST_SHIFT, len(days) - _LONGEST_SHIFT - trail.lanes)
    counts_from_source = source.way in MEETINGS and source.stops[0].day is None
    form = trail.stage.form(wording.WORKING_DAYS)
    for before, stop, offset in zip(source.stops, step.stops, dice.shuffled(range(trail.lanes)), strict=True):
        count, side = dice.between(2, _LONGEST_SHIFT), dice.pick(("after", "before"))
        shift = count if side == "after" else -count
        stop.day, origin = days[first + offset], days[first + offset - shift]
        if counts_from_source:
            before.day = origin
        since = "this meeting" if counts_from_source else trail.stage.say_date(origin)
        details = shift, None if counts_from_source else origin
        clues.append(Clue(form.format(count=count, side=side, origin=since), "working_days", details))
    return clues


def same_room(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    for before, stop, room in zip(source.stops, step.stops, trail.dice.shuffled(trail.stage.rooms()), strict=True):
        stop.room = before.room = before.room or room
    return [Clue(trail.stage.say(wording.SAME_ROOM), "same_room")] * trail.lanes


def booked_room(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    """Each lane has its own time, and a choice of its own room and another lane's, which is taken then."""
    rooms, form, clues = trail.dice.shuffled(trail.stage.rooms()), trail.stage.form(wording.BOOKING), []
    for lane, stop in enumerate(step.stops):
        time = trail.slot(trail.dice.pick(trail.days))
        stop.room, stop.booking = rooms[lane], (time, rooms[lane - 1])
        one, other = trail.dice.shuffled((rooms[lane].name, rooms[lane - 1].name))
        when = trail.stage.say_dated(time)
        clues.append(Clue(form.format(when=when, one=one, other=other), "booked_room", (time, one, other)))
    return clues


def approved_total(trail: Trail, source: Step, step: Step, people: Sequence[Employee]) -> list[Clue]:
    """The lanes' sheets have the same lines, and differ in which of a few is approved."""
    dice = trail.dice
    items = dice.sample(wording.ITEMS, trail.lanes + trail.stage.level // 2)
    amounts = dict(zip(items, dice.sample(range(40, 900), len(items)), strict=True))
    for before, stop, own in zip(source.stops, step.stops, items, strict=False):
        approved = [own, *items[trail.lanes :]]
        stop.amount = sum(amounts[item] for item in approved)
        states = {item: "approved" if item in approved else dice.pick(("rejected", "pending")) for item in items}
        rows = [f"{item},{amounts[item]},{states[item]}" for item in dice.shuffled(items)]
        before.attachments = [Attachment("costs.csv", "\n".join(["item,amount,status", *rows]).encode(), "text/csv")]
    return [Clue(trail.stage.say(wording.APPROVED_TOTAL), "approved_total")] * trail.lanes
