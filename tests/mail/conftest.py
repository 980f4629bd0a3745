import pytest

from tests.support.mail import new_world


@pytest.fixture
def world():
    return new_world()
