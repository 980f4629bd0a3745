import gc
import logging
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.office import Office
from tests.support.processes import OUTSIDE_DATA, launched_chromium, run_server

# Under nohup, or in a shell's background, the programs that the tests interrupt would inherit these as ignored.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(10_000)  # as the command does

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


# Each of these takes a minute or so. Started late, one would leave the other cores idle at the end.
LONG_FILES = (
    "project/test_released.py",
    "browser/test_tasks.py",
    "tasks/test_suite.py",
    "test_office_suite.py",
    "repo/test_tasks.py",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.path.as_posix().endswith(LONG_FILES))
    gc.freeze()  # or each full collection would scan every module and test again


def lacks_outside_data(item):
    """Those test cases are other people's, and are not in the repository. So a bare clone has to do without."""
    return item.get_closest_marker("outside_data") and not OUTSIDE_DATA.parent.exists()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and not lacks_outside_data(item):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def no_hidden_crashes(request, caplog):
    """A tool that crashes gives the agent a tidy 500, which a test could easily overlook."""
    yield
    crashes = [
        record
        for record in caplog.get_records("call")
        if record.levelno >= logging.ERROR and record.name.startswith("toolgym")
    ]
    assert bool(crashes) == bool(request.node.get_closest_marker("crashes")), crashes


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Keeps what servers leave for their successors out of the real home folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def pauses(monkeypatch):
    """The pauses before each retry of a request to a model, which are not waited for."""
    taken = []
    monkeypatch.setattr("toolgym.agents.endpoint.sleep", taken.append)
    return taken


@pytest.fixture
def office():
    return Office()


@pytest.fixture(scope="session")
def server():
    with run_server(fresh=True) as running:
        yield running.url


@pytest.fixture
def viewer():
    """The Chromium that shows `page`. A folder with many tests of pages shares one in each module instead."""
    with launched_chromium() as browser:
        yield browser


@pytest.fixture
def page(viewer):
    """A page in real Chromium, which must raise no script error and ask for nothing beyond loopback."""
    page, problems = viewer.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", problems.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "http://127.0.0.1:")) or problems.append(request.url),
    )
    yield page
    for context in viewer.contexts:
        context.close()
    assert problems == []
