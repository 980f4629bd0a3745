import csv
import json
import shutil
import socket
import sqlite3
import zlib
from contextlib import closing

import pytest

from tests.support.mock_provider import Refusal, mock_provider, solutions, solver
from tests.support.processes import ROOT, cli, cli_json, refusal
from tests.support.runs import outcomes

HOSTILE = "=cmd|' /c calc'!A1 \x1b]0;owned\x07 [red]x[/red]"


def by_id_only(turn):
    return solver(turn) if "@group.calendar" in turn.prompt else HOSTILE


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    cli("eval", "calendar-smoke", "--out", folder / "run.db")
    with mock_provider(by_id_only) as provider:
        printed = cli("eval", "calendar-smoke", *provider.flags, "--trials", 2, "--out", folder / "model.db")
    return {
        "reference": folder / "run-reference.db",
        "noop": folder / "run-noop.db",
        "model": folder / "model.db",
        "printed": printed,
    }


def test_with_no_agent_the_scripted_ones_run_and_are_called_scripted(tmp_path):
    printed = cli("eval", cwd=tmp_path).stdout
    assert "SCRIPTED" in printed
    assert "--model openai:NAME --base-url" in printed
    verdicts = {
        path.stem.rpartition("-")[2]: {outcome.passed for outcome in outcomes(path)}
        for path in (tmp_path / "runs").iterdir()
    }
    assert verdicts == {"reference": {True}, "noop": {False}}


def test_a_model_run_shows_progress_and_prints_success_by_variant(runs):
    assert "80/80 episodes" in runs["printed"].stderr
    lines = [line.split() for line in runs["printed"].stdout.splitlines()]
    assert ["id", "40/40", "100%"] in [line[:3] for line in lines]
    assert ["description", "0/40", "0%"] in [line[:3] for line in lines]


def test_the_summary_has_the_paired_effect_and_pass_rates(runs):
    summary = cli_json("report", runs["model"])
    assert (summary["episodes"], summary["passed"], summary["errors"], summary["success_rate"]) == (80, 40, 0, 0.5)
    assert (summary["effects"]["description"]["pairs"], summary["effects"]["description"]["difference"]) == (20, -1)
    assert summary["pass_at_k"] == summary["pass_all_k"] == {"1": 0.5, "2": 0.5}
    assert sum(rate["episodes"] for rate in summary["by_chain"].values()) == 80


def test_compare_names_the_flips_and_serves_ci(runs):
    worse = cli_json("compare", runs["reference"], runs["model"], "--fail-on-regression", status=1)
    assert (worse["difference"], len(worse["lost"]), worse["gained"]) == (-0.5, 20, [])
    assert "B is better than A" in cli("compare", runs["model"], runs["reference"], "--fail-on-regression").stdout
    assert "don't show a real difference" in cli("compare", runs["noop"], runs["noop"], "--fail-on-regression").stdout


def test_compare_refuses_runs_whose_tasks_have_all_changed(tmp_path):
    shutil.copytree(ROOT / "examples" / "own-tasks", tmp_path, dirs_exist_ok=True)
    for name in ("a.db", "b.db"):
        cli("eval", "tasks.yaml", "--agent", "noop", "--out", name, cwd=tmp_path)
        (tmp_path / "ana.ics").write_text((tmp_path / "ana.ics").read_text().replace("COUNT=10", "COUNT=11"))
    assert "tasks changed between the runs" in refusal("compare", "a.db", "b.db", cwd=tmp_path)
    assert "not as it was" in refusal("eval", "--resume", "--out", "a.db", cwd=tmp_path)


@pytest.mark.parametrize(("agent", "status"), [("reference", 0), ("noop", 1)])
def test_fail_under_sets_the_exit_status(tmp_path, agent, status):
    assert (
        cli_json(
            "eval", "calendar-smoke", "--agent", agent, "--limit", 2, "--fail-under", 0.9, cwd=tmp_path, status=status
        )["episodes"]
        == 2
    )


def test_tasks_that_need_a_tool_not_on_offer_are_left_out_and_counted(tmp_path):
    summary = cli_json(
        "eval", "calendar-smoke", "--agent", "reference", "--tools", "acl_insert,calendars_list", cwd=tmp_path
    )
    assert (summary["episodes"], summary["passed"], summary["left_out"]) == (2, 2, 38)


def test_replay_confirms_a_run_and_notices_a_tampered_one(runs, tmp_path):
    assert cli_json("replay", runs["model"]) | {"steps": 0} == {
        "episodes": 80,
        "steps": 0,
        "passed": 40,
        "skipped": 0,
        "divergences": [],
        "corrected": [],
        "corrected_results": 0,
    }
    with closing(sqlite3.connect(shutil.copy(runs["reference"], tmp_path))) as db, db:
        db.create_function(
            "tampered", 1, lambda blob: zlib.compress(zlib.decompress(blob).replace(b'"confirmed"', b'"tentative"'))
        )
        db.execute("UPDATE episodes SET detail = tampered(detail) WHERE task_id = 'create-event-1-id'")
    [divergence] = cli_json("replay", tmp_path / runs["reference"].name, status=1)["divergences"]
    assert divergence["what"].startswith("step 1, events_insert")


def test_hazards_and_several_seats_replay_exactly(tmp_path):
    cli("eval", "--agent", "reference", "--family", "negotiate-trio,add-guest,reschedule", "--out", tmp_path / "run.db")
    assert "Every observation and grade is identical." in cli("replay", tmp_path / "run.db").stdout


def test_jsonl_is_in_chat_format(runs):
    examples = [json.loads(line) for line in cli("export", runs["model"], "--passed-only").stdout.splitlines()]
    system, user, call, result, last = examples[0]["messages"]
    assert (len(examples), examples[0].keys()) == (40, {"messages", "tools"})
    assert [message["role"] for message in (system, user, call, result, last)] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]
    assert json.loads(call["tool_calls"][0]["function"]["arguments"]) == solutions()[user["content"]][0][1]


def test_an_agents_text_stays_text_in_csv(runs, tmp_path):
    cli("export", runs["model"], "--out", tmp_path / "run.csv")
    rows = list(csv.DictReader((tmp_path / "run.csv").read_text(encoding="utf-8-sig").splitlines(keepends=True)))
    assert (len(rows), rows[1]["root_cause"], rows[1]["final_text"]) == (80, "unfinished", "'" + HOSTILE)


def test_errors_stay_in_the_denominator_and_only_they_are_resumed(tmp_path):
    with mock_provider(
        lambda turn: solver(turn) if "@group.calendar" in turn.prompt else Refusal(500, HOSTILE)
    ) as provider:
        printed = cli("eval", "calendar-smoke", "--limit", 4, *provider.flags, "--retries", 0, cwd=tmp_path).stdout
        assert ("2 of 4 episodes" in printed, "2 ended in an error" in printed) == (True, True)
        assert ("\x1b]0" in printed, "[red]x[/red]" in printed) == (False, True)
        provider.brain, provider.turns[:] = solver, []
        assert cli_json("eval", "--resume", cwd=tmp_path)["passed"] == 4
    assert not any("@group.calendar" in turn.prompt for turn in provider.turns)
    assert "was begun with --limit 4." in refusal("eval", "--resume", "--limit", 5, cwd=tmp_path)


def test_no_key_is_stored_or_printed(tmp_path):
    key = "sk-very-secret-key"
    with mock_provider(
        lambda turn: solver(turn) if "@group.calendar" in turn.prompt else Refusal(418, f"bad request with {key}")
    ) as provider:
        url = provider.url.replace("//", "//me:hunter2pass@") + "/v1"
        done = cli(
            "eval",
            "calendar-smoke",
            "--limit",
            2,
            "--model",
            "openai:m",
            "--base-url",
            url,
            "--out",
            tmp_path / "run.db",
            OPENAI_API_KEY=key,
        )
    everything = (
        done.stdout
        + done.stderr
        + (tmp_path / "run.db").read_bytes().decode("latin-1")
        + cli("export", tmp_path / "run.db").stdout
    )
    assert ("bad request" in everything, key in everything, "hunter2pass" in everything) == (True, False, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["calendar-smoke", "--model", "openai:gpt"], "No API key for openai. Set OPENAI_API_KEY"),
        (["--model", "ollama:m", "--temperature", "0", "--setting", "temperature=1"], "set the same thing"),
        (["--agent", "noop", "--setting", "seed=1"], "--setting is for a model"),
        (["calendar-smoke", "--model", "gpt"], "PROVIDER:NAME"),
        (["calendar-smoke", "--model", "antropic:claude"], "Did you mean 'anthropic'?"),
        (["calendar-smoke", "--model", "openai:m", "--base-url", "localhost:1"], "not an http or https URL"),
        (["calender"], "Unknown suite 'calender'. Did you mean 'calendar'?"),
        (["calendar-smoke", "--agent", "no_such_module:run"], "Cannot load the agent"),
        (["calendar-smoke", "--tools", "event_list"], "Did you mean 'events_list'?"),
        (["calendar-smoke", "--family", "nope"], "Unknown family"),
        (["calendar-smoke", "--command", "no-such-program"], "could not run --command"),
        (["missing.yaml"], "missing.yaml: No such file"),
        (["--resume"], "no run to resume"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_run(tmp_path, arguments, message):
    assert message in refusal("eval", *arguments, cwd=tmp_path)
    assert list(tmp_path.rglob("*.db*")) == []


def test_an_unreachable_endpoint_a_wrong_key_and_a_wrong_path_stop_the_run(tmp_path):
    def line(url):
        return refusal("eval", "calendar-smoke", "--model", "openai:m", "--base-url", url, cwd=tmp_path)

    with socket.socket() as unused, mock_provider(lambda turn: Refusal(401)) as provider:
        unused.bind(("127.0.0.1", 0))
        assert "Cannot reach" in line(f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        assert "refused the API key" in line(f"{provider.url}/v1")
        assert "/v1" in line(provider.url)


def test_a_broken_world_file_gets_one_line(tmp_path):
    (tmp_path / "world.yaml").write_text("now: 2027-01-01\nusers:\n  - {email: ana}\n")
    assert "world.yaml:3: users[0].email: 'ana' is not an email address" in refusal(
        "world", "check", "world.yaml", cwd=tmp_path
    )


def test_an_existing_run_is_never_overwritten(runs):
    before = runs["noop"].read_bytes()
    assert "exists. Add --resume" in refusal("eval", "calendar-smoke", "--agent", "reference", "--out", runs["noop"])
    assert "would overwrite" in refusal("export", runs["noop"], "--out", runs["noop"])
    assert runs["noop"].read_bytes() == before


def test_a_newer_damaged_or_foreign_run_file_gets_a_clear_message(runs, tmp_path):
    whole, path = runs["model"].read_bytes(), tmp_path / "run.db"
    newer = whole[:60] + (99).to_bytes(4) + whole[64:]
    for content, message in [
        (newer, "Upgrade toolgym"),
        (whole[: len(whole) // 2], "is damaged"),
        (b"name,score\n" * 20, "not a toolgym run"),
        (b"", "not a toolgym run"),
    ]:
        path.write_bytes(content)
        assert message in refusal("report", path)
        assert (message if path.stat().st_size else "no run to resume") in refusal("eval", "--resume", "--out", path)
        assert path.read_bytes() == content


def test_no_output_replaces_a_run_or_a_folder(tmp_path):
    for name in "ab":
        cli("eval", "calendar-smoke", "--agent", "noop", "--limit", 1, "--out", f"{name}.db", cwd=tmp_path)
    for command in ("report", "export"):
        assert "which is a run" in refusal(command, "a.db", "--out", "b.db", cwd=tmp_path)
        assert "is a folder" in refusal(command, "a.db", "--out", ".", cwd=tmp_path)
        assert "no run at ." in refusal(command, ".", cwd=tmp_path)


def test_a_run_of_a_task_file_can_be_replayed_from_another_folder(tmp_path):
    cli("eval", "tasks.yaml", "--agent", "reference", "--out", tmp_path / "a.db", cwd=ROOT / "examples" / "own-tasks")
    assert cli_json("replay", "a.db", cwd=tmp_path)["divergences"] == []
