import json

import pytest
from playwright.sync_api import expect

from tests.support.gate import ERRORS, FAILS, PASSES, status_of, stored
from tests.support.reports import HOSTILE
from toolgym.agents.usage import ModelCall
from toolgym.errors import ToolgymError

STEADY = {f"steady-{number}": PASSES for number in range(6)}
FITS = "[...document.querySelectorAll('html, dialog, #runs .scrolls')].every(n => n.scrollWidth <= n.clientWidth)"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Three releases. The second began last and has no price, and the third breaks one task and adds another."""
    folder = tmp_path_factory.mktemp("lineup")

    def release(label, day, dollars, seconds, results, **config):
        call, config = ModelCall("openai:m", 0.5, dollars, 100, 10), {"agent": None, "model": "openai:m"} | config
        info = {"label": label, "started": f"2027-03-0{day}T09:00:00Z", "commit": str(day) * 40, "says": HOSTILE}
        return stored(folder / f"{day}.db", STEADY | results, config=config, call=call, seconds=seconds, **info)

    return [
        release("v1", 1, 0.02, 2, {HOSTILE: PASSES, "mended": FAILS, "shaky": PASSES}),
        release(HOSTILE, 3, None, 4, {HOSTILE: PASSES, "mended": PASSES, "shaky": "PPPPE"}, temperature=0.5),
        release("v3", 2, 0.04, 8, {HOSTILE: FAILS, "mended": PASSES, "shaky": PASSES, "new": FAILS}),
    ]


def page_of(*runs):
    assert status_of("report", *runs) == 0
    return runs[-1].with_name(f"{runs[-1].stem}-compared.html").as_uri()


def test_the_page_sets_runs_side_by_side_and_over_time_and_opens_the_episodes_that_flipped(page, runs):
    page.goto(page_of(*runs))
    expect(page.locator("h1")).to_have_text("v3 is worse than v1 on 1 task.")
    expect(page.locator(".left-out")).to_contain_text("Left out 1 task that not every run has")
    expect(page.locator("#runs .success b")).to_have_text(["88.9%", "97.8%", "88.9%"])
    expect(page.locator("#runs .cost")).to_contain_text(["$0.02", "unknown", "$0.04"])
    expect(page.locator("#runs .setup")).to_have_text(["temperature not set → 0.5", "temperature 0.5 → not set"])
    expect(page.locator("#cost g > text:last-child")).to_have_text(["A", "C", "B"])
    heights = "(points) => points.map((point) => point.getAttribute('cy'))"
    assert page.locator("#cost circle").evaluate_all(heights) == ["50.0%", "0.0%"]
    assert page.locator("#latency circle").evaluate_all(heights) == ["75.0%", "0.0%", "50.0%"]

    expect(page.locator("#matrix tbody th")).to_have_text([HOSTILE, "shaky", "mended"])
    page.locator(".cell.flagged").click()
    for _ in ("opened", "reloaded"):
        expect(page.locator(".pane > .controls .verdict")).to_have_text(["Trial 1: passed", "Trial 1: failed"])
        expect(page.locator(".pane").last.locator("#causes")).to_contain_text(HOSTILE)
        page.reload()
    page.locator("#left-trial-3").click()
    expect(page.locator(".pane > .controls .verdict").first).to_have_text("Trial 3: passed")
    page.locator(".pane").first.locator(".step-link").first.click()
    expect(page.locator(".linked")).to_be_in_viewport()
    page.set_viewport_size({"width": 380, "height": 740})
    assert page.evaluate(FITS)
    page.keyboard.press("Escape")
    page.get_by_text("1 down, 1 up").first.click()
    expect(page.locator("#matrix tbody th")).to_have_text(["shaky", "mended"])
    assert (page.title(), page.locator("img").count()) == ("3 runs on tasks.yaml", 0)


def test_runs_of_release_1_are_set_side_by_side(page, kept_run):
    page.goto(page_of(kept_run("calendar-reference"), kept_run("calendar-flawed")))
    expect(page.locator("h1")).to_have_text("calendar-flawed is worse than calendar-reference.")
    expect(page.locator("#matrix tbody tr")).to_have_count(18)
    page.locator("#matrix tbody th a").first.click()
    expect(page.locator(".pane #steps")).to_have_count(2)


def test_json_gives_each_run_and_each_step(runs, capfd):
    status_of("report", *runs, "--json")
    found = json.loads(capfd.readouterr().out)
    assert [run["label"] for run in found["runs"]] == ["v1", HOSTILE, "v3"]
    assert [run["cost_usd"] for run in found["runs"]] == [pytest.approx(0.9), None, pytest.approx(1.8)]
    assert [step["regressed"] for step in found["steps"]] == [[], [HOSTILE]]
    assert (found["tasks"], found["not_in_every_run"]) == (9, ["new"])


def test_errors_that_could_hide_a_regression_are_the_headline(tmp_path, capfd):
    page_of(stored(tmp_path / "a.db", STEADY | {"x": ERRORS}), stored(tmp_path / "b.db", STEADY | {"x": FAILS}))
    assert "Errors could be hiding a regression from a to b." in capfd.readouterr().out


def test_too_many_runs_are_refused_and_no_run_is_overwritten(runs):
    with pytest.raises(ToolgymError, match="at most 50 runs"):
        status_of("report", *runs * 17)
    with pytest.raises(ToolgymError, match="would overwrite"):
        status_of("report", *runs, "--out", runs[0])
