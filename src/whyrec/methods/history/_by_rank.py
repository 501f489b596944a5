"""`history` for a system that gives a list and no scores, where every query runs all of it.

The item's rank guides the search while it is listed. Once it is not, sets are halved.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from whyrec.core import Edit, Proposal, history_ids
from whyrec.methods.history._left_out import most_removals
from whyrec.methods.history._search import HistoryRecord
from whyrec.methods.history._sufficient import sufficient_items
from whyrec.search import BUDGET_SPENT, Allowance, Case, CauseRecord, OutOfBudget, Steps
from whyrec.wording import plural

# A longer history is left out in groups, and not item by item.
_MOST_ALONE, _GROUPS = 48, 20
_FOR_SUFFICIENT, _MOST_CHANGES = 8, 5


def is_short(case: Case) -> bool:
    return len(case.history_edits) <= _MOST_ALONE


def by_rank(case: Case, table: np.ndarray | None, budget: int, additions: int) -> Steps[Proposal]:
    """`table` is from leaving each item out, for a history that `is_short`."""
    allowance = Allowance(budget - (0 if table is None else len(table)))
    if case.goal.kind == "enter":
        return (yield from _bring_in(case, allowance, additions))
    record = _record(case, case.history_edits, most_removals(case), allowance)
    with suppress(OutOfBudget):
        yield from _take_out(record)
    found = record.as_edits(record.best) or (case.whole_history if allowance.left > 0 else ())
    if not found or len(found) > case.max_size:
        none = (
            f"no removal from the history that was tried takes it out of the top {case.goal.top_k}"
        )
        return Proposal(reason=none if allowance.left > 0 else BUDGET_SPENT)
    if table is None:
        return Proposal(found)
    rest = Allowance(min(allowance.left, _FOR_SUFFICIENT))
    return Proposal(
        found, sufficient=(yield from sufficient_items(case, table, history_ids(found), rest))
    )


def _record(case: Case, edits: Sequence[Edit], most: int, allowance: Allowance) -> HistoryRecord:
    record = HistoryRecord(case, list(zip(edits)), most, allowance)
    known = {n: gap for n, edit in enumerate(edits) if (gap := case.known_gap([edit])) is not None}
    record.record([[n] for n in known], known.values())
    return record


def _take_out(record: CauseRecord) -> Steps[None]:
    count = len(record.causes)
    # Many systems read recent events most, so the newest come first among equals.
    parts = count if count <= _MOST_ALONE else _GROUPS
    groups = [part.tolist() for part in np.array_split(np.arange(count)[::-1], max(parts, 1))]
    for group in groups:
        if not record.best and group:
            yield from record.measure([group])
    order = [n for group in sorted(groups, key=record.effect) for n in group]
    size = 2 * len(groups[0])
    while not record.best and 0 < size < 2 * record.most:
        yield from record.measure([order[: min(size, record.most)]])
        size *= 2
    # `shrink` drops the start of a plan first, where it knows no better.
    yield from record.shrink(record.best[::-1])
    yield from record.prune(record.best)


def _bring_in(case: Case, allowance: Allowance, additions: int) -> Steps[Proposal]:
    removals = case.history_edits if is_short(case) else []
    edits = [*removals, *case.history_additions(min(additions, max(allowance.left - 1, 0)))]
    most = min(_MOST_CHANGES, case.max_size)
    record = _record(case, edits, most, allowance)
    with suppress(OutOfBudget):
        for n in range(len(edits)):
            if not record.best:
                yield from record.measure([[n]])
        helping = [n for n in range(len(edits)) if record.effect([n]) < 0]
        order = sorted(helping, key=lambda n: record.effect([n])) or range(
            len(removals), len(edits)
        )
        yield from record.first_prefix(list(order)[:most])
        yield from record.prune(record.best)
    if record.best:
        return Proposal(record.as_edits(record.best))
    none = f"no change of up to {plural(most, 'item')} in the history was found that brings it in"
    return Proposal(reason=none, nearest=record.closest()[1])
