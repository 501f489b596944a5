"""The fewest changes to a history that bring an item into the top K."""

from operator import itemgetter

import numpy as np

from whyrec.core import Edits, Proposal
from whyrec.methods._history_search import Pool, fewest_of, gap_alone
from whyrec.methods._settings import HistorySettings
from whyrec.search import BUDGET_SPENT, Allowance, Case, CauseRecord, Steps
from whyrec.wording import plural

# A why-not of more changes than this is no reason that anyone could act on.
_MOST_CHANGES = 5


def why_not(
    case: Case, table: np.ndarray, allowance: Allowance, settings: HistorySettings
) -> Steps[Proposal]:
    """Removals alone, additions alone, then both. Each search must beat those before it."""
    removals, most = Pool(case.history_edits, table), min(_MOST_CHANGES, case.max_size)
    if any(gap_alone(case, edit) < 0 for edit in removals.edits):
        pools = [removals]
    else:
        additions = yield from _additions(case, allowance, settings)
        pools = [additions, removals] if settings.prefer == "additions" else [removals, additions]
        pools = [pool for pool in pools if len(pool.edits)]
        if len(pools) == 2:
            both = [*removals.edits, *additions.edits], np.vstack([table, additions.table])
            pools.append(Pool(*both))
    found: list[Edits] = []
    nearest: tuple[float, Edits] = case.gap, ()
    for n, pool in enumerate(pools):
        share = allowance.part(allowance.left // (len(pools) - n))
        sets, closest = yield from fewest_of(case, pool, most, share, settings)
        allowance.left += share.left
        found, nearest = sets or found, min(nearest, closest, key=itemgetter(0))
        most = len(found[0]) - 1 if found else most
    if found:
        return Proposal(found[0], alternatives=tuple(found[1:]))
    none = f"no change of up to {plural(most, 'item')} in the history was found that brings it in"
    return Proposal(reason=none if allowance.left > 0 else BUDGET_SPENT, nearest=nearest[1])


def _additions(case: Case, allowance: Allowance, settings: HistorySettings) -> Steps[Pool]:
    count = min(settings.additions, allowance.room // 6)
    if count < 1 or not (edits := case.history_additions(count)):
        return Pool([], np.zeros(0))
    allowance.spend(1)
    singles = CauseRecord(case, list(zip(edits)), len(edits), allowance)
    return Pool(edits, (yield from singles.scores([[n] for n in range(len(edits))])))
