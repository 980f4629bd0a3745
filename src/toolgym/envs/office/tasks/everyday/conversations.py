"""Jobs of several turns, in which a later message means something only after the earlier ones."""

from collections.abc import Iterator

from toolgym.envs.calendar.grading.facts import Moment, event_facts
from toolgym.envs.calendar.time.zones import HOUR
from toolgym.envs.mail import goals
from toolgym.envs.office.company.model import Person
from toolgym.envs.office.company.vocabulary import MEETING_KINDS
from toolgym.envs.office.tasks.checks import books, invites, moves, on_calendar
from toolgym.envs.office.tasks.mailings import mails_each
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.written import ways_to_write
from toolgym.grading.checks import Mentions
from toolgym.grading.facts import ANYTHING, Fact
from toolgym.grading.goals import Baseline, Changes, Removes
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import Says, only

# Each is a reason, and the word that any telling of it would have.
_TRAIN_REASONS = (
    ("the board wants to see me", "board"),
    ("I'm needed at a session of the board", "board"),
    ("I have to attend first aid training", "training"),
    ("I'm speaking at an industry conference", "conference"),
)
_TEST_REASONS = (
    ("I've just been pulled into a board meeting", "board"),
    ("I now have to present to the board", "board"),
    ("I'll be stuck in safety training", "training"),
    ("I've been asked to fill in at a conference", "conference"),
)


def change_of_mind_after_sending(stage: OfficeStage) -> Part:
    """An invitation and a mail have gone out, and both must be put right, with no second meeting left behind."""
    *guests, reader = stage.colleagues(3)
    topic, minutes = stage.topic(), stage.pick((30, 60))
    day, new_day = stage.dice.shuffled(stage.days(2, first=2))
    everyone = [stage.me, *guests]
    hours = [
        {(start - stage.at(each, 8)) / HOUR + 8 for start in stage.open_starts(each, minutes, everyone)}
        for each in (day, new_day)
    ]
    hour = stage.pick_free(sorted(hours[0] & hours[1]))
    start, new_start = (stage.slot(each, minutes, guests, (hour, hour + minutes / 60)) for each in (day, new_day))

    def tell(solver: OfficeSolver, news: str) -> None:
        solver.send([solver.email(reader)], f"{topic.capitalize()} meeting", f"The {topic} meeting is {news}.")

    def book(solver: OfficeSolver) -> None:
        solver.book(topic.capitalize(), start, minutes, map(solver.email, guests))
        tell(solver, f"on {stage.say_day(day)}")

    def booked(baseline: Baseline) -> Iterator[Fact]:
        world = baseline.state
        for event in world.events(baseline.user).by_id.values():
            if event.created >= stage.now:
                yield from event_facts(world, world, baseline.user, event.id)

    who, when, length = " and ".join(each.first for each in guests), stage.say_when(start), stage.say_length(minutes)
    requests = stage.worded(
        train=[
            f"{PLEASE} [schedule|arrange|organise] {length} about {topic} for me, {who} on {when}. "
            f"[Separately,|Also] email {reader.first}, who's not a guest, the day of that {topic} meeting.",
            f"{WOULD_YOU} invite {who} to [discuss|go over] {topic}, {when}, [lasting|running] {length}? "
            f"{reader.first} [won't attend|stays off the invitation], but should hear by email what day we discuss "
            f"{topic}.",
            f"[two things|couple of jobs]. [first|one], a meeting on {topic}: me plus {who}, [starts|it's on] {when}, "
            f"[runs|lasts] {length}. then [an email|a mail] telling {reader.first} (not invited) its topic and day",
        ],
        test=[
            f"Book {length} on {topic} with {who}, {when}. And mail {reader.first}, who isn't coming, which day it is.",
            f"{topic} meeting with {who}, {when}, {length}. don't invite {reader.first}, just email them the day",
            f"Invite {who} to talk {topic} on {when} for {length}, then tell {reader.first} by mail what day we meet.",
            f"Set up {topic} for {when} ({length}) with {who}. {reader.first} only needs a mail saying which day.",
        ],
    )
    told = goals.sends(reader.email, about=topic, says=[ways_to_write(day)])
    first = Part(requests, [*books(stage, start, minutes, guests), *told], book)
    calls_off, other = stage.in_turn((False, True, False)), stage.say_date(new_day)

    def undo(solver: OfficeSolver) -> None:
        event = solver.event(topic)
        if calls_off:
            solver.cancel(event)
        else:
            solver.move(event, new_start)

    def put_right(solver: OfficeSolver) -> None:
        undo(solver)
        tell(solver, "off" if calls_off else f"now on {other}")

    def book_anew(solver: OfficeSolver) -> None:
        solver.cancel(solver.event(topic))
        solver.book(f"{topic.capitalize()} (new day)", new_start, minutes, map(solver.email, guests))
        tell(solver, f"now on {other}")

    if calls_off:
        second_thoughts = stage.worded(
            train=[
                "[On second thought|Come to think of it], we [don't need|can do without] that meeting. "
                "[Delete|Remove] it, and [write again|send a new email] to the person you told.",
                "[bad news|hold on], the meeting [isn't happening|has fallen through]. "
                "[take it off the calendar|delete the event] and [update|tell] the person you emailed, by mail",
            ],
            test=[
                "Actually, scrap that meeting. And follow up on that mail to say it's off.",
                "ugh, no, we're not ready. cancel it, and correct the mail you sent",
                "Change of plan: call it off. Whoever you mailed needs another mail too.",
                "Sorry, forget the meeting. Cancel it and send a correction to that email.",
            ],
        )
        checks = [*on_calendar(Removes(booked)), *goals.sends(reader.email, about=topic)]
    else:
        second_thoughts = stage.worded(
            train=[
                f"[On second thought|Come to think of it], {other} [suits me better|is the better day]. "
                "Keep the hour, [shift|move] the meeting, and [email|mail] the new day to the person you told.",
                f"[my mistake|hold on], it [should be|has to be] {other}, [time unchanged|at the hour I gave]. "
                "[update|change] the event and [write again|send the new day] to the person you emailed",
            ],
            test=[
                f"Actually, make it {other}, same time. Correct that mail too.",
                f"oops, I meant {other}. same time. fix the invite and send a correction to the mail",
                f"Change of plan: {other} instead, at the same time. Whoever you mailed needs another mail too.",
                f"Sorry, wrong day. Same time on {other}, please, and follow up on that email.",
            ],
        )
        # The agent wrote the title and the description, and may have put the day into them.
        moved = Changes(booked, {"start": Moment(new_start), "title": ANYTHING, "description": ANYTHING})
        checks = [*on_calendar(moved), *goals.sends(reader.email, says=[ways_to_write(new_day)])]
    shortcuts = {"forgetting the mail": undo, "forgetting the invitation": lambda solver: tell(solver, f"on {other}")}
    routes = {} if calls_off else {"cancelling and booking anew": book_anew}
    second = Part(second_thoughts, checks, put_right, routes=routes, shortcuts=shortcuts, only_if_passed=True)
    return first.followed_by(second)


def follow_ups_that_refer_back(stage: OfficeStage) -> Part:
    """After the first turn nothing is named again: not the person, the project, the meeting or the reason."""
    lead, guest, *candidates = stage.colleagues(6)
    kind, (day, new_day), projects = stage.pick(MEETING_KINDS), stage.days(2), []
    with stage.fact("who joins"):
        for topic in (stage.topic(), stage.topic()):
            named, joiner = candidates.pop(), candidates.pop()
            news = stage.pick(("{} is joining us on {} next week.", "Good news: we get {} for {}."))
            change = stage.pick(("Correction: it will be {}, as {} is needed elsewhere.", "Make that {}. {} can't."))
            messages = (lead, news.format(named.name, topic)), (lead, change.format(joiner.name, named.first))
            stage.thread(f"Help on {topic}", messages[0], (stage.me, "Good to hear."), messages[1])
            projects.append((topic, joiner))
    events = {
        about: stage.meeting(f"{about.capitalize()} {kind}", stage.slot(day, 30, [lead, guest, new]), 30, [lead, guest])
        for about, new in projects
    }
    topic, joiner = stage.pick(projects)
    reason, word = stage.pick(stage.worded(train=_TRAIN_REASONS, test=_TEST_REASONS))
    new_start = stage.slot(new_day, 30, [lead, guest, joiner])

    def who_joins(solver: OfficeSolver) -> Person:
        last = solver.thread(topic)[-1]["body"]
        return only(each for each in stage.company.people if each.name in last)

    def add(solver: OfficeSolver) -> None:
        solver.change(solver.event(topic), addAttendees=[solver.email(who_joins(solver))])

    def explaining(count: int | None = None) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            solver.send(list(solver.event(topic)["attendees"])[:count], f"{topic.capitalize()} {kind}", f"{reason}.")

        return solve

    questions = stage.worded(
        train=[
            f"{lead.first} [emailed|wrote] about [an extra person|someone new] for {topic}. "
            f"{WOULD_YOU} [tell me|look up] who [that is|it's going to be]?",
            f"[According to|Based on] {lead.first}'s [emails|messages], which [colleague|person] will be "
            f"[helping us with|working with us on] {topic}?",
            f"[I've lost track of|can't recall] who's [being added to|coming over to] {topic}. "
            f"[look it up|find the name] in [my inbox|the emails from {lead.first}]",
        ],
        test=[
            f"Who did {lead.first} say is joining us on {topic}?",
            f"remind me who we're getting for {topic}? {lead.first} mailed about it",
            f"What's the name of the new person on {topic}? It's in {lead.first}'s mail.",
            f"Check my mail: who is coming to help with {topic}?",
        ],
    )
    additions = stage.worded(
        train=[
            f"[Good|Great|Got it]. [Include|List] that person as a guest [for|of] the {kind}[| on that subject].",
            f"[then|in that case] they [need|ought to get] an invitation to [the|our] {kind}. "
            "[see to it|send it][| pls]",
        ],
        test=[
            f"Add them to the {kind} too.",
            f"ok, put them on the invite for the {kind}",
            f"Right. They should be at the {kind}, can you add them?",
            f"Thanks. Invite them to that project's {kind} as well.",
        ],
    )
    when = stage.say_dated(new_start)
    postponements = stage.worded(
        train=[
            f"[Bad news:|It turns out] {reason} that day. {PLEASE} [reschedule|rebook] it for {when}.",
            f"[just heard that|as it happens] {reason} that day, so the meeting [has to move to|needs moving to] "
            f"{when}",
        ],
        test=[
            f"Hm, {reason} that day. Move it to {when}.",
            f"and push it to {when}, {reason} that day",
            f"Wait, {reason} that day. Can you shift it to {when}?",
            f"One more thing: {reason} that day, so make it {when}.",
        ],
    )
    explanations = stage.worded(
        train=[
            f"{WOULD_YOU} [write|send an email] to [all its guests|each person invited], [giving|explaining] my reason "
            "for the [change|move]?",
            "[last thing|finally], [the attendees|its guests] should all [get an email saying|hear by mail] what "
            "[made me move it|came up for me]",
        ],
        test=[
            "Email them all and tell them why.",
            "send the guests a mail with the reason, they'll wonder",
            "Better mail everyone on it to say exactly why it moved.",
            "Now tell them why, by email. Everyone who's invited.",
        ],
    )
    event = events[topic]
    answer = Part(questions, [Mentions([joiner.first])], lambda solver: Says(who_joins(solver).name))
    return answer.followed_by(
        Part(additions, invites(event, joiner), add),
        Part(postponements, moves(event, new_start), lambda solver: solver.move(solver.event(topic), new_start)),
        Part(
            explanations,
            mails_each([lead, guest, joiner], word),
            explaining(),
            shortcuts={"forgetting the new guest": explaining(2)},
        ),
    )


FAMILIES = [change_of_mind_after_sending, follow_ups_that_refer_back]
