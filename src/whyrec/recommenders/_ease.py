"""EASE (Steck, 2019), and the item-neighbour model that stands in for it on large catalogues."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec.core import WhyrecError
from whyrec.recommenders._collaborative import Collaborative
from whyrec.recommenders._vectors import history_weights

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_BLOCK = 512


def fit_ease(interactions: "csr_matrix", ridge: float) -> np.ndarray:
    """The weight of each history item (a row) for each item. One square matrix is all it holds."""
    from scipy.linalg.lapack import spotrf, spotri

    count, by_item = interactions.shape[1], interactions.T.tocsr()
    gram = np.empty((count, count), np.float32)
    for start in range(0, count, _BLOCK):
        gram[start : start + _BLOCK] = (by_item[start : start + _BLOCK] @ interactions).toarray()
    gram.flat[:: count + 1] += ridge
    # LAPACK works in place on the transpose, and fills one triangle.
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
        self.item_ids, self.weights = item_ids, weights
        # With a half-life, removing an item makes all the older ones newer.
        self.additive = not half_life

    def score_numbers(self, histories: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
        """It needs no SciPy, whose import takes longer than a whole answer."""
        count = len(self.weights)
        scores = np.empty((len(histories), count), np.float32)
        before, total = np.zeros(count), np.zeros(count)
        for row, history in zip(scores, histories, strict=True):
            shares = history_weights(np.arange(len(history))[::-1], self._half_life or None)
            now = np.bincount(np.asarray(history, int), shares, count + 1)[:count].astype(float)
            # The queries of a search differ little from one to the next.
            if 2 * np.count_nonzero(now != before) >= len(history):
                before, total = np.zeros(count), np.zeros(count)
            changed = np.flatnonzero(now != before)
            total += (now - before)[changed] @ self.weights[changed]
            row[:], before = total, now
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
        return (histories @ self._by_item @ self._by_user).toarray()
