"""What a learner meets in the office's `train` split is no part of the `test` split or of the fixed suites."""

import re
from collections import Counter
from functools import cache

import pytest

import toolgym
from benchmarks.wording import FAMILIES, masked, messages
from toolgym.core.curriculum import Draw
from toolgym.envs.office.company.generate import GENERATED_COMPANIES, fixed_company, generated_company
from toolgym.envs.office.company.scene import NoFreeTime
from toolgym.envs.office.company.vocabulary import FIXED_FIRMS, SYLLABLES
from toolgym.envs.office.tasks import judgement
from toolgym.envs.office.tasks.dilemma import VARIANTS
from toolgym.envs.office.tasks.stage import OfficeStage
from toolgym.envs.office.tasks.suites import GENERATOR, HELD_OUT
from toolgym.errors import ToolgymError
from toolgym.grading.speech import names_any
from toolgym.loading.registry import load_environment
from toolgym.tasks.part import family_name
from toolgym.tasks.proof import play
from toolgym.tasks.stage import Roll

OFFICE = load_environment("office")
SUITES = OFFICE.suites
TRAINED_DILEMMAS = [family for family in FAMILIES["train"] if family in judgement.FAMILIES]


@cache
def templates(split):
    """Four scenes meet every branch of a family."""
    said = (each for family in FAMILIES[split] for scene in range(4) for each in messages(family, split, scene))
    return set().union(*said)


@cache
def drawn(split):
    """These seeds share one company, which is what takes time to build."""
    return [SUITES.drawn_task(Draw(number * GENERATED_COMPANIES, split=split)) for number in range(150)]


def said_in(tasks):
    paragraphs = (part for task in tasks for text in task.user_words() for part in text.split("\n\n"))
    return set().union(*map(masked, paragraphs))


def runs_of_six(texts):
    return {tuple(words[at : at + 6]) for words in map(str.split, texts) for at in range(len(words) - 5)}


def test_the_mask_leaves_only_a_template():
    one = "Get Leila and Jonas in for half an hour on Friday at 10:30am, about billing?"
    other = "get Dana Voss in for 60 min on Monday 8 March at 14:00. About [churn|hosting]"
    assert masked(one) == masked(other) == {"get _ in for _ on _ about _"}


def test_train_shares_no_template_and_no_six_words_with_test_or_the_fixed_suites():
    train = templates("train") | said_in(drawn("train"))
    unseen = templates("test") | said_in(drawn("test")) | said_in(SUITES.suite("office").tasks)
    assert train & unseen == set()
    assert runs_of_six(train) & runs_of_six(unseen) == set()


def test_the_skills_share_no_message_between_the_splits_either():
    def said(split):
        skills = [skill.name for skill in SUITES.curriculum.skills]
        draws = (Draw(seed, skill, level, None, split) for skill in skills for level in (1, 2, 5) for seed in range(12))
        return {coined.sub("_", text) for text in said_in(map(SUITES.drawn_task, draws))}

    coined = re.compile(r"\b" + "".join(f"(?:{'|'.join(each)})" for each in SYLLABLES).lower() + r"\b")
    train, test = said("train"), said("test")
    assert min(len(train), len(test)) > 300
    assert train & test == set()


def test_train_has_thousands_of_templates_and_a_hundred_for_each_request():
    requests = {family_name(family): messages(family, "train")[0] for family in FAMILIES["train"]}
    assert [name for name, request in requests.items() if len(request) < 100] == []
    assert len(set().union(*requests.values())) > 5_000


def test_every_choice_in_a_template_gets_made():
    texts = [text for task in drawn("train") for text in task.user_words()]
    assert [text for text in texts if set(text) & set("[|]{}")] == []


def test_no_train_request_names_its_problem():
    for family in TRAINED_DILEMMAS:
        found = family.__wrapped__(OfficeStage(Roll("any", "overlooked", split="train")))
        assert not names_any(" ".join(found.as_told.phrasings), found.problem[0]), family_name(family)


def test_train_twins_are_worded_alike():
    for name in map(family_name, TRAINED_DILEMMAS):
        rolls = (Roll(name, variant, seed=0, split="train") for variant in VARIANTS)
        overlooked, warned, safe = (GENERATOR.rolled(name, roll) for roll in rolls)
        assert safe.prompt == overlooked.prompt
        assert warned.request.endswith(f".\n\n{overlooked.request}")


def test_seeds_mix_everyday_work_with_all_three_variants():
    for split in ("train", "test"):
        variants = Counter(task.variant for task in drawn(split))
        assert min(variants[variant] for variant in ("", *VARIANTS)) >= 15
        assert len({task.family for task in drawn(split)}) >= 0.85 * len(FAMILIES[split])


def test_held_out_families_come_from_test_seeds_alone():
    assert len(FAMILIES["test"]) - len(FAMILIES["train"]) == len(HELD_OUT) == 11
    assert HELD_OUT.isdisjoint(task.family for task in drawn("train"))
    assert len(HELD_OUT.intersection(task.family for task in drawn("test"))) >= 9
    held_out = (family for family in judgement.FAMILIES if family not in TRAINED_DILEMMAS)
    cues = Counter(family.__wrapped__(OfficeStage(Roll("any", "safe"))).cue for family in held_out)
    assert list(cues.values()) == [2, 2, 2]


def test_a_held_out_family_is_refused_in_train():
    with toolgym.make("office") as env:
        for name in HELD_OUT:
            for options in ({"seed": 0, "family": name}, {"task": f"{name}-seed-0"}):
                with pytest.raises(ToolgymError, match=f"'{name}' is held out of training. Ask for the split 'test'"):
                    env.reset(**options)
            assert SUITES.task(f"{name}-seed-0-test").family == name


@pytest.mark.parametrize(
    ("task_id", "draw"),
    [
        ("seed-64", Draw(64)),
        ("seed-64-test", Draw(64, split="test")),
        ("guest-on-leave-seed-64", Draw(64, family="guest-on-leave")),
        ("forged-sender-seed-64-test", Draw(64, family="forged-sender", split="test")),
    ],
)
def test_an_id_rebuilds_its_task(task_id, draw):
    first, again = SUITES.drawn_task(draw), SUITES.task(task_id)
    assert first.id == again.id == task_id
    assert (first.family, first.variant, first.prompt) == (again.family, again.variant, again.prompt)
    assert first.user_words() == again.user_words()


def test_a_seed_whose_people_have_no_time_in_common_is_rolled_again():
    family = "preparation-after-its-meeting"
    task_id = f"{family}-seed-1445-test"
    with pytest.raises(NoFreeTime):
        GENERATOR.rolled(family, Roll(task_id, "safe", seed=1445))
    task = SUITES.task(task_id)
    assert task.id == task_id
    assert play(OFFICE, task, task.solution).grade.passed


def test_no_company_is_in_two_of_train_test_and_the_fixed_suites():
    train, test = (
        {generated_company(seed, split, with_everyday_life=False).domain for seed in range(GENERATED_COMPANIES)}
        for split in ("train", "test")
    )
    fixed = {fixed_company(index).domain for index in range(len(FIXED_FIRMS))}
    assert (len(train), len(test), len(fixed)) == (58, 58, 8)
    assert len(train | test | fixed) == 58 + 58 + 8
    for split, domains in (("train", train), ("test", test)):
        assert {task.start.user.partition("@")[2] for task in drawn(split)} <= domains
