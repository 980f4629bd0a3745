"""Words a queue's handbook, requests and notes."""

from dataclasses import dataclass
from datetime import date

from toolgym.envs.office.skills.queue import levels
from toolgym.envs.office.skills.queue.plan import Plan
from toolgym.envs.office.skills.queue.rules import (
    Amendment,
    Ask,
    Authority,
    Bonus,
    Budget,
    Clause,
    Correction,
    Limit,
    Rule,
    Withdrawal,
)
from toolgym.envs.office.skills.stage import SkillStage
from toolgym.envs.office.skills.words import Words

LEAVE = ("On leave", "Annual leave", "Leave (day off)")
AT_WORK_ELSEWHERE = ("Working from home", "Working remotely", "Working at a client's site")
# For a user who quotes the one request.
ONE_MAIL = Words(
    train="[I got|I have|I've got] [a|this] spending request from {}",
    test="{} [has mailed me|wrote to me] [asking for money|about an expense]",
)
LABEL_IT = Words(
    train="[Please label|Label|Tag] that message (id {id}) {yes} if it [is for|asks for] "
    "[{limit} or less|at most {limit}], [and {no} if not|otherwise {no}].",
    test="The id of [that|the] mail is {id}. [Up to and including|At or below] {limit}, "
    "it [gets|should get|needs] the label {yes}. [Above that|If it's higher], {no}.",
)
ONE_INVITATION = Words(
    test="{} [has invited me|sent me an invitation] to a cluster booking, [which says|with this note]"
)
ANSWER_IT = Words(
    test="[RSVP to|Answer|Respond to] that event (id {id})[, please|]: accept if it [takes|needs|wants] no more than "
    "{limit}, [else decline|and decline otherwise]."
)
# For the handbook.
_BY_DEFAULT = Words(
    "Approve a request unless [a rule below|one of these rules] refuses it.",
    "Every request [is|gets] approved, except where this handbook stands against it.",
)
_ON_RETRACTIONS = Words(
    "An amendment that its own sender takes back has no effect at all. Nobody else can take it back.",
    "Its author alone can retract an amendment, and then it is as if it had never been sent.",
)
_ON_FOLLOW_UPS = Words(
    "\nThe sender of a request, and nobody else, may correct its amount or withdraw it, by mail. "
    "Go by the corrected amount, and refuse a request that is withdrawn.",
    "\nRequesters may mail a change to their own request's amount, which then holds, or call it off, "
    "in which case it is refused. Such mail from anyone but the requester is ignored.",
)
_ON_FEES = Words(
    "For limits and budgets alike, a request's amount includes any fee that it names.",
    "A fee is part of the amount, both against a limit and against a budget.",
)
_ORDER = Words(
    "Take requests in order of the day that they are for, earliest first, and within a day {within_a_day}. "
    "An approved request is paid from the budget of its sender's team (their department in the directory) for "
    "the week of that day. One that needs more than is left is refused. A refused request uses nothing, so "
    "later ones may still fit.",
    "Requests are considered by the day they are for, soonest first; those for one day go {within_a_day}. "
    "Each approval draws on that week's budget of the requester's team, meaning their department in the "
    "directory. Where the remainder doesn't cover a request in full, it is refused and the next is considered. "
    "Refusals cost nothing.",
)
_RULES = {
    Rule.CARRY_OVER: Words(
        "Whatever a team has [left|not used] at the end of a week is added to its budget for the next week.",
        "Budgets roll over: a team's [unused|unspent] remainder comes on top of its following week's figure.",
    ),
    Rule.ONE_OF_A_KIND: Words(
        "Once someone has a request approved, refuse any of theirs that comes [later|after it] in the order above, "
        "if it is for the same purpose and for a day in the same week.",
        "Of one person's requests that share a purpose and draw on the same week's budget, [only|just] one can be "
        "approved: the first to be considered that passes all else.",
    ),
    Rule.NOT_ON_LEAVE: Words(
        "Refuse a request if its sender's [own |]calendar shows them on leave on the day that it is for.",
        "Nothing is approved for a day on which the requester is on leave, [going by|according to] their calendar.",
    ),
    Rule.LAST_COPY: Words(
        "If two requests have the same reference, refuse the earlier [one|copy] and decide the later one as usual.",
        "Where two requests [carry|share] one reference, just the second is considered. The first is refused.",
    ),
}


@dataclass(frozen=True)
class Setting:
    """Holds the words in which one family differs from another."""

    name: str  # of its handbook
    kinds: tuple[str, ...]
    money: str  # a format for an amount
    within_a_day: str  # how the requests for one day are ordered


class Wording:
    def __init__(self, stage: SkillStage, setting: Setting) -> None:
        self._stage, self._setting = stage, setting
        self._date = stage.say_date_and_year if stage.level >= levels.FAR_AHEAD else stage.say_date
        self.money = setting.money.format

    def handbook(self, plan: Plan) -> str:
        level = self._stage.level
        lines = [self._stage.say(_BY_DEFAULT)]
        first_budget = next((each for each in plan.clauses if isinstance(each, Budget)), None)
        for clause in plan.clauses:
            if clause is first_budget:
                lines.append("\n" + self._stage.say(_ORDER, within_a_day=self._setting.within_a_day))
            lines.append(f"\n{self._clause(clause)}" if isinstance(clause, Rule | Authority) else self._clause(clause))
        if level >= levels.RETRACTIONS:
            lines.append(self._stage.say(_ON_RETRACTIONS))
        if level >= levels.FOLLOW_UPS:
            lines.append(self._stage.say(_ON_FOLLOW_UPS))
        if level >= levels.FEES:
            lines.append(self._stage.say(_ON_FEES))
        return "\n".join(lines)

    def ask(self, ask: Ask) -> str:
        amount = self.money(ask.amount) + (f" plus a fee of {self.money(ask.fee)}" if ask.fee else "")
        name, kind, day = ask.reference, ask.kind, self._date(ask.day)
        words = Words(
            train=[
                f"[I need|I'd like|Please approve] {amount} for {kind} on {day} ([ref|reference] {name}).",
                f"[Could|Can|May] I have {amount} for {kind}? It's for {day}, [ref|reference] {name}.",
            ],
            test=[
                f"{name}: [requesting|asking for|putting in for] {amount}, to cover {kind} on {day}.",
                f"Our {kind} on {day} [comes to|will take|works out at] {amount}. This is {name}.",
            ],
        )
        return self._stage.stating(ask, words)

    def note(self, says: Amendment | Correction | Withdrawal) -> str:
        return self._stage.stating(says, self._note(says))

    def _note(self, says: Amendment | Correction | Withdrawal) -> Words:
        name = says.reference
        if isinstance(says, Withdrawal):
            train = f"[Please disregard|Scratch|Please drop] {name}. It is [withdrawn|taken back]."
            return Words(train, f"[Consider {name}|Treat {name} as] [called off|cancelled], [please|thanks].")
        by, rises = self.money(abs(says.change)), says.change > 0
        if isinstance(says, Correction):
            train = f"[A correction|One change|An update]: {name} needs {by} {'more' if rises else 'less'} than stated."
            test = f"The figure in {name} was [off|wrong], so [please |]{'raise' if rises else 'lower'} it by {by}."
            return Words(train, test)
        first, last = self._date(says.first), self._date(says.last)
        if says.of_budget:
            figure, days = f"the {says.subject} team's budget", f"the week of {first}"
        else:
            figure, days = f"the limit for {says.subject}", f"{first} only" if first == last else f"{first} to {last}"
        train_verb, test_verb = ("[goes up|rises]", "raises") if rises else ("[goes down|falls]", "lowers")
        train = f"[Amendment |]{name}: for {days}, {figure} {train_verb} by {by}."
        return Words(train, f"[This is {name}, which|{name}] {test_verb} {figure} by {by}. It covers {days}.")

    def _clause(self, clause: Clause) -> str:
        match clause:
            case Limit(kind, amount):
                train = (
                    f"The limit for {kind} is {self.money(amount)} a request: refuse [anything|any amount] above it."
                )
                test = f"A request for {kind} may [come to|ask for] {self.money(amount)} at most, which is its limit."
            case Bonus(field, value, amount):
                train = (
                    f"For anyone whose {field} in the directory is {value}, each limit is {self.money(amount)} higher."
                )
                test = f"Limits are {self.money(amount)} more if the requester's directory {field} is {value}."
            case Budget(team, monday, amount):
                train = f"{team}, week of {self._date(monday)}: {self.money(amount)}."
                test = f"{team} has {self.money(amount)} for the week beginning {self._date(monday)}."
            case Authority():
                return self._stage.stating(clause, self._authority(clause))
            case _:
                return self._stage.stating(clause, _RULES[clause])
        return self._stage.stating(clause, Words(train, test))

    def _authority(self, authority: Authority) -> Words:
        names = self._stage.names
        first, second = names[authority.over_limits], names.get(authority.over_budgets or "")
        train, test = f"Only {first} may amend the limits", f"One that changes a limit is valid only from {first}"
        if second:
            train += f", and only {second} the budgets"
            test += f", and one that changes a budget only from {second}"
        if authority.swap:
            day = self._date(authority.swap)
            train += f". For amendments sent on or after {day}, these two swap roles; earlier ones are not affected"
            test += f". That goes for those mailed before {day}. For those mailed from that day on, it is the reverse"
        return Words(
            f"Amendments come by mail, with 'Amendment' in the subject. {train}. Amendments add up. Each applies to "
            "the requests that are for the days it names, the first and last included, whenever those were sent.",
            f"Look out for mail headed 'Amendment'. {test}. Valid ones are cumulative. Their dates are inclusive, and "
            "refer to the day that a request is for, not the day that it was made.",
        )


def labelling_requests(stage: SkillStage, yes: str, no: str, limit: str) -> list[str]:
    """Words the job of the family that labels mail. `limit` is the one rule of the levels that have no handbook."""
    if stage.level >= levels.HANDBOOK:
        train = [
            "[Please decide|Decide|Rule on] [all |]the spending requests in my inbox [by|under|following] the "
            f"spending handbook[, which is| that's] in my mail[ archive|]. [Label|Tag] each [one |]{yes} or {no}.",
            "[I've got|There are] spending requests [waiting |]in my inbox. [Find|Look up] the spending handbook in my "
            f"mail, [then|and] [label|tag] each [request|one] {yes} or {no} [as it says|by its rules].",
        ]
        test = [
            "My mail [archive has|has|holds] our spending handbook. [Going by|Applying|Based on] that, [give|assign] "
            f"every spending request in the inbox [one of two labels|the right label]: {yes} or {no}[, please|]."
        ]
    else:
        train = [
            "[There are|I have|I've got] [two |some |]spending requests in my inbox. [Please label|Label|Tag] "
            f"each {yes} if it [is for|asks for] [{limit} or less|at most {limit}], [and {no} if not|otherwise {no}]."
        ]
        test = [
            f"[Check|Look at|See] the spending requests in [my|the] inbox. [Up to and including|At or below] {limit}, "
            f"one [gets|should get|needs] the label {yes}. [Above that|If it's higher], {no}."
        ]
    return list(stage.worded(train=train, test=test))


def answering_requests(stage: SkillStage, limit: str, last: date) -> list[str]:
    """Words the job of the held-out family. `last` is the day of the last booking."""
    if stage.level >= levels.HANDBOOK:
        reach = f" The bookings [run|go on] until {stage.say_date_and_year(last)}."
        return [
            "[Colleagues|People] [request|ask for] cluster time by inviting me to a booking. [RSVP to|Answer] "
            "[all|every one of] the coming ones in my calendar: accept what the cluster handbook approves, and "
            "decline the [rest|others]. [You'll find the handbook|The handbook is] in my mail."
            + (reach if stage.level >= levels.FAR_AHEAD else "")
        ]
    return [
        "[RSVP to|Answer|Respond to] each cluster booking [in my calendar|that I'm invited to] next week[, please|]: "
        f"accept [where|when] it [takes|needs|wants] no more than {limit}, [else decline|and decline otherwise]."
    ]
