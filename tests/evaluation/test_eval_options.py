"""No option of `toolgym eval` is silently ignored, and its help has them all."""

import pytest
import typer

from tests.support.gate import status_of
from toolgym.cli import app
from toolgym.cli.evaluate_checks import as_config_fields, idle_options, option_for
from toolgym.errors import ToolgymError
from toolgym.evaluation.config import RunConfig
from toolgym.loading.registry import load_suite

OPTIONS = {
    command: [
        name for each in typer.main.get_command(app).commands[command].params for name in each.opts if "--" in name
    ]
    for command in ("eval", "horizon")
}
URL = "http://127.0.0.1:1/v1"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", OPTIONS)
def test_the_help_lists_each_option_once(command, capfd):
    status_of(command, "--help")
    listed = [line.split()[0] for line in capfd.readouterr().out.splitlines() if line.startswith("  --")]
    assert sorted(listed) == sorted(OPTIONS[command])


def test_each_field_of_a_run_is_named_by_its_option():
    assert {option_for(field) for field in RunConfig.__struct_fields__} - {*OPTIONS["eval"], *OPTIONS["horizon"]} == {
        "SUITE"
    }


@pytest.mark.parametrize(
    ("given", "idle"),
    [
        (
            {"command": "x", "base_url": URL, "temperature": 0, "retries": 1},
            ["--base-url", "--temperature", "--retries"],
        ),
        ({"command": "x", "max_tokens": 9, "judge_base_url": URL}, ["--max-tokens", "--judge-base-url"]),
        ({"command": "x", "max_tokens": 9, "record_model": URL, "judge": "openai:j", "retries": 1}, []),
        ({"command": "x", "judge": ""}, ["--judge"]),
        ({"agent": "noop", "system_prompt": "Hi.", "guard": True}, ["--system-prompt"]),
        ({"model": "openai:m", "user_model": "openai:u", "seats": {2: "openai:m"}}, ["--user-model", "--seat"]),
        ({"model": "openai:m", "base_url": URL, "temperature": 0, "max_tokens": 9, "retries": 1}, []),
    ],
)
def test_an_option_that_can_do_nothing_is_named(given, idle):
    config = RunConfig("calendar-smoke", **as_config_fields(given))
    notes = idle_options(config, given, load_suite("calendar-smoke")[1].tasks[:1])
    assert [note.split()[0] for note in notes] == idle


def test_a_new_run_and_a_resumed_one_both_warn_and_go_on(capfd):
    assert (
        status_of("eval", "calendar-smoke", "--limit", 1, "--agent", "noop", "--out", "a.db", "--temperature", 0) == 0
    )
    assert "--temperature has no effect" in capfd.readouterr().err
    assert status_of("eval", "--resume", "--out", "a.db", "--retries", 1) == 0
    assert "--retries has no effect" in capfd.readouterr().err
    with pytest.raises(ToolgymError, match="begun without --rest-only"):
        status_of("eval", "--resume", "--out", "a.db", "--rest-only")
    with pytest.raises(ToolgymError, match="--record-model is for a program"):
        status_of("eval", "--resume", "--out", "a.db", "--record-model", URL)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent", "noop", "--user-base-url", URL], "Add --user-model"),
        (["--agent", "noop", "--mix-versions"], "Add --resume"),
        (["--agent", "noop", "--junit", "."], "is a folder"),
        (["--command", ""], "--command is empty"),
    ],
)
def test_options_that_make_no_sense_are_refused_before_any_run(tmp_path, arguments, message):
    with pytest.raises(ToolgymError, match=message):
        status_of("eval", "calendar-smoke", *arguments)
    assert list(tmp_path.iterdir()) == []
