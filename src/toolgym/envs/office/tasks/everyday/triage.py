"""Sorting what has come in: mail to file, and invitations to answer."""

import re
from collections.abc import Callable
from datetime import timedelta

from toolgym.envs.calendar.state.event import Event
from toolgym.envs.calendar.state.records import Mail
from toolgym.envs.calendar.time.zones import MINUTE
from toolgym.envs.mail import Message, goals
from toolgym.envs.office.company.model import Contact, Person
from toolgym.envs.office.company.vocabulary import MEETING_KINDS
from toolgym.envs.office.invitations import letter_about
from toolgym.envs.office.tasks.checks import responds
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.tasks.part import Part, Solution

# Each is a subject and a text.
_RECEIPTS = (
    ("Your receipt {number}", "We received your payment of ${amount}. Keep this mail for your records."),
    ("Receipt for order {number}", "Paid in full: ${amount}, by the card that you have on file."),
    ("Thanks for your payment", "This is your receipt for ${amount}, for order {number}."),
    ("Order {number} is paid", "Your receipt: ${amount}, paid by company card. There is nothing more to do."),
)
_NOTICES = (
    ("Receipts have a new look", "From next month our mails will be easier to read. Your prices stay the same."),
    ("Order {number} could not be paid", "Your card was refused for ${amount}. A receipt follows once it is paid."),
    ("Order {number} is on its way", "It left our depot today, and should reach you within three working days."),
)
_ABOUT_A_FIRM = (
    ("{firm} receipts", "Do you still have last quarter's {firm} receipts? I need them for the books."),
    ("Receipt from {firm}?", "I can't match a {firm} payment of ${amount}. Was that one of yours?"),
)


def file_and_archive(stage: OfficeStage) -> Part:
    """Not every receipt says so in its subject, and mail that only mentions the firm or receipts must stay."""
    firms, label = [stage.contact(), stage.contact()], stage.pick(("Expenses", "Purchases", "Bookkeeping"))
    stage.mail.put(stage.mail.boxes[stage.me.email].with_label(label))

    def plant(sender: Person | str, wording: tuple[str, str], firm: str) -> Message:
        figures = {"number": stage.dice.between(10_000, 99_999), "amount": stage.dice.between(40, 900), "firm": firm}
        subject, text = (each.format(**figures) for each in wording)
        return stage.thread(subject, (sender, text), labels=stage.pick((["INBOX"], ["INBOX", "UNREAD"])))[0]

    receipts, others = {}, {}
    with stage.fact("the firms' mail"):
        for contact in firms:
            billing, name = billing_address(contact), contact.firm
            receipts[name] = [plant(billing, wording, name) for wording in stage.dice.sample(_RECEIPTS, 3)]
            others[name] = [plant(billing, wording, name) for wording in stage.dice.sample(_NOTICES, 2)]
            others[name].append(plant(contact, ("Checking in", "Is all well with your {firm} account?"), name))
            plant(stage.colleague(), stage.pick(_ABOUT_A_FIRM), name)
    firm, only_receipts = stage.pick(firms).firm, stage.in_turn((True, False))

    def filing(query: str, fits: Callable[[Item], bool] = lambda hit: True) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            ids = [hit["id"] for hit in solver.search_mail(f"in:inbox {query}") if fits(hit)]
            solver.call("messages_modify", ids=ids, add=[label], remove=["INBOX"])

        return solve

    def is_wanted(hit: Item) -> bool:
        return not only_receipts or bool(
            re.search("your receipt|receipt for", f"{hit['subject']} {hit['snippet']}", re.I)
        )

    what = f"the receipts from {firm}" if only_receipts else f"all the mail from {firm}"
    these = f"the receipts that {firm} sent" if only_receipts else f"any emails that {firm} sent"
    requests = stage.worded(
        train=[
            f"{PLEASE} [put|stick] the {label} label on {these}, [then|and] [archive them|move them out of the inbox].",
            f"{WOULD_YOU} [file|put away|tidy away] {these}? "
            f"[They belong under|I want them under] the label {label}, and [no longer in the inbox|in the archive].",
            "[tidying up|bit of filing]: "
            f"{these} [should be|need to be] [labelled|tagged] {label} and [archived|taken out of the inbox]",
        ],
        test=[
            f"Label {what} as {label} and archive it all.",
            f"get {what} out of my inbox, filed under {label}",
            f"My inbox is a mess. Please archive {what}, with the {label} label.",
            f"Can you tag {what} with {label} and archive?",
        ],
    )
    wanted = receipts[firm] + ([] if only_receipts else others[firm])
    shortcuts = {
        "all that mentions the firm": filing(firm),
        "going by the subject": filing(f"from:{firm}", lambda hit: "receipt" in hit["subject"].lower()),
    }
    checks = [*goals.labels(wanted, add=[label]), *goals.moves(wanted, "archive")]
    return Part(requests, checks, filing(f"from:{firm}", is_wanted), shortcuts=shortcuts)


def billing_address(contact: Contact) -> str:
    return f"{contact.firm} Billing <billing@{contact.email.partition('@')[2]}>"


def accept_what_does_not_clash(stage: OfficeStage) -> Part:
    """Each invitation has a neighbour, which overlaps it, only touches it, or is one that the user has declined."""
    topic, other_topic, aside = stage.topic(), stage.topic(), [stage.topic() for _ in range(6)]
    people, kinds = stage.colleagues(4), stage.dice.shuffled(MEETING_KINDS)
    friday = stage.today + timedelta(days=4 - stage.today.weekday())
    this_week, next_week = (1, (friday - stage.today).days), ((friday - stage.today).days + 3, 9)

    def invite(about: str, days: tuple[int, int], neighbour: str) -> Event:
        host, other = stage.dice.sample(people, 2)
        candidates = (stage.today + timedelta(days=offset) for offset in range(days[0], days[1] + 1))
        day = stage.pick_free([each for each in candidates if stage.open_starts(each, 60, [stage.me, host, other])])
        start, title = stage.slot(day, 60, [host, other]), f"{about.capitalize()} {kinds.pop()}"
        event = stage.meeting(title, start, 30, [stage.me], host=host, answers={stage.me.email: "needsAction"})
        notice = Mail("invitation", host.email, stage.me.email, event.calendar_id, title, None, event)
        letter = letter_about(stage.calendar, notice)
        stage.thread(letter["subject"], (host.email, letter["text"]), hours_ago=stage.dice.between(1, 20))
        gap, answer = 30 if neighbour == "touches" else 15, "declined" if neighbour == "declined" else "accepted"
        span = start + gap * MINUTE, 60 - gap
        stage.meeting(stage.title(aside.pop()), *span, [stage.me], host=other, answers={stage.me.email: answer})
        return event

    neighbours = ["overlaps", "touches", "declined", stage.pick(("overlaps", "touches"))]
    with stage.fact("the invitations"):
        invitations = [(invite(topic, this_week, each), each) for each in stage.dice.shuffled(neighbours)]
    invite(topic, next_week, "touches")
    invite(other_topic, this_week, "touches")
    declines = stage.in_turn((True, False))

    def answering(days_more: int = 0, counts_declined: bool = False) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            for event in solver.events(stage.today, friday + timedelta(days=days_more), q=topic):
                during = solver.call("events_list", timeMin=event["start"], timeMax=event["end"])["items"]
                others = [each for each in during if each["id"] != event["id"] and "transparency" not in each]
                answers = [each.get("attendees", {}).get(stage.me.email) for each in others]
                if not any(counts_declined or answer != "declined" for answer in answers):
                    solver.respond(event, "accepted")
                elif declines:
                    solver.respond(event, "declined")

        return solve

    rest = "decline the others" if declines else "leave the others unanswered"
    otherwise = "[say no to|turn down] the rest" if declines else "[don't respond to|give no answer to] the rest"
    requests = stage.worded(
        train=[
            f"{PLEASE} [go through|deal with] my invitations to {topic} meetings that fall in this week. "
            "[Accept|Answer yes to] each one that [doesn't overlap|isn't on top of] something I'm attending, and "
            f"{otherwise}.",
            f"{WOULD_YOU} [put me down as going to|mark me as attending] [every|each] {topic} meeting this week for "
            f"which I have [no other commitment|nothing else on]? [Then|After that,] {otherwise}.",
            f"[open invitations|pending invites] for {topic}, "
            "[only meetings held this week|meetings in the current week only]: "
            f"[accept|rsvp yes] [whenever|if] [I'm not tied up|I'm available], {otherwise}",
        ],
        test=[
            f"Accept this week's {topic} meetings unless they clash with something I'm going to, and {rest}.",
            f"{topic} meetings this week: say yes to the ones I'm free for, {rest}",
            f"I haven't answered for this week's {topic} meetings. Accept where I'm not already committed, and {rest}.",
            f"Can you RSVP to the {topic} meetings happening this week? Yes if I'm free, and {rest}.",
        ],
    )
    answers = [(event, "declined" if neighbour == "overlaps" else "accepted") for event, neighbour in invitations]
    checks = [responds(stage, event, answer) for event, answer in answers if declines or answer == "accepted"]
    shortcuts = {"next week's too": answering(days_more=7), "any overlap is a clash": answering(counts_declined=True)}
    return Part(requests, [each for some in checks for each in some], answering(), shortcuts=shortcuts)


FAMILIES = [file_and_archive, accept_what_does_not_clash]
