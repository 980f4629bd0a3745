"""Prints the results, and draws them."""

from collections import Counter

import numpy
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from toolgym.evaluation.statistics import difference_interval, proportion_interval

STEPS_A_MEAN = 10


def by_task(episodes):
    """Returns each task's passes and plays. The intervals count a task once, however often it was played."""
    plays = Counter(episode["task"] for episode in episodes)
    passes = Counter(episode["task"] for episode in episodes if episode["passed"])
    return [(passes[task], count) for task, count in plays.items()]


def success(episodes):
    """Returns the share that passed, and the ends of its 95% interval."""
    return sum(episode["passed"] for episode in episodes) / len(episodes), *proportion_interval(by_task(episodes))


def gain(before, after):
    """Returns the change in success on the same tasks, and the ends of its 95% interval."""
    changes = [(new - old, plays) for (old, plays), (new, _) in zip(by_task(before), by_task(after), strict=True)]
    return sum(change for change, _ in changes) / len(after), *difference_interval(changes)


def print_results(results):
    for decoding, stages in results.items():
        print(f"Test split, {decoding}")
        for stage, episodes in stages.items():
            failures = Counter(each["grade"]["failures"][0]["kind"] for each in episodes if not each["passed"])
            print("  {}: {:.1%} ({:.1%} to {:.1%}). Failures: {}".format(stage, *success(episodes), dict(failures)))
        print("  GRPO's gain: {:+.1%} ({:+.1%} to {:+.1%})".format(*gain(stages["warm-up"], stages["grpo"])))


def draw(checks, rewards, results, path):
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    warm_up, grpo, test = figure.subplots(1, 3, sharey=True)
    warm_up.plot([check["solutions"] for check in checks], [check["success"] for check in checks], "o-")
    warm_up.set(title="Warm-up: train split, sampled", xlabel="Solutions seen", ylabel="Success", ylim=(-0.03, 1))
    warm_up.yaxis.set_major_formatter(PercentFormatter(1))

    starts = range(0, len(rewards) - STEPS_A_MEAN + 1, STEPS_A_MEAN)
    means = [sum(rewards[start : start + STEPS_A_MEAN]) / STEPS_A_MEAN for start in starts]
    grpo.plot(range(1, len(rewards) + 1), rewards, ".", color="silver", label="One step")
    grpo.plot([start + (STEPS_A_MEAN + 1) / 2 for start in starts], means, "o-", label=f"Mean of {STEPS_A_MEAN}")
    grpo.set(title="GRPO: train split, sampled", xlabel="Step")
    grpo.legend(frameon=False, loc="lower right")

    for shift, (decoding, stages) in zip((-0.1, 0.1), results.items(), strict=True):
        rates, lows, highs = numpy.transpose([success(episodes) for episodes in stages.values()])
        places = numpy.arange(len(stages)) + shift
        test.errorbar(places, rates, [rates - lows, highs - rates], fmt="o", capsize=4, label=decoding.capitalize())
        test.set_xticks(range(len(stages)), stages)
    test.set(title="Test split", xlabel="Model, with its 95% interval", xmargin=0.15)
    test.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=100)
