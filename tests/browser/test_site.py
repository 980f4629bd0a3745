"""The help desk's own rules, which hold whatever a page lets the browser send."""

import pytest

from toolgym.envs.browser.app.site import HelpDesk
from toolgym.envs.browser.gate import Request
from toolgym.envs.browser.tasks import sample

DETAILS = {"status": "Open", "priority": "High", "assignee": "Mara Lind"}


def post(site, path, form):
    return site(Request("POST", path, {name: value.split(",") for name, value in form.items()}))


@pytest.mark.parametrize(
    ("path", "form", "alert"),
    [
        ("/tickets/T-105", DETAILS, "Only the Billing team"),
        ("/tickets/T-105/comments", {"comment": "Hello"}, "Only the Billing team"),
        ("/tickets/T-105/delete", {"confirmation": "T-105"}, "Only the Billing team"),
        ("/tickets/T-111/merge", {"target": "T-105"}, "Only the Billing team"),
        ("/", {"selected": "T-103,T-105", "assignee": "Priya Nair"}, "Only the Billing team"),
        ("/", {"selected": "T-103", "assignee": "Choose"}, "Choose the assignee"),
        ("/tickets/T-103", DETAILS | {"priority": "Highest"}, "Choose the priority"),
        ("/tickets/T-103/comments", {"comment": " "}, "The comment must have"),
        ("/tickets/T-103/merge", {"target": "T-106"}, "the same customer"),
        ("/tickets/T-103/merge", {"target": "T-103"}, "another ticket"),
        ("/tickets/T-103/delete", {"confirmation": "yes"}, "to confirm"),
        ("/tickets/new", {"subject": "Kept", "description": "x", "priority": "Low"}, 'value="Kept"'),
        ("/customers/C-1", {"contact": "Niamh", "email": "nowhere", "plan": "Basic"}, "not an email address"),
    ],
)
def test_a_rejected_form_says_why_and_changes_nothing(path, form, alert):
    desk = sample.start().state
    response = post(HelpDesk(desk), path, form)
    assert (response.status, desk) == (422, sample.start().state)
    assert alert in response.html


def test_opening_an_address_never_changes_anything():
    desk = sample.start().state
    assert HelpDesk(desk)(Request("GET", "/tickets/T-103/delete", {"confirmation": ["T-103"]})).status == 200
    assert desk == sample.start().state


def test_a_merged_ticket_is_frozen_and_keeps_its_target():
    site = HelpDesk(sample.start().state)
    assert post(site, "/tickets/T-117/merge", {"target": "t-112"}).status == 303
    assert post(site, "/tickets/T-117", DETAILS).status == 422
    assert post(site, "/tickets/T-112/delete", {"confirmation": "T-112"}).status == 422
