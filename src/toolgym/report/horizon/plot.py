"""Lays out the chart of one skill's curve, which horizons.html draws as SVG."""

from dataclasses import dataclass
from math import sqrt

from toolgym.evaluation.horizon.summary import Horizon


@dataclass(frozen=True)
class Plot:
    horizon: Horizon
    width, height = 520, 230
    left, right, top, bottom = 44, 512, 14, 184  # of the area within the axes

    @property
    def levels(self) -> range:
        return range(1, self.horizon.top_level + 1)

    def x(self, level: float) -> float:
        """Places a level. Each has a column, and whatever lies beyond them is put at the edge."""
        share = min(max((level - 0.5) / self.horizon.top_level, 0), 1)
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, chance: float) -> float:
        return round(self.bottom - chance * (self.bottom - self.top), 1)

    def radius(self, episodes: int) -> float:
        return round(min(2 + 1.6 * sqrt(episodes), 12), 1)

    @property
    def curve(self) -> str:
        return " ".join(f"{self.x(level)},{self.y(chance)}" for level, chance in self.horizon.curve)

    @property
    def interval(self) -> tuple[float, float]:
        low, high = self.horizon.interval
        return self.left if low is None else self.x(low), self.right if high is None else self.x(high)
