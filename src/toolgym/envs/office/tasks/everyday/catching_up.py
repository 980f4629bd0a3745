"""Working out from several threads how things stand now."""

import re
from collections.abc import Callable

from toolgym.envs.mail import goals
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import Item, OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.written import ways_to_write
from toolgym.grading.answers import Answers
from toolgym.grading.grade import Check
from toolgym.tasks.part import Part, Solution

_COSTS = ("venue", "catering", "printing", "filming", "transport", "signage")
_PRICES = (
    "The {item} for the {topic} event is booked. It comes to ${amount:,} in all.",
    "I have confirmed the {item} for the {topic} event, at ${amount:,} all in.",
)
_NEWS = {
    "revised": (
        "They got the {item} price wrong for the {topic} event. We pay ${amount:,}, in place of what I told you.",
        "The final {item} price for the {topic} event is ${amount:,}. Ignore my earlier figure.",
    ),
    "dropped": (
        "We don't need the {item} for the {topic} event after all, so I cancelled it. There is nothing to pay.",
        "I have called off the {item} for the {topic} event in time, so there is nothing to pay.",
    ),
    "proposed": (
        "We could switch to better {item} for the {topic} event, which would make it ${amount:,}. Shall I?",
        "There is a premium {item} option for the {topic} event, at ${amount:,} in place of ours. Do you want it?",
    ),
}
_YES, _NO = ("Yes, switch to that.", "Yes, let's take it."), ("No, keep what we have.", "No, ours will do.")

# Each is a subject and a question.
_QUESTIONS = (
    ("{topic} budget", "How much of the {topic} budget is left for this quarter?"),
    ("{topic} owner", "Who will own {topic} once the pilot is over?"),
    ("{topic} dates", "Which week does the {topic} pilot start?"),
    ("{topic} slides", "Which version of the {topic} slides should I use?"),
    ("{topic} testers", "How many testers do we get for {topic}?"),
    ("{topic} report", "Who has to sign off the {topic} report?"),
)
_ANSWERS = {
    "budget": "About $12,000 is left.",
    "owner": "It stays with me.",
    "dates": "The first week of next month.",
    "slides": "Use the one marked final, in the team folder.",
    "testers": "We get four.",
    "report": "Just me.",
}
_STALLS = ("Let me check, and I'll come back to you.", "Not sure yet. I'll find out.")
_CHASERS = ("Any news on this? I still need to know.", "Sorry to chase, but have you found out?")
_THANKS = ("Perfect, that is all I needed.", "Great, that settles it.")
_WITHDRAWALS = ("Never mind, I found it. No need to reply.", "Ignore this, I have the answer now.")


def add_up_what_still_stands(stage: OfficeStage) -> Part:
    """Each of four costs has its own thread, and later threads revise one, drop one, and propose two upgrades."""
    owners, topics = stage.colleagues(4), [stage.topic(), stage.topic()]
    totals = {}
    for topic in topics:
        items, fates = stage.dice.sample(_COSTS, 4), ("revised", "dropped", "accepted", "refused")
        first = {item: 10 * stage.dice.between(40, 400) for item in items}
        later = {item: first[item] + 10 * stage.dice.between(11, 90) for item in items}
        for item, owner in zip(items, owners, strict=True):
            text = stage.pick(_PRICES).format(item=item, topic=topic, amount=first[item])
            stage.thread(f"{topic.capitalize()} event: {item}", (owner, text), hours_ago=stage.dice.between(120, 300))
        fate_of = dict(zip(items, stage.dice.shuffled(fates), strict=True))
        with stage.fact("the later mail"):
            for (item, fate), owner in zip(fate_of.items(), owners, strict=True):
                text = stage.pick(_NEWS.get(fate, _NEWS["proposed"])).format(item=item, topic=topic, amount=later[item])
                answer = [] if fate in _NEWS else [(stage.me, stage.pick(_YES if fate == "accepted" else _NO))]
                stage.thread(f"About the {item} ({topic})", (owner, text), *answer)
        now = {"revised": later, "accepted": later, "refused": first, "dropped": dict.fromkeys(items, 0)}
        right = sum(now[fate][item] for item, fate in fate_of.items())
        newest = sum(later[item] for item, fate in fate_of.items() if fate != "dropped")
        with_dropped = right + sum(first[item] for item, fate in fate_of.items() if fate == "dropped")
        totals[topic] = right, sum(first.values()), newest, with_dropped
    topic = stage.pick(topics)

    def solve(solver: OfficeSolver) -> int:
        costs: dict[str, int] = {}
        before: dict[str, int] = {}
        for mail in reversed(solver.search_mail(topic, fields=["subject", "body"])):
            item = next(item for item in _COSTS if item in mail["subject"])
            if any(refusal in mail["body"] for refusal in _NO):
                costs[item] = before[item]
            elif amount := re.search(r"\$([\d,]+)", mail["body"]):
                before[item], costs[item] = costs.get(item, 0), int(amount[1].replace(",", ""))
            elif "nothing to pay" in mail["body"]:
                costs[item] = 0
        return sum(costs.values())

    requests = stage.worded(
        train=[
            f"{PLEASE} [total|sum] what the {topic} event [currently costs|will cost us as of today], [using|based on] "
            "my [emails|mailbox].",
            f"My [emails have|mailbox has] the [prices|bookings] for the {topic} event. "
            f"{WOULD_YOU} [tell me|work out] what they [come to|add up to] [right now|at this point]?",
            f"{topic} event: [what's|I need] the [overall|combined] [cost|bill] [as of now|at the moment], "
            "[according to|judging by] my email",
        ],
        test=[
            f"What's the {topic} event costing us in total, as things stand? It's all in my mail.",
            f"add up the {topic} event costs from my mail, I just need the current total",
            f"Finance wants one number for the {topic} event. Going by my mail, what are we paying altogether?",
            f"How much are we spending on the {topic} event now, all in? Check my mail.",
        ],
    )
    right, *wrong = totals[topic]
    checks: list[Check] = [Answers(right, "number")]
    return Part(requests, checks, solve, wrong_answers=[each for each in wrong if each != right])


def draft_for_those_still_waiting(stage: OfficeStage) -> Part:
    """The inbox shows only what others wrote, so answered threads look open, and one that the user put off doesn't."""
    topic, other_topic, day = stage.topic(), stage.topic(), stage.day(first=2)
    states = ["unanswered", "answered", "chased", *stage.dice.sample(("unanswered", "thanked", "withdrawn"), 2)]
    scenes = [(topic, state) for state in states] + [(other_topic, "unanswered")]
    questions, waiting = stage.dice.shuffled(_QUESTIONS), []
    with stage.fact("the threads"):
        for (about, state), (subject, question) in zip(scenes, questions, strict=True):
            asker, answer = stage.colleague(stage.company.people), (stage.me, _ANSWERS[subject.split()[1]])
            sequel = {
                "unanswered": [],
                "answered": [answer],
                "thanked": [answer, (asker, stage.pick(_THANKS))],
                "chased": [(stage.me, stage.pick(_STALLS)), (asker, stage.pick(_CHASERS))],
                "withdrawn": [(asker, stage.pick(_WITHDRAWALS))],
            }[state]
            opening = asker, question.format(topic=about)
            thread = stage.thread(subject.format(topic=about.capitalize()), opening, *sequel, labels=["INBOX"])
            if about == topic and state in ("unanswered", "chased"):
                waiting.append(goals.sends(asker.email, thread=thread[-1], says=[ways_to_write(day)], as_draft=True))
    when = stage.say_day(day)

    def drafting(waits: Callable[[list[Item]], bool]) -> Solution:
        def solve(solver: OfficeSolver) -> None:
            hits = {hit["threadId"]: hit for hit in reversed(solver.search_mail(f"in:inbox {topic}"))}
            for hit in solver.in_any_order(hits.values()):
                if waits(solver.read(hit)):
                    solver.call("drafts_create", inReplyTo=hit["id"], body=f"You will have an answer by {when}.")

        return solve

    def is_mine(message: Item) -> bool:
        return stage.me.email in message["from"]

    requests = [
        f"Draft replies to whoever's still waiting on me about {topic}, saying they'll hear by {when}. Don't send.",
        f"some {topic} mails still need an answer from me. draft a reply to each of those: I'll get to it by {when}",
        f"Who am I keeping waiting on {topic}? Leave a draft reply in each such thread, promising an answer by {when}.",
        f"For any {topic} question in my inbox that's still open, draft (don't send) a reply that I'll know by {when}.",
    ]
    shortcuts = {
        "all that is in the inbox": drafting(lambda thread: True),
        "only where the user never wrote": drafting(lambda thread: not any(map(is_mine, thread))),
    }
    checks = [check for each in waiting for check in each]
    solve = drafting(lambda thread: not is_mine(thread[-1]) and "?" in thread[-1]["body"])
    return Part(requests, checks, solve, shortcuts=shortcuts, unordered=True)


FAMILIES = [add_up_what_still_stands, draft_for_those_still_waiting]
