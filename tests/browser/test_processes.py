import sys
from contextlib import suppress

import psutil
import pytest

from tests.support import systems
from tests.support.processes import refusal, run_program, wait_until
from toolgym.envs.browser.chromium import SharedChromium
from toolgym.envs.browser.environment import browser_environment
from toolgym.envs.browser.gate import Response
from toolgym.tasks.proof import play

TASK = "set-priority-id"


@pytest.fixture
def own(variables):
    """A Chromium that the test may break."""
    chromium = SharedChromium(seconds=30)
    yield chromium
    chromium.close()


def family(chromium):
    leader = psutil.Process(chromium.pid)
    return [leader, *leader.children(recursive=True)]


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_eval_replay_and_report(variables, tmp_path):
    systems.check_eval_replay_and_report("browser", TASK, tmp_path, "priority: High", **variables)


def test_serve_and_mcp(browser, variables, tmp_path):
    calls = systems.solution_calls(browser, TASK)
    systems.check_serve("browser", TASK, calls, **variables)
    systems.check_mcp("browser", TASK, calls, tmp_path, **variables)


def test_without_playwright_tasks_are_listed_and_a_reset_names_the_extra():
    program = """
import sys; sys.modules["playwright"] = None
import toolgym
from toolgym.loading.registry import load_suite
print(len(load_suite("browser")[1].tasks))
try: toolgym.make("browser").reset()
except toolgym.ToolgymError as error: print(error)
"""
    count, message = run_program([sys.executable, "-c", program]).splitlines()
    assert int(count) >= 12
    assert message.endswith("pip install 'toolgym[browser]'")


@pytest.mark.parametrize(
    ("setting", "message"),
    [("", "needs Chromium, which is not on PATH"), ("/bin/false", "Chromium could not be started")],
)
def test_a_missing_or_broken_chromium_is_named(tmp_path, setting, message):
    nowhere = dict.fromkeys(("PATH", "PLAYWRIGHT_BROWSERS_PATH"), str(tmp_path))
    with systems.nothing_left() as temporary:
        assert message in refusal("mcp", "browser", TOOLGYM_CHROMIUM=setting, TMPDIR=temporary, **nowhere)


def test_after_a_crash_or_a_hang_the_episode_is_an_error_and_the_next_one_passes(own, visit, monkeypatch):
    def error_after(harm):
        web = visit(TASK, environment=browser_environment(own))
        web.go("/handbook")
        processes = family(own.get())
        harm(processes)
        assert web.seat.call("page_snapshot", {})["error_type"] == "backend_error"
        return web.episode.grade.error, processes

    def kill_pages(processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if "--type=renderer" in " ".join(process.cmdline()):
                    process.kill()

    def freeze(processes):
        monkeypatch.setattr(own.get(), "_seconds", 0.5)
        processes[0].suspend()

    error, processes = error_after(kill_pages)
    assert ("Chromium" in error, own.get().pid) == (True, processes[0].pid)
    error, crashed = error_after(lambda processes: processes[0].kill())
    assert "Chromium" in error
    error, hung = error_after(freeze)
    assert error == "Chromium gave no answer in 0.5 seconds."
    wait_until(lambda: not any(map(running, crashed + hung)), 20)
    browser = browser_environment(own)
    task = browser.suites.task(TASK)
    assert play(browser, task, task.solution).grade.passed


def test_a_page_that_hangs_costs_only_its_own_episode(shared, visit, monkeypatch):
    bystander, stuck = visit(), visit(site=lambda _: Response(200, '<button onclick="for (;;);">Spin</button>'))
    bystander.go("/handbook")
    stuck.go("/")
    with monkeypatch.context() as patch:
        patch.setattr(shared.get(), "_seconds", 2)
        stuck.seat.call("page_click", {"ref": stuck.control("Spin")["ref"]})
    assert "gave no answer" in stuck.episode.crash
    bystander.click("Settings")


def test_a_site_that_crashes_is_an_error_and_not_the_agents_failure(visit):
    web = visit(TASK, site=lambda request: 1 / 0)
    web.seat.call("page_snapshot", {})
    assert "The site crashed: ZeroDivisionError" in web.episode.grade.error


def test_ctrl_c_ends_chromium_and_removes_its_folders(variables, tmp_path):
    called, agent = tmp_path / "called", ("--agent", "tests.support.systems:search_and_wait")
    arguments = ("eval", "browser", "--task", "other-queue-id", "--trials", 2, *agent, "--out", tmp_path / "run.db")
    assert systems.interrupt(arguments, lambda _: called.exists(), CALLED=str(called), **variables) == 130


def test_ctrl_c_on_mcp_leaves_nothing_either(variables):
    def serving(temporary):
        with suppress(psutil.NoSuchProcess):
            # Chromium's helpers overwrite their own variables, so they are known by their parent.
            helpers = (child for found in systems.processes_using(temporary) for child in found.children(True))
            return any("--type=utility" in " ".join(helper.cmdline()) for helper in helpers)

    systems.interrupt(("mcp", "browser"), serving, **variables)
