"""The control: remove words in a seeded order until the margin is crossed."""

import numpy as np
from pydantic import Field

from whyrec.core import Proposal
from whyrec.runtime import Settings
from whyrec.search import BUDGET_SPENT, Batch, Case


class RandomSettings(Settings):
    budget: int = Field(200, ge=1, description="Items scored a pair, where there are no vectors")


def search(batch: Batch, settings: RandomSettings) -> list[Proposal]:
    return [_search(case, settings) for case in batch]


def _search(case: Case, settings: RandomSettings) -> Proposal:
    allowed, estimated = case.allowed, case.has_vectors
    order = case.rng.permutation(allowed.removable)[: allowed.max_removals]
    last = len(order) if estimated else min(len(order), settings.budget)
    turn = np.full(len(allowed.words), len(allowed.words))
    turn[order] = np.arange(len(order))
    step = 128 if estimated else 8
    for start in range(0, last, step):
        sizes = np.arange(start + 1, min(start + step, last) + 1)
        if estimated:
            gaps = case.vectors.gaps(case.vectors.item.weighted(turn >= sizes[:, None]))
        else:
            gaps = case.gaps([allowed.removals(order[:size]) for size in sizes])
        if len(crossing := sizes[gaps < 0]):
            return Proposal(
                allowed.removals(order[: crossing[0]]), calls=int(sizes[-1]) * estimated
            )
    return Proposal(reason=BUDGET_SPENT if last < len(order) else None, calls=last * estimated)
