"""The built-in network in NumPy alone, for a process that ranks one list and ends."""

import numpy as np

from whyrec.paper.network._heads import NetworkHead
from whyrec.ranking import Model


class _NumpyHead(NetworkHead):
    """Its products are slower than torch's, but importing torch takes far longer than one list."""

    def project(self, vectors: np.ndarray, columns: slice) -> np.ndarray:
        # Where items have only a title, the last two thirds of the columns are 0.
        width = int(np.flatnonzero(vectors.any(0)).max(initial=0)) + 1
        weight = np.hsplit(self.weights["first.weight"], 2)[1][:, columns]
        return vectors[:, :width] @ weight[:, :width].T

    def user_states(self, user_vectors: np.ndarray) -> np.ndarray:
        weight = np.hsplit(self.weights["first.weight"], 2)[0]
        return user_vectors @ weight.T + self.weights["first.bias"]

    def logits(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        w = self.weights
        second = np.maximum(states + projected, 0) @ w["second.weight"].T + w["second.bias"]
        return np.maximum(second, 0) @ w["last.weight"][0] + w["last.bias"]


def rank_without_torch(model: Model) -> None:
    """From now on the built-in network scores in NumPy. Any other recommender is left alone."""
    if model.vectors and isinstance(model.vectors.head, NetworkHead):
        model.vectors.head = _NumpyHead(model.vectors.head.weights)
