"""Checks that a recommender's explanations can be trusted."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import (
    Declarations,
    Query,
    Recommender,
    WhyrecError,
    as_finite,
    drift_limit,
    typical_step,
)
from whyrec.data import as_pandas
from whyrec.ranking._by_user_id import Ranker
from whyrec.ranking._rounding import rounding_limit
from whyrec.ranking._scores import checked_scores

_ROWS = 16


def check_recommender(recommender: Recommender, query: Query, items: pd.DataFrame) -> None:
    """Raise `WhyrecError` unless the recommender can be explained.

    Its scores must have the right shape, be the same twice, and depend neither on the other rows
    and queries of a call nor on their order. If it declares `additive`, they must add up.

    Args:
        recommender: A `Recommender`.
        query: A `Query` that it can answer, best with a history of several items.
        items: Rows of its item table. The first 16 are used.

    Examples:
        >>> def normalised(queries, items):
        ...     return np.tile(items.price / items.price.sum(), (len(queries), 1))
        >>> whyrec.check_recommender(normalised, whyrec.Query("ann", [1, 2]), items)
        Traceback (most recent call last):
        whyrec.core._errors.WhyrecError: Your recommender's scores change by ... with the other
        items in the call. Don't fit or normalise over the batch. ...
    """
    if not isinstance(query, Query):
        raise WhyrecError("check_recommender needs a whyrec.Query(user_id, history).")
    items = as_pandas(items)
    declares, rows = Declarations.of(recommender), np.arange(_row_count(items))

    def score(queries: list[Query], chosen: np.ndarray) -> np.ndarray:
        frame = items.take(chosen).reset_index(drop=True)
        return checked_scores(recommender(queries, frame), (len(queries), len(chosen)))

    check_rows(lambda chosen: score([query], chosen)[0], len(rows), declares.tolerance)
    twice = np.repeat(rows, 2)
    _require_equal(
        score([query], rows)[0][twice],
        score([query], twice)[0],
        declares.tolerance,
        "when an id occurs twice in a call. Score each row by itself.",
    )
    chosen = list(dict.fromkeys(query.history)) if declares.reads_history else []
    # An item is taken out with all its events, so that a model of sets adds up too.
    kept = map(set, (chosen[1:], chosen[:-1], chosen[1:-1]))
    masks = [[item_id in some for item_id in query.history] for some in kept]
    queries = [query, *(query.keeping(mask) if any(mask) else query for mask in masks)]
    alone = np.concatenate([score([one], rows) for one in queries])
    _require_equal(
        alone,
        score(queries, rows),
        declares.tolerance,
        "with the other queries in the call. Answer each query by itself, in the order given.",
    )
    if declares.additive and len(chosen) > 2:
        whole, no_first, no_last, neither = alone[:, np.isfinite(alone).all(0)]
        _require_equal(
            whole,
            no_first + no_last - neither,
            declares.tolerance,
            "from the sum of its history items' effects. Don't declare it additive.",
        )


def check_ranker(ranker: Ranker, user_id: Any, items: pd.DataFrame) -> None:
    """As `check_recommender`, for a ranker.

    Args:
        ranker: A function of a user's id and item rows.
        user_id: A user whom it knows.
        items: Rows of its item table. The first 16 are used.

    Examples:
        >>> whyrec.check_ranker(lambda user_id, items: -items.price, "ann", items)
    """
    items = as_pandas(items)

    def score(rows: np.ndarray) -> np.ndarray:
        frame = items.take(rows).reset_index(drop=True)
        return checked_scores(ranker(user_id, frame), (len(rows),))

    check_rows(score, _row_count(items), 0)


def _row_count(items: pd.DataFrame) -> int:
    if len(items) < 2:
        raise WhyrecError("A recommender needs at least two items to rank.")
    return min(_ROWS, len(items))


def check_rows(score: Callable[[np.ndarray], np.ndarray], count: int, declared: float) -> None:
    rows = np.arange(count)
    scores = score(rows).copy()
    _require_equal(
        scores,
        score(rows),
        declared,
        "between equal calls. Turn off dropout and sampling, or give it a `tolerance` attribute.",
    )
    _require_equal(
        scores,
        score(rows[::-1].copy())[::-1],
        declared,
        "with the order of the items. Keep the rows' order.",
    )
    _require_equal(
        scores,
        np.concatenate([score(rows[row : row + 1]).copy() for row in rows]),
        declared,
        "with the other items in the call. Don't fit or normalise over the batch. If it must see"
        " the whole list, give it as whyrec.Stages.",
    )


def _require_equal(scores: np.ndarray, again: np.ndarray, declared: float, problem: str) -> None:
    changes = np.abs(as_finite(again) - as_finite(scores))
    steps = [typical_step(row) for row in np.atleast_2d(scores)]
    limit = drift_limit(scores, max(steps), declared) + rounding_limit(scores)
    if (faults := changes > limit).any():
        raise WhyrecError(
            f"Your recommender's scores change by {changes[faults].max():.3g} {problem}"
        )
