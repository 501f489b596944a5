"""A user's vector for each item of their history, as the mean of the other items."""

import numpy as np

from whyrec.paper.network._vectors import history_weights
from whyrec.runtime import matmul

# Up to this length one square product is quickest. Beyond it, its memory would be quadratic.
_LONGEST_SQUARE = 1024


def means_without_each(
    vectors: np.ndarray, only_earlier: bool, half_life: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """A mean for each row of `vectors` that has others to go by, and which rows those are."""
    if len(vectors) <= _LONGEST_SQUARE:
        ages = np.subtract.outer(np.arange(len(vectors)), np.arange(len(vectors)))
        weights = history_weights(np.abs(ages), half_life) * (
            ages > 0 if only_earlier else ages != 0
        )
        usable = weights.any(1)
        return matmul(weights[usable] / weights[usable].sum(1, keepdims=True), vectors), usable
    # The last column sums the weights.
    rows = np.column_stack([vectors, np.ones(len(vectors))])
    decay = float(history_weights(np.array(1), half_life))
    sums = _earlier_sums(rows, decay)
    if not only_earlier:
        sums += _earlier_sums(rows[::-1], decay)[::-1]
    usable = sums[:, -1] > 0
    return (sums[usable, :-1] / sums[usable, -1:]).astype(np.float32), usable


def _earlier_sums(rows: np.ndarray, decay: float) -> np.ndarray:
    sums = np.zeros_like(rows)
    for n in range(1, len(rows)):
        sums[n] = decay * (sums[n - 1] + rows[n - 1])
    return sums
