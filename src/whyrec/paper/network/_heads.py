"""The heads of the built-in network and of a user's scorer."""

import sys
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from whyrec.core import Head, MissingShortcut, turn_of
from whyrec.ranking import check_rows, checked_scores
from whyrec.runtime import Dense, tensor

Scorer = Callable[[Any, Any], Any]


class NetworkHead:
    """The built-in network's fast path, with its gradient written by hand."""

    # Batching alone moves a logit by up to a tenth of this.
    tolerance = 1e-4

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
        # NumPy adds them, since torch's aligned blocks fragment the heap when they are this large.
        first = tensor(np.add(states, projected, dtype=np.float32)).relu_()
        second = self._layers["second"](first, relu=True)
        return first, second, self._layers["last"](second).numpy()[:, 0]

    def logits(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        return self._forward(states, projected)[2]

    def logits_and_gradient(
        self, states: np.ndarray, projected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        first, second, logits = self._forward(states, projected)
        # After a ReLU, the sign is its derivative.
        return logits, self._layers["back"](second.sign_()).mul_(first.sign_()).numpy()

    def to_probability(self, logits: Any) -> Any:
        return np.exp(-np.logaddexp(0, -np.asarray(logits, np.float64)))

    def probability_slope(self, logits: np.ndarray) -> np.ndarray:
        score = self.to_probability(logits)
        return score * (1 - score)


def _dense(weight: np.ndarray, bias: np.ndarray | None = None) -> Dense:
    return Dense(tensor(weight), None if bias is None else tensor(bias))


def scorer_head(scorer: Scorer, width: int) -> Head:
    """The head of any `score(user_vectors, item_vectors)`."""
    # A scorer of arrays need not wait for torch to load.
    torch = sys.modules.get("torch")
    if torch and isinstance(scorer, torch.nn.Module):
        return _ModuleHead(scorer.eval(), width)
    return _FunctionHead(scorer, width)


class _FunctionHead:
    """A scorer of NumPy arrays. Its projection is the item's vector itself."""

    def __init__(self, scorer: Scorer, width: int) -> None:
        self.scorer, self.width = scorer, width
        self.tolerance: float = getattr(scorer, "tolerance", 0.0)

    def project(self, vectors: np.ndarray, columns: slice) -> np.ndarray:
        placed = np.zeros((len(vectors), self.width), np.float32)
        placed[:, columns] = vectors
        return placed

    def user_states(self, user_vectors: np.ndarray) -> np.ndarray:
        return user_vectors

    def logits(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        if not len(states) or not len(projected):
            return np.zeros(0)
        users, items = (np.array(a, np.float32) for a in np.broadcast_arrays(states, projected))
        with turn_of(self.scorer):
            return checked_scores(self._score(users, items), (len(items),)).copy()

    def _score(self, users: np.ndarray, items: np.ndarray) -> Any:
        return self.scorer(users, items)

    def to_probability(self, logits: Any) -> Any:
        return logits


class _ModuleHead(_FunctionHead):
    """A scorer of tensors, which also gives gradients. It gets them where its weights are."""

    def _tensor(self, vectors: np.ndarray) -> Any:
        import torch

        module: Any = self.scorer
        weights = chain(module.parameters(), module.buffers())
        like = next((weight for weight in weights if weight.is_floating_point()), None)
        result = torch.from_numpy(np.array(vectors, np.float32))
        return result if like is None else result.to(like.device, like.dtype)

    def _score(self, users: np.ndarray, items: np.ndarray) -> Any:
        import torch

        with torch.no_grad():
            return self.scorer(self._tensor(users), self._tensor(items))

    def logits_and_gradient(
        self, states: np.ndarray, projected: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        import torch

        users = self._tensor(np.broadcast_to(states, projected.shape))
        items = self._tensor(projected).requires_grad_()
        with turn_of(self.scorer), torch.enable_grad():
            scores = self.scorer(users, items)
            scores = torch.stack(list(scores)) if isinstance(scores, list | tuple) else scores
            if not scores.requires_grad:
                raise MissingShortcut(
                    "The torch module gives no gradient. Use minimal, genetic or random."
                )
            (gradient,) = torch.autograd.grad(scores.sum(), items)
        return checked_scores(scores, (len(items),)), gradient.cpu().float().numpy()

    def probability_slope(self, logits: np.ndarray) -> np.ndarray:
        return np.ones_like(logits)


_ROWS = 16


def check_scorer(scorer: Scorer, width: int) -> None:
    """As `check_recommender`, for a scorer, on random vectors.

    Args:
        scorer: A function or torch module of user vectors and item vectors, a row a pair.
        width: The length of a vector.

    Examples:
        >>> whyrec.check_scorer(lambda users, items: (users * items).sum(1), width=8)
    """
    users, items = np.random.default_rng(0).normal(size=(2, _ROWS, width)).astype(np.float32)
    head, tolerance = scorer_head(scorer, width), getattr(scorer, "tolerance", 0.0)
    check_rows(lambda rows: head.logits(users[rows], items[rows]), _ROWS, tolerance)
