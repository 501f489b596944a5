"""EASE (Steck, 2019), and the item-neighbour model that stands in for it on large catalogues."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from whyrec.core import EffectParts, Query, WhyrecError
from whyrec.models._collaborative import Collaborative, history_weights, related_histories
from whyrec.runtime import one_blas_thread

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_BLOCK = 512
# Up to this many, one thread inverts the matrix in about a second.
_ITEMS_OF_A_SECOND = 4500


def gram_of(interactions: "csr_matrix") -> np.ndarray:
    """For every two items, how many users have both. Only the lower triangle is whole."""
    count, by_item = interactions.shape[1], interactions.T.tocsr()
    gram = np.zeros((count, count), np.float32)
    for start in range(0, count, _BLOCK):
        end = start + _BLOCK
        gram[start:end, :end] = (by_item[start:end] @ interactions[:, :end]).toarray()
    return gram


def fit_ease(gram: np.ndarray, ridge: float) -> np.ndarray:
    """The weight of each history item (a row) for each item. It takes the place of `gram`."""
    from scipy.linalg.lapack import spotrf, spotri

    count = len(gram)
    gram.flat[:: count + 1] += ridge
    # LAPACK works in place on the transpose, and fills one triangle.
    with threadpool_limits(1 if count <= _ITEMS_OF_A_SECOND else None, "blas"):
        factor, failed = spotrf(gram.T, overwrite_a=True)
        if failed:
            raise WhyrecError(f"EASE cannot be fitted with a ridge of {ridge:g}. Raise it.")
        weights = spotri(factor, overwrite_c=True)[0].T
    for start in range(0, count, _BLOCK):
        block = slice(start, start + _BLOCK)
        weights[block, start:] += np.triu(weights[start:, block].T, 1)
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return weights


class Ease(Collaborative):
    """An item's score is the sum of the history's `weights` for it."""

    def __init__(self, item_ids: Sequence[Any], weights: np.ndarray, half_life: float = 0) -> None:
        super().__init__(item_ids, half_life)
        self.weights = weights
        # With a half-life, removing an item makes all the older ones newer.
        self.additive = not half_life

    def history_effects(self, query: Query, items: pd.DataFrame) -> np.ndarray | None:
        rows, columns = self.numbers_of(dict.fromkeys(query.history)), self.numbers_in(items)
        if not self.additive or len(self.weights) in (rows.max(initial=0), columns.max(initial=0)):
            return None
        return self.weights[rows].take(columns, axis=1)

    def effects_by_position(self, query: Query) -> EffectParts | None:
        numbers = self.numbers_of(dict.fromkeys(query.history))
        if numbers.max(initial=0) == len(self.weights):
            return None
        if self.additive:
            whole, ones = self.weights[numbers], np.ones(len(numbers), np.float32)
            return EffectParts(lambda rows, items: whole[:, items][rows], lambda: ones @ whole)
        ages = np.arange(len(numbers))[::-1]
        # What is older is lost in the rounding of a score.
        recent = ages[-int(32 * self._half_life) - 1 :]
        weights, shares = (
            self.weights[numbers[-len(recent) :]],
            history_weights(recent, self._half_life),
        )
        # Without an item, each older one takes the share of the one after it.
        older = (shares - history_weights(recent - 1, self._half_life)).astype(np.float32)
        own = shares.astype(np.float32)

        def take(rows: np.ndarray | slice, items: np.ndarray | slice) -> np.ndarray:
            removed = ages[rows, None]
            return ((recent > removed) * older + (recent == removed) * own) @ weights[:, items]

        return EffectParts(take, lambda: own @ weights)

    def score_numbers(self, histories: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
        """It needs no SciPy, whose import takes longer than a whole answer."""
        count = len(self.weights)
        scores = np.empty((len(histories), count), np.float32)
        with one_blas_thread():
            for rows, items, shares in related_histories(histories, count, self._half_life):
                scores[rows] = shares @ self.weights[items].astype(np.float64)
        return scores

    def score_histories(self, histories: "csr_matrix") -> np.ndarray:
        # The queries of a search differ little from one to the next, so differences are summed.
        steps = histories[1:] - histories[:-1] if histories.shape[0] > 2 else histories
        if 2 * steps.nnz >= histories.nnz:
            return histories @ self.weights
        scores = np.empty(histories.shape, np.float32)
        total = scores[0] = (
            histories[0].data.astype(np.float64) @ self.weights[histories[0].indices]
        )
        for row, (first, last) in enumerate(zip(steps.indptr, steps.indptr[1:], strict=False), 1):
            changes = steps.data[first:last].astype(np.float64)
            total = scores[row] = total + changes @ self.weights[steps.indices[first:last]]
        return scores


class Neighbours(Collaborative):
    """The sum of an item's cosine similarities to the history. No item-by-item matrix is formed."""

    def __init__(
        self, item_ids: Sequence[Any], interactions: "csr_matrix", half_life: float = 0
    ) -> None:
        super().__init__(item_ids, half_life)
        lengths = np.sqrt(np.maximum(interactions.getnnz(axis=0), 1, dtype=np.float32))
        self._by_user = interactions.multiply(1 / lengths).tocsr()
        self._by_item = self._by_user.T.tocsr()

    def score_histories(self, histories: "csr_matrix") -> np.ndarray:
        # Most users share an item with a long history, so their weights are held dense.
        users = (histories @ self._by_item).toarray()
        scores, by_user = np.empty(histories.shape, np.float32), self._by_user.T
        for row, weights in zip(scores, users, strict=True):
            row[:] = by_user @ weights
        return scores
