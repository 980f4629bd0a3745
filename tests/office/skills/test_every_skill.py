"""What every family of every skill must keep to. `toolgym tasks check` proves many more seeds than CI can."""

from itertools import pairwise

import pytest

from toolgym.core.curriculum import Draw
from toolgym.core.episode import Episode
from toolgym.loading.registry import load_environment
from toolgym.tasks.proof import play, prove_all

OFFICE = load_environment("office")
CURRICULUM = OFFICE.suites.curriculum
FAMILIES = [family for family in CURRICULUM.families if family.skill]
every_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def drawn(family, level, seed=0, split="test"):
    return OFFICE.suites.drawn_task(Draw(seed, None, level, family.name, split))


def test_each_skill_grows_by_half_and_holds_a_family_out():
    assert [skill.name for skill in CURRICULUM.skills] == [
        *("chain", "reference", "queue", "scheduling", "search", "conversation")
    ]
    for skill in CURRICULUM.skills:
        sizes = [skill.size(level) for level in range(1, skill.top_level + 1)]
        assert len(sizes) >= 15
        assert all(1.3 < larger / smaller <= 2 for smaller, larger in pairwise(sizes))
        assert (
            set() < set(CURRICULUM.families_of(skill.name, "train")) < set(CURRICULUM.families_of(skill.name, "test"))
        )


@every_family
def test_the_proof_holds(family):
    split = "test" if family.held_out else "train"
    for proof in prove_all(OFFICE, (drawn(family, level, level, split) for level in (1, 2, 4, 7))):
        assert (proof.problems, proof.doubts) == ([], []), proof.task_id
        assert set(proof.tools) - {"task_finish", "ask_user", "(reply)"} <= set(OFFICE.tool_sets[family.skill])


@every_family
def test_a_high_level_is_solved_with_steps_to_spare(family):
    task = drawn(family, 11)
    episode = play(OFFICE, task, task.solution)
    assert (episode.grade.passed, 3 * episode.step_count <= task.max_steps) == (True, True)


@every_family
def test_the_prompt_names_neither_the_family_nor_the_level(family):
    prompt = Episode(OFFICE, drawn(family, 5)).prompt.lower()
    assert family.name not in prompt
    assert "level 5" not in prompt
