"""`history`'s controls: remove items in a fixed order until the margin is crossed."""

from contextlib import suppress

from whyrec.core import Proposal
from whyrec.methods._settings import HistoryControlSettings
from whyrec.methods.history._left_out import by_own_effect, most_removals, too_small
from whyrec.search import (
    BUDGET_SPENT,
    Allowance,
    Batch,
    Case,
    CauseRecord,
    OutOfBudget,
    Steps,
    run_together,
)


def leave_one_out(batch: Batch, settings: HistoryControlSettings) -> list[Proposal]:
    """The order is that of each item's own effect on the score."""
    able = batch.only([len(case.history_edits) <= _budget(case, settings) for case in batch])
    searches = [
        _in_order(case, by_own_effect(case, table), _budget(case, settings) - len(table))
        for case, table in zip(able, able.history_effects(), strict=True)
    ]
    proposals = dict(zip(able, run_together(able, searches), strict=True))
    return [
        proposals.get(case) or Proposal(reason=too_small(_budget(case, settings), case))
        for case in batch
    ]


def random_order(batch: Batch, settings: HistoryControlSettings) -> list[Proposal]:
    searches = [
        _in_order(c, c.rng.permutation(len(c.history_edits)).tolist(), _budget(c, settings))
        for c in batch
    ]
    return run_together(batch, searches)


def _in_order(case: Case, order: list[int], budget: int) -> Steps[Proposal]:
    most = min(most_removals(case), case.max_size)
    record, reason = (
        CauseRecord(case, list(zip(case.history_edits)), most, Allowance(budget)),
        BUDGET_SPENT,
    )
    with suppress(OutOfBudget):
        yield from record.first_prefix(order)
        reason = "removing items in this order does not cross the margin"
    return Proposal(record.as_edits(record.best), None if record.best else reason)


def _budget(case: Case, settings: HistoryControlSettings) -> int:
    return settings.budget or 2 * len(case.history_edits)
