"""`history`'s controls: remove items in a fixed order until the margin is crossed."""

from contextlib import suppress

from pydantic import Field

from whyrec.core import Proposal
from whyrec.methods._left_out import by_own_effect, most_removals, too_small
from whyrec.runtime import Settings
from whyrec.search import (
    BUDGET_SPENT,
    Allowance,
    Batch,
    Case,
    OutOfBudget,
    Steps,
    Trials,
    run_together,
)


class HistoryControlSettings(Settings):
    budget: int | None = Field(None, ge=1, description="Queries a pair")

    def budget_for(self, case: Case) -> int:
        return self.budget or 2 * len(case.history_edits)


def leave_one_out(batch: Batch, settings: HistoryControlSettings) -> list[Proposal]:
    """The order is that of each item's own effect on the score."""
    able = batch.only([len(case.history_edits) <= settings.budget_for(case) for case in batch])
    searches = [
        _in_order(case, by_own_effect(case, table), settings.budget_for(case) - len(table))
        for case, table in zip(able, able.history_effects(), strict=True)
    ]
    proposals = dict(zip(able, run_together(able, searches), strict=True))
    return [
        proposals.get(case) or Proposal(reason=too_small(settings.budget_for(case), case))
        for case in batch
    ]


def random_order(batch: Batch, settings: HistoryControlSettings) -> list[Proposal]:
    searches = [
        _in_order(c, c.rng.permutation(len(c.history_edits)).tolist(), settings.budget_for(c))
        for c in batch
    ]
    return run_together(batch, searches)


def _in_order(case: Case, order: list[int], budget: int) -> Steps[Proposal]:
    most = min(most_removals(case), case.allowed.max_size)
    trials, reason = (
        Trials(case, list(zip(case.history_edits)), most, Allowance(budget)),
        BUDGET_SPENT,
    )
    with suppress(OutOfBudget):
        yield from trials.first_prefix(order)
        reason = "removing items in this order does not cross the margin"
    return Proposal(trials.as_edits(trials.best), None if trials.best else reason)
