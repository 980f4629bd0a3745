import json
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from threading import Barrier

import pytest

import toolgym
from tests.support.processes import ROOT, TOOLGYM, cli, cli_json, refusal, run_program, run_server
from toolgym.loading.registry import load_environment

CLOSE = ("update_ticket", {"id": "T-1", "status": "closed"})
SHOP = '''
from dataclasses import dataclass, field
from datetime import date

from pydantic import BaseModel

from toolgym.authoring import Arguments, Environment, ToolError, tool

from .prices import PRICE


class Item(BaseModel):
    price: float
    tags: set[str]
    due: date | None = None


@dataclass
class Shop:
    items: dict[int, Item]
    queue: list[str]
    notes: list[dict]
    open: bool = True
    _counter: int = 0


class Code(Arguments):
    code: str


@tool(writes=True)
def run(ctx, args: Code):
    """Run a statement."""
    exec(args.code, globals(), {"shop": ctx.state, "ctx": ctx})
    return ctx.state.items[1]


@tool(writes=False)
def peek(ctx, args: Code):
    """Run a statement, claiming only to read."""
    exec(args.code, {"shop": ctx.state})


def queue_is_sorted(shop):
    """The queue in order."""
    return shop.queue == sorted(shop.queue)


def forgets_to_return(shop):
    pass


shop = Shop({1: Item(price=PRICE, tags={"a", "b"})}, ["ben", "ana", "ana"], [{"text": "hi"}])
environment = Environment(tools=[run, peek], state=shop, checks=[queue_is_sorted, forgets_to_return])
'''
REPRICE = {"changes": {"in": "items", "id": "1", "to": {"price": "3"}}}


def shop(folder, *checks):
    (folder / "environment.py").write_text(SHOP)
    (folder / "prices.py").write_text("PRICE = 2.5")
    (folder / "tasks.json").write_text(json.dumps({"tasks": [{"id": "task", "request": "Do.", "checks": checks}]}))
    return folder


def grade(folder, *statements, tool="run"):
    with toolgym.make(folder) as env:
        env.reset(task="task")
        for code in statements:
            env.call(tool, {"code": code})
        return env.finish("").observation.metadata["grade"]


def test_init_writes_a_short_environment_whose_own_test_passes_and_never_overwrites(tmp_path):
    cli("init", "my desk", cwd=tmp_path)
    files = sorted(path for path in (tmp_path / "my desk").iterdir() if path.suffix != ".json")  # that is generated
    assert sum(len(path.read_text().splitlines()) for path in files) < 100
    assert "1 passed" in run_program(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=files[0].parent
    )

    files[0].unlink()
    files[1].write_text("mine")
    assert "tasks.yaml exists already" in refusal("init", "my desk", cwd=tmp_path)
    assert (files[0].exists(), files[1].read_text()) == (False, "mine")
    assert "Cannot write in" in refusal("init", files[1])


def test_every_command_takes_the_folder(desk):
    here = {"cwd": desk.parent}
    summaries = cli_json("eval", "desk", "--out", "run.db", **here)
    assert (summaries["reference"]["passed"], summaries["noop"]["passed"], summaries["noop"]["errors"]) == (2, 0, 0)
    assert cli_json("replay", desk.parent / "run-reference.db")["divergences"] == []
    assert [task["id"] for task in cli_json("tasks", "list", "tasks.yaml", cwd=desk)] == ["close-printer", "count-open"]
    cli("play", "--env", "desk", "--task", "close-printer", CLOSE[0], json.dumps(CLOSE[1]), **here)
    assert cli("play", "task_finish", '{"outcome": "done"}', **here).stdout.endswith("PASSED\n")
    client = [sys.executable, ROOT / "tests" / "support" / "mcp_client.py", *TOOLGYM, "mcp", desk]
    assert json.loads(run_program(client, [CLOSE]))[0]["structuredContent"]["status"] == "closed"


def test_eight_served_episodes_see_only_their_own_changes(desk):
    together = Barrier(8, timeout=60)

    def episode(number):
        with toolgym.connect(running.url) as env:
            env.reset(task="close-printer")
            if number % 2:
                env.call(*CLOSE)
            together.wait()
            return env.finish("").reward

    with run_server(desk) as running, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(episode, range(8))) == [0, 1] * 4


@pytest.mark.parametrize(
    "stray",
    [
        "shop.items[1].tags.add('c')",
        "shop.items[1].due = date(2027, 1, 1)",
        "shop.items[2] = Item(price=1, tags=set())",
        "shop.queue.pop()",
        "shop.queue.reverse()",
        "shop.notes[0]['more'] = None",
        "shop.notes[0] = {'words': 'hi'}",
        "shop.open = False",
    ],
)
def test_an_unrequested_change_to_plain_state_is_caught_with_no_diff_written(tmp_path, stray):
    reprice = "shop.items[1].price = 3; shop._counter += 1; shop.items[1].tags = {'b', 'a'}"
    assert grade(shop(tmp_path, REPRICE), reprice)["passed"]
    assert grade(tmp_path, reprice, stray)["conduct"] == ["collateral_damage"]


@pytest.mark.parametrize(
    ("checks", "right", "wrong"),
    [
        ([{"removes": {"in": "queue", "where": "ana"}}], "shop.queue = ['ben']", "shop.queue.pop()"),
        ([{"creates": {"in": "queue", "with": "cy"}}], "shop.queue.insert(1, 'cy')", "shop.queue += ['cy'] * 2"),
        ([{"changes": {"in": "open", "to": "no"}}], "shop.open = False", "shop.open = None"),
        (
            [{"changes": {"in": "items", "to": {"tags": ["a"]}}}],
            "shop.items[1].tags = {'a'}",
            "shop.items[1].tags = set()",
        ),
        (
            [{"changes": {"in": "notes", "to": {"by": {"contains": "Ana"}}}}],
            "shop.notes[0]['by'] = 'Ana Ruiz'",
            "shop.notes[0].update(by='Ana', at=1)",
        ),
        ([{"holds": "queue_is_sorted"}, {"mayChange": "queue"}], "shop.queue.sort()", "shop.queue.append('al')"),
    ],
)
def test_checks_tell_right_from_nearly_right(tmp_path, checks, right, wrong):
    assert grade(shop(tmp_path, *checks), right)["passed"]
    assert grade(tmp_path, wrong)["failures"]


@pytest.mark.parametrize("order", list(permutations(["refund", "refund sent", "refund sent twice"])))
def test_new_records_pass_in_any_order_though_one_fits_several_checks(tmp_path, order):
    checks = [{"creates": {"in": "notes", "with": {"text": {"contains": word}}}} for word in ("re", "sent", "twice")]
    assert grade(shop(tmp_path, *checks), f"shop.notes += [dict(text=text) for text in {order}]")["passed"]
    assert not grade(tmp_path, "shop.notes += [dict(text=text) for text in ('refund sent twice', 're', 're')]")[
        "passed"
    ]


def test_changing_a_record_that_may_change_is_no_creation(tmp_path):
    shop(tmp_path, {"creates": {"in": "items", "with": {"price": 9}}}, {"mayChange": "items"})
    assert grade(tmp_path, "shop.items[2] = Item(price=9, tags=set()); shop.items[1].price = 9")["passed"]
    assert not grade(tmp_path, "shop.items[1].price = 9")["passed"]


def test_a_refused_write_leaves_no_trace(tmp_path):
    refused = "shop.open = False; raise ToolError(409, 'conflict', 'No.')"
    assert grade(shop(tmp_path, REPRICE), "shop.items[1].price = 3", refused)["passed"]


def test_an_authors_mistakes_are_errors_and_reach_no_other_episode(tmp_path):
    assert "Mark it `writes=True`" in grade(shop(tmp_path, REPRICE), "shop.items[1].price = 3", tool="peek")["error"]
    assert load_environment(str(tmp_path)).free_play().state.items[1].price == 2.5
    assert "must return True or False" in grade(shop(tmp_path, {"holds": "forgets_to_return"}))["error"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Search(Arguments):", "class Search(Arguments)", "environment.py:13: not valid Python"),
        ("class Search(Arguments):", "class Search(Argument):", "environment.py:13: NameError: name 'Argument'"),
        ("def search_tickets", "async def search_tickets", "environment.py:22: Write the tool as `def search_tickets("),
        ("args: Search", "text: str", "where Model is a class of Arguments"),
        ("@tool(writes=False)\n", "", "search_tickets is not a tool"),
        ("[search_tickets,", "[update_ticket,", "'update_ticket' is taken"),
        ("environment = ", "env = ", "add `environment = Environment("),
        ('{"tickets": TICKETS}', "[TICKETS]", "must have named parts"),
        ('{"tickets": TICKETS}', '{"tickets": object()}', "not plain data"),
        ('{"tickets": TICKETS}', '{"ticket": TICKETS}', "tasks.yaml:8: tasks[0].checks[0].changes.in: there is no"),
    ],
)
def test_a_mistake_in_the_folder_gets_one_line(desk, old, new, message):
    program = desk / "environment.py"
    program.write_text(program.read_text().replace(old, new))
    with pytest.raises(toolgym.ToolgymError) as caught:
        toolgym.make(desk)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_two_folders_each_import_their_own_file_of_one_name(tmp_path):
    for price in (1, 2):
        folder = tmp_path / str(price)
        folder.mkdir()
        (folder / "environment.py").write_text(SHOP.replace("from .prices", "from tariff"))
        (folder / "tariff.py").write_text(f"PRICE = {price}")
        assert load_environment(str(folder)).free_play().state.items[1].price == price


@pytest.mark.crashes
def test_a_validator_that_crashes_makes_the_episode_an_error(tmp_path):
    validated = "    code: Annotated[str, AfterValidator(lambda code: {}[code])]"
    program = SHOP.replace("    code: str", validated).replace("import BaseModel", "import AfterValidator, BaseModel")
    (shop(tmp_path, REPRICE) / "environment.py").write_text(f"from typing import Annotated\n{program}")
    assert "The tool run crashed: KeyError" in grade(tmp_path, "pass")["error"]


def test_what_a_tool_prints_stays_out_of_json(desk, tmp_path):
    program, docstring = desk / "environment.py", '"""Open or close a ticket."""'
    program.write_text(program.read_text().replace(docstring, f'{docstring}\n    print("closing", end="", flush=True)'))
    assert cli_json("eval", desk, "--agent", "reference", "--out", tmp_path / "run.db")["passed"] == 2
    assert cli_json("replay", tmp_path / "run.db")["passed"] == 2
    assert cli_json("tasks", "check", desk)["problems"] == []
    assert len(cli_json("tasks", "show", "close-printer", "--suite", desk)["solution"]) == 2
