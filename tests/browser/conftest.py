from contextlib import closing

import pytest

from tests.support.processes import chromium
from toolgym.core.episode import Episode
from toolgym.envs.browser.chromium import SharedChromium
from toolgym.envs.browser.environment import browser_environment
from toolgym.envs.browser.state import Visit
from toolgym.envs.browser.tasks.solver import BrowserSolver
from toolgym.tasks.solver import Route


class Session(BrowserSolver):
    def __init__(self, episode):
        super().__init__(episode.seat(), Route())
        self.episode = episode

    def refused(self, tool, **arguments):
        result = self.seat.call(tool, arguments)
        assert result.get("ok") is False, result
        assert result["remediation"]
        assert self.episode.crash is None
        return result["reason"]


@pytest.fixture(scope="package")
def variables():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLGYM_CHROMIUM", chromium())
        yield {"TOOLGYM_CHROMIUM": chromium()}


@pytest.fixture(scope="package")
def shared(variables):
    with closing(SharedChromium(seconds=30)) as chromium:
        yield chromium


@pytest.fixture(scope="package")
def browser(shared):
    return browser_environment(shared)


@pytest.fixture
def visit(browser, shared):
    """Opens an episode: of a task, in free play, or on a site of the test's own."""
    episodes, visits = [], []

    def make(task=None, site=None, environment=browser):
        episodes.append(
            episode := Episode(environment, environment.suites.task(task) if task else environment.free_play())
        )
        if site:
            episode.live.state = Visit(shared.get(), episode.state.desk, site)
            visits.append(episode.state)
        return Session(episode)

    yield make
    for opened in (*episodes, *visits):
        opened.close()
