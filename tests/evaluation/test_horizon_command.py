"""Runs `toolgym horizon` on the office, with an agent that fails above a known level."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.mock_provider import Refusal, mock_provider
from tests.support.processes import TOOLGYM, cli, cli_json, launched_chromium, refusal, started, wait_until
from tests.support.prompt_cache import SONNET
from tests.support.reports import page_of, printed
from tests.support.runs import outcomes

SKILL = "chain"
CLIMBER = ("--agent", "tests.support.climber:agent")
SEARCH = ("horizon", *CLIMBER, "--skill", SKILL, "--episodes", 16, "--max-level", 5)
GIVING_UP = [("task_finish", {"outcome": "partial"})]


def climbing(path, passes, **variables):
    return {"RUN": str(path), "PASSES": str(passes), **variables}


def verdicts(path):
    return [(outcome.task_id, outcome.passed) for outcome in outcomes(path)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("horizon") / "run.db"
    return path, cli_json(*SEARCH, "--out", path, **climbing(path, 3))


def test_it_finds_where_the_agent_breaks(run):
    path, result = run
    found = result["skills"][SKILL]
    assert 2 < found["interval"][0] < 3 + 0.1 < found["level"] < 4 - 0.1 < found["interval"][1] < 5
    assert (found["episodes"], found["position"], found["limited_by"]) == (16, "within", None)
    assert sum(found["near"]["root_causes"].values()) == found["near"]["failed"] > 4
    assert (result["finished"], "success_rate" in result) == (True, False)
    assert all(task_id.endswith("-test") for task_id, _ in verdicts(path))


def test_it_is_an_ordinary_run(run):
    path, _ = run
    assert "Every observation and grade is identical" in cli("replay", path).stdout
    assert len(cli("export", path).stdout.splitlines()) == 16
    assert "checks:" in cli("tasks", "draft", path, "--task", verdicts(path)[2][0]).stdout
    shown = cli("report", path).stdout
    assert f"{SKILL}: level 3.5, about " in shown
    assert ("====o" in shown, "Success" in shown) == (True, False)


def test_the_page_draws_the_curve_and_a_dot_lists_its_episodes(run):
    path, result = run
    with launched_chromium() as browser:
        page = browser.new_page()
        page.goto(page_of(path))
        assert (page.inner_text(".levels strong"), page.locator("#success").count()) == ("level 3.5", 0)
        page.wait_for_selector("#episodes tr")
        page.click(".curve a[href$='level=4'] circle")
        at_four = result["skills"][SKILL]["by_level"][3]["episodes"]
        assert page.locator("#episodes .failed").count() == page.locator("#episodes tr").count() == at_four


def test_a_killed_run_goes_on_to_the_same_episodes(run, tmp_path):
    path = tmp_path / "run.db"
    command = [*TOOLGYM, *SEARCH, "--episodes", 12, "--out", path]
    with started(command, **climbing(path, 3, HANGS_AT_SEED="9")) as process:
        wait_until(path.with_suffix(".hung").exists)
        process.kill()
    resume = f"toolgym horizon --resume --out {path}"
    assert resume in refusal("eval", "--resume", "--out", path)
    assert resume in refusal("compare", run[0], path)
    cli("horizon", "--resume", "--out", path, "--episodes", 16, "--concurrency", 1, **climbing(path, 3))
    assert verdicts(path) == verdicts(run[0])


def test_a_limit_that_sets_the_horizon_is_named_and_the_gate_sees_the_fall(run, tmp_path):
    path, junit, known = tmp_path / "run.db", tmp_path / "junit.xml", tmp_path / "known.txt"
    shown = cli(*SEARCH, "--max-steps", 8, "--out", path, **climbing(path, 0, DAWDLES="1")).stdout
    assert f"{SKILL}: below level 1, it fails most tasks of 1 dependent step\n" in shown
    assert "The limit on steps, and not skill alone, sets this horizon" in shown

    fall = cli_json("compare", run[0], path, "--fail-on-regression", "--junit", junit, status=1)
    change = fall["skills"][SKILL]
    assert (fall["regressed"], change["difference"], change["interval"][0]) == ([SKILL], None, None)
    assert -3 < change["interval"][1] < -1
    assert ElementTree.parse(junit).find(f".//testcase[@name='{SKILL}']/failure") is not None
    assert "at least +" in cli("compare", path, run[0], "--fail-on-regression").stdout
    known.write_text(SKILL)
    assert "none is left to compare" in refusal("compare", run[0], path, "--known-failures", known)

    same = cli_json("compare", run[0], run[0], "--fail-on-regression")["skills"][SKILL]
    assert same["interval"][0] < same["difference"] == 0 < same["interval"][1]


def test_crashes_on_long_tasks_are_not_failures_and_pass_no_gate(run, tmp_path):
    path = tmp_path / "run.db"
    found = cli_json(*SEARCH, "--episodes", 8, "--out", path, **climbing(path, 9, CRASHES_ABOVE="2"))["skills"][SKILL]
    assert (found["level"], found["position"], found["highest_level"], found["interval"][1]) == (None, "above", 2, None)
    assert found["episodes"] == 8
    assert found["errors_above"] == found["errors"] > 0
    assert "above level 2 ended in an error" in cli("compare", run[0], path, "--fail-on-regression", status=2).stderr


def test_max_cost_and_an_outage_each_stop_it_until_it_is_resumed(tmp_path):
    path, reply = tmp_path / "run.db", [GIVING_UP]
    with mock_provider(lambda _: reply[0], lambda *_: {"input_tokens": 100_000, "output_tokens": 0}) as provider:
        model = ("--model", SONNET, "--base-url", provider.url, "--retries", 0)
        first = cli(
            "horizon", *model, "--skill", SKILL, "--episodes", 8, "--max-cost", 1, "--out", path, "--json", status=3
        )
        stopped = json.loads(first.stdout)
        assert (stopped["finished"], stopped["cost_usd"]) == (False, pytest.approx(1.2))
        assert (
            f"with 4 episodes still to play. To go on, raise the limit: toolgym horizon --resume --out {path}"
            in first.stderr
        )
        assert stopped["skills"][SKILL]["near"]["each"]["cost_usd"] == pytest.approx(0.3)

        reply[0] = Refusal(500)
        assert "Errors stopped the search" in cli("horizon", "--resume", "--out", path, status=2).stderr
        reply[0] = GIVING_UP
        found = cli_json("horizon", "--resume", "--out", path)["skills"][SKILL]
    assert (found["position"], found["level"], found["interval"][0], found["errors"]) == ("below", None, None, 0)


def test_a_fixed_run_shows_its_levels_and_does_not_mix_with_a_search(run, tmp_path):
    path = tmp_path / "run.db"
    tasks = ("office", "--seeds", 2, "--skill", SKILL, "--level", "1-2")
    rates = cli_json("eval", *tasks, *CLIMBER, "--out", path, **climbing(path, 1))["by_level"][SKILL]
    assert {level: rate["passed"] for level, rate in rates.items()} == {"1": 2, "2": 0}
    assert f"{SKILL} 2 0/2 0%" in printed(path)
    assert "is not a run of `toolgym horizon`" in refusal("compare", path, run[0])
    assert "toolgym compare" in refusal("report", path, run[0])
    assert "toolgym eval --resume" in refusal("horizon", "--resume", "--out", path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "There is no agent"),
        (("calendar", "--agent", "noop"), "has no skills"),
        (("--agent", "noop", "--skill", SKILL, "--tools", "calendars_list"), "Level 1 needs "),
    ],
)
def test_bad_options_leave_no_run(arguments, message, tmp_path):
    assert message in refusal("horizon", *arguments, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
