import pytest

from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.plan import plan_task


@pytest.mark.parametrize("options", [{"routed_only": True, "finish": "words"}, {"mcp_server": "unused"}])
def test_an_agent_that_has_only_googles_apis_lacks_only_the_wait_for_mail(options):
    config = RunConfig("office-smoke", agent="noop", **options)
    environment, suite = config.load_suite()
    lacking = [plan_task(environment, suite.version, config, task)[2] for task in suite.tasks]
    assert {tool for tools in lacking for tool in tools} <= {"messages_wait"}
    assert lacking.count([]) > len(lacking) / 2
