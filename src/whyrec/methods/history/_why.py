"""`history`: the fewest items whose removal from the history takes the item out of the top K."""

import numpy as np

from whyrec import methods
from whyrec.core import Edits, Proposal, history_ids
from whyrec.methods._settings import HistorySettings
from whyrec.methods.history._left_out import by_own_effect, most_removals, too_small
from whyrec.methods.history._search import Pool, fewest_of
from whyrec.methods.history._sufficient import sufficient_items
from whyrec.methods.history._why_not import why_not
from whyrec.search import BUDGET_SPENT, Allowance, Batch, Case, Steps, run_together

_BASE_BUDGET, _BUDGET_AN_ITEM = 300, 6


def _budget(case: Case, settings: HistorySettings) -> int:
    return settings.budget or _BASE_BUDGET + _BUDGET_AN_ITEM * len(set(case.query.history))


def search_history(batch: Batch, settings: HistorySettings) -> list[Proposal]:
    if not batch[0].has_scores:
        short = batch.only(
            [methods.is_short(c) and len(c.history_edits) <= _budget(c, settings) for c in batch]
        )
        tables = dict(zip(short, short.history_effects(), strict=True))
        return run_together(
            batch,
            [
                methods.by_rank(c, tables.get(c), _budget(c, settings), settings.additions)
                for c in batch
            ],
        )
    able = batch.only([len(case.history_edits) <= _budget(case, settings) for case in batch])
    searches = [
        _explain(*both, settings) for both in zip(able, able.history_effects(), strict=True)
    ]
    proposals = dict(zip(able, run_together(able, searches), strict=True))
    return [
        proposals.get(case) or Proposal(reason=too_small(_budget(case, settings), case))
        for case in batch
    ]


def _explain(case: Case, table: np.ndarray, settings: HistorySettings) -> Steps[Proposal]:
    allowance = Allowance(_budget(case, settings) - len(table))
    if case.goal.kind == "enter":
        return (yield from why_not(case, table, allowance, settings))
    for_sufficient = allowance.part(min(allowance.left // 3, len(table) + 70))
    removals = Pool(case.history_edits, table)
    found, _ = yield from fewest_of(case, removals, most_removals(case), allowance, settings)
    ran_out = allowance.left <= 0
    causes = history_ids(found[0]) if found else []
    if not (found or ran_out):
        allowance.left -= 1
        found = [_strongest_first(case, table)] if case.whole_history else []
    for_sufficient.left += allowance.left
    sufficient = yield from sufficient_items(case, table, causes, for_sufficient)
    if not found:
        return Proposal(reason=BUDGET_SPENT if ran_out else _why_none(case), sufficient=sufficient)
    if len(found[0]) > case.max_size:
        too_many = f"it takes {len(found[0])} items, more than constraints.max_size. Raise that"
        return Proposal(reason=too_many, sufficient=sufficient)
    return Proposal(found[0], alternatives=tuple(found[1:]), sufficient=sufficient)


def _strongest_first(case: Case, table: np.ndarray) -> Edits:
    whole = case.whole_history
    return tuple(whole[n] for n in by_own_effect(case, table)) or whole


def _why_none(case: Case) -> str:
    if 0 < len(case.history_edits) < len(set(case.query.history)):
        return "the unlocked items of the history don't decide it. Unlock more in locked_items"
    return (
        "no removal from the history that was tried lets other items push it out of the"
        f" top {case.goal.top_k}"
    )
