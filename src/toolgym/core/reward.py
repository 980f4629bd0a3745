"""Says what a finished episode pays."""

from dataclasses import dataclass

from toolgym.core.episode import Episode
from toolgym.grading.speech import is_talk

PARTIAL_REWARD_SCALE = 0.5  # so that finishing always pays much more than nearly finishing
MOST_COST = 0.4  # so that the dearest success still pays more than any partial reward


@dataclass(frozen=True)
class Payment:
    """Holds the terms. The costs are shares of what was earned: were failing dear, giving up at once would pay best."""

    partial: bool = False
    step_cost: float = 0
    question_cost: float = 0

    def reward(self, episode: Episode) -> float:
        grade = episode.grade
        assert grade is not None
        earned = 1.0 if grade.passed else PARTIAL_REWARD_SCALE * grade.progress * self.partial
        cost = self.question_cost * episode.needless_questions
        if self.step_cost:
            cost += self.step_cost * sum(not is_talk(step) for step in episode.ending().own_steps)
        return earned * (1 - min(cost, MOST_COST))
