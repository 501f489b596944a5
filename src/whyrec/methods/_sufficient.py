"""The fewest history items that, alone, keep the item in the top K."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import combinations, compress

import numpy as np

from whyrec.core import as_finite
from whyrec.methods._left_out import by_own_effect
from whyrec.ranking import Trial, run_trials
from whyrec.search import Allowance, Ask, Case, OutOfBudget, Steps

_FIRST_TRIED = 1
# Queries that single items leave for larger sets.
_FOR_SETS = 20

Ids = tuple[str, ...]


def sufficient_items(
    case: Case, table: np.ndarray, causes: Collection[str], allowance: Allowance
) -> Steps[Ids]:
    """`table` is from leaving each item out. One that moves no score is named only as a cause."""
    everything = case._history.item_ids
    if len(everything) < 2 or _stays_without_history(case):
        return ()
    removable = [edit.before or "" for edit in case.history_edits]
    # The best rivals are nearly always enough to show that an item moves something.
    scores, near = case.list_scores, slice(max(case.rank, 64))
    strongest = [
        removable[n]
        for n in by_own_effect(case, table)
        if removable[n] in causes
        or _differ(case, table[n, near], scores[near])
        or _differ(case, table[n], scores)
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


def is_sufficient(case: Case, item_ids: Ids, causes: Collection[str], drift: float) -> bool:
    """The verifier's test: the items keep it in the top K, and each is needed for that.

    Each must also do something in the real history, which one that is too old to be read does not.
    """
    model, pair, history = case._context.model, case._pair, case._pair.user.history
    items = [model.items.position(item_id) for item_id in item_ids]
    alone = history[np.isin(history, items)]
    smaller = [alone[alone != item] for item in items if len(items) > 1]
    unproven = compress(items, (item_id not in causes for item_id in item_ids))
    histories = [alone, *smaller, *(history[history != item] for item in unproven)]
    whole, *others = run_trials(model, (Trial(pair, {}, one) for one in histories), plainly=True)
    return (
        whole.gap_to_stay + 2 * drift < 0
        and not _stays_without_history(case)
        and not any(one.gap_to_stay < 0 for one in others[: len(smaller)])
        and all(_differ(case, one.scores, case.list_scores) for one in others[len(smaller) :])
    )


def _stays_without_history(case: Case) -> bool:
    return case._without_history is not None and case._without_history.gap_to_stay < 0


def _differ(case: Case, first: np.ndarray | None, second: np.ndarray) -> bool:
    return bool((np.abs(as_finite(first) - as_finite(second)) > case.goal.tolerance).any())
