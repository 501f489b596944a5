"""The fewest changes to a history that bring an item into the top K."""

from operator import itemgetter

import numpy as np

from whyrec import methods
from whyrec.causes import moves_any_score
from whyrec.core import Edits, Proposal
from whyrec.methods._settings import HistorySettings
from whyrec.methods.history._search import Pool, fewest_of, gap_alone
from whyrec.search import BUDGET_SPENT, Allowance, Case, CauseRecord, Steps
from whyrec.wording import plural

# A why-not of more changes than this is no reason that anyone could act on.
_MOST_CHANGES = 5
# In a short history, items that move nothing alone are tried too, since they may act together.
_SHORT = 20
# The queries that go to a shortlist of additions, before a larger budget tries every item.
_FOR_SHORTLIST = 250


def why_not(
    case: Case, table: np.ndarray, allowance: Allowance, settings: HistorySettings
) -> Steps[Proposal]:
    """Removals alone, additions alone, then both. Each search must beat those before it."""
    scores, most = case.list_scores, min(_MOST_CHANGES, case.max_size)
    # An event that is too old for the model to read is no use in any set.
    moving = [n for n, row in enumerate(table) if moves_any_score(scores, row, case.goal.tolerance)]
    moving = moving if len(table) > _SHORT else list(range(len(table)))
    removals = Pool([case.history_edits[n] for n in moving], table[moving])
    can_try_all = settings.additions > 0 and allowance.left > _FOR_SHORTLIST + 2 * case.item_count
    for_catalogue = allowance.part(allowance.left - _FOR_SHORTLIST if can_try_all else 0)
    if any(gap_alone(case, edit) < 0 for edit in removals.edits):
        pools = [removals]
    else:
        additions = yield from _additions(case, allowance, settings)
        pools = [additions, removals] if settings.prefer == "additions" else [removals, additions]
        pools = [pool for pool in pools if len(pool.edits)]
        if len(pools) == 2:
            both = [*removals.edits, *additions.edits], np.vstack([removals.table, additions.table])
            pools.append(Pool(*both))
    found: list[Edits] = []
    nearest: tuple[float, Edits] = case.gap, ()
    for n, pool in enumerate(pools):
        share = allowance.part(allowance.left // (len(pools) - n))
        sets, closest = yield from fewest_of(case, pool, most, share, settings)
        allowance.left += share.left
        found, nearest = sets or found, min(nearest, closest, key=itemgetter(0))
        most = len(found[0]) - 1 if found else most
    if can_try_all and most:
        for_catalogue.left += allowance.left
        every = case.history_additions(case.item_count)
        for_catalogue.spend(1)
        gap, edits = yield from methods.next_events(
            case, removals.edits, every, most, for_catalogue
        )
        found, nearest = (
            [edits] if gap < 0 else found,
            min(nearest, (gap, edits), key=itemgetter(0)),
        )
    if found:
        return Proposal(found[0], alternatives=tuple(found[1:]))
    none = f"no change of up to {plural(most, 'item')} in the history was found that brings it in"
    return Proposal(
        reason=none if allowance.left > 0 or can_try_all else BUDGET_SPENT, nearest=nearest[1]
    )


def _additions(case: Case, allowance: Allowance, settings: HistorySettings) -> Steps[Pool]:
    count = min(settings.additions, allowance.room // 6)
    if count < 1 or not (edits := case.history_additions(count)):
        return Pool([], np.zeros(0))
    allowance.spend(1)
    singles = CauseRecord(case, list(zip(edits)), len(edits), allowance)
    return Pool(edits, (yield from singles.scores([[n] for n in range(len(edits))])))
