import pytest

from tests.support.processes import chromium
from toolgym.core.episode import Episode
from toolgym.envs.browser.environment import BrowserEnvironment
from toolgym.envs.browser.state import Visit
from toolgym.envs.browser.tasks.surfer import Surfer


class Session(Surfer):
    def __init__(self, episode):
        super().__init__(episode.seat())
        self.episode, self.call = episode, episode.seat().call

    def refused(self, tool, **arguments):
        result = self.call(tool, arguments)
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
def browser(variables):
    environment = BrowserEnvironment()
    yield environment
    environment.chromium.close()


@pytest.fixture
def visit(browser):
    """Opens an episode: of a task, in free play, or on a site of the test's own."""
    episodes, visits = [], []

    def make(task=None, site=None, environment=browser):
        episodes.append(episode := Episode(environment, environment.task(task) if task else environment.free_play()))
        if site:
            episode.state = Visit(environment.chromium.get(), episode.state.desk, site)
            visits.append(episode.state)
        return Session(episode)

    yield make
    for opened in (*episodes, *visits):
        opened.close()
