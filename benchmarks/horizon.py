"""how near `toolgym horizon` lands on seeded, simulated agents: within one level, interval covers, its median width"""

import random
from math import ceil, exp, floor
from statistics import fmean, median
from typing import NamedTuple

from toolgym.core.curriculum import Skill
from toolgym.evaluation.horizon.search import Result, Search, belief_after, estimate

AGENTS = 400  # for each figure
SKILL = Skill("simulated", "steps")


# A curve takes an agent's horizon and a level, and gives the chance of passing.
def logistic(slope, lapse=0.0, guess=0.0):
    span = 1 - lapse - guess
    return lambda horizon, level: guess + span / (1 + (span / (0.5 - guess) - 1) * exp(slope * (level - horizon)))


def step(horizon, level):
    return float(level < horizon)


def compounding(horizon, level):
    """Is (1 - e) ** size, where each unit of the work fails with the chance e. The sizes are a real skill's."""
    below, above = SKILL.size(floor(horizon)), SKILL.size(ceil(horizon))
    size_at_horizon = below * (above / below) ** (horizon % 1) if horizon >= 1 else 1.5 ** (horizon - 1)
    return 0.5 ** (SKILL.size(level) / size_at_horizon)


CURVES = {
    "a step": step,
    "slope 3": logistic(3),
    "slope 1.5": logistic(1.5),
    "slope 1": logistic(1),
    "slope 0.75": logistic(0.75),
    "slope 0.5": logistic(0.5),
    "slope 0.3": logistic(0.3),
    "(1 - e) ** size": compounding,
    "a step, with 10% lapses": logistic(30, lapse=0.1),
    "slope 1.5, with 10% lapses": logistic(1.5, lapse=0.1),
    "slope 1.5, with 20% lapses": logistic(1.5, lapse=0.2),
    "slope 1.5, with 10% guessed": logistic(1.5, guess=0.1),
    "slope 1.5, with 25% guessed": logistic(1.5, guess=0.25),
}
ENDS = {
    "-3 to 0": (-3, 0),
    "0 to 1": (0, 1),
    "1 to 2": (1, 2),
    "14 to 15": (14, 15),
    "15 to 16": (15, 16),
    "16 to 20": (16, 20),
}


class Figures(NamedTuple):
    near: float  # the share of answers within one level
    covered: float
    width: float
    episodes: float

    def __str__(self):
        return f"{self.near:.0%}, {self.covered:.0%}, {self.width:.1f} levels, in {self.episodes:.0f} episodes"


def search(verdict_at, episodes=30, top_level=SKILL.top_level):
    """Returns a whole search's results, and why it ended."""
    searching, results = Search(top_level, episodes), []
    while isinstance(level := searching.next_level(results), int):
        results.append(Result(level, verdict_at(level)))
    return results, level


def figures(curve, horizons=(1, 15), episodes=30, agents=AGENTS):
    """Searches for the horizons of agents that lie evenly over a range. "Above N" stands for every level above N."""
    rng, rows = random.Random(0), []
    for number in range(agents):
        truth = horizons[0] + (horizons[1] - horizons[0]) * (number + 0.5) / agents
        results, _ = search(lambda level, truth=truth: rng.random() < curve(truth, level), episodes)
        found = estimate(belief_after(results, SKILL.top_level), max(result.level for result in results))
        above, below = found.position == "above", found.position == "below"
        is_near = (below or found.level - 1 <= truth) and (above or truth <= found.level + 1)
        is_covered = (below or found.low <= truth) and (above or truth <= found.high)
        rows.append((is_near, is_covered, found.high - found.low, len(results)))
    near, covered, widths, played = zip(*rows, strict=True)
    return Figures(fmean(near), fmean(covered), median(widths), fmean(played))


def run():
    for name, curve in CURVES.items():
        yield name, figures(curve)
    for name in ("slope 1", "(1 - e) ** size"):
        for label, horizons in ENDS.items():
            yield f"{name}, with horizons from {label}", figures(CURVES[name], horizons, agents=AGENTS // 2)
    for name, episodes in (("(1 - e) ** size", 45), ("slope 0.5", 60), ("slope 1.5, with 25% guessed", 45)):
        yield f"{name}, with --episodes {episodes}", figures(CURVES[name], episodes=episodes)
