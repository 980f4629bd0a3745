import pytest

import toolgym
from tests.support.processes import ROOT

WORLD = ROOT / "examples" / "own-office" / "world.yaml"


@pytest.fixture
def env():
    with toolgym.make("office") as client:
        client.reset(world=WORLD)
        yield client


@pytest.fixture
def call(env):
    def call(name, **arguments):
        return env.call(name, arguments).observation.tool_result

    return call
