import pytest

from tests.gym.studio import Studio


@pytest.fixture
def studio():
    return Studio()
