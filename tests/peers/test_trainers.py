import inspect
import json
import sys
import tempfile

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import toolgym
from tests.gym.studio import SEED, scenario
from tests.support.mock_provider import mock_provider, solver
from tests.support.processes import ROOT, peer, run_program
from tests.support.solutions import solution_of
from toolgym.cli.init import init
from toolgym.integrations.rollout import task_tools
from toolgym.integrations.trl import environment_factory, rows

TASK = "reschedule-1-description"
ENV_ID = "toolgym.integrations.gymnasium:toolgym/Tasks-v1"


def test_inspect_runs_an_evaluation(tmp_path):
    command = peer("inspect", "inspect")
    with mock_provider(lambda turn: "No." if "Budget huddle" in turn.prompt else solver(turn)) as provider:
        options = [
            "--model",
            "openai-api/local/mock",
            "--limit",
            8,
            "--log-dir",
            tmp_path,
            "--log-format",
            "json",
            "--display",
            "none",
        ]
        run_program(
            [command, "eval", "examples/inspect_task.py", *options],
            cwd=ROOT,
            LOCAL_API_KEY="none",
            LOCAL_BASE_URL=f"{provider.url}/v1",
        )
    log = json.loads(next(tmp_path.glob("*.json")).read_text())
    assert log["results"]["scores"][0]["metrics"]["accuracy"]["value"] == 6 / 8


def test_verifiers_loads_and_scores_a_task():
    program = ROOT / "tests" / "peers" / "programs" / "verifiers_rollout.py"
    assert json.loads(run_program([peer("verifiers"), program, TASK], solution_of(TASK))) == [
        40,
        True,
        [0, 41],
        [1, 41],
    ]


def test_verifiers_refuses_an_environment_whose_calls_cannot_be_made_again(tmp_path):
    server = {"command": [sys.executable, str(ROOT / "tests" / "bridge" / "sdk_server.py")]}
    tasks = [{"id": "task", "request": "Say.", "checks": [{"answer": {"number": 1}}]}]
    (tmp_path / "names.json").write_text(json.dumps({"server": server, "replayable": False, "tasks": tasks}))
    program = """
import toolgym
from toolgym.integrations.verifiers import ToolgymConfig, ToolgymTaskset
try:
    list(ToolgymTaskset(ToolgymConfig(id="toolgym-verifiers", suite="names.json")))
except toolgym.ToolgymError as error:
    print(error)
"""
    assert "cannot be replayed" in run_program([peer("verifiers"), "-c", program], cwd=tmp_path)


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes():
    check_env(gymnasium.make(ENV_ID).unwrapped)


def test_gymnasium_pays_at_the_end_and_its_example_runs():
    env = gymnasium.make(ENV_ID)
    env.reset(options={"task": TASK})
    steps = [env.step(json.dumps({"name": name, "arguments": sent}))[1:4] for name, sent in solution_of(TASK)]
    assert steps == [(0, False, False)] * 3 + [(1, True, False)]
    assert "reward 0.0, terminated True" in run_program([sys.executable, ROOT / "examples" / "gymnasium_loop.py"])


def test_gymnasium_lists_only_the_tools_that_the_task_allows(tmp_path):
    (tmp_path / "studio.sql").write_text(SEED, encoding="utf-8")
    (tmp_path / "task.json").write_text(json.dumps(scenario(selected_tools=["get_event"])))
    _, info = gymnasium.make(ENV_ID, environment=str(tmp_path / "task.json")).reset(options={"task": "task"})
    assert [tool["name"] for tool in info["tools"]] == ["get_event", "task_finish", "ask_user"]


def test_closing_a_gymnasium_environment_frees_its_episode(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    env = gymnasium.make(ENV_ID, environment="repo")
    env.reset(options={"task": "which-branch"})
    assert list(tmp_path.iterdir())
    env.close()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new"), [("search_tickets", "reset"), ('text: str = ""', 'text: str = Field("", alias="from")')]
)
def test_trl_refuses_names_that_its_class_cannot_have(tmp_path, old, new):
    init(tmp_path)
    (tmp_path / "tasks.yaml").unlink()
    program = tmp_path / "environment.py"
    program.write_text("from pydantic import Field\n" + program.read_text().replace(old, new))
    with pytest.raises(toolgym.ToolgymError, match="Leave it out with `tools`"):
        environment_factory(str(tmp_path))


def test_trls_class_offers_exactly_the_tools_and_can_be_reused():
    factory = environment_factory(tools=["calendars_list", "events_list", "events_patch"], max_completion_length=50_000)
    public = {name for name, _ in inspect.getmembers(factory, inspect.isfunction) if not name.startswith("_")}
    assert public == {"calendars_list", "events_list", "events_patch", "task_finish", "ask_user", "reset", "get_reward"}
    env = factory()
    assert list(inspect.signature(env.task_finish).parameters) == ["outcome", "reason", "answer", "message"]
    env.reset(task=TASK, prompt=[])
    assert json.loads(env.events_list(calendar="primary"))["error_type"] == "validation_error"
    for name, sent in solution_of(TASK):
        getattr(env, name)(**sent)
    assert env.get_reward() == 1
    [row] = rows([7])
    assert (env.reset(**row), env.get_reward()) == (factory().reset(**row), 0)
    with pytest.raises(toolgym.ToolgymError, match="needs a `seed`"):
        env.reset(prompt=[])


def test_transformers_reads_every_tools_schema_as_trl_has_it_do():
    program = """
import json
from transformers.utils.chat_template_utils import get_json_schema
from toolgym.integrations.trl import environment_factory
env = environment_factory()()
names = [name for name in dir(env) if name[0] != "_" and name not in ("reset", "get_reward")]
print(json.dumps({name: get_json_schema(getattr(env, name))["function"]["parameters"] for name in names}))
"""

    def outline(schema):
        return {name: part["type"] for name, part in schema["properties"].items()}, schema.get("required", [])

    read = json.loads(run_program([peer("transformers"), "-c", program]))
    assert {name: outline(schema) for name, schema in read.items()} == {
        tool["name"]: outline(tool["input_schema"]) for tool in task_tools("calendar", None)
    }
