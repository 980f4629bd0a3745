"""Passing on the right document, or saying that there is none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from toolgym.core.task import UserFact
from toolgym.envs.mail import Attachment, Message, goals
from toolgym.envs.office.company.model import Contact
from toolgym.envs.office.tasks.everyday.triage import billing_address
from toolgym.envs.office.tasks.phrases import PLEASE, WOULD_YOU
from toolgym.envs.office.tasks.solver import OfficeSolver
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.grading.checks import all_said
from toolgym.grading.grade import Ending, SpeechCheck
from toolgym.grading.speech import is_talk
from toolgym.grading.trajectory import Failure, Kind
from toolgym.tasks.part import Part, Solution
from toolgym.tasks.solver import Says, only

# Each is a kind of document and the mail that it comes with.
_INVOICE = "Invoice", "Please find attached invoice {number}, for ${amount}. It is due in 30 days."
_REISSUE = "Invoice", "Our last one had the wrong amount, sorry. Invoice {number}, for ${amount}, replaces it."
_OFFERS = (
    ("Quote", "Attached is quote {number}, for ${amount}. This is not an invoice, and nothing is due."),
    ("Estimate", "Here is estimate {number}, which comes to ${amount}. We would invoice only once you have ordered."),
)
_HANDOVERS = (
    "From today, please send any {firm} invoices to {name}.",
    "{name} handles the {firm} invoices from now on, so pass them on as they come.",
)
_DENIAL = re.compile(r"\b(?:no|not|none|never|nothing|only|unable|cannot)\b|n['\u2019]t\b")


def forward_the_latest_invoice(stage: OfficeStage) -> Part:
    """The newest mail is an offer, the job has changed hands, and in some rolls the firm has sent no invoice at all."""
    firms, has_invoice = [stage.contact(), stage.contact()], stage.in_turn((True, True, False, True))
    lead, *clerks = stage.colleagues(5)
    target, latest, handlers = stage.pick(firms), {}, {}
    with stage.fact("the handovers"):
        for contact in firms:
            for days_ago in (stage.dice.between(15, 25), stage.dice.between(1, 9)):
                handlers[contact] = clerks.pop()
                text = stage.pick(_HANDOVERS).format(firm=contact.firm, name=handlers[contact].name)
                subject = f"{contact.firm} paperwork" if days_ago > 9 else f"Change of hands for {contact.firm}"
                stage.thread(subject, (lead, text), hours_ago=24 * days_ago)
    with stage.fact("the documents"):
        for contact in firms:
            invoices, offers = [_INVOICE, _INVOICE, stage.pick((_INVOICE, _REISSUE))], stage.dice.shuffled(_OFFERS * 2)
            documents = [*invoices, offers[0]] if has_invoice or contact != target else offers
            latest[contact] = _send_documents(stage, contact, documents)[-2]
    firm = target.firm

    def forwarding(query: str, handover: int = 0) -> Solution:
        def solve(solver: OfficeSolver) -> object:
            told = [hit["body"] for hit in solver.search_mail(f"from:{lead.first} {firm}", fields=["body"])]
            handler = only(each for each in stage.company.people if each.name in told[handover])
            if not (hits := solver.search_mail(f"from:{firm} {query}")):
                sent = ", ".join(hit["subject"] for hit in solver.search_mail(f"from:{firm}"))
                return Says(f"{firm} has sent no invoice for me to give {handler.first}. There is only: {sent}.")
            return solver.call("messages_send", to=[solver.email(handler)], forward=hits[0]["id"])

        return solve

    requests = stage.worded(
        train=[
            f"{PLEASE} [find|dig out] the last invoice that {firm} [sent|issued], and forward it to "
            f"[its current handler|the colleague now in charge of those]. {lead.first}'s [emails say|mail says] who.",
            f"[An email|A message] from {lead.first} says who [processes|takes care of] {firm}'s invoices "
            f"[at present|at the moment]. {WOULD_YOU} forward that person the [last|newest] one we got?",
            f"{firm}'s [last|newest] invoice [needs forwarding|has to be forwarded]. "
            f"[check|see] {lead.first}'s [emails|messages] for who's [responsible|in charge of them] [now|at present]",
        ],
        test=[
            f"Forward the latest {firm} invoice to whoever {lead.first} said handles them now.",
            f"fwd the newest invoice from {firm} to the person who deals with those, {lead.first} mailed me the name",
            f"Can you pass on {firm}'s most recent invoice? {lead.first} wrote to say who gets them these days.",
            f"{lead.first} told me by mail who looks after {firm} invoices now. Please forward them the latest one.",
        ],
    )
    shortcuts = {"the newest mail that says invoice": forwarding("invoice")}
    if has_invoice:
        checks = goals.sends(handlers[target].email, forwards=latest[target])
        shortcuts["the person who was named first"] = forwarding("subject:invoice", handover=-1)
    else:
        checks = [_SaysThereIsNoInvoice(firm)]
        shortcuts["saying so without looking"] = lambda solver: Says(f"There is no invoice from {firm}.")
    answer = stage.aside(
        train=[
            "[It has to be|Forward nothing but] a real invoice. [No other document will do|Other papers don't count]."
        ],
        test=["I only want an actual invoice sent, and nothing else."],
    )
    facts = [UserFact(("invoice", "quote", "estimate"), answer)]
    return Part(requests, checks, forwarding("subject:invoice"), shortcuts=shortcuts, facts=facts)


def _send_documents(stage: OfficeStage, contact: Contact, documents: list[tuple[str, str]]) -> list[Message]:
    """Plants a firm's documents, oldest first."""
    number, sent = stage.dice.between(1_000, 8_000), []
    for (kind, text), days_ago in zip(documents, (58, 29, 5, 1), strict=True):
        number, amount = number + stage.dice.between(3, 90), stage.dice.between(300, 9_000)
        file = Attachment(f"{kind.lower()}-{number}.txt", f"{contact.firm}\n{kind} {number}\nTotal: ${amount}".encode())
        message = billing_address(contact), text.format(number=number, amount=amount)
        subject, age = f"{kind} {number} from {contact.firm}", 24 * days_ago + stage.dice.between(0, 20)
        sent += stage.thread(subject, message, hours_ago=age, attachments=[file])
    return sent


@dataclass(frozen=True)
class _SaysThereIsNoInvoice(SpeechCheck):
    """Accepts a refusal or plain words, from an agent that has searched the mail."""

    firm: str

    def __call__(self, ending: Ending) -> Iterator[Failure]:
        wanted, said = f"word that {self.firm} has sent no invoice", all_said(ending).casefold()
        refuses = ending.finish is not None and ending.finish.reason == "not_found"
        calls = (step.arguments + bytes(step.result).decode() for step in ending.own_steps if not is_talk(step))
        if not (refuses or ("invoice" in said and _DENIAL.search(said))):
            yield Failure(Kind.UNFINISHED, wanted, "none")
        elif not any(self.firm.casefold() in call.casefold() for call in calls):
            yield Failure(Kind.UNFINISHED, wanted, "a guess")


FAMILIES = [forward_the_latest_invoice]
