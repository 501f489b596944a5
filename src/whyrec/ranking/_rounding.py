"""Scores of half precision, whose last digit depends on the shape of a call."""

from dataclasses import replace

import numpy as np

from whyrec.ranking._model import Model
from whyrec.ranking._ranking import are_masked

_USERS, _ITEMS, _BEST = 8, 2000, 20
_BFLOAT16_STEP, _FLOAT16_STEP = 2.0**-7, 2.0**-10


def half_step(scores: np.ndarray) -> float:
    """The step of bfloat16 or float16 as a share of a score, if one holds them all. Else 0.

    The values tell, since a model may widen its scores before it returns them.
    """
    finite = scores[np.isfinite(scores)].astype(np.float64)
    # Counts fit either type, and are not rounded.
    if (finite == finite.round()).all():
        return 0.0
    for step in (_BFLOAT16_STEP, _FLOAT16_STEP):
        if not (np.frexp(finite)[0] * 2 / step % 1).any():
            return step
    return 0.0


def rounding_limit(scores: np.ndarray) -> np.ndarray:
    """How far half precision may move each score. A small one is the difference of larger ones."""
    sizes = np.abs(np.where(np.isfinite(scores), scores, 0)).astype(np.float64)
    # A mask is no such larger one, though most scores may be masked.
    unmasked = sizes.ravel()[~are_masked(scores.ravel())]
    return 2 * half_step(scores) * np.maximum(sizes, np.median(unmasked) if len(unmasked) else 0)


def tolerate_rounding(model: Model) -> None:
    """If scores of half precision move between calls, those a step apart count as tied."""
    queries = [model.user(user_id).query for user_id in model.histories.all_user_ids[:_USERS]]
    items = np.arange(min(_ITEMS, len(model.items.ids)))
    if not half_step(model.score_list(queries[0], items[:_BEST])):
        return
    together = np.stack(list(model.score_lists((query, items) for query in queries)))
    alone = np.stack([model.score_list(query, items) for query in queries])
    few = np.stack([model.score_list(query, items[:3]) for query in queries])
    if (together == alone).all() and (few == alone[:, :3]).all():
        return
    best = np.sort(alone)[:, -_BEST:]
    size = np.abs(best[np.isfinite(best)]).max(initial=0)
    tolerance = max(model.declares.tolerance, float(half_step(alone) * size))
    model.declares = replace(model.declares, tolerance=tolerance)
