"""The fewest history items that, alone, keep the item in the top K."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, compress

from whyrec.core import id_text
from whyrec.explainers._case import Case
from whyrec.explainers._plans import Allowance
from whyrec.explainers._steps import Ask, OutOfBudget, Steps

_FIRST_TRIED = 1
# Queries that single items leave for larger sets.
_FOR_SETS = 20

Ids = tuple[str, ...]


def sufficient_items(case: Case, strongest: Sequence[str], allowance: Allowance) -> Steps[Ids]:
    """`strongest` orders the items whose own effect is known. Locked ones follow, newest first."""
    order = tuple(dict.fromkeys([*strongest, *map(id_text, reversed(case.query.history))]))
    found: list[Ids] = []
    with suppress(OutOfBudget):
        yield from _search(order, allowance, found)
    return min(found, key=len, default=())


def _search(order: Ids, allowance: Allowance, found: list[Ids]) -> Steps[None]:
    def holds(sets: Sequence[Ids]) -> Steps[None]:
        allowance.spend(len(sets))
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
    while not found and size <= len(order) and math.comb(len(order), size) <= allowance.room:
        yield from holds(list(combinations(order, size)))
        size += 1
    smallest = size
    while not found and size < len(order):
        yield from holds([order[:size]])
        size += 1 + size // 4
    for item_id in reversed(found[-1] if found else ()):
        if len(found[-1]) > smallest:
            yield from holds([tuple(other for other in found[-1] if other != item_id)])
