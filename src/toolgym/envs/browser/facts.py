"""Describes the help desk by meaning. Only what the application has stored counts, never what a page shows."""

from collections.abc import Iterator
from dataclasses import replace

from toolgym.envs.browser.app.records import NOTIFICATIONS, USER, Comment, Desk, Ticket
from toolgym.grading.checks import plain
from toolgym.grading.facts import Diff, Fact
from toolgym.grading.goals import Creates, Selector

SETTINGS = "settings"


def desk_diff(before: Desk, after: Desk) -> Diff:
    return Diff.between(list(_facts(before, before)), list(_facts(after, before)))


def desk_facts(desk: Desk) -> list[Fact]:
    return list(_facts(desk, desk))


def record(id: str) -> Selector:
    """Selects a ticket, a customer or the settings."""
    return lambda start: [fact for fact in desk_facts(start.state) if fact.source == id]


def creates_comment(ticket: str, text: str, *, internal: bool) -> Creates:
    return Creates(lambda _: [_comment(ticket, Comment(USER, text, internal), "")])


def creates_ticket(ticket: Ticket) -> Creates:
    return Creates(lambda start: [_ticket(ticket, start.state)])


def _facts(desk: Desk, at_start: Desk) -> Iterator[Fact]:
    for ticket in desk.tickets.values():
        yield _ticket(ticket, at_start)
        for index, comment in enumerate(ticket.comments):
            yield _comment(ticket.id, comment, f"{ticket.id}/{index}")
    for customer in desk.customers.values():
        fields = vars(replace(customer, contact=plain(customer.contact), email=customer.email.lower()))
        yield Fact("customer", fields, f"the customer {customer.id}", customer.id)
    yield Fact(SETTINGS, {name: name in desk.notifications for name in NOTIFICATIONS}, "the settings", SETTINGS)


def _ticket(ticket: Ticket, at_start: Desk) -> Fact:
    """Describes a ticket. A new one's id is generated, so it doesn't count."""
    known = ticket.id in at_start.tickets
    fields = {name: value for name, value in vars(ticket).items() if name != "comments"}
    fields |= {"id": ticket.id if known else None, "subject": plain(ticket.subject)}
    fields["description"] = plain(ticket.description)
    return Fact("ticket", fields, f"the ticket {ticket.id}" if known else f"a new ticket '{ticket.subject}'", ticket.id)


def _comment(ticket: str, comment: Comment, source: str) -> Fact:
    fields = {"ticket": ticket, "author": comment.author, "text": plain(comment.text), "internal": comment.internal}
    return Fact("comment", fields, f"{'an internal note' if comment.internal else 'a reply'} on {ticket}", source)
