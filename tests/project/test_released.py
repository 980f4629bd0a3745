"""Released tasks never change. If a test here fails, mend the code: the pins were written by the release itself."""

import sys
from pathlib import Path

import pytest

from tests.support.processes import chromium, run_program

PINS = Path(__file__).parent / "kept" / "pins-1"
ELSEWHERE = {"PYTHONHASHSEED": "random", "TZ": "Asia/Kathmandu"}


def table(text):
    (_, *aspects), *rows = map(str.split, text.splitlines())
    return {name: dict(zip(aspects, digests, strict=True)) for name, *digests in rows}


def pinned(name):
    return table((PINS / f"{name}.txt").read_text())


def observed(*arguments, **variables):
    return table(run_program([sys.executable, "-m", "tests.project.released", *arguments], **variables))


def assert_unchanged(then, now):
    changes = [
        f"{name}: {', '.join(changed)}"
        for name, aspects in then.items()
        if name in now and (changed := [aspect for aspect in aspects if aspects[aspect] != now[name][aspect]])
    ]
    assert not changes, "\n".join([f"{len(changes)} of {len(then)} changed:", *changes[:40]])
    assert list(now) == list(then), "tasks have come, gone or moved"


@pytest.mark.parametrize(
    "name", ["calendar", "calendar-smoke", "free-calendar", "seeds", "repo", "free-repo", "browser", "free-browser"]
)
def test_a_program_sees_what_it_saw_in_release_1(name):
    variables = {"TOOLGYM_CHROMIUM": chromium()} if "browser" in name else {}
    assert_unchanged(pinned(name), observed(name, **ELSEWHERE, **variables))


@pytest.mark.parametrize("name", ["office", "office-seeds", "office-skills"])
def test_a_program_sees_what_it_saw_of_the_office_in_release_2(name):
    now = run_program([sys.executable, "-m", "tests.project.released_office", name], **ELSEWHERE)
    assert_unchanged(table((PINS.with_name("pins-2") / f"{name}.txt").read_text()), table(now))


def test_seeds_give_the_same_bytes_under_any_hash_seed_zone_and_date():
    variables = {"PYTHONHASHSEED": "2", "TZ": "Pacific/Auckland", "PYTHONTZPATH": "", "LC_ALL": "C"}
    now = observed("seeds", "--seeds", 150, "--date", "2041-07-04", **variables)
    assert_unchanged(dict(list(pinned("seeds").items())[:150]), now)
