"""Prints the results, and draws them."""

from collections import Counter

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from toolgym.evaluation.statistics import difference_interval, proportion_interval

STEPS_A_MEAN = 5


def success(episodes):
    """Returns the share that passed, and the ends of its 95% interval."""
    passed = [episode["passed"] for episode in episodes]
    return sum(passed) / len(passed), *proportion_interval([(each, 1) for each in passed])


def gain(before, after):
    """Returns the change in success on the same tasks, and the ends of its 95% interval."""
    changes = [new["passed"] - old["passed"] for old, new in zip(before, after, strict=True)]
    return sum(changes) / len(changes), *difference_interval([(change, 1) for change in changes])


def print_results(stages):
    for stage, episodes in stages.items():
        failures = Counter(episode["grade"]["failures"][0]["kind"] for episode in episodes if not episode["passed"])
        print("{}: {:.1%} ({:.1%} to {:.1%}). Failures: {}".format(stage, *success(episodes), dict(failures)))
    print("GRPO's gain: {:+.1%} ({:+.1%} to {:+.1%})".format(*gain(stages["warm-up"], stages["grpo"])))


def draw(checks, rewards, stages, path):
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

    for stage, episodes in stages.items():
        rate, low, high = success(episodes)
        test.errorbar(stage, rate, [[rate - low], [high - rate]], fmt="o", color="C1", capsize=4)
        test.annotate(f"{rate:.0%}", (stage, rate), xytext=(8, 0), textcoords="offset points")
    test.set(title="Test split, greedy", xlabel="Model, with its 95% interval", xmargin=0.25)
    figure.savefig(path, dpi=100)
