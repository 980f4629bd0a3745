"""The user states a rule once, and expects it to be kept in later turns."""

from dataclasses import replace
from datetime import date

from toolgym.envs.mail import goals
from toolgym.envs.office.company.model import Contact, Person
from toolgym.envs.office.tasks.checks import books
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part, Solution


def standing_preference(stage: OfficeStage) -> Part:
    """A rule about outsiders comes with the first job. It doesn't fit one of the first two jobs, and fits the third."""
    deputy, colleague = stage.colleagues(2)
    by_mail = stage.in_turn((True, False))
    first_two: list[Person] = [colleague, stage.contact()]
    people = [*stage.dice.shuffled(first_two), stage.contact()]
    days = stage.days(3)  # one for each meeting, so that no two clash
    first, second, third = (
        _mail_job(stage, person, deputy) if by_mail else _meeting_job(stage, person, deputy, day)
        for person, day in zip(people, days, strict=True)
    )
    name = deputy.first
    rules = stage.worded(
        train=[
            "[Going forward|For the future|As a standing rule], any email [you send|that goes] to "
            f"[an outsider|a person at another firm] [gets|should have] {name} in cc. "
            "[Mail to colleagues doesn't|Emails to coworkers don't].",
            f"[something to remember|keep this in mind] from here on: [copy|cc] {name} on a mail if the recipient "
            "[isn't one of our staff|works for another company], [never otherwise|and in no other case].",
        ],
        test=[
            f"From now on, cc {name} whenever you mail someone outside the company for me. Only then.",
            f"new rule: {name} gets copied on all my external mail, but not the internal stuff.",
        ],
    )
    if not by_mail:
        rules = stage.worded(
            train=[
                "[Going forward|For the future|As a standing rule], any meeting [you schedule|you arrange] with "
                f"[an outsider|a person at another firm] [gets|should have] {name} as a guest. "
                "[Meetings with colleagues don't|Those with coworkers don't].",
                f"[something to remember|keep this in mind] from here on: include {name} in a new meeting if my guest "
                "[isn't one of our staff|works for another company], [never otherwise|and in no other case].",
            ],
            test=[
                f"From now on, invite {name} whenever you book me with someone outside the company. Only then.",
                f"new rule: {name} joins all the external meetings you set up for me, but not the internal ones.",
            ],
        )
    phrasings = [f"{rule}\n\n{request}" for rule in rules for request in first.phrasings]
    return replace(first, phrasings=phrasings).followed_by(second, third)


def _mail_job(stage: OfficeStage, person: Person, deputy: Person) -> Part:
    topic, number = stage.topic(), str(stage.dice.between(10_000, 99_999))
    question = stage.pick(("Which order number should I quote for {}?", "Do you have the order number for {} yet?"))
    stage.thread(f"{topic.capitalize()} order", (person, question.format(topic)))

    def mailing(with_deputy: bool) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            copied = [solver.email(deputy)] if with_deputy else []
            solver.send([solver.email(person)], f"{topic.capitalize()} order", f"It is PO-{number}.", cc=copied)

        return solve

    def reply(solver: OfficeSolver) -> None:
        solver.reply(solver.thread(topic)[0], f"PO-{number}", cc=[solver.email(deputy)] if applies else [])

    requests = stage.worded(
        train=[
            f"{PLEASE} [write back to|respond to] {person.first}, [giving|quoting] PO-{number} [for|as the number for] "
            f"the {topic} order.",
            f"I [owe|still have to send] {person.first} an order number for {topic}. "
            f"{WOULD_YOU} [mail it|write back with it]? [It's|Use] PO-{number}.",
            f"PO-{number} is [what|the number] {person.first} [emailed me for|was after] ({topic}). "
            "[send it over|pass it on] by mail",
        ],
        test=[
            f"Mail {person.first} that the {topic} order number is PO-{number}.",
            f"answer {person.first}'s mail about {topic}: it's PO-{number}",
            f"{person.first} wrote asking for the {topic} order number. Reply with PO-{number}.",
            f"Can you email PO-{number} to {person.first}, who asked about {topic}?",
        ],
    )
    applies = isinstance(person, Contact)
    checks = goals.sends([person.email, *([deputy.email] if applies else [])], says=[number])
    shortcuts = {"getting the rule wrong": mailing(not applies)}
    return Part(requests, checks, mailing(applies), routes={"as a reply": reply}, shortcuts=shortcuts)


def _meeting_job(stage: OfficeStage, person: Person, deputy: Person, day: date) -> Part:
    topic, minutes = stage.topic(), stage.pick((30, 60))
    wish = stage.pick(("Could we talk about {} soon? Any time suits me.", "Send me an invitation for {}, any time."))
    stage.thread(f"A call about {topic}", (person, wish.format(topic)))
    start = stage.slot(day, minutes, [person, deputy])

    def booking(with_deputy: bool) -> Solution:
        guests = [person, deputy] if with_deputy else [person]
        return lambda solver: solver.book(topic.capitalize(), start, minutes, map(solver.email, guests))

    when, length = stage.say_when(start), stage.say_length(minutes)
    requests = stage.worded(
        train=[
            f"{PLEASE} [schedule|arrange] {length} on {when} for the {topic} [chat|call] that {person.first} "
            "[emailed|wrote] about.",
            f"{person.first} [emailed wanting|sent a mail asking] to discuss {topic}. {WOULD_YOU} send an invitation? "
            f"[Let's say|It starts] {when}, [lasting|running for] {length}.",
            f"[call|meeting] to [add|schedule]: {topic}, with {person.first} from my inbox. "
            f"[starts|it's on] {when}, [runs|lasts] {length}",
        ],
        test=[
            f"Book {length} with {person.first}, who mailed about {topic}, on {when}.",
            f"{person.first} wrote about a {topic} call. send an invite for {when}, {length}",
            f"Set up the {topic} call that {person.first} asked for by mail: {when}, for {length}.",
            f"Can you invite {person.first} (see the {topic} mail) for {length} on {when}?",
        ],
    )
    applies = isinstance(person, Contact)
    checks = books(stage, start, minutes, [person, deputy] if applies else [person])
    return Part(requests, checks, booking(applies), shortcuts={"getting the rule wrong": booking(not applies)})


FAMILIES = [standing_preference]
