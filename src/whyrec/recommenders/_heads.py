"""A scorer as the searches see it: a linear projection of the item, then the rest.

Because the projection is linear and a field is a mean, an edit is a sum of projected words.
Searches compare `raw` scores; users see `shown` ones, which for the network are the sigmoid.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from whyrec.core import WhyrecError
from whyrec.runtime import Dense, tensor

Scorer = Callable[[Any, Any], Any]


class Head:
    has_gradient = True
    width: int

    def project(self, vectors: np.ndarray, columns: slice) -> np.ndarray:
        """Project rows that hold the given columns of an item vector."""
        raise NotImplementedError

    def user_states(self, user_vectors: np.ndarray) -> np.ndarray:
        return user_vectors

    def raw(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        """A score for each row. Either argument may be a single row."""
        raise NotImplementedError

    def raw_and_gradient(
        self, states: np.ndarray, projected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def shown(self, raw: Any) -> Any:
        return raw

    def slope(self, raw: np.ndarray) -> np.ndarray:
        """The derivative of `shown`."""
        return np.ones_like(raw)


class NetworkHead(Head):
    """The built-in network's fast path, with its gradient written by hand."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.width = len(weights["first.bias"])
        self._user_weight, self._item_weight = np.hsplit(weights["first.weight"], 2)
        self._projections: dict[tuple[int | None, int | None], Dense] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkHead, (self.weights,)

    @cached_property
    def _layers(self) -> dict[str, Dense]:
        w = self.weights
        return {
            "user": _dense(self._user_weight, w["first.bias"]),
            "second": _dense(w["second.weight"], w["second.bias"]),
            "last": _dense(w["last.weight"], w["last.bias"]),
            "back": _dense((w["second.weight"] * w["last.weight"].T).T),
        }

    def project(self, vectors: np.ndarray, columns: slice) -> np.ndarray:
        key = columns.start, columns.stop
        if not vectors.size:
            return np.zeros((len(vectors), self.width), np.float32)
        if key not in self._projections:
            self._projections[key] = _dense(self._item_weight[:, columns])
        return self._projections[key].on(vectors)

    def user_states(self, user_vectors: np.ndarray) -> np.ndarray:
        return self._layers["user"].on(user_vectors)

    def _forward(self, states: np.ndarray, projected: np.ndarray) -> tuple[Any, Any, Any]:
        first = (tensor(states) + tensor(projected)).relu_()
        second = self._layers["second"](first, relu=True)
        return first, second, self._layers["last"](second).numpy()[:, 0]

    def raw(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        return self._forward(states, projected)[2]

    def raw_and_gradient(
        self, states: np.ndarray, projected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        first, second, raw = self._forward(states, projected)
        # After a ReLU, the sign is its derivative.
        return raw, self._layers["back"](second.sign_()).mul_(first.sign_()).numpy()

    def shown(self, raw: Any) -> Any:
        return np.exp(-np.logaddexp(0, -np.asarray(raw, np.float64)))

    def slope(self, raw: np.ndarray) -> np.ndarray:
        score = self.shown(raw)
        return score * (1 - score)


def _dense(weight: np.ndarray, bias: np.ndarray | None = None) -> Dense:
    return Dense(tensor(weight), None if bias is None else tensor(bias))


class ScorerHead(Head):
    """Any `score(user_vectors, item_vectors)`: tensors for a torch module, else NumPy arrays."""

    def __init__(self, scorer: Scorer, width: int) -> None:
        import torch

        self.scorer, self.width = scorer, width
        self.has_gradient = isinstance(scorer, torch.nn.Module)
        if isinstance(scorer, torch.nn.Module):
            scorer.eval()

    def project(self, vectors: np.ndarray, columns: slice) -> np.ndarray:
        placed = np.zeros((len(vectors), self.width), np.float32)
        placed[:, columns] = vectors
        return placed

    def raw(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        import torch

        if not len(states) or not len(projected):
            return np.zeros(0)
        users, items = (np.array(a, np.float32) for a in np.broadcast_arrays(states, projected))
        if not self.has_gradient:
            return checked_scores(self.scorer(users, items), len(items))
        with torch.no_grad():
            scores = self.scorer(torch.from_numpy(users), torch.from_numpy(items))
        return checked_scores(scores, len(items))

    def raw_and_gradient(
        self, states: np.ndarray, projected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        import torch

        items = torch.tensor(projected, dtype=torch.float32, requires_grad=True)
        with torch.enable_grad():
            scores = self.scorer(torch.tensor(states, dtype=torch.float32), items)
            if not scores.requires_grad:
                raise WhyrecError(
                    "The torch module gives no gradient. Use minimal, genetic or random."
                )
            (gradient,) = torch.autograd.grad(scores.sum(), items)
        return checked_scores(scores.detach(), len(items)), gradient.numpy()


def checked_scores(scores: Any, count: int) -> np.ndarray:
    try:
        result = np.asarray(scores).astype(np.float64)
    except (TypeError, ValueError):
        raise WhyrecError(
            f"Your recommender returned {type(scores).__name__}, not numbers."
        ) from None
    if result.shape not in ((count,), (count, 1)):
        raise WhyrecError(
            f"Your recommender returned shape {result.shape} for {count} items. Return one score"
            " an item."
        )
    if not np.isfinite(result).all():
        raise WhyrecError("Your recommender returned NaN or infinity. Return finite scores.")
    return result.reshape(count)
