"""Which removed items do not lift the item, but only hold its rivals back."""

from collections.abc import Sequence

import numpy as np

from whyrec.core import as_finite
from whyrec.ranking import Model, Outcome, Trial, run_trials

# A sentence names no more causes than this, so larger sets are judged as a whole.
_MOST_JUDGED = 6


def held_back(
    model: Model, outcome: Outcome, removed: Sequence[int]
) -> tuple[list[int], list[int]]:
    """Those of the `removed` that only hold rivals back, and the rivals, best first."""
    pair, after = outcome.pair, outcome.scores
    holders = _not_lifting(model, outcome, removed)
    if not holders or after is None or outcome.all_tie:
        return [], []
    ranking, history = pair.ranking, pair.user.history
    with_holders: np.ndarray | None = ranking.scores
    if lifting := [item for item in removed if item not in holders]:
        trial = Trial(pair, {}, history[~np.isin(history, lifting)])
        with_holders = next(run_trials(model, [trial], plainly=True)).scores
    rises = as_finite(after) > as_finite(with_holders) + ranking.tolerance
    overtakes = (after > outcome.score) & (np.arange(ranking.count) >= pair.rank)
    rivals = np.flatnonzero(rises & overtakes)
    rivals = rivals[np.argsort(-after[rivals], kind="stable")]
    return (holders, ranking.items[rivals].tolist()) if len(rivals) else ([], [])


def _not_lifting(model: Model, outcome: Outcome, removed: Sequence[int]) -> list[int]:
    """An item lifts if the score falls without it, or rises when it alone is put back."""
    pair, history = outcome.pair, outcome.pair.user.history
    before, after = as_finite([pair.score, outcome.score])
    tolerance = pair.ranking.tolerance
    if len(removed) == 1 or len(removed) > _MOST_JUDGED:
        return [] if after < before - tolerance else list(removed)
    is_kept, only = ~np.isin(history, removed), np.array([pair.item])
    histories = [history[history != item] for item in removed]
    histories += [history[is_kept | (history == item)] for item in removed]
    queries = [model.query(pair.user, one) for one in histories]
    scores = as_finite(model.call(queries, model.rows.take(only)))
    without, put_back = scores.reshape(2, len(removed))
    lifts = (without < before - tolerance) | (put_back > after + tolerance)
    return [item for item, does in zip(removed, lifts, strict=True) if not does]
