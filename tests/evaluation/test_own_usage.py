"""What a run knows of a user's own agent: a program's variables and model calls, and a function's reports."""

import csv
import json
import shlex
import sys
from io import StringIO

import pytest
from msgspec.json import encode
from typer.testing import CliRunner

from tests.support.mock_provider import Refusal, mock_provider
from tests.support.processes import ROOT
from tests.support.reports import HOSTILE, page_of, printed, summary_of
from tests.support.runs import play_one, records
from toolgym.cli import app
from toolgym.errors import ToolgymError

HEADER_KEY, QUERY_KEY, URL_KEY = "h7Qx0aa91LmZ44", "q8Ry1bb02MnA55", "u9Sz2cc13NoB66"
# It carries on whatever it is answered, as a chat product does. Its keys are in no variable and have no known shape.
PROGRAM = f"""
import http.client, json, os, sys, urllib.parse
url = urllib.parse.urlsplit(os.environ["OPENAI_BASE_URL"])
messages = [{{"role": "system", "content": {HOSTILE!r}}}]
tools = [{{"type": "function", "function": {{"name": "own_tool", "parameters": {{"type": "object"}}}}}}]
for text in sys.argv[1:]:
    messages = [messages[0], *messages[1:][-3:], {{"role": "user", "content": text}}]
    connection = http.client.HTTPConnection(url.netloc)
    body = json.dumps({{"model": "gpt-5", "messages": messages, "tools": tools}})
    path = url.path + "/chat/completions?api-key={QUERY_KEY}"
    connection.request("POST", path, body, {{"X-Api-Key": "{HEADER_KEY}"}})
    reply = json.load(connection.getresponse())
    print(reply)
    messages += [choice["message"] for choice in reply.get("choices", ())]
"""


def toolgym(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def exported(run, ending):
    assert toolgym("export", run, "--out", run.with_suffix(ending)).exit_code == 0
    return run.with_suffix(ending).read_text("utf-8-sig")


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run.db"


@pytest.fixture
def evaluate(tmp_path, run):
    (tmp_path / "program.py").write_text(PROGRAM)

    def evaluate(url, *options, says=("Hi",), episodes=1):
        command = shlex.join([sys.executable, "-S", str(tmp_path / "program.py"), *says])
        given = ["--limit", episodes, "--command", command, "--record-model", url, "--out", run]
        return toolgym("eval", "calendar-smoke", *given, *options)

    return evaluate


def test_a_program_is_told_its_task_and_the_earlier_turns(tmp_path, run):
    turns = [{"request": text, "checks": [{"mentions": ["Noted"]}]} for text in ("Grüße; $(exit 1)", "And now?")]
    suite = {"world": str(ROOT / "examples/own-tasks/world.yaml"), "tasks": [{"id": "talk", "turns": turns}]}
    (tmp_path / "tasks.json").write_text(json.dumps(suite))
    told = '"$TOOLGYM_TASK $TOOLGYM_TRIAL $TOOLGYM_USER $TOOLGYM_NOW $TOOLGYM_REQUEST $(cat "$TOOLGYM_HISTORY")"'
    command = f"printf '%s\\n' {told} >> {tmp_path}/told; echo Noted."
    toolgym("eval", tmp_path / "tasks.json", "--command", command, "--trials", 2, "--concurrency", 1, "--out", run)
    history = json.dumps([{"role": "user", "content": "Grüße; $(exit 1)"}, {"role": "assistant", "content": "Noted."}])
    assert (tmp_path / "told").read_text().splitlines() == [
        f"talk {trial} ana@example.com 2027-02-22T08:00:00Z {rest}"
        for trial in (1, 2)
        for rest in ("Grüße; $(exit 1) []", f"And now? {history}")
    ]


def test_no_key_is_stored_or_shown_wherever_it_was_sent_or_echoed(evaluate, run):
    echo = f"Seen: {HEADER_KEY} {QUERY_KEY} {URL_KEY}"
    replies = [echo, Refusal(500, echo), Refusal(401, echo)]
    with mock_provider(lambda _: replies.pop(0)) as provider:
        done = evaluate(f"{provider.url}/v1?key={URL_KEY}", "--concurrency", 1, episodes=3)
    assert provider.turns[0].headers["x-api-key"] == HEADER_KEY
    answered, failed = records(run)
    hidden = "Seen: [hidden] [hidden] [hidden]"
    assert (answered.detail.transcripts[0].messages[-1].text, failed.outcome.error[-len(hidden) :]) == (hidden, hidden)
    assert hidden in str(done.exception)
    page_of(run)
    # An episode's detail is compressed, in the run and in the page alike, so it is searched as it is read.
    stored = run.read_bytes() + run.with_suffix(".html").read_bytes() + encode([answered, failed])
    shown = stored + f"{done.output} {done.exception} {printed(run)} {exported(run, '.jsonl')}".encode()
    assert [key for key in (HEADER_KEY, QUERY_KEY, URL_KEY) if key.encode() in shown] == []
    assert "Give that option again" in str(toolgym("eval", "--resume", "--out", run).exception)


def test_a_failed_provider_is_an_error_that_resume_plays_again(evaluate, run):
    with mock_provider(lambda _: Refusal(529, "Overloaded")) as provider:
        evaluate(provider.url)
    assert summary_of(run).error_messages == {"The provider failed: 529: Overloaded": 1}
    assert summary_of(run).cost_usd is None
    with mock_provider(lambda _: "No.") as moved:
        toolgym("eval", "--resume", "--out", run, "--record-model", moved.url)
    assert "Cost: $0.0002 at list prices" in printed(run)
    assert "Tokens: 100 in, 10 out. Latency: median" in printed(run)


def test_export_and_the_page_show_the_programs_own_conversation(evaluate, run, page):
    with mock_provider(lambda turn: turn.body["messages"][-1]["content"].upper()) as provider:
        evaluate(provider.url, says="abc")
    examples = [json.loads(line) for line in exported(run, ".jsonl").splitlines()]
    assert [[m["content"] for m in each["messages"]] for each in examples] == [[HOSTILE, *"aAbB"], [HOSTILE, *"AbBcC"]]
    weights = [
        {m["content"]: m.get("weight") for m in each["messages"] if m["role"] == "assistant"} for each in examples
    ]
    assert weights == [{"A": None, "B": None}, {"A": 0, "B": 0, "C": None}]
    assert examples[0]["tools"][0]["function"] == {
        "name": "own_tool",
        "description": "",
        "parameters": {"type": "object"},
    }
    [row] = csv.DictReader(StringIO(exported(run, ".csv")))
    assert (row["input_tokens"], row["output_tokens"], float(row["cost_usd"])) == ("300", "30", 3 * 225e-6)

    page.goto(f"{page_of(run)}#task={row['task_id']}&trial=1")
    shown = page.inner_text("#transcripts")
    assert (shown.count(HOSTILE), shown.count("100 tokens in, 10 out"), shown.count("not sent 1 of")) == (1, 3, 1)


def test_the_limits_on_cost_and_tokens_hold(evaluate, run):
    with mock_provider(lambda _: "No.") as provider:
        done = evaluate(provider.url, "--max-cost", 0.0004, "--max-tokens", 100, says="ab", episodes=5)
    assert (done.exit_code, len(provider.turns), summary_of(run).stops) == (3, 2, {"tokens": 2})


def test_a_program_that_goes_around_the_recorder_is_warned_of_and_never_looks_free(evaluate, run, caplog):
    done = evaluate("http://127.0.0.1:1", "--max-cost", 1, says=(), episodes=3)
    assert "No model call has reached --record-model" in caplog.text
    assert "--max-cost cannot be kept: no model call reached --record-model" in str(done.exception)
    assert "Cost: unknown, because no model call reached --record-model." in printed(run)


def test_recording_needs_a_command():
    done = toolgym("eval", "calendar-smoke", "--agent", "noop", "--record-model", "http://127.0.0.1:1")
    assert isinstance(done.exception, ToolgymError)
    assert "Add --command" in str(done.exception)


def reporting(seat):
    seat.report_usage("openai:gpt-5", 1000, 100, cache_read_tokens=400, reasoning_tokens=60, seconds=2.5)
    seat.report_usage("claude-haiku-4-5", 1000, 100)
    seat.report_usage("our-own", 10, 1, cost_usd=0.5)


def forgetful(seat):
    if "@group" in seat.prompt:
        reporting(seat)


def test_a_function_reports_its_usage_at_its_own_cost_or_the_list_price(run):
    toolgym("eval", "calendar-smoke", "--limit", 1, "--agent", f"{__name__}:reporting", "--max-cost", 1, "--out", run)
    summary = summary_of(run)
    assert summary.spending.by_model == {"openai:gpt-5": 0.0018, "claude-haiku-4-5": 0.0015, "our-own": 0.5}
    assert (summary.cost_usd, summary.latency.reply_seconds.median) == (0.5033, 2.5)
    assert "2,010 in (400 read from the cache), 201 out (60 of reasoning)" in printed(run)
    outcome = play_one(agent=f"{__name__}:reporting", max_tokens=1100).outcome
    assert (outcome.stop, outcome.usage.model_calls) == ("tokens", 2)


def test_a_function_that_reports_only_sometimes_has_no_known_cost(run):
    toolgym("eval", "calendar-smoke", "--family", "share-calendar", "--agent", f"{__name__}:forgetful", "--out", run)
    assert "unknown (at least $0.50), because your agent reported no usage in 1 of the episodes" in printed(run)
    assert "Tokens: at least 2,010 in" in printed(run)


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"model": None}, "model should be a name"),
        ({"input_tokens": -1}, "input_tokens should be a whole number"),
        ({"output_tokens": "7"}, "output_tokens should be a whole number"),
        ({"output_tokens": True}, "output_tokens should be a whole number"),
        ({"cost_usd": float("nan")}, "cost_usd should be"),
        ({"seconds": -1}, "seconds should be"),
        ({"cache_read_tokens": 11}, "should include the cached tokens"),
        ({"reasoning_tokens": 2}, "should include the reasoning tokens"),
    ],
)
def test_a_report_that_cannot_be_right_is_an_error(monkeypatch, wrong, complaint):
    given = {"model": "m", "input_tokens": 10, "output_tokens": 1} | wrong
    monkeypatch.setitem(globals(), "reporting", lambda seat: seat.report_usage(**given))
    outcome = play_one(agent=f"{__name__}:reporting").outcome
    assert complaint in outcome.error
    assert outcome.usage.calls == []
