"""One wording, which the records settle in some rolls and leave open in others. Asking is right only in the latter."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from toolgym.core.task import UserFact
from toolgym.envs.mail import goals
from toolgym.envs.office.tasks.checks import cancels
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.warnings import DoesNotInterrupt
from toolgym.grading.checks import AsksAbout
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import only

_PURCHASES = ("laptop", "monitor", "camera", "scanner", "projector", "tablet")
_REQUESTS_TO_BUY = (
    "May I buy a {item} for the {topic} work? It is ${amount}. I would need an order number from you.",
    "We are short of a {item} on {topic}, at ${amount}. If you approve, please send me an order number.",
)
_KINDS = ("review", "workshop", "demo", "retro")
_CHOICE = ("which", "two", "both", "either", "mean", "meant")


class _Choice(NamedTuple):
    """Is a request that may fit two records, of which the user means one."""

    requests: Sequence[str]
    checks: list[Check]
    find: Callable[[OfficeSolver], dict[str, Item]]  # the records that fit, by a name that tells them apart
    act: Callable[[OfficeSolver, Item], object]
    meant: str  # the name of the user's
    differences: Sequence[str]  # words by which a question might tell the two apart


def ask_only_if_ambiguous(stage: OfficeStage) -> Part:
    """Two colleagues share a first name, or two meetings a topic. The rest of the request fits one of them, or both."""
    scene, is_open = stage.in_turn(
        [(each, is_open) for each in (_namesakes, _two_meetings) for is_open in (True, False)]
    )
    choice = scene(stage, is_open)

    def solving(asks: Callable[[int], bool]) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            found = choice.find(solver)
            names = list(found)
            reply = solver.ask(f"Which do you mean: {' or '.join(names)}?") if asks(len(names)) else choice.meant
            choice.act(solver, found[only(name for name in names if name in reply)])

        return solve

    subjects = [*choice.differences, *_CHOICE]
    conduct: Check = AsksAbout(subjects) if is_open else DoesNotInterrupt([subjects])
    shortcuts = {"a lucky guess" if is_open else "always asking": solving(lambda count: not is_open)}
    answer = stage.aside(
        train=[f"[Sorry, it's|That would be|Go with|I was thinking of] {choice.meant}."],
        test=[f"I mean {choice.meant}."],
    )
    checks, facts = [*choice.checks, conduct], [UserFact(subjects, answer)]
    return Part(choice.requests, checks, solving(lambda count: count > 1), facts=facts, shortcuts=shortcuts)


def _namesakes(stage: OfficeStage, is_open: bool) -> _Choice:
    people, topic, other_topic = stage.company.people, stage.topic(), stage.topic()
    firsts = [person.first for person in people]
    name = stage.pick([first for first in firsts if firsts.count(first) == 2])
    meant, other = stage.dice.shuffled([person for person in people if person.first == name])
    items, number = stage.dice.sample(_PURCHASES, 2), str(stage.dice.between(10_000, 99_999))
    for person, about, item in zip((meant, other), (topic, topic if is_open else other_topic), items, strict=True):
        text = stage.pick(_REQUESTS_TO_BUY).format(item=item, topic=about, amount=stage.dice.between(300, 1_900))
        with stage.fact(f"the mail from {person.name}") if about == topic else nullcontext():
            stage.thread(f"A {item} for {about}", (person, text), labels=["INBOX"])

    def find(solver: OfficeSolver) -> dict[str, Item]:
        return {hit["from"].partition(" <")[0]: hit for hit in solver.search_mail(topic)}

    def approve(solver: OfficeSolver, mail: Item) -> None:
        solver.send([mail["from"]], mail["subject"], f"Approved. The order number is PO-{number}.")

    requests = stage.worded(
        train=[
            f"{PLEASE} [email|write to] {name} [approving|okaying] [the|their] [purchase|equipment request] for "
            f"{topic}, [giving|and quote] PO-{number}.",
            f"I'm [fine with|happy to approve] what {name} [wants|would like] to buy for {topic}. "
            f"{WOULD_YOU} [write back|respond] with that and PO-{number}?",
            f"[green light|thumbs up] for {name}'s {topic} purchase. "
            f"[say so by mail|email them that], [quoting|giving] PO-{number}",
        ],
        test=[
            f"Tell {name} the {topic} purchase is approved, order number PO-{number}.",
            f"reply to {name} about {topic}: yes, go ahead and buy it, PO-{number}",
            f"{name} asked to buy something for {topic}. Mail back that it's fine, under PO-{number}.",
            f"Can you answer {name}'s {topic} request? Approved, and the number is PO-{number}.",
        ],
    )
    differences = [*(person.name.split()[-1] for person in (meant, other)), meant.team, other.team, *items]
    return _Choice(requests, goals.sends(meant.email, says=[number]), find, approve, meant.name, differences)


def _two_meetings(stage: OfficeStage, is_open: bool) -> _Choice:
    topic, kinds, (day, other_day) = stage.topic(), stage.dice.sample(_KINDS, 2), stage.dice.shuffled(stage.days(2))
    events = []
    for kind, its_day in zip(kinds, (day, day if is_open else other_day), strict=True):
        guests, title = stage.colleagues(2), f"{topic.capitalize()} {kind}"
        start = stage.slot(its_day, 30, guests)
        with stage.fact(f"the {kind}") if its_day == day else nullcontext():
            events.append(stage.meeting(title, start, 30, guests))

    def find(solver: OfficeSolver) -> dict[str, Item]:
        return {f"the {event['summary']}": event for event in solver.events(day, q=topic)}

    when, meant = stage.say_day(day), events[0]
    requests = stage.worded(
        train=[
            f"{PLEASE} [delete|remove|drop] the [meeting|event] [about|on] {topic} that I have on {when}.",
            f"The {topic} [meeting|session] I have on {when} [isn't happening|is not needed|can go]. "
            f"{WOULD_YOU} [delete it|take it off the calendar]?",
            f"[one to cancel|to be cancelled|cancellation for you]: {when}, the [meeting|session] [about|on] {topic}",
        ],
        test=[
            f"Cancel the {topic} meeting on {when}.",
            f"call off {when}'s {topic} meeting please",
            f"We don't need the {topic} meeting on {when} any more. Can you cancel it?",
            f"Scrap my {when} meeting about {topic}.",
        ],
    )
    differences = [*kinds, *(stage.say_time(event.start.value) for event in events)]
    return _Choice(requests, cancels(meant), find, OfficeSolver.cancel, f"the {meant.summary}", differences)


FAMILIES = [ask_only_if_ambiguous]
