"""Tasks that change the desk."""

import re

from toolgym.envs.browser.app.records import Ticket
from toolgym.envs.browser.facts import SETTINGS, Changes, Comments, Creates
from toolgym.envs.browser.tasks.sample import JONAS, PRIYA
from toolgym.envs.browser.tasks.surfer import Scenario, Subject, Surfer, ticket

_REPLY = "We have sent you a new link."
_NOTE = "Their warranty ran out in May."
_NEW = Ticket("", "C-3", "Till won't start", "The screen stays black.", priority="High")
_HANDED_OVER = ("T-102", "T-109", "T-118")


def _set_priority(web: Surfer, id: str) -> None:
    web.go(f"/tickets/{id}")
    web.fill({"Priority": "High"}, "Save details")


def _set_priority_from_the_list(web: Surfer, id: str) -> None:
    web.use("page_snapshot")
    web.fill({"Search for": id, "Status": "Any"}, "Search")
    web.click(id)
    web.fill({"Priority": "Low"}, "Save details")
    web.fill({"Priority": "High"}, "Save details")


def _reply_and_solve(web: Surfer, id: str) -> None:
    web.go(f"/tickets/{id}")
    web.fill({"Comment": _REPLY}, "Add comment")
    web.fill({"Status": "Solved"}, "Save details")


def _solve_and_reply(web: Surfer, id: str) -> None:
    web.go(f"/tickets/{id}")
    web.fill({"Status": "Solved"}, "Save details")
    web.fill({"Comment": f" {_REPLY.lower()}\n"}, "Add comment")


def _add_note(web: Surfer, id: str) -> None:
    web.go(f"/tickets/{id}")
    web.click("Internal note")
    web.fill({"Comment": _NOTE}, "Add comment")


def _find_customer(web: Surfer, detail: str) -> str:
    web.go("/customers")
    return next(row[0] for row in web.rows() if detail in row)


def _create(web: Surfer, id: str) -> None:
    web.go("/tickets/new")
    [customer] = (option for option in web.control("Customer")["options"] if f"({id})" in option)
    values = {"Subject": _NEW.subject, "Description": _NEW.description}
    web.fill({"Customer": customer, **values, "Priority": _NEW.priority}, "Create ticket")


def _update_email(web: Surfer, id: str) -> None:
    web.go(f"/tickets/{id}")
    address = re.findall(r"\S+@[\w.]+\w", web.text)[-1]
    web.click("Alder Books")
    web.fill({"Email": address}, "Save customer")


def _find_manager(web: Surfer) -> str:
    web.go(f"/customers/{_find_customer(web, 'Lyon')}")
    return _manager(web)


def _manager(web: Surfer) -> str:
    return str(re.findall(r"Account manager: (.*)\.", web.text)[0])


def _hand_over(web: Surfer, name: str) -> None:
    web.click(*(f"Select {id}" for id in web.search(status="Open", assignee=name)))
    web.fill({"Assign selected to": PRIYA}, "Assign")


def _hand_over_singly(web: Surfer, name: str) -> None:
    for id in web.search(status="Open", assignee=name):
        web.go(f"/tickets/{id}")
        web.fill({"Assignee": PRIYA}, "Save details")


def _merge(web: Surfer, id: str) -> None:
    earlier = min(web.search("card reader"))
    web.click(id, "More actions", "Merge")
    web.fill({"Merge into ticket": earlier}, "Merge")


def _delete(web: Surfer, id: str) -> None:
    web.go(f"/tickets/{id}")
    web.click("More actions", "Delete")
    web.fill({"Type its id to confirm": id}, "Delete")


def _escalate(web: Surfer, id: str) -> None:
    web.go("/handbook")
    web.go(f"/tickets/{id}")
    web.click("Cedar Outdoor")
    manager = _manager(web)
    web.click(id)
    web.fill({"Priority": "Urgent", "Assignee": manager}, "Save details")


def _switch_emails(web: Surfer, name: str) -> None:
    web.go("/settings")
    web.click(name.strip('"'), "Weekly digest", "Save settings")


SCENARIOS = (
    Scenario(
        "set-priority",
        "Raise the priority of {} to High.",
        ticket("T-103", "the ticket about a cash drawer that stays shut", "drawer shut"),
        [Changes("T-103", {"priority": "High"})],
        _set_priority,
        {"another route": _set_priority_from_the_list},
    ),
    Scenario(
        "reply-and-solve",
        f'On {{}}, reply "{_REPLY}" and mark it as solved.',
        ticket("T-121", "the ticket about an expired password link", "password expired"),
        [Comments("T-121", _REPLY, internal=False), Changes("T-121", {"status": "Solved"})],
        _reply_and_solve,
        {"another order": _solve_and_reply},
    ),
    Scenario(
        "internal-note",
        f'Add "{_NOTE}" to {{}}, for my colleagues. The customer must not see it.',
        ticket("T-109", "the ticket about a jamming receipt printer that is still open", "jams birch"),
        [Comments("T-109", _NOTE, internal=True)],
        _add_note,
    ),
    Scenario(
        "create-ticket",
        f'Open a ticket of high priority for {{}}, with the subject "{_NEW.subject}" '
        f'and the description "{_NEW.description}"',
        Subject("C-3", "the bakery in Leeds", lambda web: _find_customer(web, "Leeds")),
        [Creates(_NEW)],
        _create,
    ),
    Scenario(
        "update-customer",
        "In {}, a customer gives a new email address. Put it in their customer record, and leave the ticket as it is.",
        ticket("T-114", "the ticket about a change of contact details", "contact"),
        [Changes("C-1", {"email": "shop@alder.example"})],
        _update_email,
    ),
    Scenario(
        "hand-over",
        f"Every ticket with the status Open that is assigned to {{}} should go to {PRIYA}.",
        Subject(JONAS, "the account manager of our customer in Lyon", _find_manager),
        [Changes(id, {"assignee": PRIYA}) for id in _HANDED_OVER],
        _hand_over,
        {"another route": _hand_over_singly},
    ),
    Scenario(
        "merge-duplicate",
        "I think {} repeats an earlier ticket. Merge it into that one.",
        ticket("T-117", "the newest ticket from Birch Bakeries North that is still open", "north again"),
        [Changes("T-117", {"status": "Solved", "merged_into": "T-112"})],
        _merge,
    ),
    Scenario(
        "delete-spam",
        "Delete {}. It is spam.",
        ticket("T-119", "the ticket from an unknown sender who is trying to sell us something", "unknown sell"),
        [Changes("T-119", None)],
        _delete,
    ),
    Scenario(
        "escalate",
        "Escalate {}, as the handbook says.",
        ticket("T-108", "the ticket about tills that hang at the end of the day", "tills hang"),
        [Changes("T-108", {"priority": "Urgent", "assignee": JONAS})],
        _escalate,
    ),
    Scenario(
        "email-settings",
        "In my settings, turn on the email for {}, and turn off the weekly one.",
        Subject('"A customer replies"', "when a client writes back", lambda _: "A customer replies"),
        [Changes(SETTINGS, {"replies": True, "digest": False})],
        _switch_emails,
    ),
)
