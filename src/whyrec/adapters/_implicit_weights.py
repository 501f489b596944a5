"""Finds the weights that an implicit model was fitted on, if it is given no matrix."""

import warnings
from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._interactions import Interactions
from whyrec.core import generator

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_USERS = 40
# How far a refit may be from the stored user, as a share of its length. ALS stops short of its
# optimum, which accounts for a few hundredths. Other weights put it a fifth or more away.
_FARTHEST_REFIT = 0.1


def possible_weights(events: pd.DataFrame, items: Ids) -> Iterator[Interactions]:
    """The events as a matrix of ones, counts, ratings, quantities and weights."""
    from scipy.sparse import csr_matrix

    numbers = items.look_up(events.item_id)
    events, numbers = events[numbers != UNKNOWN], numbers[numbers != UNKNOWN]
    rows, user_ids = pd.factorize(events.user_id)
    users = Ids(user_ids.tolist(), "interactions")

    def summed(values: Any) -> "csr_matrix":
        return csr_matrix((values, (rows, numbers)), (len(user_ids), len(items.own)), np.float64)

    counts = summed(np.ones(len(events)))
    yield Interactions(counts.sign(), users)
    if counts.nnz < len(events):
        yield Interactions(counts, users, are_counts=True)
    for column in ("rating", "quantity", "weight"):
        if column in events and events[column].notna().all():
            yield Interactions(summed(events[column].to_numpy(np.float64)), users)


def nearest_user(model: Any, factors: np.ndarray) -> int:
    stored = model.user_factors
    return int((np.einsum("ij,ij->i", stored, stored) - 2 * stored @ factors).argmin())


def refit_distance(model: Any, matrix: "csr_matrix") -> float:
    """How far the users of `matrix`, refitted, are from ALS's own. A tenth are farther."""
    chosen = generator("weights", 0).permutation(matrix.shape[0])[:_USERS]
    refits = model.recalculate_user(chosen, matrix[chosen])
    stored = model.user_factors[[nearest_user(model, refit) for refit in refits]]
    lengths = np.maximum(np.linalg.norm(refits, axis=1), 1e-12)
    return float(np.quantile(np.linalg.norm(refits - stored, axis=1) / lengths, 0.9))


def weights_of_als(model: Any, choices: list[Interactions]) -> Interactions | None:
    distances = [refit_distance(model, choice.matrix) for choice in choices]
    return choices[np.argmin(distances)] if min(distances) <= _FARTHEST_REFIT else None


def weights_of_item_item(model: Any, choices: list[Interactions]) -> Interactions | None:
    """Those on which a new fit gives the model's own similarities."""
    for choice in choices:
        again = copy(model)
        with warnings.catch_warnings(action="ignore"):
            again.fit(choice.matrix, show_progress=False)
        # Tied neighbours may be swapped, which leaves the sums alone.
        if np.allclose(again.similarity.sum(1), model.similarity.sum(1), 1e-4, equal_nan=True):
            return choice
    return None
