"""The control: remove words in a seeded order until the margin is crossed."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from whyrec.explainers._context import Context
from whyrec.explainers._explanation import Proposal
from whyrec.recommenders import Pair, VectorRanker
from whyrec.runtime import Settings


class RandomSettings(Settings):
    budget: int = Field(200, ge=1, description="Items scored a pair, for an outside ranker only")


def search(context: Context, pairs: Sequence[Pair], settings: RandomSettings) -> list[Proposal]:
    return [_search(context, pair, settings) for pair in pairs]


def _search(context: Context, pair: Pair, settings: RandomSettings) -> Proposal:
    ranker, editable = context.ranker, context.editable(pair)
    order = context.draw(pair, "random").permutation(editable.removable)[: editable.max_removals]
    last = len(order) if isinstance(ranker, VectorRanker) else min(len(order), settings.budget)
    turn = np.full(len(editable.words), len(editable.words))
    turn[order] = np.arange(len(order))
    step = 128 if isinstance(ranker, VectorRanker) else 8
    for start in range(0, last, step):
        sizes = np.arange(start + 1, min(start + step, last) + 1)
        if isinstance(ranker, VectorRanker):
            projected = context.projected(pair.item).weighted(turn >= sizes[:, None])
            gaps = pair.gap(ranker.head.raw(ranker.states([pair.user_id]), projected))
        else:
            gaps = context.real_gaps([(pair, editable.removals(order[:size])) for size in sizes])
        if len(crossing := sizes[gaps < 0]):
            return Proposal(editable.removals(order[: crossing[0]]), calls=int(sizes[-1]))
    return Proposal(reason="the budget of calls ran out" if last < len(order) else None, calls=last)
