"""With --finish words an agent has neither task_finish nor ask_user, and simply replies."""

from tests.support.mock_provider import mock_provider
from tests.support.processes import cli_json
from tests.support.runs import records


def test_a_model_is_offered_no_task_tool_and_hears_of_none(tmp_path):
    with mock_provider(lambda _: "Done.") as model:
        options = ["--finish", "words", "--task", "create-event-1-id", "--out", "run.db"]
        cli_json("eval", "calendar-smoke", *model.flags, *options, cwd=tmp_path)
    shown = repr(model.turns)
    assert "events_insert" in shown
    assert "task_finish" not in shown
    assert "ask_user" not in shown


def test_the_reference_agent_asks_and_answers_in_words_and_replays(tmp_path):
    options = ["--finish", "words", "--family", "missing-time,count-sessions", "--out", "run.db"]
    summary = cli_json("eval", "calendar", "--limit", 9, "--agent", "reference", *options, cwd=tmp_path)
    assert summary["passed"] == summary["episodes"] >= 3
    tools = {step.tool for record in records(tmp_path / "run.db") for step in record.detail.trajectory.steps}
    assert "(reply)" in tools
    assert not tools & {"task_finish", "ask_user"}
    replayed = cli_json("replay", "run.db", cwd=tmp_path)
    assert (replayed["passed"], replayed["divergences"]) == (summary["passed"], [])
