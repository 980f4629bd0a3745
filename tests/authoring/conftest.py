import pytest

from toolgym.cli.init import init


@pytest.fixture
def desk(tmp_path):
    init(tmp_path / "desk")
    return tmp_path / "desk"
