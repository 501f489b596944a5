"""What a recommender returns, checked."""

from typing import Any

import numpy as np

from whyrec.core import WhyrecError


def checked_scores(scores: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The scores in `shape`. Float32 stays float32, since that says how precise they are."""
    try:
        result = np.asarray(scores.detach().cpu() if hasattr(scores, "detach") else scores)
        result = result.astype(np.float32 if result.dtype == np.float32 else np.float64, copy=False)
    except (TypeError, ValueError):
        raise WhyrecError(
            f"Your recommender returned {type(scores).__name__}, not an array of numbers."
        ) from None
    if len(shape) == 1 and result.shape not in (shape, (*shape, 1)):
        raise WhyrecError(
            f"Your recommender returned shape {result.shape} for {shape[0]} items. Return one score"
            " an item."
        )
    if len(shape) == 2 and result.shape != shape:
        raise WhyrecError(
            f"Your recommender returned shape {result.shape}, not {shape}. Return a row for each"
            " query and a column for each item."
        )
    if result.size and not result.max() < np.inf:
        raise WhyrecError(
            "Your recommender returned NaN or +inf. Return finite scores, or -inf for an item that"
            " it filters out."
        )
    return result.reshape(shape)
