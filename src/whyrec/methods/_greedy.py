"""A baseline: remove the word whose loss helps most, measure again, and so on."""

import numpy as np
from pydantic import Field

from whyrec.causes import GREEDY_EDITS
from whyrec.core import Proposal
from whyrec.runtime import Settings
from whyrec.search import BUDGET_SPENT, Batch, Case


class GreedySettings(Settings):
    budget: int = Field(400, ge=1, description="Items scored a pair, where there are no vectors")


def search(batch: Batch, settings: GreedySettings) -> list[Proposal]:
    return [_search(case, settings.budget) for case in batch]


def _search(case: Case, budget: int) -> Proposal:
    allowed, chosen, calls = case.allowed, list[int](), 0
    present, options = np.ones(len(allowed.words), bool), allowed.removable
    while len(options) and len(chosen) < allowed.max_removals:
        if len(chosen) == GREEDY_EDITS:
            reason = f"it takes more than the limit of {GREEDY_EDITS} edits"
            return Proposal(reason=reason, calls=calls * case.has_vectors)
        calls += len(options)
        if case.has_vectors:
            item = case.vectors.item
            points = item.weighted(present[None]) + item.removal_moves(present)[options]
            gaps = case.vectors.gaps(points).round(4)
        elif calls <= budget:
            gaps = case.gaps([allowed.removals([*chosen, n]) for n in options])
        else:
            return Proposal(reason=BUDGET_SPENT)
        chosen.append(options[gaps.argmin()])
        if gaps.min() < 0:
            return Proposal(allowed.removals(chosen), calls=calls * case.has_vectors)
        present[chosen[-1]], options = False, np.delete(options, gaps.argmin())
    return Proposal(calls=calls * case.has_vectors)
