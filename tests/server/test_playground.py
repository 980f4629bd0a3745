import json

from playwright.sync_api import expect

from tests.support.processes import run_server
from tests.support.solutions import solution_of


def call(page, name, arguments):
    page.select_option("#tool", name)
    page.fill("#arguments", arguments)
    page.click("#call button.main")


def test_a_task_is_picked_played_watched_and_graded(page, server):
    page.goto(server)
    page.select_option("#task", "create-event-1-id")
    page.click("#start button")
    expect(page.locator("#prompt")).to_contain_text("Partnership deep dive")
    call(page, "events_get", "<img src=x>")
    expect(page.locator(".failed-call")).to_contain_text("<img src=x>")
    name, arguments = solution_of("create-event-1-id")[0]
    call(page, name, json.dumps(arguments))
    expect(page.locator(".block.changed")).to_have_text("Partnership deep dive")
    page.click("#finish")
    expect(page.locator("#grade")).to_have_text("Grade: passed")


def test_a_server_with_a_token_asks_for_it(page):
    with run_server("--token", "open-sesame") as running:
        page.goto(running.url)
        page.fill("#token", "open-sesame")
        page.click("#sign-in button")
        page.select_option("#task", "reschedule-1-id")
        page.click("#start button")
        page.click("#finish")
        expect(page.locator("#grade")).to_contain_text("unfinished: expected")
