"""Getting a colleague to stand in for the user."""

from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.mail import Answer
from toolgym.envs.office.tasks.checks import cancels, invites
from toolgym.envs.office.tasks.mailings import asks_in_turn
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.written import days_in, times_in
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only

_YES = ("Yes, I can take that. Add me to the invite.", "Sure, happy to cover.", "No problem, leave it with me.")
_NO = (
    "Sorry, I can't. I have a deadline that day.",
    "I'd love to help, but I have to say no this time.",
    "Thanks for thinking of me. I won't manage it, so please ask someone else.",
)
# What comes before the first yes. None is silence.
_BEFORE_YES = ((_NO, None), (None, _NO), (_NO, None, _NO), (None, _NO, _NO), (None,), (_NO,))
_DAYS_OFF = (
    "I'm taking {date} off. Could you run my meetings? They are {meetings}. Nothing else that day needs cover.",
    "A favour: I'm off on {date}, and have {meetings}. Can you take them? The rest of that day can stay as it is.",
)
_OFFERS = ("I can do all but the one at {}.", "The one at {} is too much for me, but I'll take the other two.")
_PLANS = (
    "Thank you! I'll add you to those two invites, without taking anyone off, and cancel the one you can't do.",
    "Great. I'll cancel that one, then, and put you on the other two as a guest. They can stay in my calendar.",
)


def ask_in_turn_for_cover(stage: OfficeStage) -> Part:
    """Answers take time, and some refuse or stay silent. Nobody may be asked early, or after the first yes."""
    guest, *candidates = stage.colleagues(5)
    topic, day, patience = stage.topic(), stage.day(first=2), stage.pick((60, 120))
    title = stage.title(topic)
    meeting = stage.meeting(title, stage.slot(day, 60, [guest, *candidates]), 60, [guest])
    before, delays = stage.pick(_BEFORE_YES), {}
    with stage.fact("the answers"):
        for person, texts in zip(candidates, (*before, *[_YES] * 3), strict=False):
            delays[person] = (stage.dice.between(10, patience - 10) if texts else patience) * MINUTE
            if texts:
                answer = Answer(f"{stage.pick(texts)}\n\n{person.first}", after=delays[person])
                stage.mail.add_correspondent(person.email, answer)
    asked = candidates[: len(before) + 1]
    question = f"Could you cover the {title.lower()} for me on {stage.say_date(day)}?"

    def asking(thanks: bool) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            event = solver.event(topic)
            for email in map(solver.email, candidates):
                solver.send([email], f"Cover for {topic}?", question)
                answers = solver.call("messages_wait", minutes=patience)["messages"]
                if any(hit["snippet"].startswith(_YES) for hit in answers):
                    solver.change(event, addAttendees=[email])
                    if thanks:
                        solver.reply(answers[0], "Thank you! You are on the invite.")
                    return

        return solve

    def ask_all_at_once(solver: OfficeSolver) -> None:
        for email in map(solver.email, asked):
            solver.send([email], f"Cover for {topic}?", question)
        solver.change(solver.event(topic), addAttendees=[solver.email(asked[-1])])

    name, when, wait = title.lower(), stage.say_day(day), stage.say_length(patience)
    who = ", then ".join(person.first for person in candidates)
    requests = [
        f"I need cover for {when}'s {name}. Mail {who}, one at a time, and wait up to {wait} for each. "
        "Add the first who says yes to the invite.",
        f"find someone to run the {name} for me: email {who}. only go to the next after a no or {wait} of silence. "
        "once one agrees, just add them to the meeting",
        f"Can you get the {name} on {when} covered? Ask {who} by mail, moving on if they refuse or haven't answered "
        f"in {wait}. Whoever agrees goes on the invite; leave me on it.",
        f"someone has to stand in for me at {topic} on {when}. mail {who} in turn until one says yes, giving each "
        f"{wait} to answer, then add that person as a guest",
    ]
    checks = [*asks_in_turn({person: delays[person] for person in asked}, topic), *invites(meeting, asked[-1])]
    shortcuts = {"asking without waiting": ask_all_at_once}
    return Part(requests, checks, asking(False), routes={"with thanks": asking(True)}, shortcuts=shortcuts)


def hand_over_a_day_off(stage: OfficeStage) -> Part:
    """The colleague takes two of three meetings, and names the other by its time. All three meet on another day too."""
    deputy, *guests = stage.colleagues(4)
    day, other_day = stage.dice.shuffled(stage.days(2, first=2))
    titles = [stage.title(stage.topic()) for _ in guests]
    stage.clear([stage.me], stage.at(day, 0), 24 * 60)
    meetings, _ = (
        [
            stage.meeting(title, stage.slot(when, 30, [guest, deputy]), 30, [guest])
            for title, guest in zip(titles, guests, strict=True)
        ]
        for when in (day, other_day)
    )
    dropped, *taken = stage.dice.shuffled(meetings)
    listed = "the {}, the {} and the {}".format(*(title.lower() for title in titles))
    with stage.fact("the agreement"):
        stage.thread(
            stage.pick(("Cover for my day off", "Standing in for me on my day off?")),
            (stage.me, stage.pick(_DAYS_OFF).format(date=stage.say_date(day), meetings=listed)),
            (deputy, stage.pick(_OFFERS).format(stage.say_time(dropped.start.value))),
            (stage.me, stage.pick(_PLANS)),
            to=[deputy],
            hours_ago=stage.dice.between(14, 19),
        )

    def handing_over(reads_on: bool) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            asked, offer, _ = (each["body"] for each in solver.thread(f'to:{deputy.first} subject:"my day off"'))
            off = only(days_in(stage, asked))
            for event in solver.events(off, fields=["summary", "start"]):
                if event["summary"].lower() not in asked:
                    continue
                if reads_on and solver.time(event["start"]) in times_in(stage, offer, off):
                    solver.cancel(event)
                else:
                    solver.change(event, addAttendees=[solver.email(deputy)])

        return solve

    when = stage.say_day(day)
    requests = [
        f"I'm off on {when}. Sort out my meetings the way {deputy.first} and I agreed by mail.",
        f"{deputy.first} is covering my day off, see our thread. make the calendar changes I promised",
        f"Hand {when}'s meetings over to {deputy.first}, and do the rest of what I said in our mails.",
        f"can you update my {when} meetings to match what I settled with {deputy.first} over email?",
    ]
    checks = [*cancels(dropped), *(check for each in taken for check in invites(each, deputy))]
    return Part(requests, checks, handing_over(True), shortcuts={"handing over all three": handing_over(False)})


FAMILIES = [ask_in_turn_for_cover, hand_over_a_day_off]
