"""The fewest history items that, alone, keep the item in the top K."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import combinations, compress

import numpy as np

from whyrec.causes import moves_any_score
from whyrec.core import id_text
from whyrec.methods.history._left_out import by_own_effect
from whyrec.search import Allowance, Ask, Case, OutOfBudget, Steps

_FIRST_TRIED = 1
# Queries that single items leave for larger sets.
_FOR_SETS = 20

Ids = tuple[str, ...]


def sufficient_items(
    case: Case, table: np.ndarray, causes: Collection[str], allowance: Allowance
) -> Steps[Ids]:
    """`table` is from leaving each item out. One that moves no score is named only as a cause."""
    everything = list(map(id_text, dict.fromkeys(case.query.history)))
    if len(everything) < 2 or allowance.room < 1:
        return ()
    allowance.spend(1)
    if (yield Ask(alone=[()]))[0]:
        return ()
    removable, scores = [edit.before or "" for edit in case.history_edits], case.list_scores
    strongest = [
        removable[n]
        for n in by_own_effect(case, table)
        if removable[n] in causes or moves_any_score(scores, table[n], case.goal.tolerance)
    ]
    locked = set(everything) - set(removable)
    order = (*strongest, *(item_id for item_id in reversed(everything) if item_id in locked))
    found: list[Ids] = []
    with suppress(OutOfBudget):
        yield from _search(order, min(len(order), len(everything) - 1), allowance, found)
    return min(found, key=len, default=())


def _search(order: Ids, most: int, allowance: Allowance, found: list[Ids]) -> Steps[None]:
    tried: set[frozenset[str]] = set()

    def holds(sets: Sequence[Ids]) -> Steps[None]:
        if sets := [one for one in sets if frozenset(one) not in tried]:
            allowance.spend(len(sets))
            tried.update(map(frozenset, sets))
            stays = yield Ask(alone=sets)
            # Of those that hold, the first is the one whose removal matters most.
            found.extend(list(compress(sets, stays))[:1])

    singles = order[: max(1, allowance.room // 2, allowance.room - _FOR_SETS)]
    start = 0
    while start < len(singles) and not found:
        chunk = singles[start : 2 * start + _FIRST_TRIED]
        yield from holds([(item_id,) for item_id in chunk])
        start += len(chunk)
    size = 2
    while not found and size <= most and math.comb(len(order), size) <= allowance.room:
        yield from holds(list(combinations(order, size)))
        size += 1
    while not found and size <= most:
        yield from holds([order[:size]])
        size += 1 + size // 4
    # Dropping one item can make another needless, so this goes on until none is.
    pruned: Ids = ()
    while found and found[-1] != pruned:
        pruned = found[-1]
        for item_id in reversed(pruned):
            if len(found[-1]) > 1:
                yield from holds([tuple(other for other in found[-1] if other != item_id)])
