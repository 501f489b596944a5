"""Which removed items do not lift the item, but only hold its rivals back."""

from collections.abc import Sequence

import numpy as np

from whyrec.core import as_finite
from whyrec.ranking import LeftOut, Model, Outcome, Request, ask

# A sentence names no more causes than this, so larger sets are judged as a whole.
_MOST_JUDGED = 6


def held_back(
    model: Model, outcome: Outcome, removed: Sequence[int], left_out: LeftOut | None
) -> tuple[list[int], list[int]]:
    """Those of the `removed` that only hold rivals back, and the rivals, best first."""
    pair, after = outcome.pair, outcome.scores
    holders = _not_lifting(model, outcome, removed, left_out)
    if not holders or after is None or outcome.all_tie:
        return [], []
    ranking = pair.ranking
    with_holders: np.ndarray | None = ranking.scores
    if lifting := [item for item in removed if item not in holders]:
        request = Request(pair, pair.user.without(lifting))
        with_holders = next(ask(model, [request], plainly=True)).scores
    rises = as_finite(after) > as_finite(with_holders) + ranking.tolerance
    overtakes = (after > outcome.score) & (np.arange(ranking.count) >= pair.rank)
    rivals = np.flatnonzero(rises & overtakes)
    rivals = rivals[np.argsort(-after[rivals], kind="stable")]
    return (holders, ranking.items[rivals].tolist()) if len(rivals) else ([], [])


def _not_lifting(
    model: Model, outcome: Outcome, removed: Sequence[int], left_out: LeftOut | None
) -> list[int]:
    """An item lifts if the score falls without it, or rises when it alone is put back."""
    pair, user = outcome.pair, outcome.pair.user
    before, after = as_finite([pair.score, outcome.score])
    tolerance = pair.ranking.tolerance
    if len(removed) == 1 or len(removed) > _MOST_JUDGED:
        return [] if after < before - tolerance else list(removed)
    if left_out:
        alone = left_out.table[np.isin(left_out.items, removed), pair.rank - 1]
        if len(alone) == len(removed) and (as_finite(alone) < before - tolerance).all():
            return []
    users = [user.without([item]) for item in removed]
    users += [user.without(set(removed) - {item}) for item in removed]
    scores = model.call([one.query for one in users], model.rows.take([pair.item]))
    without, put_back = as_finite(scores).reshape(2, len(removed))
    lifts = (without < before - tolerance) | (put_back > after + tolerance)
    return [item for item, does in zip(removed, lifts, strict=True) if not does]
