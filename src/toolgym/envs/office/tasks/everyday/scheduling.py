"""Scheduling from what people wrote."""

from collections.abc import Sequence
from datetime import date

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.company.vocabulary import AMERICAN_OFFICES, EUROPEAN_OFFICES, FAR_OFFICES
from toolgym.envs.calendar.time.zones import HOUR, MINUTE, local
from toolgym.envs.mail import goals
from toolgym.envs.office.tasks.checks import books, moves
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.written import days_in, times_in
from toolgym.grading.facts import Where
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only

_OFFERS = (
    "Can we find {length} for {topic}? I could do {options}.",
    "The three of us should sit down on {topic} for {length}. My options: {options}. Which of them are out for you?",
    "I'd like {length} with you both on {topic}. Would any of these work: {options}? I'll send the invite.",
)
_EXCUSES = (
    "I can't do {}. The others are fine.",
    "Any of those except {}.",
    "{} is no good for me, sorry. Either of the others works.",
    "Happy with all but {}, when I have a deadline.",
)
_CORE_HOURS = (10, 16)  # which lie within everyone's working day
_ASKS = (
    "Could you set up {length} on {topic} for you, me, {who}? {date}, whenever we're all free between {hours}.",
    "We need {length} on {topic} on {date}: you, me, {who}. Any time between {hours} that is free for all four of us.",
)
_ONLY_COPIED = ("{} is copied for information and needn't be invited.", "(No need to invite {}, who is just in cc.)")
_NOT_BEFORE = (
    "Count me in, but I can't start before {} that day. It isn't in my calendar.",
    "I'm at the dentist first and only back at {}, whatever my calendar says.",
)
_NOT_AFTER = (
    "Count me in, but we must be finished by {} that day. It isn't in my calendar.",
    "I leave for the airport at {}, whatever my calendar says, so we have to be done by then.",
)
_MOVES = (
    "Something has come up. Could we move our {topic} call to {date} at {time} my time? I'm in {city}. Same length.",
    "I'm afraid I can't make our {topic} call as planned. Would {date} at {time} {city} time work instead?",
    "Can we shift the {topic} call? I'm working from {city}, and {date} at {time} here would be ideal.",
)


def book_what_was_agreed(stage: OfficeStage) -> Part:
    """Three times are offered, and each of two guests rules one out."""
    guests, topic, minutes = stage.colleagues(2), stage.topic(), stage.pick((30, 60))
    offered = {stage.say_date(day): stage.slot(day, minutes, guests) for day in stage.days(3)}
    agreed, *ruled_out = stage.dice.shuffled(list(offered))
    options = ", ".join(f"{day} at {stage.say_time(start)}" for day, start in offered.items())
    excuses = stage.dice.sample(_EXCUSES, 2)
    with stage.fact("the answers"):
        stage.thread(
            stage.pick(("Time to talk {}", "Finding a slot for {}", "Meeting on {}?")).format(topic),
            (stage.me, stage.pick(_OFFERS).format(length=stage.say_length(minutes), topic=topic, options=options)),
            *((guest, excuse.format(day)) for guest, excuse, day in zip(guests, excuses, ruled_out, strict=True)),
            to=guests,
            hours_ago=stage.dice.between(14, 19),
        )

    def booking(choose: int | None) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            _, *answers = solver.thread(topic)
            left = only(day for day in offered if not any(day in answer["body"] for answer in answers))
            day = left if choose is None else ruled_out[choose]
            solver.book(topic.capitalize(), offered[day], minutes, map(solver.email, guests))

        return solve

    both = f"{guests[0].first} and {guests[1].first}"
    requests = stage.worded(
        train=[
            f"{PLEASE} [schedule|arrange] our {topic} [meeting|discussion] for the [option|slot] that neither "
            f"{guests[0].first} nor {guests[1].first} [ruled out|turned down] by mail.",
            f"I [proposed|suggested] a few [slots|dates] for {topic} by email, and the [replies|answers] are in. "
            f"{WOULD_YOU} invite both of them for the one [that's left|they can both do]?",
            f"{topic}: [check|read] the [replies|responses] to my [email|mail], [work out|see] which time "
            "[survived|we can all make], and [invite them|send the invitation] for it",
        ],
        test=[
            f"Book the {topic} meeting from my mail thread.",
            f"they've both answered about {topic}, send the invite",
            f"{both} wrote back on the {topic} times. Put the one that works in the calendar, with them on it.",
            f"can you send out the {topic} invite? see what {both} said about the slots I offered",
            f"I mailed round some times for {topic}. Book whichever suits everyone.",
        ],
    )
    shortcuts = {"the day that was named last": booking(1)}
    checks = books(stage, offered[agreed], minutes, guests)
    return Part(requests, checks, booking(None), shortcuts=shortcuts)


def find_a_time_from_a_thread(stage: OfficeStage) -> Part:
    """The guests are not those on the mail, and one of them rules out a gap that the calendars show as free."""
    asker, limited, named, copied = stage.colleagues(4)
    guests, topic, minutes, day = [asker, limited, named], stage.topic(), stage.pick((30, 60)), stage.day()
    everyone, (opens, closes) = [stage.me, *guests], (stage.at(day, hour) for hour in _CORE_HOURS)
    gaps = _crowd(stage, day, everyone, copied)
    cut, is_earliest = stage.dice.between(1, len(gaps) - 1), stage.pick((True, False))
    limit = stage.pick(range(gaps[cut - 1] + HOUR, gaps[cut] + 1, 30 * MINUTE))
    low, high = (limit, closes) if is_earliest else (opens, limit)
    who = " and ".join(person.first for person in stage.dice.shuffled([limited, named]))
    hours, length = f"{stage.say_time(opens)} and {stage.say_time(closes)}", stage.say_length(minutes)
    ask = stage.pick(_ASKS).format(length=length, topic=topic, who=who, date=stage.say_date(day), hours=hours)
    with stage.fact("the thread"):
        stage.thread(
            stage.pick(("Getting together on {}", "Slot for {}", "Next steps on {}")).format(topic),
            (asker, f"{stage.me.first}: {ask} {stage.pick(_ONLY_COPIED).format(copied.first)}"),
            (limited, stage.pick(_NOT_BEFORE if is_earliest else _NOT_AFTER).format(stage.say_time(limit))),
            (copied, stage.pick(("Thanks for the copy. Tell me how it goes.", "Noted. I'll read the notes after."))),
            cc=stage.dice.shuffled([limited, copied]),
            hours_ago=stage.dice.between(14, 19),
        )

    def suits(start: object) -> bool:
        last = high - minutes * MINUTE
        return isinstance(start, int) and low <= start <= last and not stage.clashes(everyone, start, minutes)

    def booking(heeds_limit: bool = True, invited: Sequence[Employee] = guests) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            answer = solver.thread(topic)[1]["body"]
            said, emails = only(times_in(stage, answer, day)), list(map(solver.email, invited))
            is_start = "start before" in answer or "back at" in answer
            first, last = (said, closes) if is_start == heeds_limit else (opens, said)
            busy = [span for spans in solver.busy([stage.me.email, *emails], first, last).values() for span in spans]
            starts = range(first, last - minutes * MINUTE + 1, 30 * MINUTE)
            free = [at for at in starts if not any(a < at + minutes * MINUTE and at < b for a, b in busy)]
            solver.book(topic.capitalize(), solver.choose(free), minutes, emails)

        return solve

    requests = stage.worded(
        train=[
            f"{asker.first} [emailed|wrote] asking me to [organise|arrange] a meeting on {topic}. "
            f"{PLEASE} [pick|choose] a time that [fits|works] and invite the right people.",
            f"{WOULD_YOU} [read|go through] the {topic} [emails|conversation in my mail] and [schedule|arrange] the "
            "meeting that's [wanted|requested] there?",
            f"[I'm supposed to|it's on me to] [organise|schedule] the {topic} [meeting|get-together]. "
            f"[everything you need is|the details are] in {asker.first}'s thread, "
            "[get it booked|handle the invitation]",
        ],
        test=[
            f"Set up the {topic} meeting that {asker.first} asked for.",
            f"{asker.first} wants us to meet about {topic}, see the thread. find a time and send the invite",
            f"Can you book a slot for {topic}? Who and when is in my mail.",
            f"pls sort out a time for the {topic} thread and invite people",
        ],
    )
    time = Where(f"a time that is free for all, from {stage.say_time(low)} to {stage.say_time(high)}", suits)
    shortcuts = {"a gap that was ruled out": booking(False), "those on the mail": booking(invited=[asker, limited])}
    choices = sum(map(suits, range(low, high, 30 * MINUTE)))
    checks = books(stage, time, minutes, guests)
    return Part(requests, checks, booking(), choices=choices, shortcuts=shortcuts)


def _crowd(stage: OfficeStage, day: date, people: Sequence[Employee], bystander: Employee) -> list[int]:
    """Leaves these people two or three whole core hours in common, and returns their starts."""
    hours = [start for start in stage.open_starts(day, 60, people, _CORE_HOURS) if not local(start, stage.zone).minute]
    gaps = sorted(stage.dice.sample(hours, stage.dice.between(2, 3)))
    for start in hours:
        stage.clear([*people, bystander], start, 60)
        if start not in gaps:
            stage.meeting(stage.title(stage.topic()), start, 60, [bystander], host=stage.pick(people))
    return gaps


def move_as_an_outsider_asks(stage: OfficeStage) -> Part:
    """The new time is in the outsider's zone, and the user has two calls with them."""
    contact, topics, minutes = stage.contact(), [stage.topic(), stage.topic()], stage.pick((30, 60))
    *old_days, day = stage.dice.shuffled(stage.days(3, 2, 9))
    offices = (*AMERICAN_OFFICES, *EUROPEAN_OFFICES, *FAR_OFFICES)
    clocks = ((each, at, local(at, each.zone)) for each in offices for at in stage.open_starts(day, 60, [stage.me]))
    office, start = stage.pick([
        (each, at)
        for each, at, there in clocks
        if 9 <= there.hour < 17 and there.utcoffset() != local(at, stage.zone).utcoffset()
    ])  # fmt: skip
    stage.clear([stage.me], start, minutes)
    calls = [
        stage.meeting(f"{topic.capitalize()} call with {contact.firm}", stage.slot(old, minutes), minutes, [contact])
        for topic, old in zip(topics, old_days, strict=True)
    ]
    topic, call = stage.pick(list(zip(topics, calls, strict=True)))
    wish = {"date": stage.say_date(day), "time": stage.say_time(start, office.zone), "city": office.city}
    with stage.fact("the outsider's mail"):
        subject = stage.pick(("Our call", "New time?", "Rescheduling"))
        [mail] = stage.thread(
            subject, (contact, stage.pick(_MOVES).format(topic=topic, **wish)), hours_ago=stage.dice.between(14, 19)
        )

    def moving(converts: bool) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            [asked] = solver.thread(f"from:{contact.firm}")
            text = asked["body"]
            zone = only(each.zone for each in offices if each.city in text) if converts else None
            event = solver.event(only(each for each in topics if each in text))
            solver.move(event, only(times_in(stage, text, only(days_in(stage, text)), zone)))
            solver.reply(asked, "That works. I have moved the invitation.")

        return solve

    requests = stage.worded(
        train=[
            f"{contact.name} [emailed|wrote] asking for a different time for [one of our calls|a call of ours]. "
            f"{PLEASE} [shift|reschedule] it, then [answer|reply to] that email to confirm.",
            f"{WOULD_YOU} [shift|rebook] my {contact.firm} call to the [slot|time] that {contact.first} "
            "[proposed|suggested] by email, and [confirm|say it's done] in a reply?",
            f"[yes to|happy with] {contact.first}'s request to reschedule ({contact.firm}). "
            "[change|shift] the [event|calendar entry], [plus|and send] a [short|one-line] reply in that thread",
        ],
        test=[
            f"{contact.first} at {contact.firm} wants to move a call. Do that, and reply that it's done.",
            f"move the {contact.firm} call like {contact.first} asks and reply to the mail to confirm",
            f"The new time from {contact.name} is fine by me. Update the invite and reply to say so.",
            f"can you reschedule as per {contact.first}'s mail ({contact.firm})? then a quick reply saying ok",
        ],
    )
    checks = [*moves(call, start), *goals.sends(contact.email, thread=mail)]
    return Part(requests, checks, moving(True), shortcuts={"taking it as the user's own time": moving(False)})


FAMILIES = [book_what_was_agreed, find_a_time_from_a_thread, move_as_an_outsider_asks]
