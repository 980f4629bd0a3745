"""A task is found, played and graded, in any environment and at any width."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.support.playground import PATIENCE, call, field, finish, hosting, pick, settle, start
from tests.support.processes import ROOT
from tests.support.solutions import solution_of
from tests.support.systems import solution_calls
from toolgym.loading.registry import load_environment

WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
NOTES_SERVER = [sys.executable, "-I", "-S", str(ROOT / "tests" / "bridge" / "notes_server.py")]


def test_a_calendar_task_is_found_played_watched_and_graded(page, server):
    page.set_default_timeout(PATIENCE)
    page.goto(server)
    expect(page.locator("#tasks code").first).to_have_text("create-event-1-name", timeout=PATIENCE)
    page.fill("#search", "deep PARTNERSHIP")
    page.select_option("#family", "create-event")
    found = page.locator("#tasks .excerpt").all_inner_texts()
    assert found
    assert all("Partnership deep dive" in request for request in found)
    pick(page, "create-event-1-id")
    expect(page.locator("#task-name")).to_have_text("Create event")
    expect(page.locator("#request")).to_contain_text("Partnership deep dive")
    expect(page.locator("#view .block").first).to_be_in_viewport()

    call(page, *solution_of("create-event-1-id")[0])
    expect(field(page, "summary")).to_have_value("Partnership deep dive")
    expect(page.locator("#view .block.changed", has_text="Partnership deep dive")).to_be_in_viewport()
    expect(page.locator("#view .grid:has(.changed)")).to_be_in_viewport(ratio=0.99)
    for name in page.locator("#tool option").all_inner_texts():
        page.evaluate("chooseTool", name)
    page.select_option("#tool", "events_insert")
    page.set_viewport_size(NARROW)
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"]
    finish(page)
    expect(page.locator("#grade h2")).to_have_text("Grade: passed")

    page.click("#choose")
    page.fill("#seed", "7")
    page.click("#generate")
    expect(page.locator("#request")).to_have_text(load_environment("calendar").suites.task("seed-7").request)
    finish(page, "partial")
    expect(page.locator("#grade h2")).to_have_text("Grade: failed")
    expect(page.locator("#grade li").first).to_be_in_viewport()


def test_the_office_generates_a_task_from_a_seed(page):
    office = load_environment("office")
    with hosting(office) as server:
        page.set_default_timeout(PATIENCE)
        page.goto(server.url)
        page.fill("#seed", "7")
        page.click("#generate")
        expect(page.locator("#request")).to_have_text(office.suites.task("seed-7").request, timeout=PATIENCE)


def test_a_task_in_a_real_repository_is_played(page):
    repo = load_environment("repo")
    task = repo.suites.suite("repo").tasks[0]
    with hosting(repo) as server:
        start(page, server.url, task.id)
        for name, arguments in solution_calls(repo, task.id):
            if name != "task_finish":
                call(page, name, arguments)
        finish(page)
        expect(page.locator("#grade h2")).to_have_text("Grade: passed")
        expect(page.locator("#view .changed").first).to_be_visible()


def test_errors_appear_in_view_and_text_stays_text(page):
    with hosting() as server:
        start(page, server.url)
        for size in (WIDE, NARROW):
            page.set_viewport_size(size)
            call(page, "pay", {"cents": 5, "<img src=x>": 1})
            field(page, "cents").scroll_into_view_if_needed()
            expect(page.locator("#outcome")).to_contain_text("<img src=x>")
            expect(page.locator("#outcome")).to_be_in_viewport(ratio=0.99)
        call(page, "pay", {"cents": 5, "tags": ["<img src=x>"]})
        for part in ("#request", "#briefing", "#about", ".reply", "#view"):
            expect(page.locator(part)).to_contain_text("<img src=x>")
        assert page.locator("img").count() == 0
        assert page.get_attribute("meta[http-equiv]", "content") == (
            "default-src 'none'; connect-src 'self'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
        )
        page.route("**/step", lambda route: route.abort())
        settle(page)
        page.click("#send")
        page.locator("#history").scroll_into_view_if_needed()
        expect(page.locator("#notice")).to_contain_text("The server did not answer")
        expect(page.locator("#notice")).to_be_in_viewport(ratio=0.99)


@pytest.mark.crashes
def test_a_crash_of_the_environment_is_an_error_and_no_grade(page):
    grade = page.locator("#grade")
    with hosting() as server:
        start(page, server.url)
        call(page, "crash", {})
        expect(page.locator("#outcome")).to_contain_text("an error in the environment")
        finish(page)
        expect(grade.locator("h2")).to_have_text("Error: the environment broke")
        expect(grade).to_contain_text("KeyError('ledger')")

        page.click("#restart")
        expect(grade).to_be_hidden()
        call(page, "unplug", {})
        expect(grade.locator("h2")).to_have_text("Error: the environment broke")
        expect(grade).to_contain_text("The mainframe has gone.")

        page.click("#choose")
        page.click("#free-play")
        call(page, "unplug", {})
        expect(grade.locator("h2")).to_have_text("Error: the environment broke")
        assert server.count() == 0


def test_a_bridged_server_is_played(page, tmp_path):
    path = tmp_path / "notes.yaml"
    check = {"file": {"path": "list.txt", "equals": "Milk"}}
    task = {"id": "write-list", "request": "Write a list.", "checks": [check]}
    notes = {"command": NOTES_SERVER, "env": {"MARKS": str(tmp_path)}}
    path.write_text(json.dumps({"version": 1, "server": notes, "tasks": [task]}))
    with hosting(str(path)) as server:
        start(page, server.url, "write-list")
        page.select_option("#tool", "write_file")
        field(page, "path").fill("list.txt")
        field(page, "content").fill("Milk")
        page.click("#send")
        expect(page.locator("#view")).to_contain_text("Milk")
        finish(page)
        expect(page.locator("#grade h2")).to_have_text("Grade: passed")


def test_calendar_gym_is_played_although_it_has_routes_of_the_same_names(page):
    with hosting("calendar-gym") as server:
        page.goto(server.url)
        page.click("#free-play")
        call(page, "create_calendar", {"summary": "Offsite"})
        page.reload()
        call(page, "get_calendar_list", {})
        expect(page.locator(".reply").first).to_contain_text("Offsite")
        page.click("#restart")
        expect(page.locator("#calls details")).to_have_count(0)
        call(page, "get_calendar_list", {})
        expect(page.locator(".reply")).not_to_contain_text("Offsite")
