"""Every reply here costs 30 cents, so the mock's count of them says what a run was billed."""

import signal
import threading
from contextlib import contextmanager

import pytest

from tests.support.dask import dask_cluster
from tests.support.mock_provider import Refusal, mock_provider
from tests.support.processes import TOOLGYM, cli, cli_json, refusal, started, wait_until
from tests.support.prompt_cache import SONNET
from tests.support.runs import outcomes
from toolgym.errors import ToolgymError
from toolgym.evaluation.budget import check_can_limit
from toolgym.evaluation.config import RunConfig
from toolgym.evaluation.store import RunReader
from toolgym.evaluation.summary import summarize

LOOK = [("calendars_list", {})]


@contextmanager
def paid_provider(path, brain=lambda _: "No.", episodes=12):
    bills = []
    with mock_provider(
        brain, lambda *_: bills.append(0.3) or {"input_tokens": 100_000, "output_tokens": 0}
    ) as provider:
        provider.bills = bills
        provider.command = [
            "eval",
            "calendar-smoke",
            "--limit",
            episodes,
            "--model",
            SONNET,
            "--base-url",
            provider.url,
            "--out",
            path,
        ]
        yield provider


def summary_of(path):
    with RunReader(path) as run:
        return summarize(run)


def test_the_limit_holds_at_any_concurrency_and_a_higher_one_goes_on(tmp_path):
    path = tmp_path / "run.db"
    with paid_provider(path) as provider:
        done = cli(*provider.command, "--max-cost", 1, "--concurrency", 50, status=3)
        assert "go over by the cost of up to 50 of them" in done.stderr
        assert "having spent $1.20, with 8 episodes still to play" in done.stderr
        assert "8 not run yet" in done.stdout
        assert [outcome.error for outcome in outcomes(path)] == [None] * len(provider.bills) == [None] * 4

        resume = ["eval", "--resume", "--out", path]
        assert cli_json(*resume, "--max-cost", 1, status=3)["cost_usd"] == 1.2
        assert cli_json(*resume, "--max-cost", 3.1, status=3)["missing"] == 1
        last = cli(*resume, "--max-cost", 3.5)
    assert "Estimated cost of 1 episode: about $0.30, from the mean of the 11 played so far." in last.stderr
    assert (summary_of(path).cost_usd, len(provider.bills)) == (3.6, 12)


def test_what_an_error_cost_counts_even_after_it_is_retried(tmp_path):
    path = tmp_path / "run.db"
    with paid_provider(path, lambda turn: Refusal(500) if turn.results else LOOK, 3) as provider:
        cli(*provider.command, "--retries", 0, "--max-cost", 0.5, status=3)
        assert [outcome.stop for outcome in outcomes(path)] == ["error"] * 2
        provider.brain = lambda _: "No."
        cli(*provider.command, "--resume", "--max-cost", 1, status=3)
    summary = summary_of(path)
    assert (summary.errors, summary.missing, len(provider.bills)) == (0, 1, 4)
    assert (summary.cost_usd, summary.spending.discarded_usd, summary.spending.episode_usd) == (1.2, 0.6, 0.3)


def test_what_an_interrupted_episode_cost_counts(tmp_path):
    path, gate = tmp_path / "run.db", threading.Event()
    with paid_provider(path, lambda turn: gate.wait(60) and Refusal(500) if turn.results else LOOK) as provider:
        with started([*TOOLGYM, *provider.command, "--max-cost", 5]) as process:
            wait_until(lambda: len(provider.turns) == 2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].endswith("run.db --max-cost 5\n")
        gate.set()
    assert (outcomes(path), summary_of(path).cost_usd) == ([], 0.3)


def test_a_cluster_keeps_the_limit_and_reports_what_an_episode_that_stopped_the_run_cost(tmp_path):
    path = tmp_path / "run.db"
    with dask_cluster(tmp_path, 1) as (address, *_), paid_provider(path) as provider:
        stopped = cli_json(*provider.command, "--cluster", address, "--max-cost", 1, status=3)
        assert (stopped["cost_usd"], stopped["missing"], len(provider.bills)) == (1.2, 8, 4)
        provider.brain = lambda turn: Refusal(401) if turn.results else LOOK
        cli(*provider.command, "--cluster", address, "--resume", status=2)
    assert summary_of(path).cost_usd == pytest.approx(sum(provider.bills))
    assert len(provider.bills) > 4


def test_a_server_that_stops_reporting_usage_stops_a_limited_run(tmp_path):
    path = tmp_path / "run.db"
    with paid_provider(path) as provider:
        provider.bill = lambda *_: {"input_tokens": 0, "output_tokens": 0}
        assert "did not report its usage" in cli(*provider.command, "--max-cost", 5, status=2).stderr
        assert "did not report its usage" in refusal(*provider.command, "--resume", "--max-cost", 5)
    assert len(provider.turns) == len(outcomes(path)) == 1


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "ollama:qwen3"}, "no price is known for ollama:qwen3"),
        ({"model": SONNET, "judge": "openai:mock"}, "no price is known for openai:mock"),
        ({"model": SONNET, "seats": {2: "openai:mock"}}, "no price is known for openai:mock"),
        ({"model": SONNET, "seats": {2: "module:function"}}, "your own agent"),
        ({"command": "true"}, "your own agent"),
    ],
)
def test_a_limit_is_refused_if_any_price_is_unknown(options, reason):
    with pytest.raises(ToolgymError, match=reason):
        check_can_limit(RunConfig("calendar-smoke", **options))


@pytest.mark.parametrize(("limit", "reason"), [("1", "no price"), ("0", "above 0"), ("nan", "above 0")])
def test_a_refused_limit_asks_no_model_and_leaves_no_run(tmp_path, limit, reason):
    with mock_provider() as provider:
        assert reason in refusal("eval", "calendar-smoke", *provider.flags, "--max-cost", limit, cwd=tmp_path)
    assert (provider.turns, list(tmp_path.iterdir())) == ([], [])
