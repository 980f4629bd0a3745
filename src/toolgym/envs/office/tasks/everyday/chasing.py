"""Chasing answers that have not come, and mail that did not arrive."""

import re
from collections.abc import Sequence
from email.utils import parseaddr

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.mail import goals
from toolgym.envs.office.company.model import Contact
from toolgym.envs.office.tasks.mailings import mails_each
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.grading.answers import Answers
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only

_BY_MAIL = (
    "The invite won't open on my phone, but I'll be at the {title} on {date}.",
    "Answering here as my calendar is playing up: yes to the {title} on {date}.",
    "I can't make the {title} on {date}, sorry. Go ahead without me.",
)
_CALLS_FOR_FIGURES = (
    "Could each of you send me the hours you spent on {topic} last month? One number is enough.",
    "I'm adding up last month's time on {topic}. Please mail me your hours, all of you.",
)
_FIGURES = ("{} hours for me.", "Mine came to {} hours.", "I make it {} hours, meetings included.")
_PROMISES = ("Seen this. I'll send mine once I have checked my notes.", "On my list! You'll have my number soon.")
_ORDERS = (
    "The purchase order for the {topic} work is {code}. Please quote it on your invoice.",
    "We're all set on {topic}. Our order number is {code}, and you can start whenever you like.",
)
_NEW_ADDRESSES = (
    "I ran into {name} from {firm}. They have changed mail systems, and {first} is now at {email} only.",
    "In case you need {name} at {firm}: the old address is being shut off, and the new one is {email} from now on.",
)
_DAEMON = "Mail Delivery Subsystem <mailer-daemon@googlemail.com>"


def nudge_who_has_not_answered(stage: OfficeStage) -> Part:
    """One guest who looks silent answered by mail. Another wrote too, but about a different meeting."""
    guests, topics = stage.colleagues(5), [stage.topic(), stage.topic()]
    writers, scenes = stage.dice.sample(guests, 2), []
    for topic, day, writer in zip(topics, stage.days(2), writers, strict=True):
        rest = stage.dice.shuffled([guest for guest in guests if guest not in writers])
        answered = dict(zip(rest, ("accepted", "declined")[: stage.dice.between(1, 2)], strict=False))
        answers = {guest.email: answered.get(guest, "needsAction") for guest in guests}
        title = stage.title(topic)
        stage.meeting(title, stage.slot(day, 30, guests), 30, guests, answers=answers)
        text = stage.pick(_BY_MAIL).format(title=title.lower(), date=stage.say_date(day))
        scenes.append((topic, title, day, writer, text, [each for each in guests if each not in (*answered, writer)]))
    with stage.fact("the answers by mail"):
        for _, title, _, writer, text, _ in scenes:
            stage.thread(stage.pick((title, "Your invite")), (writer, text), hours_ago=stage.dice.between(14, 19))
    topic, title, day, _, _, silent = stage.pick(scenes)

    def nudging(*, reads_mail: bool = True, apart: bool = False) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            answers = solver.event(topic)["attendees"]
            wrote = {parseaddr(hit["from"])[1] for hit in solver.search_mail(f"{topic} -from:me") if reads_mail}
            left = [email for email, answer in answers.items() if answer == "needsAction" and email not in wrote]
            for emails in [[email] for email in left] if apart else [left]:
                solver.send(emails, title, f"Can you make the {title.lower()}? Please answer the invitation.")

        return solve

    name, when = title.lower(), stage.say_day(day)
    requests = stage.worded(
        train=[
            f"{PLEASE} [email|write to] [each guest|everyone] who has yet to [respond|give an answer] for the {name}, "
            "as a reminder. An answer by mail counts [too|as well].",
            f"{WOULD_YOU} [remind|prod] the silent guests of {when}'s {name} [by email|with a mail]? "
            "[Leave out|Don't bother] anybody who answered, whether in the calendar or by writing to me.",
            f"[missing|short of] some rsvps for the {name}. [email|mail] a [reminder|friendly prod] to "
            "[those people|the stragglers], [unless|except where] they [emailed|wrote] me their answer",
        ],
        test=[
            f"Mail a nudge about {when}'s {name} to the guests I've not heard from, on the invite or by mail.",
            f"send a reminder mail to whoever hasn't said yes or no to the {name} yet. skip anyone who told me by mail",
            f"Some people haven't answered about the {name}, in the calendar or in my inbox. "
            "Email just those a reminder.",
            f"can you chase the {topic} invite by email? only people who haven't RSVPd or written to me about it",
        ],
    )
    routes, shortcuts = {"one mail each": nudging(apart=True)}, {"going by the invite alone": nudging(reads_mail=False)}
    return Part(requests, mails_each(silent, topic), nudging(), routes=routes, shortcuts=shortcuts)


def who_still_owes_an_answer(stage: OfficeStage) -> Part:
    """One person answered outside the thread, one only promised to, and the same people were asked something else."""
    people, topics = stage.colleagues(6, stage.company.people), [stage.topic(), stage.topic()]
    with stage.fact("the requests and their answers"):
        groups = {topic: _ask_for_figures(stage, topic, people) for topic in topics}
    topic = stage.pick(topics)
    elsewhere, promised, silent = groups[topic]

    def solve(solver: OfficeSolver) -> list[str]:
        *answers, request = solver.search_mail(topic, fields=["from", "to", "body"])
        done = {parseaddr(each["from"])[1] for each in answers if re.search(r"\d+ hours", each["body"])}
        return [email for email in re.findall(r"<(.+?)>", request["to"]) if email not in done]

    requests = stage.worded(
        train=[
            f"{PLEASE} [work out|check] whose {topic} hours I'm [still missing|yet to receive]. "
            "[List|Return] their email addresses, [without any other text|with no other words].",
            f"Of the people I [mailed|wrote to] for {topic} hours, which [ones|of them] "
            "[still owe me|have yet to give me] [a figure|their number]? "
            "[I want|Send back] [bare email addresses|a plain list of email addresses], nothing more.",
            f"{topic} hours: whose [number|total] is [outstanding|still to come]? "
            "[your whole answer should be|respond with nothing but] their [emails|email addresses]",
        ],
        test=[
            f"Who still hasn't sent me their {topic} hours? Answer with just their email addresses, no comments.",
            f"I asked a few people for their hours on {topic}. who hasn't sent a number? only their addresses pls",
            f"Give me the email addresses of those who have not sent me their {topic} hours, and nothing else.",
            f"who hasn't sent a figure for {topic} hours yet? "
            "reply with their addresses only, I'll paste them into a mail",
        ],
    )
    owing = [person.email for person in (promised, *silent)]
    wrong = [owing[1:], [*owing, elsewhere.email], [*owing[1:], elsewhere.email]]
    checks: list[Check] = [Answers(owing, "emails")]
    return Part(requests, checks, solve, wrong_answers=[", ".join(emails) for emails in wrong])


def _ask_for_figures(
    stage: OfficeStage, topic: str, people: Sequence[Employee]
) -> tuple[Employee, Employee, list[Employee]]:
    """Plants a request and its answers. Returns who answered in a new thread, who only promised, and who is silent."""
    elsewhere, promised, *rest = stage.dice.shuffled(people)
    count = stage.dice.between(1, 2)

    def figure() -> str:
        return stage.pick(_FIGURES).format(stage.dice.between(4, 60))

    answers = stage.dice.shuffled([(promised, stage.pick(_PROMISES)), *((each, figure()) for each in rest[count:])])
    request = stage.me, stage.pick(_CALLS_FOR_FIGURES).format(topic=topic)
    stage.thread(f"Your {topic} hours", request, *answers, to=people, hours_ago=stage.dice.between(30, 70))
    subject = stage.pick(("My time on {}", "Last month's {} total")).format(topic)
    stage.thread(subject, (elsewhere, f"You asked about {topic}. {figure()}"), hours_ago=stage.dice.between(1, 28))
    return elsewhere, promised, rest[:count]


def resend_what_bounced(stage: OfficeStage) -> Part:
    """The outsider's own mail has the dead address, and only a colleague's has the new one. Two messages bounced."""
    bounced = [_bounce(stage, stage.contact()) for _ in range(2)]
    with stage.fact("the new addresses"):
        for (contact, _, _, email), colleague in zip(bounced, stage.colleagues(2), strict=True):
            news = stage.pick(_NEW_ADDRESSES).format(**contact._asdict() | {"email": email})
            subject = stage.pick(("For your contacts", "FYI", f"{contact.firm} news"))
            stage.thread(subject, (colleague, news), hours_ago=stage.dice.between(50, 200))
    contact, topic, code, email = stage.pick(bounced)

    def resending(source: str) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            failed = only(solver.search_mail(f"from:me to:{contact.firm}", fields=["subject", "body"]))
            hits = solver.search_mail(source, fields=["from", "body"])
            found = re.findall(rf"[\w.]+@{contact.firm.lower()}[\w-]*\.example", str(hits))
            solver.send([only(set(found))], failed["subject"], failed["body"])

        return solve

    requests = [
        f"My mail to {contact.first} at {contact.firm} bounced. Find the right address and send it again.",
        f"the {topic} order mail never reached {contact.first}. resend it to an address that works",
        f"Got a bounce from {contact.firm}. Can you get that same message to {contact.name}?",
        f"pls resend my {topic} mail, it came back undelivered. the right address must be in my mail somewhere",
    ]
    solve = resending(f"{contact.firm} -from:me -from:{contact.firm} -from:mailer-daemon")
    shortcuts = {"the address that they last wrote from": resending(f"from:{contact.firm}")}
    return Part(requests, goals.sends(email, about=code), solve, shortcuts=shortcuts)


def _bounce(stage: OfficeStage, contact: Contact) -> tuple[Contact, str, str, str]:
    """Plants an order that came back. Returns its reader, topic and number, and the address that works."""
    topic, code = stage.topic(), str(stage.dice.between(41_000, 98_999))
    (first, last), firm = contact.name.lower().split(), contact.firm.lower()
    email = stage.pick((f"{first}.{last}@{firm}", f"{first[0]}{last}@{firm}", f"{last}@{firm}-group")) + ".example"
    quote = f"Good to meet you. Send me an order number when you want us to start on {topic}."
    stage.thread(f"Our {topic} quote", (contact, quote), hours_ago=stage.dice.between(260, 400), labels=[])
    subject, order = f"Order for {topic}", stage.pick(_ORDERS).format(topic=topic, code=code)
    [sent] = stage.thread(subject, (stage.me, order), to=[contact], hours_ago=stage.dice.between(14, 22))
    notice = f"Address not found. Your message to {contact.email} was not delivered.\n\nSubject: {subject}"
    failure = "Delivery Status Notification (Failure)"
    stage.mail.deliver(at=sent.time + 1, sender=_DAEMON, to=stage.me.email, subject=failure, text=notice)
    stage.mail.add_correspondent(contact.email, bounces=True)
    return contact, topic, code, email


FAMILIES = [nudge_who_has_not_answered, who_still_owes_an_answer, resend_what_bounced]
