"""Where an item should end up, and how far a score is from that."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

# Stands in for -inf in differences, so that two masked scores tie and don't give NaN.
LOWEST = -1e100


@dataclass(frozen=True)
class Goal:
    """To leave the top K, enter it, or stay in it. A tie meets none of them.

    Args:
        kind: "leave", "enter" or "stay".
        top_k: The length of the top list.
        tolerance: Scores this close are tied.

    Examples:
        >>> goal, rivals = whyrec.Goal("leave", top_k=2), np.array([5.0, 3.0, 1.0])
        >>> goal.gap([4.0, 3.0, 2.0], goal.margin(rivals))
        array([ 1.,  0., -1.])
        >>> int(goal.rank(2.0, rivals))
        3
    """

    kind: Literal["leave", "enter", "stay"]
    top_k: int
    tolerance: float = 0.0

    def margin(self, rivals: np.ndarray) -> Any:
        """The K-th best of the `rivals`' scores, along the last axis; NaN if there are fewer."""
        if rivals.shape[-1] < self.top_k:
            return np.full(rivals.shape[:-1], np.nan)
        return np.partition(rivals, -self.top_k, axis=-1)[..., -self.top_k]

    def gap(self, score: Any, margin: Any) -> Any:
        """How far `score` is on the wrong side of `margin`. Below 0, the goal is met."""
        if self.kind != "leave":
            return as_finite(margin) - as_finite(score) + self.tolerance
        # An item that is filtered out has left, even if its rivals are filtered out too.
        own = np.maximum(np.asarray(score, np.float64), 2 * LOWEST)
        return own - as_finite(margin) + self.tolerance

    def list_gaps(self, lists: np.ndarray, at: int) -> np.ndarray:
        """The `gap` of column `at` in each row of `lists`, whose other columns are its rivals."""
        if not len(lists) or lists.shape[1] <= self.top_k:
            return np.full(len(lists), np.nan)
        # Most of a catalogue is below the margin in every row, and need not be sorted.
        first = np.delete(lists[:, : self.top_k + 1], min(at, self.top_k), axis=1)
        contenders = lists.max(0) >= first.min()
        contenders[at] = False
        return self.gap(lists[:, at], self.margin(lists[:, contenders]))

    def rank(self, score: Any, rivals: np.ndarray) -> Any:
        """The rank of `score` among the last axis of `rivals`. Ties count against the goal."""
        met = self.gap(np.expand_dims(score, -1), rivals) < 0
        return 1 + (met if self.kind == "leave" else ~met).sum(-1)


def as_finite(scores: Any) -> Any:
    return np.maximum(np.asarray(scores, np.float64), LOWEST)


def typical_step(best_scores: np.ndarray) -> float:
    """The usual distance between neighbours among the best scores; 0 if all are equal.

    It is a median, so that a mask or a boost, however large, does not count.
    """
    scores = as_finite(best_scores)
    steps = np.sort(np.diff(np.unique(scores[scores > LOWEST])))
    return float(steps[(len(steps) - 1) // 2]) if len(steps) else 0.0


def drift_limit(scores: Any, step: float, declared: float) -> Any:
    """How far rounding may move each score between two calls. More is a fault."""
    return 0.01 * step + 1e-5 * np.abs(np.where(np.isfinite(scores), scores, 0)) + declared
