import pytest
from playwright.sync_api import expect

from tests.support.mock_provider import mock_provider, solver
from tests.support.processes import cli

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\">"


def careless(turn):
    """Solves tasks by id. Given a description, it writes a hostile title to the wrong calendar."""
    if "@group.calendar" in turn.prompt:
        return solver(turn)
    when = {"start": {"dateTime": "2026-01-15T15:00:00Z"}, "end": {"dateTime": "2026-01-15T16:00:00Z"}}
    return [[(HOSTILE, {})], [("events_insert", {"calendarId": "primary", "summary": HOSTILE, **when})], HOSTILE][
        len(turn.results)
    ]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "run.db"
    with mock_provider(careless) as provider:
        cli(
            "eval",
            "calendar-smoke",
            "--trials",
            2,
            "--model",
            f"openai:{HOSTILE}",
            "--base-url",
            f"{provider.url}/v1",
            "--out",
            path,
        )
    cli("report", path)
    return path.with_suffix(".html").as_uri()


def test_the_headline_and_the_three_findings_are_shown(page, report):
    page.goto(report)
    expect(page.locator("#success")).to_have_text("50%")
    for text in ("Do long chains fail more?", "description: -100 points over 20 pairs", "What goes wrong in calls?"):
        expect(page.get_by_text(text)).to_be_visible()


def test_episodes_are_paged_and_filtered(page, report):
    page.goto(report)
    page.click("#next")
    expect(page.locator("#count")).to_have_text("51 to 80 of 80")
    page.select_option("#verdict", "failed")
    page.fill("#search", "share-")
    expect(page.locator("#episodes a")).to_have_text(["share-calendar-1-description"] * 2)
    page.locator("#episodes a").last.click()
    expect(page.locator("#detail h2")).to_have_text("share-calendar-1-description, trial 2: failed")


@pytest.mark.parametrize("width", [1280, 380])
def test_an_episode_shows_its_causes_calls_and_week_with_text_as_text(page, report, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report + "#episode-2")
    expect(page.locator("#causes")).to_contain_text("wrong entity at step 2")
    expect(page.locator(".failed-call summary")).to_contain_text("unknown_tool")
    expect(page.locator(".block.changed")).to_have_text(HOSTILE)
    page.click("#conversation summary")
    expect(page.locator("#conversation .text").last).to_have_text(HOSTILE)
    assert (page.locator("img").count(), page.title().startswith("openai:</script>")) == (0, True)
    assert page.evaluate(
        "[document.documentElement, document.getElementById('detail')].every(n => n.scrollWidth <= n.clientWidth)"
    )


def test_an_environment_of_files_shows_what_changed_in_them_as_text(page, tmp_path):
    (tmp_path / "mine.py").write_text(
        f"def agent(seat): seat.call('files_write', {{'path': 'README.md', 'content': {HOSTILE!r}}})"
    )
    cli("eval", "repo", "--agent", "mine:agent", "--limit", 1, "--out", "run.db", cwd=tmp_path)
    cli("report", "run.db", cwd=tmp_path)
    page.goto((tmp_path / "run.html").as_uri() + "#episode-1")
    expect(page.locator("pre .changed").filter(has_text=HOSTILE)).to_have_count(1)
    assert page.locator("img").count() == 0
