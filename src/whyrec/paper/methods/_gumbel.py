"""The Gumbel-softmax method (Eq. 5 and 7): replace words, switch categories, shift numbers."""

from collections.abc import Sequence

import numpy as np

from whyrec.core import Proposal
from whyrec.paper.methods._descent import descend
from whyrec.paper.methods._gumbel_narrow import OPTIONS, GumbelSettings, SoftEdits, make_menus
from whyrec.paper.methods._gumbel_whole import WholeMatrix
from whyrec.search import Batch, Case

__all__ = ["GumbelSettings", "search", "words_by_weight"]


def search(batch: Batch, settings: GumbelSettings) -> list[Proposal]:
    """Make candidates for the words that matter most, and for twice as many after a failure."""
    proposals = [Proposal() for _ in batch]
    orders = [words_by_weight(case) for case in batch]
    widest = max(settings.shortlist, settings.max_shortlist)
    size = settings.shortlist or max(map(len, orders))
    waiting = list(range(len(batch)))
    while waiting:
        lengths = [min(size, len(orders[n])) + len(batch[n].allowed.switches) for n in waiting]
        # The whole matrix grows with the square of an item's length.
        row = batch[0].vectors.head.width + max(lengths) * (settings.matrix == "whole")
        for members in batch.groups(lengths, 16 * OPTIONS * row):
            group = [waiting[n] for n in members]
            cases, words = [batch[n] for n in group], [np.sort(orders[n][:size]) for n in group]
            soft = _relaxed(batch, cases, words, settings)
            best, calls = descend(cases, soft, settings, [case.allowed.max_size for case in cases])
            for pair, (n, choice, spent) in enumerate(zip(group, best, calls, strict=True)):
                edits = () if choice is None else soft.edits(pair, choice)
                proposals[n] = Proposal(edits, calls=proposals[n].calls + int(spent))
        waiting = [
            n for n in waiting if not proposals[n].edits and size < min(len(orders[n]), widest)
        ]
        size = min(2 * size, widest)
    return proposals


def _relaxed(
    batch: Batch, cases: Sequence[Case], words: Sequence[np.ndarray], settings: GumbelSettings
) -> SoftEdits | WholeMatrix:
    if settings.matrix == "whole":
        return WholeMatrix(batch, cases, words, settings)
    return SoftEdits(make_menus(batch, cases, words), settings)


def words_by_weight(case: Case) -> np.ndarray:
    """The replaceable words, those whose loss would do most for the goal first."""
    positions = case.allowed.replaceable
    if not len(positions):
        return positions
    item = case.vectors.item
    without = item.whole + item.removal_moves(np.ones(len(item.words), bool))[positions]
    return positions[np.argsort(case.vectors.gaps(without).round(4), kind="stable")]
