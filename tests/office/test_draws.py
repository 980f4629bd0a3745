"""Choosing generated tasks: by `reset`, by id, and on the command line."""

import gc
import json
import tracemalloc

import pytest

import toolgym
from tests.support.processes import cli, cli_json, refusal, run_server
from toolgym.core.curriculum import Draw
from toolgym.core.session import Session
from toolgym.integrations.levels import LevelSampler
from toolgym.integrations.trl import environment_factory, rows
from toolgym.loading.registry import load_environment
from toolgym.server.openenv import is_slow
from toolgym.tasks.proof import play

SUITES = load_environment("office").suites
CURRICULUM = SUITES.curriculum
DIARY = {"family": "keep-the-diary"}
HELD_OUT = next(family.name for family in CURRICULUM.families if family.held_out and family.skill)


def started(env, **options):
    prompt = env.reset(**options).observation.prompt
    return env.state().task, prompt


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 64},
        {"seed": -64, "split": "test"},
        {"seed": 64, "family": "guest-on-leave", "split": "test"},
        {"seed": 3, "level": 4},
        {"seed": 3, "skill": "conversation", "level": 2, "split": "test"},
        {"family": HELD_OUT, "split": "test"},
    ],
)
def test_a_draws_id_gives_the_same_task_again(options):
    env = toolgym.make("office")
    task_id, prompt = started(env, **options)
    assert started(env, task=task_id) == (task_id, prompt)


def test_the_seed_chooses_what_is_left_open_and_never_trains_on_a_held_out_family():
    def families(split):
        return {CURRICULUM.settled(Draw(seed, level=3, split=split)).family for seed in range(500)}

    of_skills = [family for family in CURRICULUM.families if family.skill]
    assert families("test") == {family.name for family in of_skills}
    assert families("train") == {family.name for family in of_skills if not family.held_out}


@pytest.mark.parametrize(
    ("environment", "options", "words"),
    [
        ("office", {"skill": "conversations"}, "Did you mean 'conversation'"),
        ("office", {"skill": "conversation", "level": 0}, "levels are 1 to 15"),
        ("office", {"skill": "conversation", "level": 16}, "levels are 1 to 15"),
        ("office", {"skill": "conversation", "level": 1.5}, "level"),
        ("office", {"skill": "conversation", "family": "guest-on-leave"}, "Use one of: keep-the-diary"),
        ("office", {"family": "guest-on-leave", "level": 2, "split": "test"}, "has no levels"),
        ("office", {"family": HELD_OUT}, "held out of training"),
        ("office", {"seed": 1, "split": "dev"}, "split"),
        ("office", {"task": "seed-1", "level": 2}, "already names the task"),
        ("office", {"skill": "conversation", "user": "ana@example.com"}, "brings its own world"),
        ("calendar", {"seed": 1, "split": "test"}, "no skill, level, family or test split"),
    ],
)
def test_a_draw_that_cannot_be_made_is_refused(environment, options, words):
    with pytest.raises(toolgym.ToolgymError, match=words):
        toolgym.make(environment).reset(**options)


def test_a_server_and_trls_adapter_draw_as_a_local_client_does():
    options = {"skill": "conversation", "level": 3, "split": "test"}
    local = started(toolgym.make("office"), seed=5, **options)
    with run_server("office") as server, toolgym.connect(server.url) as env:
        assert started(env, seed=5, **options) == local
    [row] = rows([5], **options)
    assert environment_factory("office", max_completion_length=50_000)().reset(**row) == local[1]


@pytest.mark.parametrize("skill", [skill.name for skill in CURRICULUM.skills])
def test_a_server_weighs_a_high_level_at_no_less_than_it_holds_and_keeps_it_off_the_event_loop(skill):
    session, options = Session(load_environment("office"), local=False), {"seed": 1, "skill": skill}
    session.handle("reset", options)
    assert not session.may_block()
    tracemalloc.start()
    session.handle("reset", options | {"level": 11})
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert session.size() > held
    assert session.may_block()
    assert is_slow(session, "reset", options)


def test_a_sampler_gives_a_group_one_task_and_climbs_as_trls_rollouts_pass():
    sampler = LevelSampler(["reference"])
    factory = environment_factory("office", sampler=sampler, max_completion_length=10**6)
    group, tasks = [factory(), factory()], set()
    for row in rows([0, 0, 1, 2, 3, 4]):
        assert len({env.reset(**row) for env in group}) == 1
        for env in group:
            task = SUITES.task(env._rollout.chat.task)
            for step in play(load_environment("office"), task, task.solution).steps:
                getattr(env, step.tool)(**step.sent())
            assert env.get_reward() == 1
        tasks.add(task.id)
    assert (len(tasks), sampler.levels["reference"] > 3) == (6, True)

    before, [row] = sampler.state_dict(), rows([5], skill="reference", split="test")
    assert group[0].reset(**row) == started(toolgym.make("office"), seed=5, skill="reference", split="test")[1]
    assert (group[0].get_reward(), sampler.state_dict()) == (0, before)


def test_a_run_of_seeds_exports_training_data_and_replays(tmp_path):
    run = tmp_path / "run.db"
    chosen = "--seeds", "3-5", "--family", "keep-the-diary", "--level", "1-2"
    summary = cli_json("eval", "office", *chosen, "--agent", "reference", "--tools", "conversation", "--out", run)
    assert (summary["episodes"], summary["passed"]) == (6, 6)
    examples = [json.loads(line) for line in cli("export", run).stdout.splitlines()]
    prompts = {next(each["content"] for each in example["messages"] if each["role"] == "user") for example in examples}
    env = toolgym.make("office")
    assert prompts == {started(env, seed=seed, level=level, **DIARY)[1] for seed in (3, 4, 5) for level in (1, 2)}
    assert "identical" in cli("replay", run).stdout
    assert "was begun with --seeds 3-5" in refusal("eval", "--resume", "--out", run, "--seeds", "3-9")


@pytest.mark.parametrize(
    ("suite", "chosen", "task"),
    [("calendar-smoke", [], "seed-2"), ("office-smoke", ["--skill", "chain"], "trace-a-handover-level-1-seed-2")],
)
def test_a_generated_task_is_run_again_by_its_id(suite, chosen, task, tmp_path):
    cli("eval", suite, "--seeds", "3", *chosen, "--agent", "noop", "--out", "all.db", cwd=tmp_path)
    cli("eval", suite, "--task", task, "--agent", "reference", "--out", "one.db", cwd=tmp_path)
    found = cli_json("compare", "all.db", "one.db", cwd=tmp_path)
    assert (found["tasks"], [flip["task_id"] for flip in found["gained"]]) == (1, [task])


def test_a_run_of_the_test_split_scores_the_held_out_families_apart(tmp_path):
    chosen = (
        "--seeds",
        "3",
        "--split",
        "test",
        "--family",
        "trace-a-handover,forward-the-order-meant,pass-on-an-approval",
    )
    shown = cli("eval", "office", *chosen, "--agent", "reference", "--out", "run.db", cwd=tmp_path).stdout
    rates = cli_json("report", "run.db", cwd=tmp_path)["by_novelty"]
    assert {name: rate["episodes"] for name, rate in rates.items()} == {"also in training": 3, "held out": 6}
    assert "held out" in shown
    assert "Success on held-out families" in (tmp_path / "run.html").read_text()


def test_the_calendars_seeds_can_be_evaluated_too(tmp_path):
    summary = cli_json("eval", "calendar", "--seeds", "3", "--agent", "reference", "--out", tmp_path / "run.db")
    assert (summary["episodes"], summary["passed"]) == (3, 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["office", "--seeds", "9-3"], "is no range"),
        (["office", "--seeds", "0"], "gives no task"),
        (["office", "--seeds", "0-999999999"], "at most 5,000"),
        (["office", "--seeds", "2", "--level", "1-999999999"], "at most 5,000"),
        (["office", "--skill", "conversation"], "Add --seeds"),
        (["repo", "--seeds", "2"], "no generated tasks"),
    ],
)
def test_eval_refuses_seeds_that_it_cannot_run(arguments, words, tmp_path):
    assert words in refusal("eval", *arguments, "--agent", "noop", cwd=tmp_path)
