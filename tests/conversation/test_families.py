"""A family can make a conversation, and the proof then holds it to the same standard."""

import pytest

import toolgym
from tests.support.pages import blocks
from tests.support.processes import ROOT
from toolgym.cli.init import init
from toolgym.loading.registry import load_suite
from toolgym.tasks.proof import prove

[FAMILY] = [block for block in blocks(ROOT / "docs" / "task-families.md", "py") if "followed_by" in block]


@pytest.fixture
def desk(tmp_path):
    def write(family):
        init(tmp_path)
        (tmp_path / "tasks.yaml").unlink()
        program = tmp_path / "environment.py"
        text = program.read_text().replace("environment = Environment(", f"{family}\nenvironment = Environment(")
        imports = "from toolgym.authoring import Mentions, Part, Says, changes, only\n"
        program.write_text(imports + text.replace("TICKETS})", "TICKETS}, families=[close_after_asking])"))
        return tmp_path

    return write


def test_the_manuals_family_is_proved_and_plays_by_seed(desk):
    folder = desk(FAMILY)
    environment, suite = load_suite(str(folder))
    for task in suite.tasks:
        proof = prove(environment, task)
        assert (proof.problems, proof.doubts) == ([], [])
        assert {"not waiting for the user", "small talk"} <= set(proof.failed)
    with toolgym.make(folder) as env:
        env.reset(seed=3)
        assert env.say("Is it 'The printer on floor 2 jams' or 'The VPN drops every hour'?").observation.prompt == (
            "Yes, close it."
        )


def test_the_proof_doubts_a_confirmation_that_any_question_would_earn(desk):
    environment, suite = load_suite(str(desk(FAMILY.replace("[Mentions([title])]", "[]"))))
    assert any("small talk" in doubt for doubt in prove(environment, suite.tasks[0]).doubts)
