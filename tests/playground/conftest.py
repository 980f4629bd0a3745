import pytest

from tests.support.processes import launched_chromium


@pytest.fixture(scope="module")
def viewer():
    with launched_chromium() as browser:
        yield browser
