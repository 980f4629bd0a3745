import json

import pytest
from junitparser import Error, Failure, JUnitXml, Skipped
from msgspec.structs import fields

from tests.support.gate import ERRORS, FAILS, PASSES, status_of, stored
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.known_failures import read_known_failures

HOSTILE = ']]></failure><x a="1">&amp; \x00\x1b[31m\ufffe é\n::error::owned'
SPELLED = ']]></failure><x a="1">&amp; \\x00\\x1b[31m\\ufffe é'


def steady(count, letters=PASSES):
    return {f"steady-{number}": letters for number in range(count)}


@pytest.fixture
def gate(tmp_path, capfd, monkeypatch):
    """Compares two runs as CI would. Gives the exit status and the log, with single spaces."""
    monkeypatch.chdir(tmp_path)

    def run(before, after, *options, **of_b):
        a, b = stored(tmp_path / "a.db", before), stored(tmp_path / "b.db", after, **of_b)
        status = status_of("compare", a.name, b.name, "--fail-on-regression", "--junit", "junit.xml", *options)
        return status, " ".join(capfd.readouterr().out.split())

    return run


def cases(path="junit.xml"):
    """Each test case's result, or None for a pass. The file's own counts must agree."""
    [suite] = JUnitXml.fromfile(str(path))
    found = {case.name: next(iter(case.result), None) for case in suite}
    kinds = [type(result) for result in found.values()]
    counts = (len(kinds), *map(kinds.count, (Failure, Error, Skipped)))
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == counts
    return found


def test_four_of_six_tasks_breaking_fails_the_gate_and_names_them_with_their_causes(gate):
    status, log = gate(steady(6), steady(6) | steady(4, FAILS))
    assert status == 1
    assert "4 tasks are worse in B, by more than chance explains. Over all tasks the change is -66.7 points" in log
    assert "Regressed in B (4 tasks): steady-0 5/5 to 0/5 unfinished: It was left undone." in log
    failures = {name: result.message for name, result in cases().items() if result is not None}
    assert failures == steady(4, "Went from 5/5 to 0/5. unfinished: It was left undone.")


@pytest.mark.parametrize("count", [5, 50, 500])
def test_one_task_breaking_fails_the_gate_among_any_number_of_steady_ones(gate, count):
    status, log = gate(steady(count) | {"lunch": PASSES}, steady(count) | {"lunch": FAILS}, "--json")
    found = json.loads(log)
    assert (status, found["regression"], found["worse_overall"], found["regressed"]) == (1, True, False, ["lunch"])


def test_gains_elsewhere_hide_no_regression(gate):
    status, log = gate(steady(20, FAILS) | {"lunch": PASSES}, steady(20) | {"lunch": FAILS})
    assert status == 1
    assert "1 task is worse in B, by more than chance explains. Over all tasks the change is +90.5 points" in log


def test_a_loss_that_chance_explains_is_named_but_passes(gate):
    status, log = gate(steady(5) | {"lunch": PASSES}, steady(5) | {"lunch": "PPFEP"})
    assert status == 0
    assert "could be chance (1 task): lunch 5/5 to 3/5 unfinished (1), error (1)" in log
    assert all(result is None for result in cases().values())


def test_small_losses_everywhere_fail_the_gate_through_the_mean_and_the_log_stays_short(gate):
    status, log = gate(steady(100), steady(100, "PPPPF"))
    assert (status, log.count("5/5 to 4/5")) == (1, 30)
    assert "and 70 more" in log
    assert [name for name, result in cases().items() if result is not None] == ["success over all shared tasks"]


@pytest.mark.parametrize(("count", "said"), [(30, "so only the mean is tested"), (3, "too few tasks for the mean")])
def test_too_few_trials_are_pointed_out(gate, count, said):
    status, log = gate(steady(count, "PPP"), steady(count, "PPP") | steady(1, "FFF"))
    assert status == 0
    assert "too few trials for any one task to be flagged" in log
    assert said in log


def test_so_is_a_suite_too_unsteady_for_its_trials(gate):
    assert "So many tasks vary between trials" in gate(steady(10, "PPPFF"), steady(10, "PPFFF") | steady(3, "FPPPF"))[1]


def test_errors_in_the_release_count_against_it_and_are_errors_in_junit(gate):
    assert gate(steady(6), steady(6) | steady(1, ERRORS))[0] == 1
    assert type(cases()["steady-0"]) is Error


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [(ERRORS, FAILS, "if A's errors had passed"), ("PPEEE", FAILS, "A's errors"), ("P", "E", "Every trial of lunch")],
)
def test_errors_that_could_hide_a_regression_keep_the_gate_shut(gate, before, after, said):
    with pytest.raises(ToolgymError, match=said):
        gate(steady(5, "P" * len(before)) | {"lunch": before}, steady(5, "P" * len(after)) | {"lunch": after})
    assert type(cases()["success over all shared tasks"]) is Error
    assert status_of("compare", "a.db", "b.db") == 0


def test_errors_that_could_hide_nothing_do_not(gate):
    assert gate(steady(5) | {"lunch": ERRORS}, steady(5) | {"lunch": "PPPPE"})[0] == 0


@pytest.mark.parametrize(
    ("after", "said"), [({"steady-0": "PPP--"}, "2 episodes to run"), ({"other": PASSES}, "share no task")]
)
def test_an_unfinished_run_or_one_of_other_tasks_never_passes(gate, after, said):
    with pytest.raises(ToolgymError, match=said):
        gate(steady(1), after)


def test_tasks_in_only_one_run_are_left_out_and_named(gate):
    status, log = gate(steady(2) | {"old": PASSES}, steady(2) | {"new": FAILS})
    assert status == 0
    assert "B: 100%" in log
    assert "Left out 1 task that only A has: old. Left out 1 task that only B has: new." in log
    assert "Failing in B (1 task): new 0/5" in log
    assert [name for name, result in cases().items() if type(result) is Skipped] == ["old", "new"]


def test_known_failures_fail_no_comparison_and_stale_ones_are_reported(gate, tmp_path):
    (tmp_path / "known.txt").write_text("lunch  # the room is wrong\nsteady-0\nlnuch\n")
    status, log = gate(steady(5) | {"lunch": PASSES}, steady(5) | {"lunch": FAILS}, "--known-failures", "known.txt")
    assert status == 0
    assert "can come off the list: steady-0." in log
    assert "not among the run's tasks: lnuch." in log
    assert (type(cases()["lunch"]), cases()["lunch"].message) == (Skipped, "Known failure: the room is wrong")
    (tmp_path / "known.txt").write_text("\n".join([*steady(5), "lunch"]))
    with pytest.raises(ToolgymError, match="none is left to compare"):
        status_of("compare", "a.db", "b.db", "--known-failures", "known.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_of_known_failures_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "# To mend\r\n\r\n  café\xa0# since May # or so\r\nbug#12\t\r\nmy task-1\r\n#old"
    (tmp_path / "known.txt").write_bytes(text.encode(encoding))
    assert read_known_failures(tmp_path / "known.txt") == {"café": "since May # or so", "bug#12": "", "my task-1": ""}
    (tmp_path / "known.txt").write_text("", encoding)
    assert read_known_failures(tmp_path / "known.txt") == {}


def test_users_text_stays_text_in_junit_and_on_its_own_line_of_the_log(tmp_path, capfd):
    a, b = (
        stored(tmp_path / "a.db", {"<&>": PASSES}),
        stored(tmp_path / "b.db", {"<&>": FAILS}, says=HOSTILE, label='"<'),
    )
    status_of("compare", a, b, "--junit", tmp_path / "junit.xml")
    failure, log = cases(tmp_path / "junit.xml")["<&>"], capfd.readouterr().out
    assert f"{SPELLED} ::error::owned" in failure.message
    assert f"{SPELLED}\n::error::owned" in failure.text
    assert "\x1b" not in log
    assert "\n::error" not in log


def test_differences_are_worded_and_hide_secrets(gate):
    settings = {"thinking": "high", "extra_headers": {"X-Team": "swordfish-123"}}
    config = {
        "guard": True,
        "temperature": 0.2,
        "settings": settings,
        "system_prompt": "Use --api-key swordfish-123\nok",
    }
    _, log = gate(steady(1), steady(1), config=config, label="v2", commit="abcdef0123456", uncommitted_changes=True)
    assert "(b.db, v2, commit abcdef0123 with uncommitted changes)" in log
    assert "temperature: not set in A, 0.2 in B guard: off in A, on in B" in log
    assert "setting thinking: not set in A, high in B" in log
    assert "system prompt: not set in A, Use --api-key [hidden]\\nok in B" in log
    assert "swordfish" not in log


def test_long_texts_are_shown_from_where_they_part(tmp_path, capfd):
    runs = [
        stored(tmp_path / f"{word}.db", steady(1), config={"system_prompt": f"{'Be good. ' * 99}{word} ask."})
        for word in ("Always", "Never")
    ]
    status_of("compare", *runs)
    [line] = [line for line in capfd.readouterr().out.splitlines() if "system prompt" in line]
    assert ("Always ask. in A" in line, "Never ask. in B" in line, len(line) < 150) == (True, True, True)


def test_every_plain_setting_is_compared(gate):
    other = {bool: True, int: 7, float: 7.5, str | None: "other", int | None: 7, tuple[str, ...]: ("other",)}
    config = {field.name: other[field.type] for field in fields(RunConfig) if field.type in other}
    del config["episodes"]  # it makes the run a search for horizons, which compares only with another
    found = json.loads(gate(steady(1), steady(1, "P" * 7), "--json", config=config)[1])
    assert len(found["differences"]) == len(config) > 15
