"""For any kind of cause: each cause alone, then ever larger sets while the budget lasts."""

from contextlib import suppress

from whyrec.core import Proposal
from whyrec.methods._settings import FewestSettings
from whyrec.search import Allowance, Batch, Case, CauseRecord, OutOfBudget, Steps, run_together


def search_fewest(batch: Batch, settings: FewestSettings) -> list[Proposal]:
    return run_together(batch, [_explain(case, settings.budget) for case in batch])


def _explain(case: Case, budget: int) -> Steps[Proposal]:
    causes = [cause.edits for cause in case.causes]
    most, numbers = min(len(causes), case.max_size), range(len(causes))
    record = CauseRecord(case, causes, most, Allowance(budget + len(causes)))
    with suppress(OutOfBudget):
        yield from record.measure([[n] for n in numbers])
        yield from record.exhaust(numbers, record.smaller_than_best())
    return Proposal(record.as_edits(record.best), "no set of causes that was tried decides it")
