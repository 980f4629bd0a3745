"""how often `compare --fail-on-regression` fails a release, in seeded simulations: with 5 trials, and with 10"""

import random

from toolgym.evaluation.compare import assess
from toolgym.evaluation.records import PlannedTask
from toolgym.evaluation.summary import Score

RELEASES = 2_000


def same(count, chance):
    return [(chance, chance)] * count


def mixed(count):
    """Of each ten tasks, seven always pass, one never does, one passes 9 times in 10, and one half the time."""
    return (same(7, 1) + same(1, 0) + same(1, 0.9) + same(1, 0.5)) * (count // 10)


# Each task has its chance of passing before the release, and after it.
UNCHANGED = {
    "6 tasks that pass half the time": same(6, 0.5),
    "20 tasks that pass half the time": same(20, 0.5),
    "500 tasks that pass half the time": same(500, 0.5),
    "50 tasks that pass 9 times in 10": same(50, 0.9),
    "50 mixed tasks": mixed(50),
    "500 mixed tasks": mixed(500),
}
WORSE = {
    "4 of 6 steady tasks break": [(1, 0)] * 4 + same(2, 1),
    "1 breaks among 500 steady ones": [(1, 0), *same(500, 1)],
    "1 breaks and 10 are mended, among 50 steady ones": [(1, 0)] + [(0, 1)] * 10 + same(50, 1),
    "1 breaks among 50 mixed ones": [(1, 0), *mixed(50)],
    "1 breaks among 500 mixed ones": [(1, 0), *mixed(500)],
    "5 break among 500 mixed ones": [(1, 0)] * 5 + mixed(500),
    "1 falls from always to half, among 50 steady ones": [(1, 0.5), *same(50, 1)],
    "all of 50 fall from 90% to 80%": [(0.9, 0.8)] * 50,
}


def share_failed(chances, trials, releases=RELEASES):
    """Returns the share of releases that the gate fails, and the share that the test of the mean would by itself."""
    rng = random.Random(0)
    tasks = [PlannedTask(str(number), "", "", None, "", "", None) for number in range(len(chances))]

    def score(task, chance):
        return Score(task, sum(rng.random() < chance for _ in range(trials)), trials)

    findings = [
        assess([(score(task, a), score(task, b)) for task, (a, b) in zip(tasks, chances, strict=True)])
        for _ in range(releases)
    ]
    failed, by_mean = sum(each.is_regression for each in findings), sum(each.is_worse_overall for each in findings)
    return failed / releases, by_mean / releases


def run():
    for kind, cases in (("no change", UNCHANGED), ("worse", WORSE)):
        for label, chances in cases.items():
            (five, by_mean), (ten, _) = share_failed(chances, 5), share_failed(chances, 10)
            yield f"{kind}: {label}", f"{five:.1%} (the mean alone {by_mean:.1%}), {ten:.1%}"
