"""Item factors, and a user who is fitted to them from their history at each query."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec.core import WhyrecError
from whyrec.models._collaborative import Collaborative

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def fit_als(interactions: "csr_matrix", seed: int, **values: Any) -> np.ndarray:
    """The item factors that the implicit library finds."""
    try:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits
    except ImportError:
        raise WhyrecError(
            "recommender.model=als needs the implicit library. Install whyrec with its extra:"
            ' pip install ".[als]"'
        ) from None
    # implicit has threads of its own, and warns if BLAS has too.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=seed, **values)
        model.fit(interactions, show_progress=False)
    return model.item_factors


class FoldIn(Collaborative):
    """The user's step of ALS (Hu, Koren and Volinsky, 2008), with the item `factors` held fixed.

    History items have the target 1 and the weight `alpha`, and all others 0 and 1.
    """

    def __init__(
        self, item_ids: Sequence[Any], factors: np.ndarray, regularization: float, alpha: float
    ) -> None:
        super().__init__(item_ids)
        self._factors, self._alpha = np.asarray(factors, np.float64), alpha
        self._gram = self._factors.T @ self._factors + regularization * np.eye(factors.shape[1])

    def score_histories(self, histories: "csr_matrix") -> np.ndarray:
        users = np.empty((histories.shape[0], len(self._gram)))
        for row, items in enumerate(np.split(histories.indices, histories.indptr[1:-1])):
            chosen = self._factors[items]
            weighted = self._gram + (self._alpha - 1) * (chosen.T @ chosen)
            users[row] = np.linalg.solve(weighted, self._alpha * chosen.sum(0))
        return users @ self._factors.T
