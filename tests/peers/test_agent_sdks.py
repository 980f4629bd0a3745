"""Real model clients and agent frameworks under --record-model, where nothing but loopback can be reached."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT, loopback_only, peer, run_program
from tests.support.reports import page_of
from tests.support.runs import records

PROGRAMS = Path(__file__).with_name("programs")
KEYS = {"OPENAI_API_KEY": "made-up", "ANTHROPIC_API_KEY": "made-up"}
TASKS = f"""
world: {ROOT / "examples/own-tasks/world.yaml"}
tasks:
  - id: changed-mind
    turns:
      - request: Book "Focus" on Wednesday from 15:00 to 16:00.
        checks: [{{creates: {{title: Focus, start: 2027-02-24 15:00, end: 2027-02-24 16:00}}}}]
      - request: Make it Thursday instead.
        checks: [{{changes: {{title: Focus, to: {{start: 2027-02-25 15:00}}}}}}]
"""


def evaluated(path, command, *options):
    """The run's one record, once its totals have been found equal to the mock's."""
    arguments = [*options, "--command", shlex.join(map(str, command)), "--out", path]
    counts = json.loads(run_program(loopback_only([sys.executable, PROGRAMS / "recorded_run.py", *arguments]), **KEYS))
    summary = counts["summary"]
    ours = {name: summary[name] for name in ("input_tokens", "output_tokens")}
    assert ours | {"calls": summary["spending"]["model_calls"]} == counts["mock"]
    assert summary["cost_usd"] > 0
    assert summary["latency"]["reply_seconds"]["median"] > 0
    [record] = records(path)
    return record, counts["mock"]


def test_the_official_clients_are_recorded_in_each_api_streamed_or_not(tmp_path):
    command = [sys.executable, PROGRAMS / "model_clients.py"]
    record, _ = evaluated(tmp_path / "run.db", command, "calendar-smoke", "--limit", 1)
    assert record.detail.trajectory.finish.text.split() == ["Grüße."] * 6
    requests = [f"{api} {stream}" for api in ("chat", "responses", "messages") for stream in (False, True)]
    for transcript, request in zip(record.detail.transcripts, requests, strict=True):
        said = [(message.role, message.text) for message in transcript.messages]
        assert said == [
            ("system", "Be brief."),
            ("user", request),
            ("assistant", ""),
            ("tool", "Blue"),
            ("assistant", "Grüße."),
        ]
        [call], [tool] = transcript.messages[2].calls, transcript.tools
        assert (tool.name, call.name, json.loads(call.arguments)) == ("look", "look", {"at": "the sky"})


@pytest.mark.parametrize(
    ("example", "tools"),
    [
        ("openai_agents_sdk.py", ["events_insert", "events_list", "events_patch"]),
        ("langchain_agent.py", ["book_event", "find_events", "move_event"]),
    ],
)
def test_an_example_holds_two_turns_and_the_report_counts_what_the_mock_did(tmp_path, page, example, tools):
    (tmp_path / "tasks.yaml").write_text(TASKS)
    record, mock = evaluated(
        tmp_path / "run.db",
        [peer("agent-sdks"), ROOT / "examples" / example],
        tmp_path / "tasks.yaml",
        "--finish",
        "words",
    )
    assert record.outcome.passed
    [transcript] = record.detail.transcripts
    assert [call.name for message in transcript.messages for call in message.calls] == tools

    page.goto(page_of(tmp_path / "run.db") + "#task=changed-mind&trial=1")
    shown = page.inner_text("#transcripts")
    assert "You manage the calendar of ana@example.com. It is now 2027-02-22T" in shown
    assert (
        shown.index(tools[2] + " {")
        < shown.index("Reached the episode as step 4: events_patch")
        < shown.index("Moved it.")
    )
    assert f"{mock['input_tokens']:,} tokens in, {mock['output_tokens']:,} out" in page.inner_text("#gist")
    assert f"{mock['input_tokens']:,} in, {mock['output_tokens']:,} out" in page.text_content("body")
