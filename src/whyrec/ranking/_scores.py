"""What a recommender returns, checked."""

from typing import Any

import numpy as np

from whyrec.core import WhyrecError


def checked_scores(scores: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The scores in `shape`. Float32 stays float32, since that says how precise they are."""
    try:
        result = np.asarray(_without_tensors(scores))
        # JAX's bfloat16 is of no kind that NumPy knows.
        is_narrow = result.dtype.kind in "fV" and result.dtype.itemsize <= 4
        result = result.astype(np.float32 if is_narrow else np.float64, copy=False)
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


def _without_tensors(scores: Any) -> Any:
    """Tensors as arrays, also within lists. NumPy takes none with a gradient or in bfloat16."""
    if hasattr(scores, "detach"):
        tensor = scores.detach().cpu()
        # Float32 holds every number of half its size, so no tie is made or broken.
        is_half = tensor.is_floating_point() and tensor.element_size() < 4
        return (tensor.float() if is_half else tensor).numpy()
    if isinstance(scores, list | tuple) and not set(map(type, scores)) <= {float, int}:
        return [_without_tensors(part) for part in scores]
    return scores
