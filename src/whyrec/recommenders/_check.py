"""Checks that users run on their own recommender before trusting its explanations."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.recommenders._heads import Scorer, ScorerHead, checked_scores


def check_scorer(scorer: Scorer, width: int) -> None:
    """Raise `WhyrecError` unless `scorer(user_vectors, item_vectors)` can be explained.

    On random vectors of `width` numbers, it must give one finite score a row, the same scores
    twice, and scores that don't depend on the other rows or their order.
    """
    users, items = np.random.default_rng(0).normal(size=(2, 16, width)).astype(np.float32)
    head = ScorerHead(scorer, width)
    _check(lambda rows: head.raw(users[rows], items[rows]), len(items))


def check_ranker(
    ranker: Callable[[Any, pd.DataFrame], Any], user_id: Any, items: pd.DataFrame
) -> None:
    """As `check_scorer`, for `ranker(user_id, items)` on up to 16 of the given items."""
    if len(items) < 2:
        raise WhyrecError("check_ranker needs at least two items.")

    def score(rows: np.ndarray) -> np.ndarray:
        return checked_scores(ranker(user_id, items.iloc[rows].reset_index(drop=True)), len(rows))

    _check(score, min(16, len(items)))


def _check(score: Callable[[np.ndarray], np.ndarray], count: int) -> None:
    rows = np.arange(count)
    scores = score(rows)
    tolerance = 1e-4 * np.ptp(scores) + 1e-6 * np.abs(scores).max()

    def require(again: np.ndarray, problem: str) -> None:
        if (change := np.abs(again - scores).max()) > tolerance:
            raise WhyrecError(f"Your recommender's scores change by {change:.3g} {problem}")

    require(score(rows), "between equal calls. Turn off dropout and sampling.")
    require(score(rows[::-1].copy())[::-1], "with the order of the items. Keep the rows' order.")
    require(
        np.concatenate([score(rows[row : row + 1]) for row in rows]),
        "with the other items in the call. Don't fit or normalise over the batch.",
    )
